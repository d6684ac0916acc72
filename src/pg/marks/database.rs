//! What a database remembers: its mark, and the layout of its first ID.
//!
//! The mark is written to the WAL before the ID that it covers is returned, and so before any row
//! that holds the ID. Whatever replays the row (crash recovery, a standby, a restored backup) has
//! therefore replayed the mark. Another backend can see the new mark only once its record is in the
//! WAL too, because the page stays locked until then.

use crate::id::error::{Code, Result};
use crate::id::generator::{DatabaseMark, Step};
use crate::id::layout::{Layout, Word};
use crate::id::settings;
use crate::pg::guc;
use crate::pg::sys::sequence::{Access, Row, Sequence};
use crate::pg::sys::watch::Watch;
use pgrx::pg_sys::{self, Oid};
use std::ffi::CStr;

const MARK: &CStr = c"snowflake_mark";
const EPOCH: &CStr = c"snowflake_layout_epoch";
const SHAPE: &CStr = c"snowflake_layout_shape";

/// The signature is in `log_cnt`, which dumps leave out and which `setval` and `nextval` overwrite.
/// So a mark that was restored or changed by hand has none.
#[inline]
pub fn mark_of(row: Row) -> DatabaseMark {
    DatabaseMark { until_ms: row.last_value, author: row.log_cnt }
}

/// Refuses if another layout is remembered.
pub fn mark_under(schema: Oid, layout: &Layout, access: Access) -> Result<DatabaseMark> {
    Database::open(schema, access, |database| {
        database.layout.check(layout)?;
        Ok(mark_of(database.mark.read()))
    })
}

/// Takes one step of the generator with the mark locked, and stores what the step asks for. The
/// watch lets later calls see that the mark has not changed since.
pub fn step<T, Seen>(
    schema: Oid,
    layout: &Layout,
    attempt: impl FnOnce(DatabaseMark) -> Result<(Step<T>, Seen)>,
) -> Result<((Step<T>, Seen), Watch)> {
    let (step, has_written, watch) = Database::open(schema, Access::Write, |database| {
        database.mark.locked(|row| {
            let is_exact = database.layout.check(layout)?;
            let step = attempt(mark_of(*row))?;
            let mut has_written = false;
            if let Step::Done { mark, .. } = step.0 {
                if !is_exact {
                    database.layout.remember(layout);
                }
                if let Some(DatabaseMark { until_ms, author }) = mark {
                    *row = Row { last_value: until_ms, log_cnt: author, is_called: true };
                }
                has_written = mark.is_some() || !is_exact;
            }
            Ok((step, has_written, Watch::new(database.mark, *row)))
        })
    })?;
    if has_written {
        flush_at_commit();
    }
    Ok((step, watch))
}

pub struct Database<'a> {
    mark: &'a Sequence,
    layout: StoredLayout<'a>,
}

impl Database<'_> {
    pub fn open<T>(
        schema: Oid,
        access: Access,
        work: impl FnOnce(Database) -> Result<T>,
    ) -> Result<T> {
        Sequence::open(schema, MARK, access, |mark| {
            StoredLayout::open(schema, access, |layout| work(Database { mark, layout }))
        })
    }

    /// Runs `also` with the mark locked, so that nobody raises the mark from the old state.
    pub fn forget(&self, forget_layout: bool, also: impl FnOnce()) {
        self.mark.locked(|row| {
            *row = Row::default();
            if forget_layout {
                self.layout.shape.write(Row::default());
                self.layout.epoch.write(Row::default());
            }
            also();
        });
    }
}

/// A commit flushes WAL, and waits for synchronous standbys, only if the transaction has an XID.
pub fn flush_at_commit() {
    // SAFETY: callers have checked that the transaction may write, and hold no LWLock.
    unsafe { pg_sys::GetTopTransactionId() };
}

pub fn remembered_layout(schema: Oid) -> Result<Option<Layout>> {
    let configured = guc::loaded().get::<settings::Layout>().ok();
    // The two words are read one after the other, so a first ID may have come between them.
    StoredLayout::open(schema, Access::Read, |stored| {
        stored.read(configured).or_else(|_| stored.read(configured))
    })
}

/// The layout of the functions that take none.
pub fn layout_in_use(schema: Oid) -> Result<Layout> {
    remembered_layout(schema)?.map_or_else(|| guc::loaded().get::<settings::Layout>(), Ok)
}

/// What a plan depends on if it holds IDs that were worked out under the remembered layout.
pub fn layout_relation(schema: Oid) -> Oid {
    // SAFETY: a catalog lookup, inside a transaction.
    unsafe { pg_sys::get_relname_relid(SHAPE.as_ptr(), schema) }
}

/// At commit, drops such plans in every session, on standbys too.
pub fn invalidate_plans(schema: Oid) {
    // SAFETY: inside a transaction, with no LWLock held.
    unsafe { pg_sys::CacheInvalidateRelcacheByRelid(layout_relation(schema)) };
}

struct StoredLayout<'a> {
    epoch: &'a Sequence,
    shape: &'a Sequence,
}

impl StoredLayout<'_> {
    fn open<T>(
        schema: Oid,
        access: Access,
        work: impl FnOnce(StoredLayout) -> Result<T>,
    ) -> Result<T> {
        Sequence::open(schema, EPOCH, access, |epoch| {
            Sequence::open(schema, SHAPE, access, |shape| work(StoredLayout { epoch, shape }))
        })
    }

    /// None unless both sequences are set. A crash or a restore in progress can leave only one.
    fn words(&self) -> Option<[Word; 2]> {
        // A script that adds its margin with RESTART WITH clears `is_called`.
        let is_empty = |row: Row| !row.is_called && (0..=1).contains(&row.last_value);
        let word = |row: Row| {
            (!is_empty(row)).then_some(Word { value: row.last_value, seal: row.log_cnt })
        };
        let shape = word(self.shape.read())?;
        Some([word(self.epoch.read())?, shape])
    }

    fn read(&self, configured: Option<Layout>) -> Result<Option<Layout>> {
        self.words().map_or(Ok(None), |words| Layout::from_words(words, configured))
    }

    /// Refuses if another layout is remembered. Gives whether this one is, just as we would write it.
    fn check(&self, layout: &Layout) -> Result<bool> {
        if self.words() == Some(layout.to_words()) {
            return Ok(true);
        }
        match self.read(Some(*layout))? {
            Some(remembered) if remembered != *layout => Err(Code::ObjectNotInPrerequisiteState
                .error(format!(
                    "pg_snowflake.layout is {}, but this database's IDs have layout {}",
                    layout.describe(),
                    remembered.describe()
                ))
                .detail("IDs of two layouts can collide.")
                .hint(format!(
                    "Run: {}. If the database's IDs no longer matter, run \
                     snowflake_reset(forget_layout => true) instead.",
                    settings::how_to_set_layout(&remembered)
                ))),
            _ => Ok(false),
        }
    }

    /// A crash after any of these writes leaves either this layout or none.
    fn remember(&self, layout: &Layout) {
        if self.read(Some(*layout)) == Ok(None) {
            self.shape.write(Row::default());
        }
        for (sequence, word) in [self.epoch, self.shape].into_iter().zip(layout.to_words()) {
            sequence.write(Row { last_value: word.value, log_cnt: word.seal, is_called: true });
        }
    }
}
