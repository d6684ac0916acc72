//! Administrators' scripts that touch every sequence.

use crate::{NEXT, NOT_READY};
use harness::{Load, Server};

const EVERY: &str = "FROM pg_sequences, format('%I.%I', schemaname, sequencename) name";
const NARROW: &str =
    "pg_snowflake.layout = 'epoch=2024-01-01 time=41 datacenter=3 worker=3 sequence=8'";

fn add_margin(margin: i64) -> String {
    format!("SELECT setval(name, last_value + {margin}) {EVERY}")
}

#[test]
fn a_margin_or_a_draw_stops_nothing_and_changes_no_decoding() {
    let draw = format!("SELECT nextval(name) {EVERY}");
    // In the narrow layout, a margin of 1 gives the words of another valid layout.
    for settings in ["", NARROW, "pg_snowflake.layout = mastodon\npg_snowflake.worker_id = 0"] {
        let mut server = Server::with(settings);
        server.connect().run(&format!("{draw}; {}", add_margin(1000)));
        let mut last = server.connect().next_id();
        let decode = format!("SELECT * FROM snowflake_decode({last})");
        let decoded = server.connect().text(&decode);
        for (script, is_crashed) in [
            (add_margin(1), false),
            (draw.clone(), true),
            (add_margin(1000), false),
            (add_margin(86_000_000), true),
        ] {
            server.connect().run(&script);
            if is_crashed {
                server.restart("immediate");
            }
            let mut db = server.connect();
            db.gives(&decode, &decoded);
            let id = db.next_id();
            assert!(id > last);
            last = id;
        }
    }
}

#[test]
fn a_script_can_run_under_load_one_sequence_at_a_time() {
    let server = Server::with(NARROW);
    let mut db = server.connect();
    let id = db.next_id();
    let time = db.text(&format!("SELECT snowflake_time({id})"));
    let words =
        "SELECT e.last_value, s.last_value FROM snowflake_layout_epoch e, snowflake_layout_shape s";
    let true_words = db.text(words);
    let load = Load::start(&server, NEXT);
    for name in
        ["layout_epoch", "layout_shape", "mark", "layout_shape", "mark", "layout_epoch", "mark"]
    {
        db.run(&format!("SELECT setval('snowflake_{name}', last_value + 1) FROM snowflake_{name}"));
        db.gives(&format!("SELECT snowflake_time({id})"), &time);
        server.connect().next_id();
    }
    load.stop();
    db.gives(words, &true_words);
}

#[test]
fn a_cutover_may_bring_only_shifted_values() {
    let (source, target) = (Server::with("pg_snowflake.layout = discord"), Server::new());
    let last = source.connect().next_id();
    let script = source
        .connect()
        .text(&format!("SELECT format('SELECT setval(%L, %s);', name, last_value + 5000) {EVERY}"));
    let mut db = target.connect();
    db.run(&script);
    db.holds(&format!("snowflake_time({last}) = snowflake_time({last}, 'discord')"));
    db.refuses(NEXT, NOT_READY, &["\"discord\""]);
    target.reload("pg_snowflake.layout = discord");
    assert!(db.next_id() > last);
}

#[test]
fn a_margin_that_clears_is_called_changes_no_decoding() {
    let server = Server::with("pg_snowflake.layout = discord");
    let mut db = server.connect();
    for script in [
        "format('ALTER SEQUENCE %s RESTART WITH %s;', name, last_value + 1000)",
        "format('SELECT setval(%L, %s, false);', name, last_value + 1000)",
    ] {
        server.reload("pg_snowflake.layout = discord");
        let id = db.next_id();
        let script = db.text(&format!("SELECT {script} {EVERY} WHERE last_value IS NOT NULL"));
        db.run(&script);
        server.reload("pg_snowflake.layout = twitter");
        db.holds(&format!("snowflake_time({id}) = snowflake_time({id}, 'discord')"));
        db.refuses(NEXT, NOT_READY, &["\"discord\""]);
    }
    // As between the runs of a test suite. Each sequence is empty again, at once.
    for (name, start) in [("epoch", 0), ("shape", 1)] {
        db.run(&format!("ALTER SEQUENCE snowflake_layout_{name} RESTART WITH {start}"));
        db.next_id();
    }
}

#[test]
fn other_damage_fails_and_its_remedy_works() {
    let server = Server::new();
    let mut db = server.connect();
    for damage in [
        "SELECT setval('snowflake_layout_epoch', 1)".into(),
        "SELECT setval('snowflake_layout_shape', 1)".into(),
        format!("SELECT setval(name, last_value + ascii(substr(name, 25) || 'x') * 1000) {EVERY}"),
    ] {
        let id = db.next_id();
        db.run(&damage);
        for call in [NEXT, "SELECT snowflake_time(1)"] {
            server.connect().refuses(call, "XX001", &["damaged", "snowflake_reset(true)"]);
        }
        db.run(&format!("SELECT snowflake_reset(true); SELECT snowflake_advance({id})"));
        assert!(db.next_id() > id);
    }
    db.run(&format!("SELECT setval(name, last_value * 2) {EVERY}"));
    db.refuses(NEXT, "0A000", &["multiplies", "snowflake_reset(true)"]);
    db.run(&format!("SELECT snowflake_reset(true); {NEXT}"));
    db.run(&add_margin(1_000_000_000));
    db.refuses(NEXT, NOT_READY, &["adds a margin", "snowflake_reset()"]);
}

#[test]
fn a_standby_decodes_as_before_and_goes_on_once_promoted() {
    let primary = Server::with(NARROW);
    let mut standby = primary.standby();
    standby.start();
    let mut db = primary.connect();
    let id = db.next_id();
    let decode = format!("SELECT * FROM snowflake_decode({id})");
    let decoded = db.text(&decode);
    // The WAL has a draw as 33.
    for script in [format!("SELECT nextval(name) {EVERY}"), add_margin(1), add_margin(1)] {
        db.run(&script);
        standby.catch_up_with(&primary);
        standby.connect().gives(&decode, &decoded);
    }
    standby.connect().run("SELECT pg_promote()");
    assert!(standby.connect().next_id() > id);
}
