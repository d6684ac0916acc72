//! What the worker has to say of its registries, to callers, the health check and the log.

use super::link::Link;
use super::text;
use crate::id::error::{Code, Error, has_same_words};
use crate::pg::shared::FailureText;
use crate::pg::sys::report;

const MESSAGES: [&str; 3] = ["could not lease a snowflake node", text::SETBACK, text::CONFLICT];

pub struct News {
    /// Whether no registry would give a lease.
    pub is_outage: bool,
    /// The cause of each of [`MESSAGES`], or nothing.
    causes: [String; 3],
}

impl News {
    /// `conflict` is why two registries don't go together, and which of them is passed over.
    pub fn of(
        links: &[Link],
        conflict: Option<(String, usize)>,
        bad_setting: Option<&Error>,
    ) -> Self {
        let mut usable = Vec::from_iter(links);
        let unused = conflict.as_ref().map(|(why, index)| (usable.remove(*index).setting, why));
        let is_outage = usable.iter().all(|link| link.failure.is_some());
        let mut troubles: Vec<_> =
            usable.iter().filter_map(|link| trouble_of(link, links.len() == 2)).collect();
        if is_outage && let Some((setting, why)) = unused {
            troubles.push(format!("{setting} is not used, because {why}"));
        }
        let trouble = bad_setting.map_or(troubles.join("; "), |error| error.message.clone());
        let (failure, setback) =
            if is_outage { (trouble, String::new()) } else { (String::new(), trouble) };
        Self { is_outage, causes: [failure, setback, conflict.unwrap_or_default().0] }
    }

    /// The failure, the setback and the conflict, for shared memory.
    pub fn stored(&self) -> [FailureText; 3] {
        self.causes.each_ref().map(|cause| text::stored(cause))
    }

    pub fn log_changes_since(&self, earlier: [FailureText; 3]) {
        for ((message, cause), earlier) in MESSAGES.into_iter().zip(&self.causes).zip(earlier) {
            if !cause.is_empty() && !has_same_words(earlier, text::stored(cause)) {
                report::warn(Code::Warning.error(message).detail(text::cause(cause)));
            }
        }
    }
}

fn trouble_of(link: &Link, is_one_of_two: bool) -> Option<String> {
    let cause = link.failure.as_ref()?;
    Some(match is_one_of_two {
        true => format!("{}: {}", link.setting, text::one_line(cause, 2)),
        false => text::one_line(cause, 1),
    })
}
