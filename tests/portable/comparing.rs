//! Seeded calls, whose values and SQLSTATEs must be the same in both editions. SEED changes them.

use crate::INVALID;
use fastrand::Rng;
use harness::{Server, Session};

const OUTCOME: &str = "
    CREATE FUNCTION public.outcome(call text) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE value text;
    BEGIN
        EXECUTE format('SELECT (%s)::text', call) INTO value;
        RETURN coalesce('=' || value, 'NULL');
    EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE;
    END $$";

const LAYOUTS: [&str; 8] = [
    "twitter",
    "discord",
    "mastodon",
    "sonyflake",
    "js53",
    "epoch=1960-01-01 tick=7s time=20 sequence=3",
    "epoch=0001-01-01 time=53 sequence=10",
    "epoch=9999-12-30 tick=1d time=1 worker=30 datacenter=31 sequence=1",
];

/// A database of each edition on one server.
struct Editions {
    native: Session,
    portable: Session,
    server: Server,
}

impl Editions {
    fn new() -> (Self, Rng) {
        let server = Server::with("search_path = 'public, ids'");
        let mut native = server.connect();
        native.run("CREATE DATABASE portable");
        let mut portable = server.connect_with("dbname=portable");
        portable.install_portable();
        native.run(OUTCOME);
        portable.run(OUTCOME);
        let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
        (Self { native, portable, server }, Rng::with_seed(seed))
    }

    /// The portable edition reads IDs in a quicker way once the first ID has stored the layout.
    fn use_layout(&mut self, layout: &str, is_stored: bool) {
        self.server.reload(&format!("pg_snowflake.layout = '{layout}'"));
        self.portable.run(&format!(
            "SELECT snowflake_reset(true); SELECT snowflake_configure(layout => '{layout}');
             SELECT snowflake_internal.remember_layout((snowflake_internal.settings()).layout) WHERE {is_stored}"
        ));
    }

    fn outcomes(&mut self, calls: &[String]) -> [Vec<String>; 2] {
        let sql = "SELECT array_agg(outcome(call) ORDER BY n) FROM unnest($1::text[]) WITH ORDINALITY calls (call, n)";
        [&mut self.native, &mut self.portable]
            .map(|db| db.client.query_one(sql, &[&calls]).unwrap().get(0))
    }

    /// Gives the outcomes.
    #[track_caller]
    fn assert_agree(&mut self, calls: &[String]) -> Vec<String> {
        let [native, portable] = self.outcomes(calls);
        for ((call, native), portable) in calls.iter().zip(&native).zip(portable) {
            assert_eq!(&portable, native, "{call}");
        }
        native
    }
}

fn pick<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    rng.choice(choices.split('|').collect::<Vec<_>>()).unwrap()
}

/// One choice from each list, joined.
fn pick_each(rng: &mut Rng, lists: &[&str]) -> String {
    lists.iter().map(|choices| pick(rng, choices)).collect()
}

fn any_epoch(rng: &mut Rng) -> String {
    let numbers = "0|-1|+5|2025|20250131|1700000000|1288834974657|-62135596800000|253402128000001|\
        00000000000000000000007|99999999999999999999";
    let date = "2025-01-31|2025-01-31|20250131|+002025-01-31|+0020250131|1969-12-31|2024-02-29|\
        2023-02-29|0001-01-01|0000-12-31|9999-12-30|9999-12-29|2025-0131|-000001-01-01";
    let clock = "12|23|24|12:30|1230|00:00:59|235959|23:59:60|235960|12:3059|01:02:03.456000|\
        010203.5|12:00:00.0005|12:30.5|23:59:59.999000000|12:00:00.0000000000";
    let zone = "|||Z|z| z|+02| +02|-0530|-05:30|+25:59:59|+26|-010203|+01:02:03.5|-010203.49|\
        +00:00:60|+2|-25:59:59.5";
    let suffix = "||||||| UTC| utc utc|[u-ca=iso8601]|[a=b-c][_=1]|[!a=b]|[UTC]";
    match rng.u8(..5) {
        0 => pick(rng, numbers).into(),
        1 => pick_each(rng, &[date, suffix]),
        _ => pick_each(rng, &[date, "T|t| |,", clock, zone, suffix]),
    }
}

