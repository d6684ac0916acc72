//! The functions that move the generator.

use crate::id::error::{Code, Result, invalid};
use crate::id::generator::Block;
use crate::pg::call::{Call, export};
use crate::pg::generate;
use pgrx::pg_sys::Datum;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// Bounds the IDs that a batch has taken but not yet returned.
const MAX_BLOCK: i64 = 4096;

/// This connection's last ID, or a negative number.
static CURRENT: AtomicI64 = AtomicI64::new(-1);

#[inline]
fn hand_out(id: i64) -> Datum {
    CURRENT.store(id, Relaxed);
    id.into()
}

// A permit belongs to the call site, so each statement reads the settings and the marks afresh.
export!(next, fast = next_with_permit);

#[inline]
fn next_with_permit(call: &mut Call) -> Option<Datum> {
    generate::next_with_permit(&call.existing_site()?.permit).map(hand_out)
}

fn next(call: &mut Call) -> Result<Datum> {
    let (block, permit) = generate::next(c"snowflake_next()", call.schema(), 1)?;
    call.site().permit = permit;
    Ok(hand_out(block.first))
}

#[derive(Clone, Copy)]
struct Batch {
    block: Block,
    /// How many IDs are wanted after the block's.
    remaining: i64,
}

export!(next_batch, fast = next_of_block);

#[inline]
fn next_of_block(call: &mut Call) -> Option<Datum> {
    let id = call.set_state::<Batch>()?.block.next()?;
    Some(call.set_member(hand_out(id)))
}

fn next_batch(call: &mut Call) -> Result<Datum> {
    let (count, schema) = (call.integer(0), call.schema());
    if count < 0 {
        return Err(invalid(format!("count {count} is negative")).hint("Ask for 0 or more IDs."));
    }
    if call.set_state::<Batch>().is_none() {
        call.start_set(Batch { block: Block::default(), remaining: count.into() });
    }
    if let Some(batch) = call.set_state::<Batch>().filter(|batch| batch.remaining > 0) {
        let wanted = batch.remaining.min(MAX_BLOCK);
        (batch.block, _) = generate::next(c"snowflake_next_batch()", schema, wanted)?;
        batch.remaining -= batch.block.count;
    }
    Ok(next_of_block(call).unwrap_or_else(|| call.end_set()))
}

export!(current);
fn current(_: &mut Call) -> Result<Datum> {
    match CURRENT.load(Relaxed) {
        ..0 => Err(Code::ObjectNotInPrerequisiteState
            .error("snowflake_current() is not yet defined in this session")
            .hint("Call snowflake_next() first. Behind a connection pooler, use RETURNING.")),
        id => Ok(id.into()),
    }
}

export!(preview);
fn preview(call: &mut Call) -> Result<Datum> {
    generate::preview(call.schema()).map(Datum::from)
}

export!(advance);
fn advance(call: &mut Call) -> Result<Datum> {
    generate::advance(call.schema(), call.bigint(0)).map(|()| Datum::null())
}

export!(reset);
fn reset(call: &mut Call) -> Result<Datum> {
    generate::reset(call.schema(), call.boolean(0)).map(|()| Datum::null())
}
