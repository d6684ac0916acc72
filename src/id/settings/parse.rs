//! The values of the settings, as people write them.

use crate::id::error::{Code, Result, check_length, invalid, quoted};
use crate::id::rules::Policy;
use crate::id::time::{DAY_MS, parse_duration_ms};

const MAX_DURATION_DAYS: i64 = 3650;

/// The registry grants no more than 30 days, of which a long tick can take two.
const MAX_LEASE_DAYS: i64 = 28;

const SECRETS: [&str; 5] =
    ["password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkerChoice {
    Number(i32),
    Random,
    Hostname,
    Lease,
}

pub fn worker(text: &str) -> Result<Option<WorkerChoice>> {
    match text.trim().to_ascii_lowercase().as_str() {
        "" => Ok(None),
        "random" => Ok(Some(WorkerChoice::Random)),
        "hostname" => Ok(Some(WorkerChoice::Hostname)),
        "lease" => Ok(Some(WorkerChoice::Lease)),
        _ => node_id(text).map(|id| Some(WorkerChoice::Number(id))).map_err(|error| {
            error.hint("Give random, lease, hostname, or a whole number from 0 to the most that the layout's field holds.")
        }),
    }
}

pub fn node_id(text: &str) -> Result<i32> {
    text.trim().parse().ok().filter(|&id| id >= 0).ok_or_else(|| {
        invalid(format!("{} is not a node ID", quoted(text)))
            .hint("Give a whole number from 0 to the most that the layout's field holds.")
    })
}

/// The digits after the last hyphen of the first label, as in a Kubernetes pod's `orders-db-12`.
pub fn number_of_host(hostname: &str) -> Result<i32> {
    let label = hostname.split('.').next().unwrap_or_default();
    let parts: Vec<_> = label.split('-').collect();
    let is_number =
        |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_address = parts.windows(4).any(|four| four.iter().all(|it| it.parse::<u8>().is_ok()));
    let refuse = |code: Code, problem: &str| {
        code.error(format!("pg_snowflake.worker_id is \"hostname\", but {} {problem}", quoted(hostname)))
            .hint("Give each host a name such as db-1, with a number of its own, list the hosts in pg_snowflake.hosts, or set pg_snowflake.worker_id to lease.")
    };
    match parts[1..].last().copied().filter(is_number) {
        // Two subnets repeat an address's last number.
        _ if is_address => Err(refuse(Code::InvalidParameterValue, "is an address")),
        None => Err(refuse(Code::InvalidParameterValue, "does not end in a hyphen and a number")),
        Some(digits) => digits.parse().map_err(|_| {
            refuse(Code::NumericValueOutOfRange, "has a number that does not fit the layout")
        }),
    }
}

pub fn duration(text: &str) -> Result<i64> {
    duration_between(text, 0, MAX_DURATION_DAYS)
}

pub fn lease_duration(text: &str) -> Result<i64> {
    duration_between(text, 1, MAX_LEASE_DAYS)
}

/// A bare number is milliseconds, as for PostgreSQL's own timeouts.
fn duration_between(text: &str, least_seconds: i64, most_days: i64) -> Result<i64> {
    let milliseconds = text.trim().parse().ok().or_else(|| parse_duration_ms(text.trim()));
    milliseconds.filter(|ms| (least_seconds * 1000..=most_days * DAY_MS).contains(ms)).ok_or_else(
        || {
            invalid(format!(
                "{} is not a duration from {least_seconds}s to {most_days}d",
                quoted(text)
            ))
            .hint("Give whole milliseconds, with one of the units ms, s, min, h and d.")
        },
    )
}

/// libpq judges the rest. This is here so that ALTER SYSTEM refuses a password before it is stored.
pub fn connection_string(text: &str) -> Result<Option<String>> {
    check_length("the connection string", text.len())?;
    let text = text.trim();
    let lower = text.to_ascii_lowercase();
    let (has_password_before_host, parameters) = match lower.split_once("://") {
        Some(("postgres" | "postgresql", rest)) => {
            let user = rest.split('/').next().and_then(|authority| authority.split_once('@'));
            let decoded = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
            (user.is_some_and(|(user, _)| user.contains(':')), decoded.into_owned())
        }
        _ => (false, lower),
    };
    let is_separator = |c: char| c.is_whitespace() || "?&'".contains(c);
    let mut keys =
        parameters.rsplit('=').skip(1).flat_map(|it| it.trim_end().rsplit(is_separator).next());
    if has_password_before_host || keys.any(|key| SECRETS.contains(&key)) {
        return Err(invalid("the connection string has a password, which any role could read")
            .hint("Keep the password in a file, and name it with passfile or service."));
    }
    Ok((!text.is_empty()).then(|| text.into()))
}

pub fn policy(text: &str) -> Result<Policy> {
    choose(
        text,
        &[("continue", Policy::Continue), ("wait", Policy::Wait), ("error", Policy::Error)],
    )
}

pub fn is_spread(text: &str) -> Result<bool> {
    choose(text, &[("spread", true), ("zero", false)])
}

fn choose<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    chosen.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        invalid(format!("{} is not one of the choices", quoted(text)))
            .hint(format!("Use one of {}.", names.join(", ")))
    })
}
