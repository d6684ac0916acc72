//! The recipes for arriving, for changing editions and for leaving.

use crate::{DENIED, NEXT, NOT_READY, PAGE, UNINSTALL, managed_server, with_portable_extension};
use harness::{HOUR_MS, Installation, Server, Session, documented};

const LAYOUT: &str = "epoch=2021-03-04 41/10/12";

fn create_shop(db: &mut Session, layout: &str) {
    db.run(&format!(
        "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(),
             created_at timestamptz GENERATED ALWAYS AS (snowflake_time(id, '{layout}')) STORED);
         CREATE INDEX orders_by_time ON orders (snowflake_time(id, '{layout}'));
         CREATE VIEW order_times AS SELECT id, snowflake_time(id) AS at FROM orders;
         INSERT INTO orders SELECT FROM generate_series(1, 100)"
    ));
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Edition {
    Native,
    File,
    Extension,
}

impl Edition {
    fn server(self, clock_offset_ms: i64) -> Server {
        let installation = match self {
            Self::Native => Installation::under_test(),
            _ => with_portable_extension(),
        };
        let server = Server::managed(installation, Some(clock_offset_ms));
        server.reload(&format!("pg_snowflake.worker_id = 9\npg_snowflake.layout = '{LAYOUT}'"));
        server
    }

    fn user(self) -> &'static str {
        if self == Self::Native { "user=postgres" } else { "user=app" }
    }

    fn install(self, db: &mut Session) {
        match self {
            Self::File => db.install_portable(),
            _ => db.run("CREATE SCHEMA ids; CREATE EXTENSION pg_snowflake SCHEMA ids"),
        }
    }
}

#[test]
fn a_dump_moves_between_the_editions_to_a_slower_clock() {
    use Edition::{Extension, File, Native};
    let [with_file, between_extensions] = documented(PAGE, "Moving between editions", "sh");
    for (from, to) in [(Native, File), (File, Native), (Native, Extension), (Extension, Native)] {
        let (old, new) = (from.server(0), to.server(-HOUR_MS));
        let (mut source, mut target) = (old.connect_with(from.user()), new.connect_with(to.user()));
        from.install(&mut source);
        if from != Native {
            source.run(&format!("SELECT snowflake_configure(9, layout => '{LAYOUT}')"));
        }
        create_shop(&mut source, LAYOUT);
        source.run(
            "CREATE VIEW fields AS SELECT d.*, snowflake_to_text(id), snowflake_during(id, '(,)'), s.layout
             FROM orders, snowflake_decode(id) d, snowflake_status s;
             GRANT ALL ON ALL FUNCTIONS IN SCHEMA ids, snowflake_internal TO pg_monitor",
        );
        let has_file = from == File || to == File;
        if has_file {
            to.install(&mut target);
        }
        let (old_db, new_db) = (old.conninfo(), new.conninfo());
        let recipe = if has_file { &with_file } else { &between_extensions };
        new.run("sh", &["-ec", &format!("OLD='{old_db}' NEW='{new_db} {}'\n{recipe}", to.user())]);

        for query in [
            "TABLE orders",
            "TABLE order_times",
            "TABLE fields",
            "SELECT indexdef FROM pg_indexes WHERE tablename = 'orders' ORDER BY 1",
        ] {
            assert_eq!(target.text(query), source.text(query), "{from:?} to {to:?}");
        }
        target
            .holds("has_function_privilege('pg_monitor', 'snowflake_advance(bigint)', 'EXECUTE')");
        if to != Native {
            target.refuses(NEXT, NOT_READY, &["snowflake_configure"]);
            target.run("SELECT snowflake_configure(worker_id => 1)");
        }
        let last = source.number("SELECT max(id) FROM orders");
        assert!(target.number("INSERT INTO orders DEFAULT VALUES RETURNING id") > last);
    }
}

#[test]
fn only_a_whole_dump_of_the_file_carries_the_node() {
    for edition in [Edition::File, Edition::Extension] {
        let server = edition.server(0);
        let mut db = server.owner();
        edition.install(&mut db);
        let last = db.number("SELECT snowflake_next() FROM snowflake_configure(worker_id => 4)");
        server.set_clock(-HOUR_MS);
        for (name, option) in [("whole", ""), ("schema", "--schema-only"), ("data", "--data-only")]
        {
            db.run(&format!("CREATE DATABASE {name}"));
            let mut copy = server.connect_with(&format!("user=app dbname={name}"));
            if name == "data" {
                edition.install(&mut copy);
            }
            server.run(
                "sh",
                &[
                    "-ec",
                    &format!(
                        "pg_dump -Uapp {option} postgres | psql -XUapp -vON_ERROR_STOP=1 {name}"
                    ),
                ],
            );
            let has_node = name == "whole" && edition == Edition::File;
            copy.gives("SELECT worker_id FROM snowflake_status", if has_node { "4" } else { "" });
            assert_eq!(copy.attempt(NEXT).is_ok(), has_node);
            copy.run("SELECT snowflake_configure(worker_id => 3)");
            assert_eq!(copy.next_id() > last, name != "schema");
        }
    }
}

