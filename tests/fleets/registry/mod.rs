//! The registry alone, as any client sees it.

mod durability;
mod granting;
mod lost_commits;
mod pool;
mod rights;
mod script;
mod settings;
mod tokens;

use harness::Session;

const FULL: &str = "53400";
const MINUTE_MS: i64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Grant {
    node: (i64, i64),
    from: i64,
    until: i64,
}

/// Fields left out ask for any node, and extend nothing.
#[derive(Clone, Copy, Default)]
struct Request {
    from: i64,
    until: i64,
    datacenter: Option<i64>,
    held: Option<Grant>,
    token: Option<u128>,
}

impl Request {
    fn minute_from(from: i64) -> Self {
        Self { from, until: from + MINUTE_MS, ..Self::default() }
    }

    fn extending(self, held: Grant) -> Self {
        Self { held: Some(held), ..self }
    }

    fn with_token(self, token: u128) -> Self {
        Self { token: Some(token), ..self }
    }

    fn sql(self) -> String {
        let datacenter = self.datacenter.map_or("NULL".into(), |number| number.to_string());
        let held = self.held.map(|it| format!(", {}, {}, {}", it.node.0, it.node.1, it.until));
        let (from, until, held) = (self.from, self.until, held.unwrap_or_default());
        let call = match self.token {
            Some(token) => format!("lease_with_token('{token:032x}', 'tester', NULL"),
            None => "lease('tester'".into(),
        };
        format!("CALL snowflake_registry.{call}, {from}, {until}, {datacenter}{held})")
    }

    fn attempt(self, db: &mut Session) -> Result<Grant, String> {
        let row = db.attempt(&self.sql())?;
        let column = |n| row.split('|').nth(n).unwrap().parse().unwrap();
        Ok(Grant { node: (column(0), column(1)), until: column(2), from: column(3) })
    }

    #[track_caller]
    fn send(self, db: &mut Session) -> Grant {
        self.attempt(db).unwrap()
    }
}

fn now_ms(db: &mut Session) -> i64 {
    db.number("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)")
}

fn minute_from_now(db: &mut Session) -> Request {
    Request::minute_from(now_ms(db))
}