fn any_tick(rng: &mut Rng) -> String {
    let number = "0|1|1|7|10|1000|2000000|0.5|1.25|1.000000001|0.0000000001|1000000.0|\
        000000000000000000001|0000000000000000000001";
    let unit = "y|yrs|years|mo|mos|month|w|wk|weeks|d|day|days|h|hr|hrs|hour|hours|m|min|mins|\
        minute|minutes|s|sec|secs|second|seconds|ms|ms|msec|msecs|milli|millis|millisecond|\
        milliseconds|us|usec|usecs|µs|µsec|µsecs|micro|micros|microsecond|microseconds|ns|nsec|\
        nsecs|nano|nanos|nanosecond|nanoseconds|hs|mss|µ|";
    let sign = pick(rng, "|||||||+|-");
    let rest = match rng.u8(..6) {
        0 => pick_each(
            rng,
            &["P", "||0Y0M|0W|0D|1D|1M|0.5D", "T|T|", "|1H|0.5H", "|2M", "|1S|0.25S"],
        ),
        1 => pick_each(
            rng,
            &["||0d |0 days|1h ", "0|00|23|24", ":00|:90|", ":0|:01|:1.5", "|||| 1ms"],
        ),
        2 => pick_each(rng, &["0|1|0.5", "| ", unit, "| |, ", number, unit]),
        _ => pick_each(rng, &[number, "| ", unit, "||||||||| ago"]),
    };
    format!("{sign}{rest}")
}

/// Half of the texts have one character replaced or removed.
fn with_a_typo(rng: &mut Rng, text: String) -> String {
    let mut letters: Vec<String> = text.chars().map(String::from).collect();
    letters.push(String::new());
    let place = rng.usize(..letters.len());
    letters[place] = pick(rng, "| |,|=|/|0|1|6|9|-|+|:|.|s|t|z|\\|é| 41/22").into();
    if rng.bool() { letters.concat() } else { text }
}

/// Often valid, and often nearly so.
fn any_spelling(rng: &mut Rng) -> String {
    let presets = "twitter|Discord|instagram|MASTODON|sonyflake|sonyflake2|tsid|pgedge|js53|seata";
    let widths = "41/5/5/12|42/5/5/12|41/10/12|1/41/10/12|47/16|39/8/16|20/3|31/0/31/1|10/41/12|\
        63/1|0/31/31|time=41 worker=10 sequence=12|time=30,sequence=+07 datacenter=2|\
        sequence=5 time=40|time=1 worker=31 datacenter=31 sequence=1|time=41|time=52 sequence=2|\
        time=40 worker=0 sequence=21";
    let (epoch, tick) = (format!("epoch{}{}", pick(rng, "=| = "), any_epoch(rng)), any_tick(rng));
    let text = match rng.u8(..3) {
        0 => epoch,
        // So few bits that no tick outlasts timestamptz.
        1 => format!("20/3 tick={tick}"),
        _ => [pick(rng, presets), &epoch, &format!("tick={tick}"), pick(rng, widths)]
            .map(|part| match rng.bool() {
                true => format!("{part}{}", pick(rng, " | |,|, |\t|\u{a0}|\u{2003}")),
                false => String::new(),
            })
            .concat(),
    };
    with_a_typo(rng, text)
}

#[test]
fn layout_text_is_read_alike() {
    let (mut editions, mut rng) = Editions::new();
    let info = |text: &str| format!("snowflake_layout_info('{text}')");
    let released = include_str!("../reading/layouts_0.1.0.tsv").lines();
    let mut texts: Vec<String> =
        released.map(|row| row.split_once('\t').unwrap().1.into()).collect();
    texts.extend(["tick=1 second", "epoch=2020-01-01T00:00+0200"].map(String::from));
    let known_valid = texts.len();
    texts.extend((0..9000).map(|_| any_spelling(&mut rng)).chain([" ".repeat(1025)]));
    let outcomes = editions.assert_agree(&texts.iter().map(|it| info(it)).collect::<Vec<_>>());
    assert!(outcomes[..known_valid].iter().all(|outcome| outcome.starts_with('=')));

    let (valid, in_full): (Vec<&String>, Vec<_>) = (texts.iter().zip(&outcomes))
        .filter_map(|(text, outcome)| Some((text, info(outcome.split('"').nth(1)?))))
        .unzip();
    assert!((1500..7500).contains(&valid.len()), "{} are valid", valid.len());
    editions.assert_agree(&in_full);

    // The registry has the same parser, and must refuse nothing that a holder takes.
    editions.native.run("CREATE EXTENSION pg_snowflake_registry");
    let misread = "
        SELECT layout FROM unnest($1::text[]) layout
        WHERE CASE WHEN snowflake_registry._plain_layout(layout) <> '' THEN
            (SELECT 1::bigint << (datacenter + worker) FROM snowflake_registry._node_bits(layout))
            <> (snowflake_layout_info(layout)).nodes END";
    let rows = editions.native.client.query(misread, &[&valid]).unwrap();
    assert_eq!(rows.first().map(|row| row.get::<_, &str>(0)), None);
}

