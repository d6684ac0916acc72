//! What wraps PostgreSQL's C and the system's. None of it knows about IDs.

mod backend_local;
pub mod child;
pub mod clock;
pub mod config_files;
pub mod discard;
pub mod externs;
pub mod lastval;
pub mod libpq;
pub mod report;
pub mod sequence;
pub mod shared_memory;
pub mod versions;
pub mod wait;
pub mod watch;
pub mod worker;

pub use backend_local::BackendLocal;

use std::ffi::{CStr, c_char};

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn text_at(pointer: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

pub fn hostname() -> Vec<u8> {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer is a byte longer than stated, so it stays terminated.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    name.into_iter().take_while(|&byte| byte != 0).collect()
}

/// Whether any character can stand in this session's messages and results.
pub fn speaks_unicode() -> bool {
    use pgrx::pg_sys::{self, pg_enc::PG_SQL_ASCII, pg_enc::PG_UTF8};
    // SAFETY: each reads a global.
    let encodings = unsafe { [pg_sys::GetDatabaseEncoding(), pg_sys::pg_get_client_encoding()] };
    matches!(encodings.map(|it| it as _), [PG_UTF8, PG_UTF8 | PG_SQL_ASCII])
}
