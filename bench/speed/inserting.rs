//! Filling a primary key.

use crate::measure::{Contender, compare, compare_latency, milliseconds};
use crate::server;
use harness::{Load, Server, Session};
use std::thread::sleep;
use std::time::Duration;

/// Creates a table for each kind of key, and gives `statement` with each table's name for `{}`.
fn on_each_table(db: &mut Session, statement: &str) -> [Contender; 2] {
    [("bigserial", "bigserial"), ("snowflake_next", "bigint DEFAULT snowflake_next()")].map(
        |(name, key)| {
            db.run(&format!("CREATE TABLE IF NOT EXISTS by_{name} (id {key} PRIMARY KEY, n int)"));
            (name, statement.replace("{}", &format!("by_{name}")))
        },
    )
}

const INSERT_ONE: &str = "INSERT INTO {} (n) VALUES (1) RETURNING id";

pub fn in_bulk() {
    let server = server("");
    let mut db = server.connect();
    let contenders =
        on_each_table(&mut db, "INSERT INTO {} (n) SELECT generate_series(1, 1000000)");
    compare("ms for a million rows", 7, &contenders, |sql| {
        db.run("TRUNCATE by_bigserial, by_snowflake_next; CHECKPOINT");
        milliseconds(&mut db, sql)
    });
}

pub fn singly() {
    for commit in ["on", "off"] {
        let server = server(&format!("synchronous_commit = {commit}"));
        let contenders = on_each_table(&mut server.connect(), INSERT_ONE);
        compare_latency(
            &server,
            &format!("synchronous_commit = {commit}"),
            "prepared",
            &contenders,
        );
    }
}

pub fn after_idle_spells() {
    let server = server("");
    let mut db = server.connect();
    let contenders = on_each_table(&mut db, INSERT_ONE);
    compare("ms for an insert after 1.2 s of rest", 7, &contenders, |sql| {
        sleep(Duration::from_millis(1200));
        milliseconds(&mut db, sql)
    });
    let load = Load::start(&server, &contenders[1].1);
    println!("syncs of the mark in 5 s under load: {}", renewals_in_five_seconds(&server));
    load.stop();
    println!("syncs of the mark in 5 s of rest: {}", renewals_in_five_seconds(&server));
}

/// Each renewal is one write and one sync.
fn renewals_in_five_seconds(server: &Server) -> usize {
    let written_at = |_| {
        sleep(Duration::from_millis(10));
        std::fs::metadata(server.path("data/pg_snowflake.mark")).unwrap().modified().unwrap()
    };
    let mut times: Vec<_> = (0..500).map(written_at).collect();
    times.dedup();
    times.len() - 1
}
