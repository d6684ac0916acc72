//! Every ID that any server has given, kept as runs of consecutive numbers.

use rangemap::RangeSet;
use std::ops::Range;

#[derive(Default)]
pub struct Ledger {
    runs: RangeSet<i64>,
    pub ids: i64,
    /// How many of them came from `snowflake_next`, not from a batch.
    pub single_ids: i64,
    pub duplicates: i64,
    pub first_duplicate: Option<i64>,
}

/// Takes IDs of 8 bytes each, as `int8send` writes them.
pub fn runs_in(bytes: &[u8]) -> Vec<Range<i64>> {
    let mut runs: Vec<Range<i64>> = Vec::new();
    for id in bytes.as_chunks().0.iter().map(|id| i64::from_be_bytes(*id)) {
        match runs.last_mut() {
            Some(run) if run.end == id => run.end += 1,
            _ => runs.push(id..id + 1),
        }
    }
    runs
}

impl Ledger {
    pub fn add(&mut self, runs: Vec<Range<i64>>, is_batch: bool) {
        for run in runs {
            for earlier in self.runs.overlapping(&run) {
                let first = earlier.start.max(run.start);
                self.duplicates += earlier.end.min(run.end) - first;
                self.first_duplicate.get_or_insert(first);
            }
            self.ids += run.end - run.start;
            self.single_ids += if is_batch { 0 } else { run.end - run.start };
            self.runs.insert(run);
        }
    }

    /// How many nodes the IDs have, in the default layout.
    pub fn nodes(&self) -> usize {
        let nodes = self.runs.iter().map(|run| run.start >> 12 & 1023);
        nodes.collect::<std::collections::HashSet<_>>().len()
    }
}
