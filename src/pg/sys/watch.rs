//! Seeing that a sequence's row has not changed, with no pin and no lock, either of which would cost
//! more than the rest of an ID.
//!
//! It rests on three rules of PostgreSQL's buffer manager (`BufferAlloc` and `InvalidateBuffer`):
//! 1. A page is in one buffer at most, and is changed only there.
//! 2. A buffer's tag changes only under the header's lock in its state, and the buffer is not valid when that
//!    lock is released.
//! 3. A page is read in only after that, and the buffer is then made valid.
//!
//! The tag, the state, the row and the tag again are read in that order. If the buffer kept our tag
//! from the first to the last, then a valid and unlocked state means that it had our page by then,
//! and so the row is the current one. The second look is needed because the buffer may be given
//! away after the first, and another database's mark can equal our old one.
//!
//! So a change that finished before the call is seen. One that is under way may be seen or not, as
//! if it had come just before the call or just after.
//!
//! On a processor that reorders memory, such as Arm, each load is an acquire, which keeps the later
//! ones after it. The writers need no help: PostgreSQL takes and releases that lock, and marks a
//! buffer valid, with a barrier, so rules 2 and 3 give the order in which their stores are seen. A
//! change to the row is finished when the page's lock is released, which is a barrier too.
//!
//! Buffers have no counter of their uses, so two equal tags stand for a tag that was kept. To pass
//! wrongly, between two looks a few instructions apart, this one buffer would have to be evicted,
//! filled with such a mark, evicted again, and given back to our page.

use super::sequence::{Row, Sequence};
use super::versions::{AtomicBufferState, BM_LOCKED, BM_VALID};
use pgrx::pg_sys::{self, BufferDesc, BufferTag};
use std::mem::offset_of;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Acquire};

/// The part of a buffer's tag that names a file. A sequence's file has only one page.
type File = [u64; 2];
const _: () = assert!(offset_of!(BufferTag, blockNum) == size_of::<File>());

/// Where a sequence's row was in shared buffers, and what it was.
#[derive(Clone, Copy)]
pub struct Watch {
    pub relation: pg_sys::Oid,
    pub row: Row,
    descriptor: *mut BufferDesc,
    file: File,
    stored: *mut Row,
}

impl Watch {
    /// Watches for the sequence's row to differ from `row`.
    pub fn new(sequence: &Sequence, row: Row) -> Self {
        // SAFETY: a permanent relation's buffer is a shared one. Descriptors start on a cache
        // line, and the tag is steady because the buffer is pinned.
        unsafe {
            let padded = pg_sys::BufferDescriptors.add(sequence.buffer as usize - 1);
            let descriptor = &raw mut (*padded).bufferdesc;
            let file = (&raw const (*descriptor).tag).cast::<File>().read();
            Self {
                relation: sequence.relation,
                row,
                descriptor,
                file,
                stored: sequence.stored_row(),
            }
        }
    }

    #[inline]
    pub fn is_unchanged(&self) -> bool {
        self.is_unchanged_despite(|| {})
    }

    /// `meanwhile` runs after each load, so that a test can play the other backends.
    #[inline(always)]
    fn is_unchanged_despite(&self, mut meanwhile: impl FnMut()) -> bool {
        // SAFETY: shared buffers are never unmapped, and any bits are valid for these integers.
        let (tag, state, [last_value, log_cnt]) = unsafe {
            let (descriptor, stored) = (self.descriptor, self.stored);
            (
                &*(&raw const (*descriptor).tag).cast::<[AtomicU64; 2]>(),
                AtomicBufferState::from_ptr(&raw mut (*descriptor).state.value),
                [&raw mut (*stored).last_value, &raw mut (*stored).log_cnt]
                    .map(|it| AtomicI64::from_ptr(it)),
            )
        };
        let mut holds = |condition: bool| {
            meanwhile();
            condition
        };
        holds(tag[0].load(Acquire) == self.file[0])
            && holds(tag[1].load(Acquire) == self.file[1])
            && holds(state.load(Acquire) & (BM_VALID | BM_LOCKED) == BM_VALID)
            && holds(last_value.load(Acquire) == self.row.last_value)
            && holds(log_cnt.load(Acquire) == self.row.log_cnt)
            && holds(tag[0].load(Acquire) == self.file[0])
            && holds(tag[1].load(Acquire) == self.file[1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pg::sys::versions::BufferState;

    const LOADS: u32 = 7;
    const OURS: File = [1, 1];
    const OLD: Row = Row { last_value: 1, log_cnt: 1, is_called: true };

    #[derive(Default)]
    #[repr(C, align(64))]
    struct Buffer(BufferDesc, Row);

    /// A buffer's tag, state and row at one moment.
    type Moment = (File, BufferState, Row);

    /// Each step by which a buffer comes to hold another page.
    fn replacement((old_tag, old_row): (File, Row), (tag, row): (File, Row)) -> [Moment; 6] {
        [
            (old_tag, BM_VALID, old_row),
            (old_tag, BM_VALID | BM_LOCKED, old_row),
            (tag, BM_VALID | BM_LOCKED, old_row),
            (tag, 0, old_row),
            (tag, 0, row),
            (tag, BM_VALID, row),
        ]
    }

    /// Whether the old row passes for current, however the loads fall among these moments.
    fn can_pass(history: &[Moment]) -> bool {
        let mut buffer = Buffer::default();
        let (descriptor, stored) = (&raw mut buffer.0, &raw mut buffer.1);
        // SAFETY: the buffer outlives the watch, and has these fields.
        let show = |(tag, state, row): Moment| unsafe {
            descriptor.cast::<File>().write(tag);
            (*descriptor).state.value = state;
            stored.write(row);
        };
        let watch =
            Watch { relation: pg_sys::InvalidOid, row: OLD, descriptor, file: OURS, stored };
        // Each digit of a schedule is the moment of one load.
        (0..history.len().pow(LOADS)).any(|schedule| {
            let moments = (0..LOADS).map(|load| schedule / history.len().pow(load) % history.len());
            moments.clone().is_sorted() && {
                let mut moments = moments.map(|moment| history[moment]);
                let mut advance = || moments.next().into_iter().for_each(show);
                advance();
                watch.is_unchanged_despite(advance)
            }
        })
    }

    #[test]
    fn an_equal_row_of_another_file_never_passes_for_ours() {
        assert!(can_pass(&[(OURS, BM_VALID, OLD)]));
        for changed in [Row { last_value: 2, ..OLD }, Row { log_cnt: 0, ..OLD }] {
            for other in [[2, 1], [1, 2]] {
                let (ours, theirs) = ((OURS, changed), (other, OLD));
                assert!(!can_pass(&replacement(ours, theirs)), "while ours is evicted");
                assert!(!can_pass(&replacement(theirs, ours)), "while ours is read in");
            }
        }
    }
}
