use super::{any_layout, for_seeds, layout};
use crate::id::error::Code;
use crate::id::layout::{Layout, Node};
use crate::id::time::Instant;

#[test]
fn canonical_text_round_trips() {
    for_seeds(5000, |rng| {
        let original = any_layout(rng);
        assert_eq!(layout(&original.to_string()), original);
        assert_eq!(layout(&original.to_string().to_uppercase().replace(' ', " ,\t")), original);
    });
}

#[test]
fn fields_round_trip() {
    for_seeds(5000, |rng| {
        let layout = any_layout(rng);
        for id in [0, layout.max_id(), rng.i64(0..=layout.max_id())] {
            let parts = layout.decode(id).unwrap();
            let in_tick_us = rng.i128(0..Instant::from(layout.tick_ms()) * 1000);
            let at = Instant::from(parts.time_ms) * 1000 + in_tick_us;
            assert_eq!(layout.compose(at, parts.node, parts.sequence), Ok(id));
            let (first, last) = layout.ids_at(at);
            assert!((first..=last).contains(&id));
        }
        assert!(layout.decode(-1).is_err());
        assert!(layout.decode(layout.max_id().wrapping_add(1)).is_err());
    });
}

#[test]
fn a_period_holds_exactly_the_ids_whose_time_it_holds() {
    for_seeds(5000, |rng| {
        let layout = any_layout(rng);
        let id = [0, layout.max_id(), rng.i64(0..=layout.max_id())][rng.usize(..3)];
        let time = Instant::from(layout.time_ms_of(id)) * 1000;
        let tick = Instant::from(layout.tick_ms()) * 1000;
        let offsets = [-1 << 62, -tick, -1, 0, 1, tick - 1, tick, 1 << 62];
        for (from, to) in offsets.iter().flat_map(|from| offsets.map(|to| (time + from, time + to)))
        {
            let (first, last) = layout.ids_during(from..=to);
            assert_eq!((first..=last).contains(&id), (from..=to).contains(&time));
        }
    });
}

#[test]
fn the_parser_never_panics() {
    let words = "epoch tick time worker sequence datacenter twitter js53 = = = , 0 1 31 41 63 64 - + \
                 4294967295 9223372036854775807 -9223372036854775808 2025-01-31 9999-12-31 -009999-01-01 \
                 T 23:59:60 Z +25:59 ms d y .5 [UTC] / / 41/10/12 é \u{0} \u{a0}";
    let words: Vec<_> = words.split(' ').chain([" ", " ", " "]).collect();
    let keys = ["", " epoch=", " tick=", " time=", " sequence="];
    let accepted = std::cell::Cell::new(0);
    for_seeds(100_000, |rng| {
        let mut text = String::new();
        for _ in 0..rng.usize(1..4) {
            text += keys[rng.usize(..keys.len())];
            text.extend((0..rng.usize(1..4)).map(|_| words[rng.usize(..words.len())]));
        }
        if let Ok(parsed) = text.parse::<Layout>() {
            assert_eq!(layout(&parsed.to_string()), parsed);
            accepted.set(accepted.get() + 1);
        }
    });
    assert!(accepted.get() > 100, "the generated text hardly gets past the first check");
}

#[test]
fn what_people_type_means_the_clean_form() {
    for (typed, clean) in [
        ("", "twitter"),
        ("  Twitter ,", "twitter"),
        ("EPOCH = 2025-01-01", "epoch=1735689600000"),
        ("epoch=2025-01-01 02:00:00+02", "epoch=1735689600000"),
        ("epoch=2025-01-01 00:00 UTC", "epoch=1735689600000"),
        ("sonyflake tick=10 ms", "sonyflake"),
        ("time=41 datacenter=0 worker=10 sequence=12", "time=41 worker=10 sequence=12"),
    ] {
        assert_eq!(layout(typed), layout(clean), "{typed}");
    }
}

#[test]
fn widths_are_read_as_their_makers_state_them() {
    for (stated, meant) in [
        ("41/5/5/12", "twitter"),
        ("1/41/5/5/12", "twitter"),
        ("41 / 5 / 5 / 12, epoch=0", "epoch=0"),
        ("41/10/12", "time=41 worker=10 sequence=12"),
        ("1/41/10/12", "time=41 worker=10 sequence=12"),
        ("41/0/10/12", "time=41 worker=10 sequence=12"),
        ("epoch=2020-01-01 00:00 42/10/12", "tsid"),
        ("epoch=2020-01-01 time=42 worker=10 sequence=12", "tsid"),
        ("discord 42/5/5/12", "discord"),
        ("instagram 41/13/10", "instagram"),
        ("epoch=0 48/16", "mastodon"),
        ("sonyflake 39/8/16", "sonyflake"),
        ("sonyflake epoch=2025-01-01", "sonyflake2"),
    ] {
        assert_eq!(layout(stated), layout(meant), "{stated}");
    }
}

