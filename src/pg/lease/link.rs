//! The worker's dealings with one registry: at most one exchange at a time, and what came of the last.

use super::client::{self, Answer, Question};
use crate::id::survey::Survey;
use crate::pg::sys::child::Child;
use crate::pg::sys::clock;
use crate::pg::sys::libpq::Libpq;

/// After a failure the pause doubles between these.
const FIRST_RETRY_US: i64 = 50_000;
const LAST_RETRY_US: i64 = 1_000_000;

/// Each exchange costs the registry a connection, so a server that needs nothing of it asks seldom.
const SURVEY_INTERVAL_US: i64 = 30_000_000;
const SURVEY_RETRY_US: i64 = 5_000_000;

/// A registry that takes longer is not waited for, if there is another.
const HEAD_START_US: i64 = 1_000_000;

struct Exchange {
    child: std::io::Result<Child>,
    question: Question,
    began_us: i64,
}

#[derive(Default)]
pub struct Link {
    pub registry: Vec<u8>,
    /// The name of the setting that holds `registry`.
    pub setting: &'static str,
    pub survey: Option<Survey>,
    /// Why it would give no lease.
    pub failure: Option<String>,
    /// Whether it has answered that it has nothing for us, so that there is no point in waiting.
    pub has_refused: bool,
    /// Skips the pause before the next exchange, as after a reload.
    pub is_due_at_once: bool,
    /// The same for every try of one application, so that a lost reply is given again.
    token: Option<u128>,
    exchange: Option<Exchange>,
    ended_us: Option<i64>,
    retry_us: i64,
}

impl Link {
    pub fn to(registry: Vec<u8>) -> Self {
        Self { registry, ..Self::default() }
    }

    pub fn is_untried(&self) -> bool {
        self.ended_us.is_none()
    }

    pub fn busy_for_us(&self) -> Option<i64> {
        self.exchange.as_ref().map(|it| clock::monotonic_us() - it.began_us)
    }

    pub fn is_failing_or_slow(&self) -> bool {
        self.failure.is_some() || self.busy_for_us() > Some(HEAD_START_US)
    }

    /// When the next exchange may begin, if it is to come `pause_us` after a success.
    pub fn due_us(&self, pause_us: Option<i64>, is_urgent: bool) -> i64 {
        let pause_us = match (&self.failure, is_urgent) {
            (None, _) => pause_us.unwrap_or(SURVEY_INTERVAL_US),
            (Some(_), true) => self.retry_us,
            (Some(_), false) => SURVEY_RETRY_US,
        };
        self.ended_us.filter(|_| !self.is_due_at_once).map_or(0, |ended_us| ended_us + pause_us)
    }

    pub fn begin(&mut self, libpq: &Libpq, mut question: Question, applies: bool) {
        let mut start = || {
            if applies {
                self.token = Some(self.token.map_or_else(new_token, Ok)?);
                question.token = self.token;
            }
            client::ask(libpq, &self.registry, question)
        };
        let child = start();
        self.exchange = Some(Exchange { child, question, began_us: clock::monotonic_us() });
        self.is_due_at_once = false;
    }

    pub fn take_answer(&mut self) -> Option<(Question, Answer)> {
        let answer = match &mut self.exchange.as_mut()?.child {
            Ok(child) => client::answer_of(child)?,
            Err(cause) => {
                Answer::failed(format!("could not start a process to reach the registry: {cause}"))
            }
        };
        Some((self.exchange.take()?.question, answer))
    }

    pub fn note_end(&mut self, failure: Option<String>) {
        let longer_us = (self.retry_us * 2).clamp(FIRST_RETRY_US, LAST_RETRY_US);
        self.retry_us = if failure.is_some() { longer_us } else { 0 };
        (self.failure, self.ended_us) = (failure, Some(clock::monotonic_us()));
    }

    /// Ends the request for a lease, once either registry has answered it. The next gets a new token.
    pub fn close_application(&mut self) {
        self.token = None;
        self.is_due_at_once |= self.exchange.take_if(|it| it.question.token.is_some()).is_some();
    }
}

/// From the kernel, so that two copies of this process's memory get different ones.
fn new_token() -> std::io::Result<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| std::io::Error::other(cause.to_string()))?;
    Ok(u128::from_ne_bytes(bytes))
}
