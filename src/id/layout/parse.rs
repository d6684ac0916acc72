//! Layouts as users write them, and their canonical text.

use super::FieldKind::{self, Datacenter, Sequence, Time, Worker};
use super::Layout;
use crate::id::error::{Error, Result, check_length, invalid, quoted};
use crate::id::time::{iso, parse_duration_ms};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use std::fmt;
use std::str::FromStr;

/// Name, epoch, tick and widths.
type Preset = (&'static str, i64, i64, &'static [(FieldKind, u32)]);

const PRESETS: [Preset; 7] = [
    ("twitter", 1288834974657, 1, &[(Time, 41), (Datacenter, 5), (Worker, 5), (Sequence, 12)]),
    ("discord", 1420070400000, 1, &[(Time, 41), (Worker, 5), (Datacenter, 5), (Sequence, 12)]),
    ("instagram", 1314220021721, 1, &[(Time, 40), (Worker, 13), (Sequence, 10)]),
    ("mastodon", 0, 1, &[(Time, 47), (Sequence, 16)]),
    ("sonyflake", 1409529600000, 10, &[(Time, 39), (Sequence, 8), (Worker, 16)]),
    ("pgedge", 1672531200000, 1, &[(Time, 41), (Worker, 10), (Sequence, 12)]),
    ("js53", 1735689600000, 1, &[(Time, 41), (Worker, 4), (Sequence, 8)]),
];

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        check_length("layout text", text.len())?;
        let (preset, pairs) = split(&text.to_ascii_lowercase())?;
        let &(_, mut epoch_ms, mut tick_ms, preset_widths) = preset;
        let mut widths = Vec::new();
        for (position, (key, value)) in pairs.iter().enumerate() {
            if pairs[..position].iter().any(|(earlier, _)| earlier == key) {
                return Err(invalid(format!("layout key {} is repeated", quoted(key)))
                    .hint("Give each key once."));
            }
            match (key.as_str(), FieldKind::ALL.into_iter().find(|kind| kind.name() == key)) {
                (_, Some(kind)) => widths.push((kind, parse_width(key, value)?)),
                ("epoch", _) => epoch_ms = parse_epoch(value)?,
                ("tick", _) => tick_ms = parse_tick(value)?,
                _ => {
                    return Err(invalid(format!("unknown layout key {}", quoted(key)))
                        .hint("The keys are epoch, tick, time, datacenter, worker and sequence."));
                }
            }
        }
        Layout::new(epoch_ms, tick_ms, if widths.is_empty() { preset_widths } else { &widths })
    }
}

/// A word with no key continues the value before it, as in `epoch=2025-01-01 12:00` or `tick=1 s`.
fn split(text: &str) -> Result<(&'static Preset, Vec<(String, String)>)> {
    let text = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    let mut preset = &PRESETS[0];
    let mut pairs: Vec<(String, String)> = Vec::new();
    for (position, word) in words.enumerate() {
        let named = PRESETS.iter().find(|(name, ..)| *name == word);
        match (word.split_once('='), named, pairs.last_mut()) {
            (Some((key, value)), ..) => pairs.push((key.into(), value.into())),
            (_, Some(named), _) if position == 0 => preset = named,
            (_, Some(_), _) => {
                return Err(invalid(format!("layout preset {} is out of place", quoted(word)))
                    .hint("Name one preset, before any key=value pair."));
            }
            (.., Some((_, value))) => *value = format!("{value} {word}"),
            _ => {
                let names = PRESETS.map(|(name, ..)| name).join(", ");
                return Err(invalid(format!("unknown layout preset {}", quoted(word)))
                    .hint(format!("Use one of {names}, then key=value pairs.")));
            }
        }
    }
    Ok((preset, pairs))
}

fn parse_width(key: &str, value: &str) -> Result<u32> {
    value.parse().map_err(|_| {
        invalid(format!("invalid layout width {} for {key}", quoted(value)))
            .hint("Give a whole number of bits.")
    })
}

fn parse_tick(value: &str) -> Result<i64> {
    parse_duration_ms(value).ok_or_else(|| {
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
    /// For messages: the canonical text, with the preset's name if it is one.
    pub fn describe(&self) -> String {
        let is_self =
            |&&(_, epoch, tick, widths): &&Preset| Layout::new(epoch, tick, widths) == Ok(*self);
        match PRESETS.iter().find(is_self) {
            Some((name, ..)) => format!("\"{name}\" ({self})"),
            None => format!("\"{self}\""),
        }
    }
}