/// The file holds what the parser of 0.1.0 answered. Add to it, but change no line.
#[test]
fn released_text_keeps_its_meaning() {
    let rows = include_str!("../../../tests/reading/layouts_0.1.0.tsv");
    let rows = rows.lines().map(|row| row.split_once('\t').unwrap());
    assert!(rows.clone().count() > 100);
    for (canonical, text) in rows {
        assert_eq!(layout(text).to_string(), canonical, "{text}");
    }
}

#[test]
fn a_bare_epoch_is_offered_its_key() {
    for epoch in ["1288834974657", "2020-01-01"] {
        for before in ["", "discord ", "41/10/12 ", "time=41 sequence=12 "] {
            let hint = format!("{before}{epoch}").parse::<Layout>().unwrap_err().hint.unwrap();
            assert!(hint.contains(&format!("epoch={epoch}")), "{before}{epoch}: {hint}");
        }
    }
}

#[test]
fn what_no_layout_can_express_is_said_to_be_unsupported() {
    let worker_first = ["seata", "worker=10 time=41 sequence=12", "10/41/12", "1/10/41/12"];
    let short_ticks = ["Bluesky", "cockroachdb", "tick=1us 53/10", "tick=10 µs", "tick=0.5ms"];
    for (texts, reason) in [(&worker_first[..], "Seata"), (&short_ticks, "under a millisecond")] {
        for text in texts {
            let error = text.parse::<Layout>().unwrap_err();
            assert!(error.message.contains("supported"), "{text}: {}", error.message);
            assert!(error.hint.unwrap().contains(reason), "{text}");
        }
    }
}

#[test]
fn mistakes_are_named() {
    for (text, message) in [
        ("twiter", "unknown layout preset \"twiter\""),
        ("tick=1ms twitter", "preset \"twitter\" is out of place"),
        ("epoc=0", "unknown layout key \"epoc\""),
        ("epoch=0 Epoch=0", "key \"epoch\" is repeated"),
        ("time=43 worker=10 sequence=12", "add up to 65 bits"),
        ("43/5/5/12", "add up to 65 bits"),
        ("time=0 datacenter=31 worker=31 sequence=2", "at least 1 bit"),
        ("time=1 datacenter=31 worker=31 sequence=1", "at least 1 bit"),
        ("41/5/5/6/6", "invalid layout widths"),
        ("41/10/", "invalid layout widths"),
        ("41/ten/12", "invalid layout widths"),
        ("2025/1/31", "invalid layout widths"),
        ("31/01/25", "invalid layout widths"),
        ("41/10/12 41/10/12", "given twice"),
        ("41/10/12 datacenter=0", "given twice"),
        ("41/10/12 tsid", "out of place"),
        ("tick=1 41/10/12 s", "unknown layout preset \"s\""),
        ("worker=10 time=41 sequence=12", "must begin with time"),
        ("time=41 worker=10", "must include sequence"),
        ("time=20 sequence=32", "sequence=32 is more than 31 bits"),
        ("time=-1 sequence=3", "invalid layout width \"-1\""),
        ("time=60 sequence=3", "outlasts the range of timestamptz"),
        ("tick=10", "invalid layout tick \"10\""),
        ("tick=1.5ms", "invalid layout tick \"1.5ms\""),
        ("tick=0ms", "tick of 0ms is out of range"),
        ("epoch=1735689600", "1735689600 looks like Unix seconds"),
        ("epoch=1735689600000000", "outside the years"),
        ("epoch=20250101", "20250101 is ambiguous"),
        ("epoch=01/02/2025", "\"01/02/2025\" is invalid or ambiguous"),
    ] {
        let error = text.parse::<Layout>().unwrap_err();
        assert!(error.message.contains(message), "{text}: {}", error.message);
        assert_eq!(error.code, Code::InvalidParameterValue);
        assert!(error.hint.is_some(), "{text}");
    }
    assert!(" ".repeat(1024).parse::<Layout>().is_ok());
    assert_eq!(" ".repeat(1025).parse::<Layout>().unwrap_err().code, Code::ProgramLimitExceeded);
}

#[test]
fn compose_masks_nothing() {
    let layout = layout("js53");
    let at = Instant::from(layout.epoch_ms()) * 1000;
    let end = Instant::from(layout.expires_at_ms()) * 1000;
    let node = |datacenter, worker| Node { datacenter, worker };
    assert_eq!(layout.compose(end - 1, node(0, 15), 255), Ok((1 << 53) - 1));
    for (at, node, sequence) in [
        (at - 1, node(0, 0), 0),
        (end, node(0, 0), 0),
        (at, node(1, 0), 0),
        (at, node(0, 16), 0),
        (at, node(0, -1), 0),
        (at, node(0, 0), 256),
    ] {
        assert!(layout.compose(at, node, sequence).is_err());
    }
}
