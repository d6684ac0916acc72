//! The extension in a schema of its own.

use super::{ADMINISTRATION, MARK_COVERS_ORDERS};
use crate::{CREATE_ORDERS, DENIED, INSERT_ORDER, INSERT_ORDERS};
use harness::{HOUR_MS, Server, documented};

#[test]
fn it_is_out_of_reach_of_grants_on_public() {
    let create = documented::<2>("README.md", "Quick start", "sql").concat();
    let server = Server::new();
    server.psql(&format!(
        "CREATE DATABASE shop; \\connect shop
         {create} CREATE ROLE app LOGIN;
         GRANT ALL ON ALL TABLES IN SCHEMA public TO app; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app"
    ));
    let mut app = server.connect_with("user=app dbname=shop");
    assert!(app.number(INSERT_ORDER) < app.number("SELECT ids.snowflake_next()"));
    app.refuses("SELECT setval('ids.snowflake_mark', 1)", DENIED, &["sequence"]);
    server.run("pg_dump", &["-Uapp", "shop"]);
}

#[test]
fn it_gets_there_later_by_being_created_anew() {
    let [create_anew] = documented(ADMINISTRATION, "A schema of its own", "sql");
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    let last = db.number(&format!("{CREATE_ORDERS}; {INSERT_ORDERS}"));
    db.refuses("CREATE SCHEMA s; ALTER EXTENSION pg_snowflake SET SCHEMA s", "0A000", &[]);
    server.set_clock(-HOUR_MS);
    server.psql(&create_anew);
    db.run("SET search_path = public, ids");
    db.holds(MARK_COVERS_ORDERS);
    db.holds("is_called FROM ids.snowflake_layout_shape");
    assert!(db.number(INSERT_ORDER) > last);
}
