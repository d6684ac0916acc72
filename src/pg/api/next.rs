//! The functions that hand out IDs.

use crate::id::error::{Code, invalid};
use crate::id::generator::Block;
use crate::pg::call::Call;
use crate::pg::driver;
use crate::pg::sys::report::{self, OrRaise};
use crate::pg::sys::{BackendLocal, discard, lastval};
use pgrx::pg_extern;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo};

/// Bounds the IDs that a batch has taken but not yet returned.
const MAX_BLOCK: i64 = 4096;

/// This connection's last ID, or a negative number.
static CURRENT: BackendLocal<i64> = BackendLocal::new(-1);

pub fn install() {
    discard::on_discard_of_sequences(|| CURRENT.set(-1));
}

#[inline]
fn hand_out(id: i64) -> i64 {
    CURRENT.set(id);
    id
}

#[pg_extern(sql = false)]
fn snowflake_next(call: Call) -> i64 {
    hand_out(driver::next(c"snowflake_next()", || call.schema(), 1).or_raise().first)
}

#[pg_extern(sql = false)]
fn snowflake_nextval(call: Call) -> i64 {
    let in_full = || driver::next(c"snowflake_nextval()", || call.schema(), 1).or_raise().first;
    let id = driver::shortcut::next_with_permit().unwrap_or_else(in_full);
    lastval::set(id);
    hand_out(id)
}

/// `snowflake_next` within a burst. It is raw because pgrx's guard and wrapper would add to the
/// cost of each ID, in the benchmark's "one client".
#[inline]
pub fn next_with_permit(_: FunctionCallInfo) -> Option<Datum> {
    driver::shortcut::next_with_permit().map(|id| hand_out(id).into())
}

#[pg_extern(sql = false)]
fn snowflake_current() -> i64 {
    match CURRENT.get() {
        ..0 => report::raise(
            Code::ObjectNotInPrerequisiteState
                .error("snowflake_current() is not yet defined in this session")
                .hint("Call snowflake_next() first. Behind a connection pooler, use RETURNING."),
        ),
        id => id,
    }
}

#[pg_extern(sql = false)]
fn snowflake_preview(call: Call) -> i64 {
    driver::preview(call.schema()).or_raise()
}

#[derive(Default)]
struct Batch {
    block: Block,
    /// How many IDs are wanted after the block's.
    remaining: i64,
}

/// `snowflake_next_batch`. It is raw because it is called once for each ID, and through pgrx's
/// guard and iterator a batch would save little over single calls.
///
/// # Safety
/// `info` is a call of that function that is in progress.
#[inline]
pub unsafe fn next_of_batch(info: FunctionCallInfo) -> Datum {
    // SAFETY: the caller's promise. Nothing here has a destructor for an error to skip.
    unsafe {
        let id = batch_of(info).and_then(|batch| (*batch).block.next());
        let Some(id) = id.or_else(|| pg_sys::panic::pgrx_extern_c_guard(|| refill(info))) else {
            return pgrx::pg_return_null(info);
        };
        (*(*info).resultinfo.cast::<pg_sys::ReturnSetInfo>()).isDone =
            pg_sys::ExprDoneCond::ExprMultipleResult;
        hand_out(id).into()
    }
}

/// # Safety
/// As for [`next_of_batch`].
#[inline]
unsafe fn batch_of(info: FunctionCallInfo) -> Option<*mut Batch> {
    // SAFETY: only `refill` stores anything there.
    let set = unsafe { (*(*info).flinfo).fn_extra.cast::<pg_sys::FuncCallContext>().as_ref() };
    Some(set?.user_fctx.cast())
}

/// Starts the set if need be, and gives the first ID of a new block, or ends the set.
///
/// # Safety
/// As for [`next_of_batch`].
#[inline(never)]
unsafe fn refill(info: FunctionCallInfo) -> Option<i64> {
    // SAFETY: PostgreSQL checks that a set is accepted here, and frees the state at its end.
    unsafe {
        let batch = &mut *batch_of(info).unwrap_or_else(|| {
            let count = pgrx::pg_getarg::<i32>(info, 0).unwrap_or(0);
            if count < 0 {
                report::raise(
                    invalid(format!("count {count} is negative")).hint("Ask for 0 or more IDs."),
                );
            }
            let set = &mut *pg_sys::init_MultiFuncCall(info);
            let batch =
                pgrx::PgMemoryContexts::For(set.multi_call_memory_ctx).palloc_struct::<Batch>();
            batch.write(Batch { remaining: count.into(), ..Batch::default() });
            set.user_fctx = batch.cast();
            batch
        });
        if batch.remaining == 0 {
            pgrx::srf_return_done(info, (*(*info).flinfo).fn_extra.cast());
            return None;
        }
        let schema = || pg_sys::get_func_namespace((*(*info).flinfo).fn_oid);
        let wanted = batch.remaining.min(MAX_BLOCK);
        batch.block = driver::next(c"snowflake_next_batch()", schema, wanted).or_raise();
        batch.remaining -= batch.block.count;
        batch.block.next()
    }
}