fn any_id(rng: &mut Rng) -> String {
    match rng.u8(..12) {
        0 => pick(rng, "NULL|-1|0|9223372036854775807|9007199254740992").into(),
        _ => (rng.i64(0..) >> rng.u32(..14)).to_string(),
    }
}

/// Mostly at the edge of a tick, or of the layout.
fn any_time(rng: &mut Rng, layout: &str) -> String {
    let info = format!("(snowflake_layout_info('{layout}'))");
    let near = match rng.u8(..8) {
        0 => {
            let far = "NULL|'infinity'|'-infinity'|'4713-01-01 BC'|'294276-12-31 23:59:59.999999'";
            return format!("{}::timestamptz", pick(rng, far));
        }
        1 => format!("{info}.epoch"),
        2 => format!("{info}.expires_at"),
        _ => format!(
            "snowflake_time({} & snowflake_max({info}.expires_at - interval '1us', '{layout}'), '{layout}')",
            rng.i64(0..)
        ),
    };
    format!("{near} + interval '{} us'", pick(rng, "-1000|-1|0|0|1|999|1000|7000001"))
}

fn any_reading(rng: &mut Rng, layout: &str, argument: &str) -> String {
    let field = |rng: &mut Rng| pick(rng, "0|0|0|0|0|1|1|3|-1|32|2147483647|NULL");
    let (id, time) = (any_id(rng), any_time(rng, layout));
    match rng.u8(..7) {
        0 => format!("snowflake_decode({id}{argument})"),
        1 => format!("snowflake_time({id}{argument})"),
        2 => format!("snowflake_min({time}{argument})"),
        3 => format!("snowflake_max({time}{argument})"),
        4 => format!(
            "snowflake_compose({time}, {}, {}, {}{argument})",
            field(rng),
            field(rng),
            field(rng)
        ),
        _ => {
            let other = format!("{time} + interval '{} us'", pick(rng, "0|1|1000"));
            let (id, bounds) = (
                format!("snowflake_{}({time}{argument})", pick(rng, "min|max")),
                pick(rng, "[]|[)|(]|()"),
            );
            let ends =
                [format!("{time}, NULL"), format!("NULL, {time}"), format!("{time}, {other}")];
            format!(
                "snowflake_during({id}, tstzrange({}, '{bounds}'){argument})",
                rng.choice(ends).unwrap()
            )
        }
    }
}

#[test]
fn ids_are_read_alike() {
    let (mut editions, mut rng) = Editions::new();
    for (layout, is_stored) in LAYOUTS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        editions.use_layout(layout, is_stored);
        let argument = format!(", '{layout}'");
        let mut calls: Vec<_> =
            (0..240).map(|turn| any_reading(&mut rng, layout, ["", &argument][turn % 2])).collect();
        calls.push("to_json(snowflake_layout_info())".into());
        calls.push("to_json(snowflake_decode(1))".into());
        let values = editions.assert_agree(&calls).iter().filter(|it| it.starts_with('=')).count();
        assert!((100..240).contains(&values), "{layout}: {values}");
    }
}

