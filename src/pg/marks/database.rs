//! What a database remembers: its mark, and the layout of its first ID.

use crate::id::error::{Code, Result};
use crate::id::generator::{DatabaseMark, Step};
use crate::id::layout::Layout;
use crate::pg::guc;
use crate::pg::sys::sequence::{Access, Row, Sequence};
use parking_lot::Mutex;
use pgrx::pg_sys::{self, Oid};
use std::ffi::CStr;

const MARK: &CStr = c"snowflake_mark";
const EPOCH: &CStr = c"snowflake_layout_epoch";
const SHAPE: &CStr = c"snowflake_layout_shape";

/// Dumps leave out `log_cnt` and `setval` clears it, so an author kept there cannot be inherited
/// by a mark that someone else wrote.
fn mark_of(row: Row) -> DatabaseMark {
    DatabaseMark { until_ms: row.last_value, author: row.log_cnt }
}

/// The mark after this backend's last ID, and the layout that it then found remembered. A reset, a
/// restore and a new extension each change the mark, so until then the layout need not be read.
static LAST_CHECKED: Mutex<Option<(DatabaseMark, Layout)>> = Mutex::new(None);

/// Refuses if another layout is remembered.
pub fn mark_under(schema: Oid, layout: &Layout) -> Result<DatabaseMark> {
    LayoutWords::open(schema, Access::Read, |words| words.is_remembered(layout))?;
    Sequence::open(schema, MARK, Access::Read, |mark| Ok(mark_of(mark.read())))
}

/// Takes one step of the generator with the mark locked, and stores what the step asks for.
pub fn step<T>(
    schema: Oid,
    layout: &Layout,
    mut attempt: impl FnMut(DatabaseMark) -> Result<Step<T>>,
) -> Result<Step<T>> {
    let mut has_written = false;
    let mut step_on = |row: &mut Row, unremembered: Option<&LayoutWords>| {
        let step = attempt(mark_of(*row))?;
        if let Step::Done { mark, .. } = step {
            if let Some(words) = unremembered {
                words.remember(layout);
            }
            if let Some(DatabaseMark { until_ms, author }) = mark {
                *row = Row { last_value: until_ms, log_cnt: author, is_called: true };
            }
            has_written = mark.is_some() || unremembered.is_some();
            *LAST_CHECKED.lock() = Some((mark_of(*row), *layout));
        }
        Ok(step)
    };
    let step = Sequence::open(schema, MARK, Access::Write, |mark| {
        let is_checked = |row: Row| *LAST_CHECKED.lock() == Some((mark_of(row), *layout));
        if let Some(step) = mark.locked(|row| is_checked(*row).then(|| step_on(row, None))) {
            return step;
        }
        // Relation locks come before buffer locks, so the mark is let go and locked again.
        LayoutWords::open(schema, Access::Write, |words| {
            mark.locked(|row| {
                let is_remembered = words.is_remembered(layout)?;
                step_on(row, (!is_remembered).then_some(&words))
            })
        })
    });
    if has_written {
        flush_at_commit();
    }
    step
}

/// All three sequences, open for a reset.
pub struct Database<'a> {
    mark: &'a Sequence,
    layout: LayoutWords<'a>,
}

impl Database<'_> {
    pub fn open<T>(schema: Oid, work: impl FnOnce(Database) -> Result<T>) -> Result<T> {
        Sequence::open(schema, MARK, Access::Write, |mark| {
            LayoutWords::open(schema, Access::Write, |layout| work(Database { mark, layout }))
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
    LayoutWords::open(schema, Access::Read, |words| words.read())
}

/// The layout of the functions that take none.
pub fn layout_in_use(schema: Oid) -> Result<Layout> {
    remembered_layout(schema)?.map_or_else(|| guc::read(|settings| settings.layout.clone()), Ok)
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

struct LayoutWords<'a> {
    epoch: &'a Sequence,
    shape: &'a Sequence,
}

impl LayoutWords<'_> {
    fn open<T>(
        schema: Oid,
        access: Access,
        work: impl FnOnce(LayoutWords) -> Result<T>,
    ) -> Result<T> {
        Sequence::open(schema, EPOCH, access, |epoch| {
            Sequence::open(schema, SHAPE, access, |shape| work(LayoutWords { epoch, shape }))
        })
    }

    /// One word alone, as a crash or a running restore leaves it, is no layout.
    fn read(&self) -> Result<Option<Layout>> {
        let (shape, epoch) = (self.shape.read(), self.epoch.read());
        let is_whole = shape.is_called && epoch.is_called;
        is_whole.then(|| Layout::from_words(epoch.last_value, shape.last_value)).transpose()
    }

    /// Refuses if another layout is remembered.
    fn is_remembered(&self, layout: &Layout) -> Result<bool> {
        match self.read()? {
            Some(remembered) if remembered != *layout => Err(Code::ObjectNotInPrerequisiteState
                .error(format!(
                    "pg_snowflake.layout is {}, but this database's IDs have layout {}",
                    layout.describe(),
                    remembered.describe()
                ))
                .detail("IDs of two layouts can collide.")
                .hint(format!(
                    "Set pg_snowflake.layout to '{remembered}'. If the database's IDs no longer \
                     matter, run snowflake_reset(forget_layout => true)."
                ))),
            remembered => Ok(remembered.is_some()),
        }
    }

    fn remember(&self, layout: &Layout) {
        let word = |last_value| Row { last_value, log_cnt: 0, is_called: true };
        let (epoch, shape) = layout.to_words();
        self.epoch.write(word(epoch));
        self.shape.write(word(shape));
    }
}