#[test]
fn the_file_brings_back_the_rights_that_a_restore_left_out() {
    let server = Server::portable(None);
    server.connect().run("CREATE ROLE clerk LOGIN");
    server.owner().run("CREATE DATABASE copy");
    let restore = "pg_dump -Uapp --no-privileges postgres | psql -XUapp -vON_ERROR_STOP=1 copy";
    server.run("sh", &["-ec", restore]);
    let mut copy = server.connect_with("user=app dbname=copy");
    copy.run("SELECT snowflake_configure(worker_id => 1)");
    let hint = copy.text("SELECT hint FROM snowflake_check()");
    copy.run(hint.split_once("and then: ").unwrap().1);
    let mut clerk = server.connect_with("user=clerk dbname=copy");
    let mut admin = server.connect_with("dbname=copy");
    for call in ["SELECT snowflake_reset()", "SELECT snowflake_advance(1)"] {
        clerk.refuses(call, DENIED, &["only its owner"]);
        admin.refuses(&format!("SET ROLE clerk; {call}"), DENIED, &["only its owner"]);
        copy.run(call);
    }
    copy.gives("SELECT severity, hint ~ 'Run the file' FROM snowflake_check()", "warning|t");
    copy.install_portable();
    copy.gives("SELECT * FROM snowflake_check()", "");
    clerk.gives("SELECT worker_id FROM snowflake_decode(snowflake_next())", "1");
    for call in ["snowflake_reset()", "snowflake_advance(1)", "snowflake_check()"] {
        clerk.refuses(&format!("SELECT {call}"), DENIED, &[]);
    }
}

#[test]
fn the_check_names_a_role_that_default_privileges_let_reset() {
    let server = Server::portable(None);
    server.connect().run("CREATE ROLE api; CREATE ROLE trusted");
    server.owner().run("GRANT EXECUTE ON FUNCTION snowflake_reset TO trusted");
    server.owner().run("CREATE DATABASE copy");
    let mut copy = server.connect_with("user=app dbname=copy");
    copy.run("ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO api");
    server.run("sh", &["-ec", "pg_dump -Uapp postgres | psql -XUapp -vON_ERROR_STOP=1 copy"]);
    copy.run("SELECT snowflake_configure(worker_id => 2)");
    copy.gives("SELECT problem ~ 'role api' FROM snowflake_check()", "t");
    let remedy = copy.text("SELECT substr(hint, 6) FROM snowflake_check()");
    copy.run(&remedy);
    copy.gives("SELECT * FROM snowflake_check()", "");
}

#[test]
fn it_takes_over_from_a_function_whose_clock_was_fast() {
    let [configure, switch] =
        documented(PAGE, "Taking over from Instagram's or Mastodon's function", "sql");
    let for_mastodon = configure.replace('5', "0").replace("instagram", "mastodon");
    let now_ms = "floor(extract(epoch FROM clock_timestamp() + '10min') * 1000)::bigint";
    let server = managed_server(None);
    let mut db = server.owner();
    for (configure, old_id) in [
        (
            configure,
            format!("({now_ms} - 1314220021721) << 23 | (5 << 10) | nextval('old') % 1024"),
        ),
        (for_mastodon, format!("{now_ms} << 16 | (65000 + nextval('old')) % 65536")),
    ] {
        db.run(&format!(
            "{UNINSTALL}; DROP TABLE IF EXISTS photos; CREATE SEQUENCE IF NOT EXISTS old;
             CREATE TABLE photos (id bigint PRIMARY KEY DEFAULT ({old_id}));
             INSERT INTO photos SELECT FROM generate_series(1, 100)"
        ));
        db.install_portable();
        db.run(&format!("{configure}{switch}"));
        let last = db.number("SELECT max(id) FROM photos");
        assert!(db.number("INSERT INTO photos DEFAULT VALUES RETURNING id") > last);
        db.holds("bool_and(snowflake_time(id) - now() BETWEEN '5min' AND '11min') FROM photos");
    }
}

#[test]
fn removing_either_edition_keeps_rows_columns_and_views() {
    let [replace, remove_file] = documented("docs/guides/installing.md", "Removing", "sql");
    for (server, remove) in
        [(Server::new(), "DROP EXTENSION pg_snowflake"), (Server::portable(None), &remove_file)]
    {
        let mut db = server.connect();
        create_shop(&mut db, "twitter");
        let rows = "SELECT * FROM orders JOIN order_times USING (id) ORDER BY id";
        let before = db.text(rows);
        db.refuses(remove, "2BP01", &["created_at", "order_times", "orders_by_time"]);
        db.run(&replace);
        db.run(remove);
        db.gives(rows, &before);
        db.holds("NOT EXISTS (SELECT FROM pg_proc WHERE proname ~ 'snowflake') AND to_regclass('snowflake_mark') IS NULL");
        let last = db.number("SELECT max(id) FROM orders");
        db.gives(
            "INSERT INTO orders DEFAULT VALUES RETURNING id, created_at = now()",
            &format!("{}|t", last + 1),
        );
    }
}
