//! Moving existing keys to `snowflake_next()`.

mod blockers;
mod dependants;
mod encodings;
mod guesses;
mod harmless;
mod hints;
mod in_place;
mod locking;
mod manual;
mod recipes;
mod references;
mod warnings;

use harness::{Server, Session};

const SEQUENCES: &str = "SELECT sequencename FROM pg_sequences WHERE sequencename !~ '^snowflake_' AND schemaname !~ '^snowflake_'";

fn convert(table: &str) -> String {
    format!("SELECT snowflake_convert('{table}', 'id')")
}

#[track_caller]
fn assert_takes_snowflakes(db: &mut Session, table: &str) {
    let id = db.text(&format!("INSERT INTO {table} DEFAULT VALUES RETURNING id"));
    db.gives("SELECT snowflake_current()", &id);
}

/// The check of `t.id` must give one finding of this severity for each phrase, and no other.
#[track_caller]
fn assert_found(db: &mut Session, severity: &str, phrases: &[&str]) {
    let found = db.text(&format!(
        "SELECT problem FROM snowflake_convert_check('t', 'id') WHERE severity = '{severity}' AND object <> '' AND hint <> ''"
    ));
    let is_complete = phrases.iter().all(|phrase| found.contains(phrase));
    assert!(is_complete && found.lines().count() == phrases.len(), "wanted {phrases:#?}:\n{found}");
}

/// Without the lines that differ from dump to dump.
fn dump(server: &Server) -> String {
    let dump = server.run("pg_dump", &[]);
    dump.lines().filter(|line| !line.contains("restrict ")).collect::<Vec<_>>().join("\n")
}
