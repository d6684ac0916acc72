//! Counting a call's instructions with callgrind, which gives the same figure on a noisy machine.

use crate::measure::print;
use crate::server;
use harness::Server;
use std::fs::{File, read_to_string};

/// The instructions inside `symbol` over a session that runs this script, a statement a line.
fn count(server: &Server, symbol: &str, script: String) -> f64 {
    server.write("calls", script);
    let output = server
        .command("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=counts"])
        .args([&format!("--toggle-collect={symbol}"), "postgres", "--single"])
        .args(["-cexit_on_error=on", "-cshared_buffers=16MB", "postgres"])
        .stdin(File::open(server.path("calls")).unwrap())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let counts = read_to_string(server.path("counts")).unwrap();
    let total = counts.lines().find_map(|line| line.strip_prefix("totals: ")).unwrap();
    assert_ne!(total, "0", "callgrind never saw {symbol}");
    total.parse().unwrap()
}

/// The difference between two sessions leaves out what a session does only once.
fn count_a_turn(server: &Server, symbol: &str, start: &str, turn: &str) -> f64 {
    let [short, long] =
        [100, 1100].map(|turns| count(server, symbol, start.to_string() + &turn.repeat(turns)));
    (long - short) / 1000.0
}

/// The statements are 2 ms apart, so that a cache which lives for a millisecond is no help.
pub fn for_a_first_call() {
    let mut server = server("");
    server.connect().run("CREATE SEQUENCE plain; SELECT nextval('plain'), snowflake_next()");
    server.stop("fast");
    let calls = [("nextval_oid", "nextval('plain')"), ("pg_snowflake_next", "snowflake_next()")];
    let figures = calls.map(|(symbol, call)| {
        count_a_turn(&server, symbol, "", &format!("SELECT {call}\nSELECT pg_sleep(0.002)\n"))
    });
    let contenders = calls.map(|(symbol, call)| (symbol, call.into()));
    print("instructions a call, statements 2 ms apart", &contenders, &figures);
}

/// What the planner's hooks cost a query that doesn't call `snowflake_time`. The times of two sessions
/// differ by more than that.
pub fn for_planning_other_queries() {
    let mut server = server("");
    server.connect().run("CREATE TABLE t (id bigint PRIMARY KEY, n int)");
    server.stop("fast");
    let join = "SELECT FROM t a JOIN t b ON a.n = b.id WHERE a.id = 1\n";
    let contenders = [
        ("library not loaded", String::new()),
        ("library loaded", "SELECT snowflake_time(id) FROM t\n".into()),
    ];
    let figures =
        contenders.each_ref().map(|(_, start)| count_a_turn(&server, "pg_plan_query", start, join));
    print("instructions to plan a join", &contenders, &figures);
}
