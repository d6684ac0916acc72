//! The configuration files as they are on disk, which is what a reload or a restart would find.

use super::text_at;
use pgrx::pg_sys;
use std::ptr::{null, null_mut};

pub struct Line {
    pub name: String,
    pub value: String,
    pub file: String,
    pub number: i32,
    /// Why PostgreSQL can't make sense of the line, which then has no name. Otherwise empty.
    pub error: String,
}

/// PostgreSQL logs each optional file that is missing, whatever level its parser is given.
struct Unlogged(pg_sys::emit_log_hook_type);

impl Unlogged {
    fn begin() -> Self {
        unsafe extern "C-unwind" fn skip(report: *mut pg_sys::ErrorData) {
            // SAFETY: PostgreSQL passes the report that it is about to write.
            unsafe { (*report).output_to_server &= (*report).elevel != pg_sys::LOG as i32 };
        }
        // SAFETY: a plain global, and a backend has one thread.
        Self(unsafe { (&raw mut pg_sys::emit_log_hook).replace(Some(skip)) })
    }
}

impl Drop for Unlogged {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { pg_sys::emit_log_hook = self.0 };
    }
}

/// The lines in order: a later one overrides an earlier one.
pub fn read() -> Vec<Line> {
    let (mut head, mut tail) = (null_mut(), null_mut());
    let mut lines = Vec::new();
    let _unlogged = Unlogged::begin();
    // SAFETY: at this level, PostgreSQL lists a problem in place of raising it.
    unsafe {
        for file in [pg_sys::ConfigFileName.cast_const(), c"postgresql.auto.conf".as_ptr()] {
            let quietly = pg_sys::DEBUG3 as i32;
            pg_sys::ParseConfigFile(file, false, null(), 0, 0, quietly, &mut head, &mut tail);
        }
        for item in std::iter::successors(head.as_ref(), |item| item.next.as_ref()) {
            let [name, value, file, error] =
                [item.name, item.value, item.filename, item.errmsg].map(|it| text_at(it));
            lines.push(Line { name, value, file, number: item.sourceline, error });
        }
        pg_sys::FreeConfigVariables(head);
    }
    lines
}

pub fn is_reload_pending() -> bool {
    // SAFETY: a plain global, which a signal handler sets.
    unsafe { (&raw const pg_sys::ConfigReloadPending).read_volatile() != 0 }
}
