//! The worker's job: which registry to ask for what, and what to make of the answers.
//!
//! It renews at the lease's *home*, the registry that granted it. It only *surveys* the other, which
//! is to ask for its layout and pool, until the lease is running out and its home is failing or slow.

use super::client::{Answer, Outcome, Question};
use super::link::Link;
use super::news::News;
use crate::id::error::{Error, Result};
use crate::id::layout::Layout;
use crate::id::lease::{Holding, Lease};
use crate::id::settings::{LeaseDuration, Registry, SecondRegistry, Setting, Settings};
use crate::id::survey::Survey;
use crate::pg::guc;
use crate::pg::shared::{NodeState, Shared};
use crate::pg::sys::clock;
use crate::pg::sys::libpq::Libpq;
use std::sync::atomic::Ordering::SeqCst;

const NAMES: [&str; 2] = [Registry::NAME, SecondRegistry::NAME];
const LONGEST_SLEEP_US: i64 = 1_000_000;

struct Terms {
    layout: Layout,
    datacenter: Option<i32>,
    longest_ms: i64,
}

impl Terms {
    fn of(settings: &Settings) -> Result<Self> {
        let layout = settings.config()?.rules.layout;
        settings.check_registry()?;
        let (datacenter, longest_ms) = (settings.datacenter()?, settings.get::<LeaseDuration>()?);
        Ok(Self { layout, datacenter, longest_ms })
    }
}

pub struct Keeper {
    shared: &'static Shared,
    state: &'static NodeState,
    libpq: Libpq,
    /// One or two, in the order of [`NAMES`].
    links: Vec<Link>,
    home: usize,
    /// The server's, as the settings last gave it.
    layout: Layout,
    /// False until a call wants a lease, and so always on a standby. Until then it only surveys.
    is_leasing: bool,
    renew_after_us: i64,
    outage_since_us: Option<i64>,
    settings_generation: Option<u64>,
}

impl Keeper {
    pub fn new(shared: &'static Shared, state: &'static NodeState) -> Self {
        let (home, is_leasing) = state.with_outlook(shared, |leasing, outlook| {
            (outlook.home.into(), leasing.holding.lease().is_some())
        });
        Self {
            shared,
            state,
            libpq: Libpq::load(),
            links: Vec::new(),
            home,
            layout: Layout::default(),
            is_leasing,
            renew_after_us: 0,
            outage_since_us: None,
            settings_generation: None,
        }
    }

    pub fn hurry(&mut self) {
        self.links.iter_mut().for_each(|link| link.is_due_at_once = true);
    }

    pub fn is_busy(&self) -> bool {
        self.links.iter().any(|link| link.busy_for_us().is_some())
    }

    /// Gives the milliseconds until the next step, or nothing if the server no longer leases.
    pub fn step(&mut self, settings: &Settings) -> Option<i64> {
        let terms = Terms::of(settings);
        if let Ok(terms) = &terms {
            self.layout = terms.layout;
            self.follow_settings();
            (0..self.links.len()).for_each(|index| self.take_answer(index, terms));
        } else {
            self.links.clear();
            self.settings_generation = None;
        }
        let is_wanted = self.state.is_lease_wanted.load(SeqCst);
        // A statement that began before a reload goes on leasing. While it waits, it keeps asking.
        if !settings.leases() && !self.is_busy() && !self.state.is_lease_wanted.swap(false, SeqCst)
        {
            return None;
        }
        self.is_leasing |= is_wanted;
        self.publish(terms.as_ref().err());
        let pause_us = terms.map_or(LONGEST_SLEEP_US, |it| self.begin_what_is_due(&it, is_wanted));
        Some(pause_us / 1000 + 1)
    }

