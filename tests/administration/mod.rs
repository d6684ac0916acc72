//! The recipes and claims of docs/guides/administration.md and docs/guides/operations.md.

mod dumps;
mod rewinds;
mod rights;
mod schema;
mod sessions;

use harness::{Server, Session};

const ADMINISTRATION: &str = "docs/guides/administration.md";
const OPERATIONS: &str = "docs/guides/operations.md";

/// Whether the database's mark covers its orders. The extension must be on the search path.
const MARK_COVERS_ORDERS: &str = "
    last_value >= (SELECT extract(epoch FROM snowflake_time(max(id))) * 1000 FROM orders) FROM snowflake_mark";

#[track_caller]
fn shell(server: &Server, script: &str) {
    server.run("sh", &["-ec", script]);
}

fn new_database(server: &Server, name: &str, options: &str) -> Session {
    server.connect().run(&format!("CREATE DATABASE {name} {options}"));
    server.connect_with(&format!("dbname={name} options='-c search_path=public,ids'"))
}
