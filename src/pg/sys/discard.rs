//! Hearing of `DISCARD ALL` and `DISCARD SEQUENCES`, for which PostgreSQL has no callback.

use super::BackendLocal;
use pgrx::pg_sys::{self, DiscardMode, NodeTag};

type NextHook = pg_sys::ProcessUtility_hook_type;
type Forget = fn();

static HOOKS: BackendLocal<Option<(Forget, NextHook)>> = BackendLocal::new(None);

/// `forget` must not fail.
pub fn on_discard_of_sequences(forget: Forget) {
    if HOOKS.get().is_none() {
        // SAFETY: a plain global.
        let next = unsafe { (&raw mut pg_sys::ProcessUtility_hook).replace(Some(run_utility)) };
        HOOKS.set(Some((forget, next)));
    }
}

/// It has no guard and nothing to drop, so that a statement's error passes through whole.
unsafe extern "C-unwind" fn run_utility(
    plan: *mut pg_sys::PlannedStmt,
    text: *const std::ffi::c_char,
    is_read_only: bool,
    context: pg_sys::ProcessUtilityContext::Type,
    parameters: pg_sys::ParamListInfo,
    environment: *mut pg_sys::QueryEnvironment,
    receiver: *mut pg_sys::DestReceiver,
    completion: *mut pg_sys::QueryCompletion,
) {
    let Some((forget, next)) = HOOKS.get() else { return };
    // SAFETY: these are PostgreSQL's arguments, and the statement's tag is checked first.
    unsafe {
        let statement = (*plan).utilityStmt;
        let discards = pgrx::is_a(statement, NodeTag::T_DiscardStmt)
            && [DiscardMode::DISCARD_ALL, DiscardMode::DISCARD_SEQUENCES]
                .contains(&(*statement.cast::<pg_sys::DiscardStmt>()).target);
        let run = next.unwrap_or(super::externs::standard_ProcessUtility);
        run(plan, text, is_read_only, context, parameters, environment, receiver, completion);
        if discards {
            forget();
        }
    }
}
