//! The manual's SQL. tests/clients/test_following.py runs its consumer.

use harness::{Server, documented};

const PAGE: &str = "docs/guides/following.md";

#[test]
fn the_documented_tail_and_horizon_work() {
    let [follow] = documented(PAGE, "Following a table", "sql");
    let [call, query] = documented(PAGE, "Your own query", "sql");
    let server = Server::with_own_schema();
    let rows = server.psql(&follow);
    assert!(rows.contains("|signed in\n") && rows.ends_with("|signed out"), "{rows}");

    let mut db = server.connect();
    let horizon = db.number(&call);
    assert!(rows.ends_with(&format!("{horizon}|signed out")));
    db.run("INSERT INTO events (body) VALUES ('signed in')");
    let next_horizon = db.number(&call);
    for (last, horizon) in [(0, horizon), (horizon, next_horizon)] {
        assert_eq!(db.client.query(&query, &[&last, &horizon]).unwrap().len(), 1);
    }
}

#[test]
fn the_documented_version_column_shows_updates_and_keys_that_were_fetched_beforehand() {
    let [versions] = documented(PAGE, "Following changes", "sql");
    let server = Server::with_own_schema();
    let mut db = server.connect();
    let fetched = db.number("SELECT ids.snowflake_next()");
    db.run(
        "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT ids.snowflake_next(), item text);
         INSERT INTO orders (item) VALUES ('tea'), ('cake')",
    );
    let rows = db.text(&versions);
    let items: Vec<_> = rows.lines().map(|row| row.split('|').nth(1).unwrap()).collect();
    assert_eq!(items, ["cake", "coffee"]);

    let last = rows.rsplit('|').next().unwrap();
    db.run(&format!("INSERT INTO orders (id, item) VALUES ({fetched}, 'milk')"));
    let next =
        format!("SELECT item FROM ids.snowflake_tail(NULL::orders, {last}, col => 'version')");
    db.gives(&next, "milk");
}
