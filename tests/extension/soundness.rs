//! The library trusts neither a function's declaration nor a sequence's page with its memory.

use crate::NEXT;
use harness::{Server, Session};
use std::fs;

/// Declares `wrong` with the symbol of one of our functions.
fn declare_like(db: &mut Session, function: &str, declaration: &str) {
    let symbol =
        db.text(&format!("SELECT prosrc FROM pg_proc WHERE oid = '{function}'::regprocedure"));
    db.run(&format!(
        "DROP FUNCTION IF EXISTS wrong;
         CREATE FUNCTION wrong{declaration} LANGUAGE c AS '$libdir/pg_snowflake', '{symbol}'"
    ));
}

#[test]
fn a_row_of_another_width_or_other_types_is_refused() {
    let server = Server::new();
    let mut db = server.connect();
    let functions = db.text(
        "SELECT oid::regprocedure, oidvectortypes(proargtypes),
                array_to_string(proallargtypes[pronargs + 1:]::regtype[], ',')
         FROM pg_proc WHERE probin = 'pg_snowflake' AND prorettype = 'record'::regtype AND NOT proretset",
    );
    assert!(functions.lines().count() >= 5, "{functions}");
    let calls = db.sample_calls();
    for row in functions.lines() {
        let [function, inputs, outputs] = row.split('|').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let name = function.split('(').next().unwrap();
        let arguments = calls.iter().find_map(|call| {
            let arguments = call.split_once(&format!("{name}("))?.1;
            (arguments.matches("::").count() == inputs.split_terminator(", ").count())
                .then_some(arguments)
        });
        let call = format!("SELECT wrong({}", arguments.unwrap());
        let right: Vec<_> = outputs.split(',').collect();
        let mut attempt_with = |columns: &[&str]| {
            let outputs = columns.iter().map(|column| format!("OUT {column}"));
            let parameters: Vec<_> =
                inputs.split_terminator(", ").map(String::from).chain(outputs).collect();
            declare_like(&mut db, function, &format!("({})", parameters.join(", ")));
            db.attempt(&call)
        };
        attempt_with(&right).expect(function);
        let (wider, retyped) =
            ([&right[..], &["text"]].concat(), [&right[1..], &["bytea"]].concat());
        for wrong in [&right[..right.len() - 1], &right[..1], &wider, &retyped] {
            let error = attempt_with(wrong).expect_err(function);
            assert!(
                error.contains("declared result") && error.ends_with("(42804)"),
                "{function}: {error}"
            );
        }
    }
}

#[test]
fn a_null_or_missing_argument_is_not_read() {
    let server = Server::new();
    let mut db = server.connect();
    let cases = [
        ("snowflake_to_text(bigint, text)", "(bigint, text) RETURNS text", "1, NULL"),
        ("snowflake_to_text(bigint, text)", "(bigint, text) RETURNS text", "NULL, 'base62'"),
        ("snowflake_to_text(bigint, text)", "(bigint) RETURNS text", "1"),
        ("snowflake_from_text(text, text)", "(text, text) RETURNS bigint", "NULL, 'base62'"),
        ("snowflake_min(timestamptz)", "(timestamptz) RETURNS bigint", "NULL"),
        ("_snowflake_period_min(tstzrange)", "(tstzrange) RETURNS bigint", "NULL"),
        ("snowflake_advance(bigint)", "(bigint) RETURNS void", "NULL"),
        // The second row meets the fast path.
        ("snowflake_time(bigint)", "(bigint) RETURNS timestamptz", "nullif(n, 2)"),
        (
            "snowflake_time(bigint, text)",
            "(bigint, text) RETURNS timestamptz",
            "1, CASE n WHEN 1 THEN 'twitter' END",
        ),
    ];
    for (function, declaration, arguments) in cases {
        declare_like(&mut db, function, declaration);
        let sql = format!("SELECT wrong({arguments}) FROM generate_series(1, 2) n");
        // pgrx's own errors, from before our code could run.
        let is_missing = !declaration.contains(", ") && function.contains(", ");
        db.refuses(&sql, "XX000", &[if is_missing { "unboxing" } else { "must not be null" }]);
    }
}

#[test]
fn a_damaged_sequence_page_is_refused_and_left_as_it_is() {
    const PAGE: usize = 8192;
    type Damage = fn(&mut [u8]);
    let damages: [Damage; 6] = [
        |page| page.fill(0),
        // The magic number, the line pointer's offset and its flags, the tuple's header length, is_called.
        |page| page[PAGE - 8] ^= 1,
        |page| page[25] |= 0x7f,
        |page| page[25] &= 0x7f,
        |page| page[PAGE - 34] = 200,
        |page| page[PAGE - 16] = 7,
    ];
    let mut server = Server::new();
    let mut db = server.connect();
    db.next_id();
    // A database for each damage, with the sequences taking turns.
    let sequences = ["snowflake_mark", "snowflake_layout_epoch", "snowflake_layout_shape"];
    let cases: Vec<_> = (damages.iter().zip(sequences.iter().cycle()).enumerate())
        .map(|(index, (damage, sequence))| {
            let database = format!("damaged_{index}");
            let mut db = server.add_database(&database);
            db.next_id();
            let file = db.text(&format!("SELECT 'data/' || pg_relation_filepath('{sequence}')"));
            (database, *sequence, file, damage)
        })
        .collect();
    server.stop("fast");
    // With checksums, PostgreSQL would refuse the page before we saw it.
    server.run("pg_checksums", &["--disable", "--no-sync"]);
    let read = |server: &Server, file: &str| fs::read(server.path(file)).unwrap();
    for (_, _, file, damage) in &cases {
        let mut page = read(&server, file);
        damage(&mut page);
        server.write(file, page);
    }
    server.start();
    for (database, sequence, file, _) in &cases {
        let before = read(&server, file);
        let mut db = server.connect_with(&format!("dbname={database}"));
        for sql in [NEXT, NEXT, "SELECT snowflake_advance(1)"] {
            db.refuses(sql, "XX001", &[sequence, "damaged page", "Restore"]);
        }
        if *sequence != "snowflake_mark" {
            db.refuses("SELECT snowflake_time(1)", "XX001", &[sequence]);
        }
        db.run("CHECKPOINT");
        assert!(read(&server, file) == before);
    }
    server.connect().next_id();
}
