//! The file, its upgrades, and the extension that is made of it.

use crate::{
    DENIED, INVALID, NEXT, NOT_READY, PAGE, UNINSTALL, managed_server, with_portable_extension,
};
use harness::{Installation, Server, documented, portable_script};
use std::process::{Command, Output};

fn make(arguments: &[&str]) -> Output {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    Command::new("make").current_dir(root).args(arguments).output().unwrap()
}

fn dump(server: &Server) -> String {
    let dump = server.run("pg_dump", &[]);
    dump.lines().filter(|line| !line.contains("restrict ")).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_documented_start_works_with_psql_and_the_file_can_be_run_again() {
    assert!(make(&["portable", "PG_CONFIG=none"]).status.success());
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/portable/pg_snowflake.sql");
    let server = managed_server(None);
    server.write("pg_snowflake.sql", std::fs::read(file).unwrap());
    let install =
        || server.run("psql", &["-XUapp", "-vON_ERROR_STOP=1", "-fpg_snowflake.sql", "postgres"]);
    install();
    let mut db = server.owner();
    db.refuses(NEXT, NOT_READY, &["SELECT \"ids\".snowflake_configure(worker_id => 'random')"]);
    db.gives("SELECT severity, hint ~ 'snowflake_configure' FROM snowflake_check()", "error|t");
    let ([start], [query]) =
        (documented(PAGE, "Installing", "sql"), documented(PAGE, "What differs", "sql"));
    db.run(&start);
    assert_eq!(db.text(&query).lines().count(), 1);
    db.gives("SELECT * FROM snowflake_check()", "");

    db.run("GRANT EXECUTE ON FUNCTION snowflake_advance TO pg_monitor; REVOKE ALL ON FUNCTION snowflake_next FROM PUBLIC");
    let before = dump(&server);
    install();
    assert!(dump(&server) == before);
}

#[test]
fn the_quick_start_works_without_a_superuser() {
    let [install] = documented("README.md", "Quick start", "sh");
    let [_, first_order] = documented("README.md", "Quick start", "sql");
    let server = managed_server(None);
    server.write("pg_snowflake.sql", portable_script("ids"));
    let install = install.strip_prefix("make portable\n").unwrap().replace("target/portable/", "");
    server.run("sh", &["-ec", &install.replace("psql", "psql -XUapp -dpostgres")]);
    let order = server.owner().text(&first_order);
    let status = "SELECT worker_id FROM snowflake_status WHERE worker_id_source = 'random'";
    server.owner().gives(status, order.split('|').nth(3).unwrap());
}

#[test]
fn a_later_file_upgrades_in_place_and_others_are_refused() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.run("SELECT snowflake_configure(7, 3, 'discord');
            CREATE TABLE t (id bigint DEFAULT snowflake_next(), at timestamptz GENERATED ALWAYS AS (snowflake_time(id, 'discord')) STORED)");
    let before = db.next_id();
    let refuses = |user: &str, script: &str, phrase: &str| {
        let error = server.connect_with(user).attempt(script).unwrap_err();
        assert!(error.contains(phrase), "{error}");
    };
    refuses("user=app", &portable_script("other"), "not in the schema \"other\"");
    refuses("user=postgres", &portable_script("ids"), "only the owner");

    let version = db.text("SELECT array_to_string(snowflake_internal.version(), '.')");
    let later =
        portable_script("ids").replace(&version, "99.0.0").replace("has no digits", "is blank");
    assert_eq!(db.attempt(&later), Ok(String::new()));
    db.refuses("SELECT snowflake_from_text('')", "22P02", &["is blank"]);
    let id = db.number("INSERT INTO t DEFAULT VALUES RETURNING id");
    db.gives(
        &format!("SELECT {id} > {before}, worker_id, datacenter_id FROM snowflake_decode({id})"),
        "t|7|3",
    );
    refuses("user=app", &portable_script("ids"), "99.0.0 is installed");

    let mut upgraded = {
        drop(db);
        server.upgrade(Installation::under_test())
    };
    upgraded.start();
    upgraded.owner().holds(&format!(
        "id > {id} AND (ids.snowflake_decode(id)).worker_id = 7 FROM ids.snowflake_next() id"
    ));
}

#[test]
fn settings_are_checked_and_kept() {
    let server = Server::portable(None);
    let mut db = server.owner();
    for (arguments, sqlstate, phrase) in [
        ("32", "22003", "worker_id 32"),
        ("-1", "22003", "worker_id -1"),
        ("'rnadom'", INVALID, "random"),
        ("datacenter_id => -1", "22003", "datacenter_id -1"),
        ("layout => 'mastodon'", "22003", "worker_id 1"),
        ("layout => 'twiter'", INVALID, "twiter"),
        ("max_drift => '-1s'", INVALID, "max_drift"),
        ("max_clock_rollback => '0.5ms'", INVALID, "max_clock_rollback"),
        ("on_clock_rollback => 'stop'", INVALID, "continue, wait, error"),
        ("sequence_start => ''", INVALID, "spread, zero"),
    ] {
        db.refuses(&format!("SELECT snowflake_configure({arguments})"), sqlstate, &[phrase]);
    }
    db.run("SELECT snowflake_configure(layout => 'Sonyflake'); SELECT snowflake_configure(900)");
    db.holds("worker_id = 900 AND layout ~ 'tick=10ms' FROM snowflake_status");
    db.run("SELECT snowflake_configure(1, layout => 'twitter')");
    let distinct_starts = "SELECT count(DISTINCT id % 256) FROM (SELECT snowflake_next() id, pg_sleep(0.001) FROM generate_series(1, 40)) ids";
    assert!(db.number(distinct_starts) > 20);
    db.run("SELECT snowflake_configure(sequence_start => 'zero'), pg_sleep(0.002)");
    db.gives(distinct_starts, "1");
}

#[test]
fn it_installs_in_any_schema_under_any_settings() {
    let server = managed_server(None);
    let mut db = server.owner();
    db.take_odd_settings();
    db.run("SET DateStyle = 'German, DMY'; SET TimeZone = 'Asia/Kathmandu'");
    assert_eq!(db.attempt(&portable_script("My IDs")), Ok(String::new()));
    assert_eq!(db.notices(), "");
    db.run("SET search_path = 'My IDs'; SELECT snowflake_configure(1, 0, ' TSID,\u{a0}epoch = 2021-02-03 04:05:06.5-01:30 tick=2 s 32/10/12', '2s')");
    db.gives(
        "SELECT layout FROM snowflake_layout_info()",
        "epoch=2021-02-03T05:35:06.5Z tick=2000ms time=32 worker=10 sequence=12",
    );
    db.holds(
        "snowflake_time(snowflake_next()) BETWEEN now() - interval '2s' AND clock_timestamp()",
    );
    for schema in ["", "a'b", "pg_ids", "$(oops)", &"x".repeat(64)] {
        let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/build/sql.sh"))
            .args(["core", schema])
            .output()
            .unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{schema}");
    }
}

#[test]
fn the_owner_can_create_it_as_an_extension() {
    let server = Server::managed(with_portable_extension(), None);
    let mut db = server.owner();
    db.run("CREATE EXTENSION pg_snowflake; SELECT snowflake_configure(worker_id => 1)");
    db.next_id();
    assert!(db.attempt(&portable_script("public")).unwrap_err().contains("is an extension"));
    server
        .connect()
        .run("CREATE ROLE clerk LOGIN; GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO clerk");
    server.connect_with("user=clerk").refuses("SELECT snowflake_configure(2)", DENIED, &[]);
    db.run("DROP EXTENSION pg_snowflake");
    db.holds("to_regnamespace('snowflake_internal') IS NULL AND count(*) = 0 FROM pg_sequences");
    db.install_portable();
    assert!(db.attempt("CREATE EXTENSION pg_snowflake").is_err());
    db.run(UNINSTALL);
}

#[test]
fn a_native_installation_is_not_overwritten() {
    let pg_config = Installation::under_test().0.join("pg_config");
    let output = make(&["install-portable", &format!("PG_CONFIG={}", pg_config.display())]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("native edition is installed"));
    Server::new()
        .connect()
        .holds("probin IS NOT NULL FROM pg_proc WHERE proname = 'snowflake_next'");
}
