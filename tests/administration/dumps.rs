//! Dumps that are partial, old, or restored by a database's owner.

use super::{MARK_COVERS_ORDERS, OPERATIONS, new_database, shell};
use crate::{CREATE_ORDERS, INSERT_ORDER, INSERT_ORDERS};
use harness::{HOUR_MS, Server, documented};

/// What a superuser runs to have the extension in `ids`, and in `public`.
const IN_EACH_SCHEMA: [&str; 2] = [
    "CREATE SCHEMA ids; GRANT USAGE ON SCHEMA ids TO PUBLIC; CREATE EXTENSION pg_snowflake SCHEMA ids",
    "CREATE EXTENSION pg_snowflake",
];

#[test]
fn a_partial_dump_carries_the_mark_and_layout_as_the_table_says() {
    let [advance] = documented(OPERATIONS, "Dumping part of a database", "sql");
    let rows = include_str!("../../docs/guides/operations.md")
        .lines()
        .filter(|row| row.starts_with("| `-"));
    let rows: Vec<Vec<_>> = rows.map(|row| row.split('|').map(str::trim).collect()).collect();
    assert_eq!(rows.len(), 5);
    let server = Server::new();
    for (n, create_extension) in IN_EACH_SCHEMA.into_iter().enumerate() {
        let (source, target) = (format!("source{n}"), format!("target{n}"));
        new_database(&server, &source, "")
            .run(&format!("{create_extension}; {CREATE_ORDERS}; {INSERT_ORDERS}"));
        let mut db = new_database(&server, &target, "");
        db.run(&format!("{create_extension}; {CREATE_ORDERS}"));
        for row in &rows {
            db.run("TRUNCATE orders; SELECT snowflake_reset(true)");
            let options: Vec<_> = row[1].trim_matches('`').split(' ').collect();
            server.run(
                "pg_dump",
                &[&["-Fc", "-fpart.dump", "--no-sync", &source], &options[..]].concat(),
            );
            server.run("pg_restore", &["--data-only", "-1", "-d", &target, "part.dump"]);

            let is_carried = if row[2 + n] == "carried" { "t" } else { "f" };
            let has_layout = "SELECT e.is_called AND s.is_called FROM snowflake_layout_epoch e, snowflake_layout_shape s";
            assert_eq!(db.text(has_layout), is_carried, "{row:?}");
            assert_eq!(db.text(&format!("SELECT {MARK_COVERS_ORDERS}")), is_carried, "{row:?}");
            db.run(&advance);
            db.holds(MARK_COVERS_ORDERS);
        }
    }
}

#[test]
fn an_owner_restores_a_dump_with_the_documented_grant() {
    let [grant] = documented(OPERATIONS, "Restoring without a superuser", "sql");
    let [restore] = documented(OPERATIONS, "Restoring without a superuser", "sh");
    let server = Server::new();
    server.connect().run("CREATE ROLE app LOGIN");
    for create_extension in IN_EACH_SCHEMA {
        // The source has the grant too, as it will have if it was itself restored.
        new_database(&server, "source", "")
            .run(&format!("{create_extension}; {grant}; {CREATE_ORDERS}; {INSERT_ORDERS}"));
        server.run("pg_dump", &["-Fc", "-fshop.dump", "--no-sync", "source"]);
        let mut db = new_database(&server, "shop", "OWNER app");
        db.run(create_extension);
        let fails_on = |script: &str, phrase: &str| {
            let output = server.command("sh").args(["-ec", script]).output().unwrap();
            let errors = String::from_utf8(output.stderr).unwrap();
            assert!(!output.status.success() && errors.contains(phrase), "{script}\n{errors}");
        };

        fails_on(&restore.replace("--single-transaction", ""), "permission denied for sequence");
        db.gives("SELECT count(*) FROM orders; DROP TABLE orders", "200");
        fails_on(&restore, "permission denied for sequence");
        db.holds("to_regclass('orders') IS NULL");
        db.run(&grant);
        fails_on(&restore.replace("--no-comments", ""), "must be owner of extension");
        shell(&server, &restore);
        db.holds(MARK_COVERS_ORDERS);
        db.holds("is_called FROM snowflake_layout_shape");
        shell(&server, "dropdb --force source; dropdb --force shop");
    }
}

#[test]
fn a_role_that_lost_select_on_the_sequences_cannot_dump() {
    let server = Server::new();
    server
        .connect()
        .run("CREATE ROLE app LOGIN; REVOKE ALL ON ALL SEQUENCES IN SCHEMA public FROM PUBLIC");
    server.connect_with("user=app").next_id();
    let output = server.command("pg_dump").args(["-Uapp", "postgres"]).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("snowflake_"));
}

#[test]
fn an_older_dump_lowers_the_mark_until_the_next_id() {
    let [take_an_id] =
        documented(OPERATIONS, "Restoring an older dump into a live database", "sql");
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    db.run(CREATE_ORDERS);
    db.next_id();
    let older = server.run("pg_dump", &["--data-only"]);
    server.set_clock(HOUR_MS);
    let newest = db.number(INSERT_ORDER);
    server.set_clock(0);

    server.psql(&older);
    db.gives(&format!("SELECT {MARK_COVERS_ORDERS}"), "f");
    assert!(db.number(&take_an_id) > newest);
    db.holds(MARK_COVERS_ORDERS);
}
