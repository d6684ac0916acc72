//! Counting a call's instructions with callgrind, which gives the same figure on a noisy machine.

use crate::measure::print;
use crate::server;
use harness::Server;
use std::fs::{File, read_to_string};

/// The instructions inside `symbol` over a session of so many statements. They are 2 ms apart, so
/// that a cache which lives for a millisecond is no help.
fn count(server: &Server, symbol: &str, call: &str, statements: usize) -> f64 {
    server.write("calls", format!("SELECT {call}\nSELECT pg_sleep(0.002)\n").repeat(statements));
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

pub fn for_a_first_call() {
    let mut server = server("");
    server.connect().run("CREATE SEQUENCE plain; SELECT nextval('plain'), snowflake_next()");
    server.stop("fast");
    let calls = [("nextval_oid", "nextval('plain')"), ("pg_snowflake_next", "snowflake_next()")];
    // The difference between two sessions leaves out what a session does only once.
    let figures = calls.map(|(symbol, call)| {
        (count(&server, symbol, call, 1100) - count(&server, symbol, call, 100)) / 1000.0
    });
    let contenders = calls.map(|(symbol, call)| (symbol, call.into()));
    print("instructions a call, statements 2 ms apart", &contenders, &figures);
}