/// Columns and not constants, so that the planner can't work anything out beforehand.
const READ_ROWS: &str = "
    WITH layout AS (SELECT *, snowflake_max(expires_at - interval '1us') AS last_id FROM snowflake_layout_info()),
    edges (at) AS (VALUES (timestamptz 'epoch'), (to_timestamp(2 ^ 31)), (to_timestamp(2 ^ 32))),
    ids (id) AS MATERIALIZED (
        SELECT hashint8extended(n, 0) & last_id & (9223372036854775807 >> n % 3 * 6) FROM layout, generate_series(1, 1500) n
        UNION SELECT unnest(ARRAY[0, last_id, NULL]) FROM layout
        UNION SELECT snowflake_min(at + n * interval '1ms') & last_id FROM layout, edges, generate_series(-99, 99) n)
    SELECT id, at, snowflake_decode(id@), snowflake_min(at@), snowflake_max(at@),
           snowflake_compose(at, 0, 0, 1@), snowflake_during(id, '[2020-01-01,2110-01-01)'@),
           snowflake_to_text(id), snowflake_from_text(snowflake_to_text(id)),
           snowflake_to_text(id, 'base32'), snowflake_from_text(snowflake_to_text(id, 'base32'), 'base32')
    FROM (SELECT id, snowflake_time(id@) AS at FROM ids OFFSET 0) times ORDER BY id";

#[test]
fn rows_are_read_alike_over_the_whole_of_each_layout() {
    let (mut editions, _) = Editions::new();
    for layout in LAYOUTS {
        editions.use_layout(layout, true);
        for argument in [String::new(), format!(", '{layout}'")] {
            let query = READ_ROWS.replace('@', &argument);
            let (native, portable) = (editions.native.text(&query), editions.portable.text(&query));
            assert!(native.lines().count() > 1000);
            assert_eq!(native.lines().count(), portable.lines().count());
            for (native, portable) in native.lines().zip(portable.lines()) {
                assert_eq!(portable, native, "{layout}");
            }
        }
    }
}

/// A body that named its first argument twice would not be inlined here, and would parse for each row.
#[test]
fn a_literal_layout_is_parsed_once_however_costly_the_other_argument() {
    let (mut editions, _) = Editions::new();
    editions.portable.run(
        "SET track_functions = 'all'; BEGIN;
         SELECT snowflake_time(snowflake_from_text(n::text), 'tick=2ms'),
                snowflake_min(clock_timestamp(), 'tick=2ms'), snowflake_max(clock_timestamp(), 'tick=2ms'),
                snowflake_compose(clock_timestamp(), 0, 0, 0, 'tick=2ms') FROM generate_series(1, 100) n",
    );
    let calls = "SELECT calls FROM pg_stat_xact_user_functions WHERE funcname = 'layout_named'";
    assert!(editions.portable.number(calls) < 100);
}

#[test]
fn text_is_written_and_read_alike() {
    let (mut editions, mut rng) = Editions::new();
    let calls = (0..2000).map(|turn| {
        let format = pick(
            &mut rng,
            "||, 'base62'|, 'base32'|, ' BASE32\u{a0}'|, 'hex'|, NULL|, repeat('x', 1025)",
        );
        let letters = "0|0|0|1|7|8|A|a|z|Z|O|o|l|I|U|-|y|9|x|G| |\u{3000}|\\|é";
        let text: String = (0..rng.u8(..15)).map(|_| pick(&mut rng, letters)).collect();
        match turn % 100 {
            0 => format!("snowflake_from_text(repeat('0', {}){format})", rng.u32(1024..1026)),
            1..30 => format!("snowflake_to_text({}{format})", any_id(&mut rng)),
            // Around the greatest bigint in each format.
            30..36 => {
                let start = pick(&mut rng, "AzL8n0Y58m|AzL8n0Y58l|7ZZZZZZZZZZZ|800000000000");
                format!("snowflake_from_text('{start}{}'{format})", pick(&mut rng, letters))
            }
            _ => format!("snowflake_from_text('{text}'{format})"),
        }
    });
    let outcomes = editions.assert_agree(&calls.collect::<Vec<_>>());
    for kind in ["=", "NULL", "22P02", "22003", INVALID, "54000"] {
        assert!(outcomes.iter().any(|outcome| outcome.starts_with(kind)), "{kind}");
    }
}

#[test]
fn the_public_functions_have_the_same_signatures() {
    let (mut editions, _) = Editions::new();
    let signatures = "
        SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), provolatile,
               proparallel = 's', has_function_privilege('public', oid, 'EXECUTE'), obj_description(oid, 'pg_proc')
        FROM pg_proc WHERE proname ~ '^snowflake_' AND proname <> 'snowflake_configure' ORDER BY 1, 2";
    assert_eq!(editions.portable.text(signatures), editions.native.text(signatures));
}
