//! Layouts as users write them, and their canonical text.

mod widths;

use super::FieldKind::{self, Datacenter, Sequence, Time, Worker};
use super::Layout;
use crate::id::error::{Error, Result, check_length, invalid, quoted};
use crate::id::time::{iso, parse_duration_ms};
use jiff::SignedDuration;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use std::fmt;
use std::str::FromStr;

/// Name, epoch, tick and widths.
type Preset = (&'static str, i64, i64, &'static [(FieldKind, u32)]);

/// A released preset never changes, because stored IDs are read by it. A correction gets a new name.
const PRESETS: [Preset; 9] = [
    ("twitter", 1288834974657, 1, &[(Time, 41), (Datacenter, 5), (Worker, 5), (Sequence, 12)]),
    ("discord", 1420070400000, 1, &[(Time, 41), (Worker, 5), (Datacenter, 5), (Sequence, 12)]),
    ("instagram", 1314220021721, 1, &[(Time, 40), (Worker, 13), (Sequence, 10)]),
    ("mastodon", 0, 1, &[(Time, 47), (Sequence, 16)]),
    ("sonyflake", 1409529600000, 10, &[(Time, 39), (Sequence, 8), (Worker, 16)]),
    ("sonyflake2", 1735689600000, 10, &[(Time, 39), (Sequence, 8), (Worker, 16)]),
    ("tsid", 1577836800000, 1, &[(Time, 41), (Worker, 10), (Sequence, 12)]),
    ("pgedge", 1672531200000, 1, &[(Time, 41), (Worker, 10), (Sequence, 12)]),
    ("js53", 1735689600000, 1, &[(Time, 41), (Worker, 4), (Sequence, 8)]),
];

const WHOLE_MILLISECONDS: &str =
    "Ticks under a millisecond, as Bluesky's and CockroachDB's IDs have, cannot be expressed.";

struct Words {
    preset: &'static Preset,
    slashed_widths: Vec<String>,
    pairs: Vec<(String, String)>,
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        check_length("layout text", text.len())?;
        let Words { preset, slashed_widths, pairs } = split(&text.to_ascii_lowercase())?;
        let &(_, mut epoch_ms, mut tick_ms, preset_widths) = preset;
        let mut named_widths = Vec::new();
        for (position, (key, value)) in pairs.iter().enumerate() {
            if pairs[..position].iter().any(|(earlier, _)| earlier == key) {
                return Err(invalid(format!("layout key {} is repeated", quoted(key)))
                    .hint("Give each key once."));
            }
            match (key.as_str(), field_named(key)) {
                (_, Some(kind)) => named_widths.push((kind, parse_width(key, value)?)),
                ("epoch", _) => epoch_ms = parse_epoch(value)?,
                ("tick", _) => tick_ms = parse_tick(value)?,
                _ => {
                    return Err(invalid(format!("unknown layout key {}", quoted(key)))
                        .hint("The keys are epoch, tick, time, datacenter, worker and sequence."));
                }
            }
        }
        let stated = match (&slashed_widths[..], named_widths.is_empty()) {
            ([], true) => preset_widths.to_vec(),
            ([], false) => named_widths,
            ([slashed], true) => widths::from_slashes(slashed, preset_widths)?,
            _ => {
                return Err(invalid("layout widths are given twice")
                    .hint("Give them once, as in 41/10/12 or time=41 worker=10 sequence=12."));
            }
        };
        Layout::new(epoch_ms, tick_ms, &widths::without_sign(stated)?)
    }
}

fn field_named(key: &str) -> Option<FieldKind> {
    FieldKind::ALL.into_iter().find(|kind| kind.name() == key)
}

/// A word with no key continues the value before it, as in `epoch=2025-01-01 12:00` or `tick=1 s`.
fn split(text: &str) -> Result<Words> {
    let close_up =
        |text: &str, sign| text.split(sign).map(str::trim).collect::<Vec<_>>().join(sign);
    let text = close_up(&close_up(text, "="), "/");
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    let mut found = Words { preset: &PRESETS[0], slashed_widths: Vec::new(), pairs: Vec::new() };
    let mut value_may_continue = false;
    for (position, word) in words.enumerate() {
        let named = PRESETS.iter().find(|(name, ..)| *name == word);
        match (word.split_once('='), named, found.pairs.last_mut()) {
            (Some((key, value)), ..) => {
                value_may_continue = field_named(key).is_none();
                found.pairs.push((key.into(), value.into()));
            }
            (_, Some(named), _) if position == 0 => found.preset = named,
            (_, Some(_), _) => {
                return Err(invalid(format!("layout preset {} is out of place", quoted(word)))
                    .hint("Name one preset, before anything else."));
            }
            _ if word.contains('/') && word.starts_with(|c: char| c.is_ascii_digit()) => {
                value_may_continue = false;
                found.slashed_widths.push(word.into());
            }
            (.., Some((_, value))) if value_may_continue => *value = format!("{value} {word}"),
            _ => return Err(unknown_preset(word)),
        }
    }
    Ok(found)
}

