//! A sequence used as one durable number: WAL-logged, dumped, and untouched by rollback.
//!
//! `setval` won't do. It needs rights that callers lack, and it cannot compare before it writes,
//! so it could overwrite a higher mark that was being restored at that moment.

use super::versions::BufferLockMode;
use crate::id::error::{Code, Error, Result};
use pgrx::pg_sys;
use std::ffi::CStr;
use std::mem::offset_of;

/// A sequence's page ends in this number, and its one tuple lies just before that.
const SEQUENCE_MAGIC: u32 = 0x1717;
const SPECIAL_OFFSET: usize = pg_sys::BLCKSZ as usize - 8;
const TUPLE_HEADER_BYTES: usize = 24;

/// A sequence's one row, as `SELECT * FROM` it shows.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Row {
    pub last_value: i64,
    pub log_cnt: i64,
    pub is_called: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Reads, but fails at once if a writer would have to wait.
    Probe,
}

impl Access {
    /// For writing, the lock that `nextval` takes: it keeps out an ALTER SEQUENCE, which would
    /// replace the storage and so lose our write.
    fn relation_lock(self) -> pg_sys::LOCKMODE {
        let mode =
            if self == Self::Read { pg_sys::AccessShareLock } else { pg_sys::RowExclusiveLock };
        mode as pg_sys::LOCKMODE
    }
}

/// An open sequence with its page pinned.
pub struct Sequence {
    pub(super) relation: pg_sys::Oid,
    pub(super) buffer: pg_sys::Buffer,
    access: Access,
}

impl Sequence {
    /// After a PostgreSQL error, the transaction's abort releases what this holds.
    pub fn open<T>(
        schema: pg_sys::Oid,
        name: &CStr,
        access: Access,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        // SAFETY: we are in a transaction, and the relation is used only if it is a sequence.
        unsafe {
            let oid = pg_sys::get_relname_relid(name.as_ptr(), schema);
            let is_probe = access == Access::Probe;
            if is_probe && !pg_sys::ConditionalLockRelationOid(oid, access.relation_lock()) {
                return Err(locked_by_another(name));
            }
            let relation = pg_sys::try_relation_open(oid, access.relation_lock());
            if is_probe {
                pg_sys::UnlockRelationOid(oid, access.relation_lock());
            }
            let Some(class) = relation.as_ref().map(|relation| &*relation.rd_rel) else {
                return Err(unusable(name));
            };
            let result = if class.relkind as u8 == pg_sys::RELKIND_SEQUENCE
                && class.relpersistence as u8 == pg_sys::RELPERSISTENCE_PERMANENT
            {
                let buffer = pg_sys::ReadBuffer(relation, 0);
                let sequence = Self { relation: oid, buffer, access };
                let result =
                    if sequence.has_sound_page() { work(&sequence) } else { Err(damaged(name)) };
                pg_sys::ReleaseBuffer(buffer);
                result
            } else {
                Err(unusable(name))
            };
            pg_sys::relation_close(relation, access.relation_lock());
            result
        }
    }

    /// Whether the page is a sequence's and holds a whole row, as [`Self::locked`] takes for granted.
    fn has_sound_page(&self) -> bool {
        // SAFETY: the page is pinned and locked, and each offset is checked before it is followed.
        unsafe {
            pg_sys::LockBuffer(self.buffer, pg_sys::BUFFER_LOCK_SHARE as BufferLockMode);
            let page = pg_sys::BufferGetPage(self.buffer);
            let special = usize::from((*page.cast::<pg_sys::PageHeaderData>()).pd_special);
            let item = *pg_sys::PageGetItemId(page, pg_sys::FirstOffsetNumber);
            let tuple = item.lp_off() as usize;
            let is_sound = special == SPECIAL_OFFSET
                && page.add(special).cast::<u32>().read() == SEQUENCE_MAGIC
                && item.lp_flags() == pg_sys::LP_NORMAL
                && tuple + TUPLE_HEADER_BYTES + size_of::<Row>() == special
                && usize::from((*page.add(tuple).cast::<pg_sys::HeapTupleHeaderData>()).t_hoff)
                    == TUPLE_HEADER_BYTES
                && page
                    .add(special - size_of::<Row>() + offset_of!(Row, is_called))
                    .cast::<u8>()
                    .read()
                    <= 1;
            pg_sys::LockBuffer(self.buffer, pg_sys::BUFFER_LOCK_UNLOCK as BufferLockMode);
            is_sound
        }
    }

    pub(super) fn stored_row(&self) -> *mut Row {
        // SAFETY: the buffer is pinned, and the offset is within its page.
        unsafe { pg_sys::BufferGetPage(self.buffer).add(SPECIAL_OFFSET - size_of::<Row>()).cast() }
    }

    pub fn read(&self) -> Row {
        self.locked(|row| *row)
    }

    pub fn write(&self, new: Row) {
        self.locked(|row| *row = new);
    }

    /// Stores and logs any change to the row before another backend can see it.
    pub fn locked<T>(&self, work: impl FnOnce(&mut Row) -> T) -> T {
        let is_writable = self.access == Access::Write;
        let mode =
            if is_writable { pg_sys::BUFFER_LOCK_EXCLUSIVE } else { pg_sys::BUFFER_LOCK_SHARE };
        // SAFETY: the page is pinned and locked, and was checked when it was opened.
        unsafe {
            pg_sys::LockBuffer(self.buffer, mode as BufferLockMode);
            let stored = self.stored_row();
            let mut row = *stored;
            let result = work(&mut row);
            if is_writable && row != *stored {
                pg_sys::CritSectionCount += 1;
                (*stored).last_value = row.last_value;
                (*stored).log_cnt = row.log_cnt;
                (*stored).is_called = row.is_called;
                pg_sys::MarkBufferDirty(self.buffer);
                pg_sys::log_newpage_buffer(self.buffer, true);
                pg_sys::CritSectionCount -= 1;
            }
            pg_sys::LockBuffer(self.buffer, pg_sys::BUFFER_LOCK_UNLOCK as BufferLockMode);
            result
        }
    }
}

fn locked_by_another(name: &CStr) -> Error {
    Code::LockNotAvailable
        .error(format!(
            "pg_snowflake's sequence {name:?} is locked, so generating may have to wait"
        ))
        .hint("End the transaction that is altering it. pg_locks shows which that is.")
}

fn damaged(name: &CStr) -> Error {
    Code::DataCorrupted
        .error(format!("pg_snowflake's sequence {name:?} has a damaged page"))
        .hint("Restore the database from a backup, or recreate the extension and pass the greatest stored ID to snowflake_advance().")
}

fn unusable(name: &CStr) -> Error {
    Code::ObjectNotInPrerequisiteState
        .error(format!("pg_snowflake's sequence {name:?} is missing or unlogged"))
        .hint("Undo the change: it must keep its name, stay logged, and stay in the extension's schema.")
}
