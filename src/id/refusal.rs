//! Why the generator gives no ID, and how that is put to the user.

use super::error::{Code, Error};
use super::layout::{Layout, Node};
use super::rules::Rules;
use super::settings::how_to_set_layout;
use super::time::iso;

/// Plain values, because they are made under the generator's lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    ClockBeforeEpoch { clock_ms: i64 },
    LayoutEnded,
    ClockBehind { by_ms: i64 },
    ClockTooFarBehind { by_ms: i64 },
    DatabaseTooFarAhead { by_ms: i64 },
    AdvanceTooFar { id: i64, by_ms: i64 },
    LeaseTooFarAhead { by_ms: i64 },
    NotTheFleetsLayout { fleets: Layout },
    LeasedNodeTooWide { node: Node },
}

impl Refusal {
    pub fn explain(self, rules: &Rules) -> Error {
        let layout = &rules.layout;
        let not_now = Code::ObjectNotInPrerequisiteState;
        let limit = format!(
            "That is more than pg_snowflake.max_clock_rollback ({} ms).",
            rules.max_clock_rollback_ms
        );
        let recovery = "If the clock is wrong, correct it. If it is right and once ran ahead, run \
                        snowflake_reset() in each affected database, or raise the limit.";
        let behind = |by_ms: i64, what: &str| {
            not_now.error(format!("the clock is {by_ms} milliseconds behind {what}"))
        };
        match self {
            Self::ClockBeforeEpoch { clock_ms } => Code::DatetimeFieldOverflow
                .error(format!("the layout's epoch {} is in the future", iso(layout.epoch_ms())))
                .detail(format!("The clock reads {}.", iso(clock_ms)))
                .hint("Correct the clock, or the epoch in pg_snowflake.layout."),
            Self::LayoutEnded => Code::SequenceGeneratorLimitExceeded
                .error(format!("the layout has no IDs left: it ends at {}", iso(layout.expires_at_ms())))
                .detail(format!("The layout is {}.", layout.describe()))
                .hint("Correct the clock if it is wrong; otherwise move to a pg_snowflake.layout that lasts longer."),
            Self::ClockBehind { by_ms } => behind(by_ms, "the snowflake generator")
                .detail("pg_snowflake.on_clock_rollback is \"error\".")
                .hint("Correct the clock, retry when it has caught up, or set pg_snowflake.on_clock_rollback to \"continue\"."),
            Self::ClockTooFarBehind { by_ms } => behind(by_ms, "the snowflake generator")
                .detail(limit)
                .hint(recovery),
            Self::DatabaseTooFarAhead { by_ms } => behind(by_ms, "this database's sequence snowflake_mark")
                .detail(format!("{limit} That sequence holds the time of the latest ID. A script that adds a margin to every sequence raises it too."))
                .hint(recovery),
            Self::LeaseTooFarAhead { by_ms } => behind(by_ms, "the start of this server's lease")
                .detail(limit)
                .hint("Correct the clock, or raise the limit."),
            Self::NotTheFleetsLayout { fleets } => not_now
                .error(format!(
                    "pg_snowflake.layout is {}, but the registry's layout is {}",
                    layout.describe(),
                    fleets.describe()
                ))
                .detail("IDs of two layouts can collide.")
                .hint(format!("If pg_snowflake.registry is right, run: {}.", how_to_set_layout(&fleets))),
            Self::LeasedNodeTooWide { node } => Code::NumericValueOutOfRange
                .error(format!("the leased node ({node}) does not fit the layout"))
                .detail(format!("The layout is {}.", layout.describe()))
                .hint("Take the nodes that don't fit out of the pool with snowflake_registry.remove_nodes()."),
            Self::AdvanceTooFar { id, by_ms } => Code::InvalidParameterValue
                .error(format!("cannot advance to ID {id}, which is {by_ms} milliseconds ahead of the clock"))
                .detail(limit)
                .hint("Check the clock, and that pg_snowflake.layout is the layout that made the ID."),
        }
    }
}
