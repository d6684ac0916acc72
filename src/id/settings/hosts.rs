//! `pg_snowflake.hosts`, which gives each host its worker.

use super::parse;
use crate::id::error::{Code, Error, Result, check_length, invalid, quoted};

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    name: String,
    worker: i32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostList(Vec<Entry>);

fn plain(name: &str) -> String {
    name.trim().trim_end_matches('.').to_ascii_lowercase()
}

fn entry(text: &str) -> Result<Entry> {
    let is_name = |name: &str| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        name.split('.').all(|label| !label.is_empty() && label.chars().all(is_allowed))
    };
    let entry = text.split_once('=').and_then(|(name, worker)| {
        Some(Entry { name: plain(name), worker: parse::node_id(worker).ok()? })
    });
    entry.filter(|entry| is_name(&entry.name)).ok_or_else(|| {
        invalid(format!("{} is not a host's name and its worker", quoted(text.trim())))
            .hint("Write the list as in 'db-a=1, db-b=2'.")
    })
}

impl std::str::FromStr for HostList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        check_length("the list of hosts", text.len())?;
        let mut entries: Vec<Entry> = Vec::new();
        // A stray comma at the end is harmless, but a list of nothing else is not an empty one.
        for item in text.trim().split_terminator(',') {
            let Entry { name, worker } = entry(item)?;
            if let Some(other) = entries.iter().find(|other| other.worker == worker) {
                let (other, name) = (quoted(&other.name), quoted(&name));
                return Err(invalid(format!(
                    "worker {worker} is given to both {other} and {name}"
                ))
                .hint("Give each host a number of its own."));
            }
            entries.push(Entry { name, worker });
        }
        Ok(Self(entries))
    }
}

impl HostList {
    fn matching(&self, hostname: &str) -> Vec<&Entry> {
        let full = plain(hostname);
        let names = [full.as_str(), full.split('.').next().unwrap_or_default()];
        self.0.iter().filter(|entry| names.contains(&entry.name.as_str())).collect()
    }

    /// An empty list leaves it to the number in the name.
    pub fn worker_of(&self, hostname: &str) -> Result<i32> {
        let host = quoted(hostname);
        match self.matching(hostname)[..] {
            [entry] => Ok(entry.worker),
            [] if self.0.is_empty() => parse::number_of_host(hostname),
            [] => Err(Code::ObjectNotInPrerequisiteState
                .error(format!("this host, {host}, is not in pg_snowflake.hosts"))
                .detail("An entry with a dot matches only a host that gives that full name as its own.")
                .hint("If this server is meant to generate, add it with a number of its own, and reload.")),
            [one, other, ..] => Err(invalid(format!("this host, {host}, is in pg_snowflake.hosts twice"))
                .detail(format!("Both {} and {} match it.", quoted(&one.name), quoted(&other.name)))
                .hint("Remove one of them, and reload.")),
        }
    }

    /// A warning if the host is listed by its first label alone.
    pub fn loose_match(&self, hostname: &str) -> Option<Error> {
        let [entry] = self.matching(hostname)[..] else { return None };
        (entry.name != plain(hostname)).then(|| {
            let (name, host) = (quoted(&entry.name), quoted(hostname));
            Code::Warning
                .error(format!("pg_snowflake.hosts matches this host, {host}, only by {name}"))
                .detail("A copy with that name in another domain would get the same worker.")
                .hint("List the hosts by their full names.")
        })
    }
}
