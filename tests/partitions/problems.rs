//! The warning of a table that is about to run out of partitions.

use super::{CREATE_EVENTS, create, maintain, on_boxing_day};
use harness::Server;

const PROBLEMS: &str = "SELECT problem FROM snowflake_internal.partition_problems()";
const RUN_OUT: &str = "table public.events has run out of partitions";

#[test]
fn it_warns_two_partitions_or_three_days_before_the_end() {
    let (server, mut db) = on_boxing_day("");
    db.gives(PROBLEMS, RUN_OUT);
    db.run("ALTER TABLE events ALTER id SET DEFAULT snowflake_nextval()");
    db.gives(PROBLEMS, RUN_OUT);
    db.run(&create("events", "2035-01-01", "2035-01-02", "1d"));
    db.run(&maintain("'1 hour', '2 hours'"));
    db.gives(PROBLEMS, "");
    server.freeze_clock("2030-12-26 13:00:01");
    db.gives(PROBLEMS, "table public.events runs out of partitions at 2030-12-26 15:00:00+00");
    db.run(&maintain("'1 month', '1 day'"));
    server.freeze_clock("2031-01-23 14:59:00");
    db.gives(PROBLEMS, "");
    server.freeze_clock("2031-01-23 15:01:00");
    db.gives(PROBLEMS, "table public.events runs out of partitions at 2031-01-26 15:00:00+00");
    server.freeze_clock("2031-01-27 00:00:00");
    db.gives(PROBLEMS, RUN_OUT);
    db.run("CREATE TABLE rest PARTITION OF events DEFAULT");
    db.holds("hint LIKE '%go to public.rest.' FROM snowflake_internal.partition_problems()");
}

#[test]
fn it_looks_only_at_tables_that_new_ids_can_outgrow() {
    let (_server, mut db) = on_boxing_day("");
    db.run(
        "CREATE TABLE past PARTITION OF events FOR VALUES FROM (0) TO (1000) PARTITION BY RANGE (id);
         CREATE TABLE endless PARTITION OF events FOR VALUES FROM (1000) TO (MAXVALUE);
         CREATE TABLE hashed (LIKE events INCLUDING ALL) PARTITION BY HASH (id);
         CREATE TABLE by_other (id bigint DEFAULT snowflake_next(), n bigserial) PARTITION BY RANGE (n);
         CREATE TABLE undivided (LIKE events INCLUDING ALL) PARTITION BY RANGE (id);
         CREATE TABLE rest PARTITION OF undivided DEFAULT;
         CREATE TABLE tenants (n int, id bigint DEFAULT snowflake_next()) PARTITION BY LIST (n);
         CREATE TABLE tenant (id bigint, n int) PARTITION BY RANGE (id);
         ALTER TABLE tenants ATTACH PARTITION tenant FOR VALUES IN (1)",
    );
    db.gives(PROBLEMS, "table public.tenant has run out of partitions");
}

#[test]
fn a_monitor_gets_it_behind_locks_and_on_a_standby_and_no_id_is_issued() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!("{CREATE_EVENTS}; {}", create("events", "2020-01-01", "2020-01-02", "1d")));
    db.run("CREATE ROLE watcher LOGIN IN ROLE pg_monitor; ALTER ROLE watcher SET statement_timeout = '60s'");
    let mut standby = server.standby();
    standby.start();
    standby.connect_with("user=watcher").gives(PROBLEMS, RUN_OUT);

    db.run("BEGIN; LOCK events");
    server.connect_with("user=watcher").gives(PROBLEMS, RUN_OUT);
    db.run("DROP EXTENSION pg_snowflake CASCADE");
    server.connect_with("user=watcher").gives(PROBLEMS, "");
    db.run("ROLLBACK");
    db.gives("SELECT ids_issued FROM snowflake_status", "0");
}

#[test]
fn an_invalid_layout_gives_no_rows() {
    let server = Server::with("pg_snowflake.layout = 'discrod'");
    server.connect().gives(&format!("{CREATE_EVENTS}; {PROBLEMS}"), "");
}
