//! The causes of failures, on their way from the worker through shared memory to a session.

use crate::pg::shared::FailureText;
use crate::pg::sys;

pub const SETBACK: &str = "one of the two snowflake registries can't be relied on";
pub const CONFLICT: &str = "the two snowflake registries could give the same IDs";

/// Cut so that `count` causes fit one [`FailureText`], with 40 bytes each for a setting's name.
pub fn one_line(cause: &str, count: usize) -> String {
    let line = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    let end = line.floor_char_boundary(size_of::<FailureText>() / count - 40);
    line[..end].trim_end_matches(['.', '?']).into()
}

pub fn stored(text: &str) -> FailureText {
    let mut bytes = text.bytes().take(text.floor_char_boundary(size_of::<FailureText>()));
    std::array::from_fn(|_| bytes.next().unwrap_or(0))
}

/// In ASCII, unless this session can take any character.
pub fn shown(stored: &FailureText) -> Option<String> {
    let text = String::from_utf8_lossy(stored).replace(char::REPLACEMENT_CHARACTER, "?");
    let (text, speaks_unicode) = (text.trim_end_matches('\0'), sys::speaks_unicode());
    (!text.is_empty()).then(|| text.replace(|c: char| !c.is_ascii() && !speaks_unicode, "?"))
}

pub fn cause(cause: &str) -> String {
    format!("Cause: {cause}.")
}
