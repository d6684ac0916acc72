//! Decoding, composing and the text forms.

use crate::{CREATE_ORDERS, INSERT_ORDER, INVALID, OUT_OF_RANGE};
use harness::{Server, documented};

#[test]
fn known_ids_decode_and_compose() {
    let server = Server::new();
    let mut db = server.connect();
    let rows: Vec<_> = include_str!("vectors.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 17);
    for row in rows {
        let columns: Vec<_> = row.split('\t').collect();
        let [layout, id, time, datacenter, worker, sequence, _source] = columns[..] else {
            panic!("{row}")
        };
        let fields = format!("'{time}'::timestamptz, {datacenter}, {worker}, {sequence}");
        server.reload(&format!("pg_snowflake.layout = '{layout}'"));
        for argument in [format!(", '{layout}'"), String::new()] {
            db.holds(&format!("snowflake_decode({id}{argument}) = ROW({fields})"));
            db.holds(&format!("snowflake_time({id}{argument}) = '{time}'"));
            db.gives(&format!("SELECT snowflake_compose({fields}{argument})"), id);
        }
    }
}

#[test]
fn reading_needs_no_worker_and_serves_in_indexes() {
    let server = Server::with("pg_snowflake.worker_id = ''");
    let mut db = server.connect();
    db.gives("SELECT * FROM snowflake_decode(4198401)", "2010-11-04 01:42:54.658+00|0|1|1");
    db.gives(
        "SELECT * FROM snowflake_layout_info()",
        "epoch=2010-11-04T01:42:54.657Z tick=1ms time=41 datacenter=5 worker=5 sequence=12|\
         2010-11-04 01:42:54.657+00|2080-07-10 17:30:30.209+00|1024|4096000",
    );
    db.run(
        "CREATE TABLE posts (id bigint, at timestamptz GENERATED ALWAYS AS (snowflake_time(id, 'mastodon')) STORED);
         CREATE INDEX ON posts (snowflake_time(id, 'mastodon'))",
    );
    db.gives("INSERT INTO posts VALUES (65536000) RETURNING at", "1970-01-01 00:00:01+00");
    db.holds(
        "num_nulls(snowflake_time(NULL), snowflake_time(1, NULL), snowflake_decode(NULL)) = 3",
    );
}

#[test]
fn what_does_not_fit_is_refused() {
    let server = Server::new();
    let mut db = server.connect();
    for (call, sqlstate, phrase) in [
        ("snowflake_decode(-1)", OUT_OF_RANGE, "-1 is negative"),
        (
            "snowflake_time(id, 'js53') FROM unnest('{1,9007199254740992}'::bigint[]) id",
            OUT_OF_RANGE,
            "too wide",
        ),
        ("snowflake_compose(now(), 32, 0, 0)", OUT_OF_RANGE, "datacenter_id 32"),
        ("snowflake_compose(now(), 0, -1, 0)", OUT_OF_RANGE, "worker_id -1"),
        ("snowflake_compose(now(), 0, 0, 4096)", OUT_OF_RANGE, "sequence 4096"),
        ("snowflake_compose('2000-01-01', 0, 0, 0)", "22008", "2000-01-01"),
        ("snowflake_compose('infinity', 0, 0, 0)", "22008", "does not fit"),
        ("snowflake_compose('-infinity', 0, 0, 0)", "22008", "does not fit"),
    ] {
        db.refuses(&format!("SELECT {call}"), sqlstate, &[phrase]);
    }
}

#[test]
fn min_and_max_bracket_a_tick() {
    let server = Server::new();
    let mut db = server.connect();
    let largest = format!("{0}|{0}", i64::MAX);
    for (at, bounds) in [
        ("-infinity", "0|-1"),
        ("2010-11-04 01:42:54.656999Z", "0|-1"),
        ("2010-11-04 01:42:54.6585Z", "4194304|8388607"),
        ("2080-07-10 17:30:30.209Z", &largest),
        ("infinity", &largest),
    ] {
        db.gives(&format!("SELECT snowflake_min('{at}'), snowflake_max('{at}')"), bounds);
    }
}

#[test]
fn text_round_trips_in_order() {
    let server = Server::new();
    let mut db = server.connect();
    db.gives(
        "SELECT snowflake_to_text(61), snowflake_to_text(61, ' Base32')",
        "0000000000z|000000000001X",
    );
    db.gives("SELECT snowflake_from_text(' z '), snowflake_from_text('o-l-x', 'base32')", "61|61");
    for format in ["base62", "base32"] {
        db.holds(&format!(
            "bool_and(snowflake_from_text(text, '{format}') = id)
             AND array_agg(id ORDER BY text COLLATE \"C\") = array_agg(id ORDER BY id)
             FROM snowflake_next_batch(10000) id, snowflake_to_text(id, '{format}') text"
        ));
    }
    for (call, sqlstate, phrase) in [
        ("snowflake_from_text('zzzzzzzzzzz')", OUT_OF_RANGE, "out of range"),
        ("snowflake_from_text('')", "22P02", "no digits"),
        ("snowflake_from_text('a_b')", "22P02", "\"_\" is not a digit"),
        ("snowflake_from_text(repeat('0', 1025))", "54000", "too long"),
        ("snowflake_to_text(-1)", OUT_OF_RANGE, "negative"),
        ("snowflake_to_text(1, 'hex')", INVALID, "\"hex\""),
    ] {
        db.refuses(&format!("SELECT {call}"), sqlstate, &[phrase]);
    }
}

#[test]
fn the_documented_presets_are_the_real_ones() {
    let server = Server::new();
    let mut db = server.connect();
    let (_, section) =
        include_str!("../../docs/reference/layouts.md").split_once("## Presets").unwrap();
    let rows = section.lines().skip_while(|line| !line.starts_with("| `"));
    let mut names = Vec::new();
    for row in rows.take_while(|line| !line.is_empty()) {
        let cells: Vec<_> = row.split('`').skip(1).step_by(2).collect();
        let [name, epoch, tick, fields] = cells[..] else { panic!("{row}") };
        db.holds(&format!(
            "snowflake_layout_info('{name}') = snowflake_layout_info('epoch={epoch} tick={tick} {fields}')"
        ));
        names.push(name);
    }
    let all = format!("one of {}, then", names.join(", "));
    db.refuses("SELECT snowflake_layout_info('other')", INVALID, &[&all]);
}

#[test]
fn the_documented_examples_give_the_documented_output() {
    let server = Server::new();
    let [info, decode] = documented("docs/reference/layouts.md", "Layouts", "sql");
    let [span, decoded] = documented("docs/reference/layouts.md", "Layouts", "text");
    // tsid-creator writes this ID in the same two ways.
    let [encode, from_npm] = documented("docs/reference/layouts.md", "IDs as text", "sql");
    let [encoded] = documented("docs/reference/layouts.md", "IDs as text", "text");
    for (query, shown) in [(info, span), (decode, decoded), (encode, encoded)] {
        server.connect().gives(
            &query,
            &shown
                .lines()
                .last()
                .unwrap()
                .trim()
                .split('|')
                .map(str::trim)
                .collect::<Vec<_>>()
                .join("|"),
        );
    }
    server.connect().gives(&from_npm, "999");
    server.connect().gives("SELECT snowflake_from_text('g7')", "2611");
}

#[test]
fn ids_go_through_json_as_text() {
    let [into_json] = documented("docs/guides/new-application.md", "IDs in JSON", "sql");
    let [out_of_json] = documented("docs/guides/clients.md", "JavaScript and JSON", "sql");
    let server = Server::with_own_schema();
    let mut db = server.connect();
    db.run("SET search_path = public, ids");
    let id = db.number(&format!("{CREATE_ORDERS}; {INSERT_ORDER}"));
    let json = db.text(&into_json);
    assert!(json.contains(&format!("\"{id}\"")), "{json}");
    db.run(&format!("CREATE TABLE messages AS SELECT '{json}'::jsonb AS body"));
    let expected = db.text("SELECT item, snowflake_time(id) FROM orders");
    db.gives(&out_of_json, &expected);
}