    /// A registry keeps its link, and so its lease, if it moves from one setting to the other.
    fn follow_settings(&mut self) {
        if self.settings_generation.replace(guc::generation()) == Some(guc::generation()) {
            return;
        }
        let home = self.links.get(self.home).map(|link| link.registry.clone());
        let mut old = std::mem::take(&mut self.links);
        for setting in NAMES {
            // As bytes, because a database's or a role's name may be in any encoding.
            let registry = guc::raw_value_of(setting).as_bytes().trim_ascii().to_vec();
            if !registry.is_empty() {
                let kept = old.iter().position(|link| link.registry == registry);
                let mut link = kept.map_or(Link::to(registry), |index| old.remove(index));
                link.setting = setting;
                self.links.push(link);
            }
        }
        let moved = self.links.iter().position(|link| Some(&link.registry) == home.as_ref());
        self.home = moved.unwrap_or(self.home.min(self.links.len() - 1));
    }

    fn conflict(&self) -> Option<String> {
        let survey = |index: usize| self.links.get(index)?.survey.as_ref();
        survey(0)?.conflict_with(survey(1)?)
    }

    /// The one of two registries from which nothing may be taken, if they don't go together. That is
    /// the second, unless only the first has another layout than this server.
    fn passed_over(&self) -> Option<usize> {
        let misfits = |link: &Link| {
            link.survey.as_ref().and_then(|it| it.layout).is_some_and(|it| it != self.layout)
        };
        match &self.links[..] {
            [first, second] if misfits(first) && !misfits(second) => Some(0),
            _ => self.conflict().map(|_| 1),
        }
    }

    fn holding(&self) -> (Holding, i64) {
        self.state.with_leasing(self.shared, |generator, it| (it.holding, generator.reach_ms()))
    }

    /// Of each registry, whether to ask it for a lease. Otherwise it is only surveyed.
    fn where_to_apply(&self, home: Option<usize>, is_in_need: bool) -> Vec<bool> {
        let passed_over = self.passed_over();
        let preferred = passed_over.map_or(home.unwrap_or(0), |index| 1 - index);
        let is_pressing = is_in_need || self.links[preferred].has_refused;
        let may_move =
            is_pressing && self.links[preferred].is_failing_or_slow() && passed_over.is_none();
        let applies = |(index, link): (usize, &Link)| {
            // Of two, each is surveyed before anything is taken from it.
            let awaits_survey = self.links.len() == 2 && link.is_untried();
            self.is_leasing && (index == preferred || may_move) && !awaits_survey
        };
        self.links.iter().enumerate().map(applies).collect()
    }

    /// Gives the microseconds until there may be more to do.
    fn begin_what_is_due(&mut self, terms: &Terms, is_wanted: bool) -> i64 {
        let Terms { layout, datacenter, longest_ms } = *terms;
        let ((holding, reach_ms), clock) = (self.holding(), clock::now());
        let (home, has_two) = (holding.lease().map(|_| self.home), self.links.len() == 2);
        let is_in_need = is_wanted || holding.is_running_out(longest_ms, reach_ms, clock);
        let choices = self.where_to_apply(home, is_in_need);

        let mut pause_us = LONGEST_SLEEP_US;
        for (index, (link, applies)) in self.links.iter_mut().zip(choices).enumerate() {
            let is_home = home == Some(index);
            let after_us = if is_home && !is_wanted { self.renew_after_us } else { 0 };
            let is_urgent = applies || self.outage_since_us.is_some();
            let due_in_us =
                link.due_us(applies.then_some(after_us), is_urgent) - clock.monotonic_us;
            if due_in_us <= 0 && link.busy_for_us().is_none() {
                let holding = if is_home { holding } else { Holding::default() };
                let application = holding.application(&layout, longest_ms, reach_ms, clock);
                let wants_survey = has_two || !applies;
                let question = Question { application, datacenter, token: None, wants_survey };
                link.begin(&self.libpq, question, applies);
            }
            // Polling adds an eighth at most to an exchange.
            let polling_us = link.busy_for_us().map(|busy_us| (busy_us / 8).min(50_000));
            pause_us = pause_us.min(polling_us.unwrap_or(due_in_us));
        }
        pause_us
    }

