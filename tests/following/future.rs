//! IDs that are ahead of the generator or of the clock.

use super::*;
use harness::HOUR_MS;

fn plant(db: &mut Session, id: &str) -> i64 {
    db.number(&format!("INSERT INTO events VALUES ({id}, 'early') RETURNING id"))
}

#[test]
fn a_row_from_the_future_is_held_back_until_the_generator_has_passed_it() {
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    let sooner = plant(&mut db, "snowflake_min(now() + '1 hour')");
    let later = plant(&mut db, "snowflake_min(now() + '3 hours')");
    plant(&mut db, &i64::MAX.to_string());
    db.gives(HORIZON, "0");
    let first = db.text(&insert("events", "a"));
    db.gives(&tail("events", "0"), "a");
    db.gives(HORIZON, &first);
    db.refuses(&tail("events", &sooner.to_string()), "22000", &["\"after\" is from the future"]);

    server.set_clock(2 * HOUR_MS);
    db.gives(&tail("events", &first), "early");
    db.run(&insert("events", "b"));
    db.run(&format!("SELECT snowflake_advance({later})"));
    db.gives(&tail("events", &sooner.to_string()), "b early");
    db.gives(HORIZON, &later.to_string());
}

#[test]
fn a_row_is_held_back_while_its_tick_can_give_lower_ids() {
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    server.freeze_clock("2040-01-01 00:00:00");
    db.gives(&tail("events", "snowflake_min(now())"), "");
    let first = db.text(&insert("events", "a"));
    plant(&mut db, &format!("{first} + 2"));
    plant(&mut db, "snowflake_max(now())");
    db.gives(HORIZON, &first);
    db.run(&insert("events", "b"));
    db.gives(&tail("events", &first), "b");
    server.freeze_clock("2040-01-01 00:00:01");
    db.gives(&tail("events", &first), "b early early");
}

#[test]
fn ids_that_the_generator_made_ahead_of_the_clock_are_not_held_back() {
    let mut server = Server::with_clock(HOUR_MS, "");
    let first = server.connect().text(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    server.set_clock(0);
    server.restart("fast");
    let mut consumer = reader(&server, "events");
    consumer.gives(&tail("events", "0"), "a");
    server.connect().run(&insert("events", "b"));
    consumer.gives(&tail("events", &first), "b");
}

#[test]
fn a_table_is_read_to_its_end_while_generating_fails() {
    let server = Server::with_clock(HOUR_MS, "pg_snowflake.on_clock_rollback = error");
    let mut db = server.connect();
    let last = db.text(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    plant(&mut db, "snowflake_min(now() + '1 hour')");
    server.set_clock(0);
    db.refuses("SELECT snowflake_next()", crate::NOT_READY, &["behind"]);
    let mut consumer = reader(&server, "events");
    consumer.gives(&tail("events", "0"), "a");
    consumer.gives(&tail("events", &last), "");
    consumer.gives(HORIZON, &last);
}

#[test]
fn the_horizon_holds_when_a_restart_lowers_the_node() {
    let mut server = Server::with_clock(HOUR_MS, "pg_snowflake.worker_id = 9");
    server.connect().run(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    // With the clock behind, the generator stays in the tick that it begins with.
    server.set_clock(0);
    server.restart("fast");
    let mut db = server.connect();
    plant(&mut db, "snowflake_compose(snowflake_time(_snowflake_preview()), 0, 5, 0)");
    let horizon = db.number(HORIZON);
    server.reload("pg_snowflake.worker_id = 2");
    server.restart("fast");
    assert!(server.connect().number(&insert("events", "b")) > horizon);
}

#[test]
fn following_draws_no_random_node() {
    let mut server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    if db.text("SELECT extname FROM pg_extension WHERE extname = 'pg_snowflake'").is_empty() {
        db.run("SELECT snowflake_configure(worker_id => 'random')");
    } else {
        server.reload("pg_snowflake.worker_id = random");
    }
    let mut last = "0".to_string();
    for rows in ["", "a"] {
        let mut db = server.connect();
        db.gives(&tail("events", "0"), rows);
        db.gives(&tail("events", &last), "");
        db.gives(HORIZON, &last);
        db.holds("worker_id IS NULL FROM snowflake_status");
        last = db.text(&insert("events", "a"));
        db.holds("worker_id IS NOT NULL FROM snowflake_status");
        server.restart("fast");
    }
}
