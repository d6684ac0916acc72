//! Workers from a list of hosts.

use super::{NODE, SEVERITIES, rename};
use crate::{INVALID, NEXT, NOT_READY};
use harness::{Server, documented};

fn listed() -> Server {
    let [recipe] = documented("docs/guides/fleets.md", "A list of hosts", "ini");
    Server::with(&recipe)
}

#[test]
fn each_listed_host_has_its_worker_and_another_has_none() {
    let mut server = listed();
    for (hostname, node, severities) in [("db-a", "0|1", ""), ("DB-B.staging", "0|2", "warning")] {
        rename(&mut server, hostname);
        server.connect().gives(NODE, node);
        server.connect().gives(SEVERITIES, severities);
    }
    rename(&mut server, "staging-1");
    let mut db = server.connect();
    db.refuses(NEXT, NOT_READY, &["\"staging-1\", is not in pg_snowflake.hosts"]);
    db.gives(SEVERITIES, "error");
    db.refuses("ALTER SYSTEM SET pg_snowflake.hosts = 'a=1, b=1'", INVALID, &["both"]);
}

#[test]
fn the_check_finds_the_quick_starts_number_beside_a_list() {
    let server = listed();
    server.reload("pg_snowflake.worker_id = 1");
    server.connect().holds("problem ~ 'hosts is ignored' FROM snowflake_check()");
}

#[test]
fn the_names_number_does_not_stand_in_for_a_misspelt_list() {
    let mut server =
        Server::with("pg_snowflake.worker_id = hostname\ninclude_if_exists = '../hosts'");
    server.write("hosts", "pg_snowflake.hosts = 'db-1=2, db-2=1'");
    rename(&mut server, "db-1");
    server.connect().gives(NODE, "0|2");
    server.write("hosts", "pg_snowflake.host = 'db-1=2, db-2=1'");
    server.reload("");
    server.connect().refuses(NEXT, "42704", &["meant pg_snowflake.hosts"]);
}