    fn take_answer(&mut self, index: usize, terms: &Terms) {
        let Some((question, Answer { survey, outcome })) = self.links[index].take_answer() else {
            return;
        };
        let is_home = index == self.home && self.holding().0.lease().is_some();
        let link = &mut self.links[index];
        link.survey = survey.or(link.survey.take());
        link.has_refused = matches!(outcome, Outcome::Refused { .. });
        if !matches!(outcome, Outcome::Failed { .. } | Outcome::Surveyed) {
            link.close_application();
        }
        let failure = match outcome {
            Outcome::Surveyed => {
                link.survey.as_ref().and_then(|it| objection_to(it, terms, is_home))
            }
            Outcome::Granted { .. } if self.passed_over() == Some(index) => None,
            Outcome::Granted { lease, layout } => self.accept(index, question, lease, &layout),
            Outcome::Refused { cause, is_lease_lost } => {
                // Only a registry that was asked to extend the lease has any say about it.
                if is_lease_lost && question.application.held.is_some() {
                    self.state.with_leasing(self.shared, |generator, leasing| {
                        generator.revoke_permits();
                        leasing.holding.give_up();
                    });
                }
                Some(cause)
            }
            Outcome::Failed { cause } => Some(cause),
        };
        let is_of_use = failure.is_none() && self.passed_over() != Some(index);
        self.state.with_outlook(self.shared, |_, outlook| {
            outlook.answered_us = clock::monotonic_us();
            if is_of_use {
                outlook.progress.end_outage();
            }
        });
        self.links[index].note_end(failure);
    }

    /// Gives the reason if the grant is unusable. It is kept anyway, or each retry would take a node.
    fn accept(
        &mut self,
        index: usize,
        asked: Question,
        grant: Lease,
        layout: &str,
    ) -> Option<String> {
        let layout = layout.parse::<Layout>();
        let usable = layout.as_ref().ok().copied();
        let is_extension = self.state.with_leasing(self.shared, |generator, leasing| {
            generator.revoke_permits();
            leasing.holding.accept(grant, usable, clock::now())
        });
        self.state.is_lease_wanted.store(false, SeqCst);
        self.links.iter_mut().for_each(Link::close_application);
        (self.home, self.renew_after_us) = (index, asked.application.renew_after_ms * 1000);
        // A repeated token gets the earlier try's grant, which may be nearly over.
        self.links[index].is_due_at_once |= grant.until_ms < asked.application.until_ms;
        if !is_extension {
            pgrx::log!("pg_snowflake leased {} from {}", grant.node, self.links[index].setting);
        }
        layout.err().map(|error| format!("the registry's layout is invalid: {}", error.message))
    }

    fn publish(&mut self, bad_setting: Option<&Error>) {
        let news = News::of(&self.links, self.conflict().zip(self.passed_over()), bad_setting);
        let (stored, now_us) = (news.stored(), clock::monotonic_us());
        let since_us = self.outage_since_us.unwrap_or(now_us);
        self.outage_since_us = (news.is_outage && self.is_leasing).then_some(since_us);
        let earlier = self.state.with_outlook(self.shared, |leasing, outlook| {
            let earlier = [leasing.failure, outlook.setback, outlook.conflict];
            [leasing.failure, outlook.setback, outlook.conflict] = stored;
            (outlook.home, outlook.worker_seen_us) = (self.home as u8, now_us);
            self.outage_since_us.inspect(|&since_us| outlook.progress.note_outage(since_us));
            earlier
        });
        news.log_changes_since(earlier);
    }
}

/// Why a registry that answers would still give this server no lease that it could use.
fn objection_to(survey: &Survey, terms: &Terms, is_home: bool) -> Option<String> {
    match survey.layout {
        _ if !survey.has_free_node && !is_home => {
            let place = terms.datacenter.map(|it| format!(" in datacenter {it}"));
            Some(format!("the registry has no free node{}", place.unwrap_or_default()))
        }
        Some(layout) if layout == terms.layout => None,
        Some(layout) => Some(format!("the registry's layout is {}", layout.describe())),
        None => Some("the registry's layout is invalid".into()),
    }
}
