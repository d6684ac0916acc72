//! Registers the settings with PostgreSQL, and caches their meaning.
//!
//! Without preloading, nothing checks a value until a session loads this library, and PostgreSQL
//! answers a value that it then rejects with the built-in default: another server's node ID. So
//! every setting is a string, and an invalid value is let in, to be refused when it is used.

use super::sys::clock;
use crate::id::error::Result;
use crate::id::settings::{DISPLACED, Setting, Settings};
use parking_lot::Mutex;
use pgrx::pg_sys::{self, AsPgCStr, GucContext, GucSource, config_generic};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

/// How long a refusal is put off, in case a reload that mends it is on its way.
const RELOAD_GRACE_US: i64 = 1_000_000;

/// PostgreSQL keeps the current text here.
static VALUES: [AtomicPtr<c_char>; Setting::ALL.len()] =
    [const { AtomicPtr::new(null_mut()) }; Setting::ALL.len()];

static PARSED: Mutex<Option<Settings>> = Mutex::new(None);
static ARE_DEFINED: AtomicBool = AtomicBool::new(false);

pub fn define() {
    // A check hook is not told whose it is.
    let checks: [pg_sys::GucStringCheckHook; Setting::ALL.len()] = [
        Some(check::<0>),
        Some(check::<1>),
        Some(check::<2>),
        Some(check::<3>),
        Some(check::<4>),
        Some(check::<5>),
        Some(check::<6>),
    ];
    for (setting, check) in Setting::ALL.into_iter().zip(checks) {
        let definition = setting.definition();
        let name = definition.name.as_ptr();
        let is_displaced = record_of(setting).is_some_and(is_displaced);
        // SAFETY: the strings and the value's slot are static.
        unsafe {
            pg_sys::DefineCustomStringVariable(
                name,
                definition.description.as_ptr(),
                null_mut(),
                VALUES[setting as usize].as_ptr(),
                definition.default.as_ptr(),
                GucContext::PGC_SIGHUP,
                // Without it, loading in the middle of a parallel query would drop the value.
                pg_sys::GUC_ALLOW_IN_PARALLEL as i32,
                check,
                Some(forget_parsed),
                None,
            );
            if is_displaced {
                // For good: a reload would not bring back a value from the server's command line.
                let source = GucSource::PGC_S_OVERRIDE;
                pg_sys::SetConfigOption(name, DISPLACED.as_ptr(), GucContext::PGC_SIGHUP, source);
            }
        }
    }
    // SAFETY: the prefix is a C string.
    unsafe { pg_sys::MarkGUCPrefixReserved(c"pg_snowflake".as_ptr()) };
    ARE_DEFINED.store(true, Relaxed);
}

/// A role's, database's or client's value overwrites the server's in a placeholder. SET leaves the
/// server's underneath, but a parallel worker is handed only the top one.
fn is_displaced(placeholder: config_generic) -> bool {
    // SAFETY: a plain global, and a backend has one thread.
    let is_worker = unsafe { pg_sys::ParallelWorkerNumber } >= 0;
    let source = if is_worker { placeholder.source } else { placeholder.reset_source };
    source > GucSource::PGC_S_ARGV
}

/// Rejects an invalid value only where the default can't take its place: in ALTER SYSTEM, and in a
/// reload while a configured value is in force.
#[pgrx::pg_guard]
unsafe extern "C-unwind" fn check<const INDEX: usize>(
    value: *mut *mut c_char,
    _extra: *mut *mut c_void,
    _source: GucSource::Type,
) -> bool {
    let setting = Setting::ALL[INDEX];
    // SAFETY: PostgreSQL passes a pointer to a string or to null.
    let Err(error) = setting.check(&unsafe { text_at(*value) }) else { return true };
    // SAFETY: a plain global, and a backend has one thread.
    let is_in_statement = !unsafe { pg_sys::ActivePortal }.is_null();
    let is_configured = record_of(setting).is_some_and(|it| it.source != GucSource::PGC_S_DEFAULT);
    if !ARE_DEFINED.load(Relaxed) || !(is_in_statement || is_configured) {
        return true;
    }
    // SAFETY: as above. PostgreSQL reads these when the hook returns.
    unsafe {
        pg_sys::GUC_check_errdetail_string = format!("Reason: {}.", error.message).as_pg_cstr();
        pg_sys::GUC_check_errhint_string = error.hint.as_pg_cstr();
    }
    false
}

extern "C-unwind" fn forget_parsed(_value: *const c_char, _extra: *mut c_void) {
    *PARSED.lock() = None;
}

pub fn read<T>(pick: impl FnOnce(&Settings) -> T) -> T {
    // SAFETY: PostgreSQL keeps each slot pointing at a string.
    let value_of = |setting| unsafe { text_at(VALUES[setting as usize].load(Relaxed)) };
    pick(PARSED.lock().get_or_insert_with(|| Settings::parse(value_of)))
}

/// `pg_reload_conf()` only sends a signal, which the next statement can outrun.
pub fn read_patiently<T>(pick: impl Fn(&Settings) -> Result<T>) -> Result<T> {
    let mut deadline_us = None;
    loop {
        let picked = read(&pick);
        if picked.is_ok() {
            return picked;
        }
        let now_us = clock::monotonic_us();
        if now_us >= *deadline_us.get_or_insert(now_us + RELOAD_GRACE_US) {
            return picked;
        }
        // SAFETY: this is what the backend would do before its next statement. Files are read
        // only if a reload was asked for, or we would apply edits that nobody has released.
        unsafe {
            if (&raw const pg_sys::ConfigReloadPending).read_volatile() != 0 {
                pg_sys::ConfigReloadPending = 0;
                pg_sys::ProcessConfigFile(GucContext::PGC_SIGHUP);
            } else {
                clock::nap(deadline_us.unwrap_or(now_us) - now_us);
            }
        }
    }
}

/// The file that gave the setting its value.
pub fn source_of(setting: Setting) -> Option<CString> {
    let record = record_of(setting)?;
    match record.source {
        GucSource::PGC_S_ARGV => Some(c"command line".into()),
        GucSource::PGC_S_FILE if !record.sourcefile.is_null() => {
            // SAFETY: PostgreSQL keeps the string until the next reload, so it is copied.
            Some(unsafe { CStr::from_ptr(record.sourcefile) }.into())
        }
        _ => None,
    }
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text_at(pointer: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(feature = "pg15")]
fn record_of(setting: Setting) -> Option<config_generic> {
    // SAFETY: PostgreSQL's array has this many valid records.
    unsafe {
        let count = pg_sys::GetNumConfigOptions() as usize;
        let records = std::slice::from_raw_parts(pg_sys::get_guc_variables(), count);
        let name = setting.name().as_bytes();
        let is_ours =
            |it: &config_generic| CStr::from_ptr(it.name).to_bytes().eq_ignore_ascii_case(name);
        records.iter().map(|&record| *record).find(is_ours)
    }
}

#[cfg(not(feature = "pg15"))]
fn record_of(setting: Setting) -> Option<config_generic> {
    let name = setting.definition().name.as_ptr();
    // SAFETY: the name is a C string, and the result is null or a valid record.
    unsafe { pg_sys::find_option(name, false, true, pg_sys::DEBUG1 as i32).as_ref().copied() }
}
