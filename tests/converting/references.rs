//! References that have no foreign key.

use harness::Server;

#[test]
fn every_narrow_column_that_is_named_like_a_reference_is_listed_once() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        r#"CREATE DOMAIN small AS int;
           CREATE TABLE users (id serial PRIMARY KEY); CREATE TABLE teams (team_id serial PRIMARY KEY);
           CREATE TABLE orders (order_no serial PRIMARY KEY);
           CREATE TABLE notes (
               author_id int, editor_id smallint, "ownerId" int, "ReaderID" small, fan_ids int[], order_no int,
               wide_id bigint, keyed_id int REFERENCES users, team_id int REFERENCES teams, paid int, uuid_id uuid);
           CREATE TABLE log (user_id int) PARTITION BY LIST (user_id); CREATE TABLE rest PARTITION OF log DEFAULT"#,
    );
    let listed = |key: &str| {
        format!(
            "SELECT string_agg(replace(object, 'public.', ''), ' ') FROM snowflake_convert_check({key})"
        )
    };
    let columns = r#"log.user_id notes."ReaderID" notes."ownerId" notes.author_id notes.editor_id notes.fan_ids"#;
    db.gives(&listed("'users', 'id'"), columns);
    db.gives(&listed("'orders', 'order_no'"), &format!("{columns} notes.order_no"));

    db.run("SELECT snowflake_convert_schema('public')");
    let notices = db.notices();
    assert_eq!(notices.matches("has no foreign key").count(), 7, "{notices}");
}
