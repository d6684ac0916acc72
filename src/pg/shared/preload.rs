//! When the library is preloaded, its memory is reserved and claimed before anything else can use
//! up the server's spare room.

use super::{NodeState, Shared};
use crate::pg::sys::BackendLocal;
use crate::pg::sys::report::OrRaise;
use pgrx::pg_sys;

type Hook = Option<unsafe extern "C-unwind" fn()>;

static PREVIOUS_REQUEST: BackendLocal<Hook> = BackendLocal::new(None);
static PREVIOUS_STARTUP: BackendLocal<Hook> = BackendLocal::new(None);

pub fn reserve_if_preloading() {
    // SAFETY: plain globals, and the postmaster has one thread.
    unsafe {
        if pg_sys::process_shared_preload_libraries_in_progress {
            PREVIOUS_REQUEST.set(pg_sys::shmem_request_hook);
            PREVIOUS_STARTUP.set(pg_sys::shmem_startup_hook);
            pg_sys::shmem_request_hook = Some(request);
            pg_sys::shmem_startup_hook = Some(claim);
        }
    }
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn request() {
    // SAFETY: PostgreSQL calls this when it takes requests.
    unsafe {
        PREVIOUS_REQUEST.get().inspect(|previous| previous());
        pg_sys::RequestAddinShmemSpace(size_of::<Shared>() + size_of::<NodeState>());
    }
}

/// Runs again after a crash, when the memory is new.
#[pgrx::pg_guard]
unsafe extern "C-unwind" fn claim() {
    // SAFETY: PostgreSQL calls this when the memory exists.
    PREVIOUS_STARTUP.get().inspect(|previous| unsafe { previous() });
    Shared::attach().or_raise();
    NodeState::attach().or_raise();
}
