//! Misspelt names. PostgreSQL ignores them, which would leave a default where a node ID was meant.

use crate::id::error::{Code, Result, quoted};

pub const PREFIX: &str = "pg_snowflake";

/// Two slips at most, which leaves alone the `snowflake` of pgEdge's extension.
pub fn is_meant_for_us(name: &str) -> bool {
    name.split_once('.').is_some_and(|(prefix, _)| {
        strsim::damerau_levenshtein(&prefix.to_ascii_lowercase(), PREFIX) <= 2
    })
}

/// `origin` says where the name stands, as in "on the command line".
pub fn check_name(name: &str, origin: &str, known: &[String]) -> Result<()> {
    if !is_meant_for_us(name) || known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    let suffix = |name: &str| name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let likeness = |known: &&String| strsim::jaro_winkler(&suffix(known), &suffix(name));
    let likely = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    Err(Code::UndefinedObject
        .error(format!("unknown setting {} in the server's configuration", quoted(name)))
        .detail(format!("It is {origin}. A default would stand in for what it was meant to set."))
        .hint(format!(
            "Perhaps you meant {}. Correct or remove it, and reload.",
            likely.map_or("another name", |name| name)
        )))
}
