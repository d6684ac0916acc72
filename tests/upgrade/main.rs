//! The upgrade from each release, with its real library and scripts. `make test-upgrade` builds them.

mod cargo_pgrx;
mod definition;
mod files;
mod mixed;
mod moves;
mod online;
mod portable;
mod reading;
mod registry;
mod replacing;
mod signatures;
mod updating;

use harness::{Server, Session, documented};

const NEXT: &str = "SELECT snowflake_next()";
const INSERT_ORDER: &str = "INSERT INTO orders DEFAULT VALUES RETURNING id";
const VERSION: &str = "SELECT extversion FROM pg_extension WHERE extname = 'pg_snowflake'";

/// Each way in which a user's object can depend on one of ours.
const USERS_OBJECTS: &str = "
    CREATE TABLE orders (
        id bigint PRIMARY KEY DEFAULT snowflake_next() CHECK (snowflake_time(id, 'twitter') > '2020-01-01'),
        created_at timestamptz GENERATED ALWAYS AS (snowflake_time(id, 'twitter')) STORED,
        code text GENERATED ALWAYS AS (snowflake_to_text(id)) STORED);
    CREATE INDEX ON orders (((snowflake_decode(id, 'twitter')).worker_id));
    CREATE VIEW recent AS SELECT id, snowflake_time(id), (snowflake_decode(id)).*
        FROM orders WHERE snowflake_during(id, '[2020-01-01,)');
    CREATE VIEW health AS SELECT * FROM snowflake_status, snowflake_layout_info() info (text, epoch, ends);
    CREATE FUNCTION new_code() RETURNS text RETURN snowflake_to_text(snowflake_next());
    INSERT INTO orders DEFAULT VALUES";

#[track_caller]
fn assert_users_objects_work(db: &mut Session) {
    let greatest = db.number("SELECT max(id) FROM orders");
    assert!(db.number(INSERT_ORDER) > greatest);
    db.holds(
        "bool_and(orders.created_at = recent.created_at AND snowflake_from_text(code) = id) AND
         count(*) = count(recent.id) FROM orders LEFT JOIN recent USING (id)",
    );
    db.holds("snowflake_from_text(new_code()) > last_id AND worker_id = 1 FROM health");
}

fn update_statement() -> String {
    let [update] = documented("docs/guides/upgrading.md", "Update each database", "sql");
    update
}

#[track_caller]
fn update(server: &Server) {
    update_in(&mut server.connect());
}

#[track_caller]
fn update_in(db: &mut Session) {
    let is_up_to_date = "SELECT installed_version = default_version
                         FROM pg_available_extensions WHERE name = 'pg_snowflake'";
    db.gives(is_up_to_date, "f");
    db.run(&update_statement());
    db.gives(is_up_to_date, "t");
}

/// A session that has loaded the library that is installed now.
fn loaded(server: &Server) -> Session {
    let mut session = server.connect();
    session.run("LOAD 'pg_snowflake'");
    session
}

fn holds_replaced_library(session: &mut Session) -> bool {
    session.text("SELECT pg_read_file('/proc/self/maps')").contains("pg_snowflake.so (deleted)")
}
