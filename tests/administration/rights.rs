//! What roles other than the superuser can do.

use super::ADMINISTRATION;
use crate::{DENIED, NEXT, NOT_READY};
use harness::{Server, documented};

#[test]
fn a_grant_on_all_sequences_reaches_ours_until_it_is_taken_back() {
    let [revoke] = documented(ADMINISTRATION, "Grants on all sequences", "sql");
    let server = Server::new();
    let (mut admin, mut other_database) = (server.connect(), server.add_database("other"));
    admin.run("CREATE ROLE app LOGIN");
    let mut app = server.connect_with("user=app");
    let push =
        |by: i64| format!("SELECT setval('snowflake_mark', last_value + {by}) FROM snowflake_mark");
    let id = app.next_id();
    let time = app.text(&format!("SELECT snowflake_time({id})"));

    admin.run("GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO app");
    app.run("SELECT nextval(format('%I.%I', schemaname, sequencename)) FROM pg_sequences");
    app.gives(&format!("SELECT snowflake_time({id})"), &time);
    assert!(app.next_id() > id);
    app.refuses(&push(1), DENIED, &[]);

    admin.run("GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app");
    app.run(&format!("{}; {NEXT}", push(harness::HOUR_MS)));
    other_database.holds("snowflake_time(snowflake_next()) > now() + '50min'");
    app.run(&push(harness::DAY_MS));
    app.refuses(NEXT, NOT_READY, &["behind"]);
    other_database.next_id();

    admin.run(&revoke);
    app.refuses(&push(1), DENIED, &[]);
    app.refuses("SELECT nextval('snowflake_layout_shape')", DENIED, &[]);
    server.run("pg_dump", &["-Uapp", "postgres"]);
}

#[test]
fn a_margin_on_every_sequence_is_harmless() {
    let [add_margin] = documented(ADMINISTRATION, "Scripts that change every sequence", "sql");
    let server = Server::new();
    let mut db = server.connect();
    let id = db.next_id();
    db.run(&add_margin);
    db.holds(&format!("snowflake_decode({id}) = snowflake_decode({id}, 'twitter')"));
    assert!(db.next_id() > id);
}
