//! Who may lease, and how little else that allows.

use super::{Request, minute_from_now};
use crate::DENIED;
use harness::{HOUR_MS, Server};

#[test]
fn only_a_granted_role_may_lease() {
    let registry = Server::registry();
    let mut admin = registry.connect();
    admin.run(
        "CREATE ROLE reader LOGIN IN ROLE pg_read_all_data;
         CREATE ROLE member LOGIN IN ROLE fleet;
         CREATE ROLE switcher LOGIN NOINHERIT IN ROLE fleet",
    );
    let request = minute_from_now(&mut admin);
    let (from, until) = (request.from, request.until);
    let inner = format!("SELECT snowflake_registry._grant('a', {from}, {until}, NULL, 0, 0, 0)");
    admin.run("SET ROLE reader");
    let [reader, switcher] = ["user=reader", "user=switcher"].map(|it| registry.connect_with(it));
    for mut db in [admin, reader, switcher] {
        db.refuses(&request.sql(), DENIED, &["procedure lease"]);
        db.refuses(&request.with_token(1).sql(), DENIED, &["procedure lease"]);
        db.refuses(&inner, DENIED, &["procedure lease"]);
        db.refuses(&format!("SELECT snowflake_registry._survey({from}, 0)"), DENIED, &[]);
    }
    request.send(&mut registry.connect_with("user=member"));
    request.send(&mut registry.connect_with("user=switcher options='-c role=fleet'"));

    let mut holder = registry.connect_with("user=fleet");
    request.send(&mut holder);
    registry.connect().run("REVOKE EXECUTE ON PROCEDURE snowflake_registry.lease FROM fleet");
    holder.refuses(&request.sql(), DENIED, &[]);
}

#[test]
fn a_holder_cannot_lower_a_time_or_change_the_pool() {
    let registry = Server::registry();
    let mut db = registry.connect_with("user=fleet");
    for sql in [
        "UPDATE snowflake_registry._nodes SET granted_until_ms = 0",
        "DELETE FROM snowflake_registry._nodes",
        "DELETE FROM snowflake_registry.nodes",
        "UPDATE snowflake_registry._fleet SET layout = 'js53'",
        "SELECT snowflake_registry.add_nodes('twitter', '(,)', '(,)')",
        "SELECT snowflake_registry.remove_nodes('(,)', '(,)')",
        "SELECT snowflake_registry.withhold_nodes('1 day')",
        "CREATE TABLE snowflake_registry.mine ()",
        "SELECT snowflake_registry._note_lost_commits((0, 0, true, 0, '', now(), 0, 0, NULL, '', now()), '', 1)",
    ] {
        db.refuses(sql, DENIED, &[]);
    }
    let held = minute_from_now(&mut db).send(&mut db);
    let earlier = Request::minute_from(held.from - HOUR_MS).extending(held);
    assert_eq!(earlier.send(&mut db).until, held.until + 1);
}

#[test]
fn the_callers_search_path_and_settings_are_neither_used_nor_changed() {
    let registry = Server::registry();
    let mut db = registry.connect();
    let request = minute_from_now(&mut db);
    db.run(
        "CREATE FUNCTION public.random() RETURNS float8 LANGUAGE plpgsql AS 'BEGIN RAISE ''wrong''; END';
         SET search_path = public, pg_catalog; SET synchronous_commit = off;
         SET client_min_messages = error; SET default_transaction_isolation = serializable",
    );
    request.send(&mut db);
    db.gives(
        "SHOW search_path; SHOW synchronous_commit; SHOW client_min_messages; SHOW transaction_isolation",
        "public, pg_catalog\noff\nerror\nserializable",
    );
}