fn unknown_preset(word: &str) -> Error {
    let unsupported =
        |reason| invalid(format!("layout {} is not supported", quoted(word))).hint(reason);
    let unknown = invalid(format!("unknown layout preset {}", quoted(word)));
    let is_long_number = word.parse::<i64>().is_ok_and(|number| number >= 100_000_000);
    match word {
        "seata" => unsupported(widths::TIME_FIRST),
        "bluesky" | "cockroach" | "cockroachdb" => unsupported(WHOLE_MILLISECONDS),
        _ if is_long_number || parse_iso_ms(word).is_some() => {
            unknown.hint(format!("If that is the epoch, write epoch={word}."))
        }
        _ => unknown.hint(format!(
            "Use one of {}, then key=value pairs or widths such as 41/5/5/12.",
            PRESETS.map(|(name, ..)| name).join(", ")
        )),
    }
}

fn parse_width(key: &str, value: &str) -> Result<u32> {
    value.parse().map_err(|_| {
        invalid(format!("invalid layout width {} for {key}", quoted(value)))
            .hint("Give a whole number of bits.")
    })
}

fn parse_tick(value: &str) -> Result<i64> {
    parse_duration_ms(value).ok_or_else(|| {
        let is_too_short = |tick: SignedDuration| tick.is_positive() && tick.as_millis() == 0;
        if value.parse().is_ok_and(is_too_short) {
            return invalid(format!("layout tick {} is not supported", quoted(value)))
                .hint(WHOLE_MILLISECONDS);
        }
        invalid(format!("invalid layout tick {}", quoted(value)))
            .hint("Give whole milliseconds, with a unit, such as 1ms, 10ms or 1s.")
    })
}

fn parse_epoch(value: &str) -> Result<i64> {
    let hint = "Give Unix milliseconds, or an ISO 8601 date or timestamp such as 2025-01-31 or \
                2025-01-31T12:00:00.000+02:00.";
    match value.parse::<i64>() {
        // As seconds these are the years 1973 to 5138; as milliseconds, early 1970 to 1973.
        Ok(seconds @ 100_000_000..100_000_000_000) => {
            Err(invalid(format!("layout epoch {seconds} looks like Unix seconds"))
                .hint(format!("Give it in milliseconds: epoch={seconds}000.")))
        }
        Ok(1900..3000 | 19000101..30000101) => {
            Err(invalid(format!("layout epoch {value} is ambiguous"))
                .detail("It could be a date or a number of milliseconds.")
                .hint(hint))
        }
        Ok(milliseconds) => Ok(milliseconds),
        Err(_) => parse_iso_ms(value).ok_or_else(|| {
            invalid(format!("layout epoch {} is invalid or ambiguous", quoted(value))).hint(hint)
        }),
    }
}

fn parse_iso_ms(value: &str) -> Option<i64> {
    let value = value.trim_end_matches(" utc").replace(" +", "+").replace(" -", "-");
    let pieces = Pieces::parse(&value).ok().filter(|p| p.time_zone_annotation().is_none())?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let timestamp = pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(civil).ok()?;
    (timestamp.subsec_nanosecond() % 1_000_000 == 0).then(|| timestamp.as_millisecond())
}

/// The canonical text: equal layouts, and only they, have equal text.
impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "epoch={} tick={}ms", iso(self.epoch_ms()), self.tick_ms())?;
        self.widths().iter().try_for_each(|(kind, bits)| write!(out, " {}={bits}", kind.name()))
    }
}

impl Layout {
    pub(super) fn presets() -> impl Iterator<Item = (&'static str, Self)> {
        let build = |(name, epoch, tick, widths): Preset| {
            Some((name, Self::new(epoch, tick, widths).ok()?))
        };
        PRESETS.into_iter().filter_map(build)
    }

    /// For messages: the canonical text, with the preset's name if it is one.
    pub fn describe(&self) -> String {
        self.preset_name().map_or(format!("\"{self}\""), |name| format!("\"{name}\" ({self})"))
    }

    pub fn preset_name(&self) -> Option<&'static str> {
        Self::presets().find(|(_, preset)| preset == self).map(|(name, _)| name)
    }
}
