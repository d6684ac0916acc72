//! A connection, with the assertions that the tests are written in.

use crate::{eventually, odd};
use postgres::error::DbError;
use postgres::{Client, Config, Error, NoTls, SimpleQueryMessage};
use std::sync::mpsc::{Receiver, channel};

pub struct Session {
    pub client: Client,
    notices: Receiver<String>,
}

fn in_full(report: &DbError) -> String {
    format!("{report} ({})", report.code().code())
}

impl Session {
    pub fn open(conninfo: &str) -> Result<Self, Error> {
        let (sender, notices) = channel();
        let mut config: Config = conninfo.parse()?;
        config.notice_callback(move |notice| drop(sender.send(in_full(&notice))));
        Ok(Self { client: config.connect(NoTls)?, notices })
    }

    /// The rows as `psql -At` shows them, or the error with its detail, hint and SQLSTATE.
    pub fn attempt(&mut self, sql: &str) -> Result<String, String> {
        let settings = (odd::is_wanted() && odd::is_step(sql)).then(|| self.odd_settings());
        if let Some(settings) = settings {
            self.run(settings);
        }
        let messages = self.client.simple_query(sql);
        if let Some(settings) = settings {
            // This fails if the step has ended the session, or failed in a transaction block.
            drop(self.client.simple_query(&odd::reset_statements(settings)));
        }
        let messages = messages.map_err(|e| e.as_db_error().map_or(e.to_string(), in_full))?;
        let rows = messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|i| row.get(i).unwrap_or("")).collect::<Vec<_>>().join("|"))
            }
            _ => None,
        });
        Ok(rows.collect::<Vec<_>>().join("\n"))
    }

    #[track_caller]
    pub fn text(&mut self, sql: &str) -> String {
        match self.attempt(sql) {
            Ok(rows) => rows,
            Err(error) => panic!("{sql}\n{error}"),
        }
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) {
        self.text(sql);
    }

    #[track_caller]
    pub fn number(&mut self, sql: &str) -> i64 {
        self.text(sql).parse().unwrap()
    }

    #[track_caller]
    pub fn next_id(&mut self) -> i64 {
        self.number("SELECT snowflake_next()")
    }

    pub fn pid(&mut self) -> i64 {
        self.number("SELECT pg_backend_pid()")
    }

    #[track_caller]
    pub fn gives(&mut self, sql: &str, rows: &str) {
        assert_eq!(self.text(sql), rows, "{sql}");
    }

    /// `condition` is all that follows SELECT.
    #[track_caller]
    pub fn holds(&mut self, condition: &str) {
        self.gives(&format!("SELECT {condition}"), "t");
    }

    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        eventually(condition, || self.text(&format!("SELECT {condition}")) == "t");
    }

    #[track_caller]
    pub fn refuses(&mut self, sql: &str, sqlstate: &str, phrases: &[&str]) -> String {
        let error = self.attempt(sql).expect_err(sql);
        assert!(error.ends_with(&format!("({sqlstate})")), "{sql}\nwanted {sqlstate}: {error}");
        for phrase in phrases {
            assert!(error.contains(phrase), "{sql}\nwanted {phrase:?}: {error}");
        }
        error
    }

    /// The notices and warnings since the last call.
    pub fn notices(&mut self) -> String {
        self.notices.try_iter().collect::<Vec<_>>().join("\n")
    }

    pub fn major_version(&mut self) -> i64 {
        self.number("SHOW server_version_num") / 10000
    }
}
