//! Registers the settings with PostgreSQL, and caches their values.
//!
//! Without preloading, nothing checks a value until a session loads this library, and PostgreSQL
//! answers a value that it then rejects with the built-in default: another server's node ID. So
//! every setting is a string, and an invalid value is let in, to be refused when it is used.

pub mod on_disk;

use super::sys::versions::setting_records;
use super::sys::{self, BackendLocal, text_at};
use crate::id::settings::{self, DISPLACED, ForEachSetting, Setting, Settings};
use parking_lot::Mutex;
use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting};
use pgrx::pg_sys::{self, AsPgCStr, GucSource, config_generic};
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Arc;

static LOADED: Mutex<Option<Arc<Settings>>> = Mutex::new(None);
static GENERATION: BackendLocal<u64> = BackendLocal::new(0);
static ARE_DEFINED: BackendLocal<bool> = BackendLocal::new(false);

/// Every setting needs this, or loading the library in the middle of a parallel query would drop
/// its value. pgrx has no name for it.
pub const ALLOW_IN_PARALLEL: GucFlags =
    GucFlags::from_bits_retain(pg_sys::GUC_ALLOW_IN_PARALLEL as i32);

pub fn define() {
    settings::for_each(&mut Define);
    // Reserving the prefix makes PostgreSQL forget the misspelt names that have it.
    on_disk::note_command_line();
    // SAFETY: the prefix is a C string.
    unsafe { pg_sys::MarkGUCPrefixReserved(lasting(settings::unknown::PREFIX).as_ptr()) };
    ARE_DEFINED.set(true);
}

fn lasting(text: &str) -> &'static CStr {
    Box::leak(CString::new(text).unwrap_or_default().into_boxed_c_str())
}

struct Define;

impl ForEachSetting for Define {
    fn visit<S: Setting>(&mut self) {
        let name = lasting(S::NAME);
        let is_displaced = record_of(S::NAME).is_some_and(is_displaced);
        let slot = Box::new(GucSetting::<Option<CString>>::new(Some(lasting(S::DEFAULT))));
        // SAFETY: one hook is guarded, and the other cannot fail.
        unsafe {
            GucRegistry::define_string_guc_with_hooks(
                name,
                lasting(S::DESCRIPTION),
                c"",
                Box::leak(slot),
                GucContext::Sighup,
                ALLOW_IN_PARALLEL,
                Some(check::<S>),
                Some(note_change),
                None,
            );
            if is_displaced {
                // For the rest of the session, because the server's own value can't be recovered if
                // it came from the command line.
                let (context, source) = (pg_sys::GucContext::PGC_SIGHUP, GucSource::PGC_S_OVERRIDE);
                pg_sys::SetConfigOption(
                    name.as_ptr(),
                    lasting(DISPLACED).as_ptr(),
                    context,
                    source,
                );
            }
        }
    }
}

/// Until the library is loaded, PostgreSQL lets anyone give our settings a value. One from a role, a
/// database or a client overwrites the server's. SET keeps the server's, except in a parallel worker.
fn is_displaced(placeholder: config_generic) -> bool {
    // SAFETY: a plain global, and a backend has one thread.
    let is_worker = unsafe { pg_sys::ParallelWorkerNumber } >= 0;
    let source = if is_worker { placeholder.source } else { placeholder.reset_source };
    source > GucSource::PGC_S_ARGV
}

/// Rejects an invalid value only where the default can't take its place: in ALTER SYSTEM, and in a
/// reload while a configured value is in force. No reload runs in the middle of a statement.
#[pgrx::pg_guard]
unsafe extern "C-unwind" fn check<S: Setting>(
    value: *mut *mut c_char,
    _extra: *mut *mut c_void,
    _source: GucSource::Type,
) -> bool {
    // SAFETY: PostgreSQL passes a pointer to a string or to null.
    let Err(error) = S::parse(&unsafe { text_at(*value) }) else { return true };
    // SAFETY: a plain global, and a backend has one thread.
    let is_in_statement = !unsafe { pg_sys::ActivePortal }.is_null();
    let is_configured = record_of(S::NAME).is_some_and(|it| it.source != GucSource::PGC_S_DEFAULT);
    if !ARE_DEFINED.get() || !(is_in_statement || is_configured) {
        return true;
    }
    // SAFETY: as above. PostgreSQL reads these when the hook returns.
    unsafe {
        // PostgreSQL's own message would repeat the value, and so put a password in the log.
        let message = format!("invalid value for parameter \"{}\"", S::NAME);
        pg_sys::GUC_check_errmsg_string = message.as_pg_cstr();
        pg_sys::GUC_check_errdetail_string = format!("Reason: {}.", error.message).as_pg_cstr();
        pg_sys::GUC_check_errhint_string = error.hint.as_pg_cstr();
    }
    false
}

extern "C-unwind" fn note_change(_value: *const c_char, _extra: *mut c_void) {
    *LOADED.lock() = None;
    GENERATION.set(GENERATION.get().wrapping_add(1));
}

/// Changes whenever a setting may have.
#[inline]
pub fn generation() -> u64 {
    GENERATION.get()
}

pub fn loaded() -> Arc<Settings> {
    let text_if_given = |&name: &&'static str| {
        let is_given = record_of(name)?.source != GucSource::PGC_S_DEFAULT;
        is_given.then(|| (name, raw_value_of(name).to_string_lossy().into()))
    };
    let read = || {
        let texts = settings::NAMES.iter().filter_map(text_if_given).collect();
        Arc::new(Settings::new(texts, String::from_utf8_lossy(&sys::hostname()).into()))
    };
    LOADED.lock().get_or_insert_with(read).clone()
}

/// A value byte for byte. [`Settings`] has it only as far as it is UTF-8.
pub fn raw_value_of(name: &str) -> CString {
    let Some(record) = record_of(name) else { return CString::default() };
    // SAFETY: the setting exists, and its value is a C string until the next reload.
    unsafe { CStr::from_ptr(pg_sys::GetConfigOption(record.name, false, false)) }.into()
}

pub fn source_of<S: Setting>() -> Option<CString> {
    let record = record_of(S::NAME)?;
    match record.source {
        GucSource::PGC_S_ARGV => Some(c"command line".into()),
        GucSource::PGC_S_FILE if !record.sourcefile.is_null() => {
            // SAFETY: PostgreSQL keeps the string until the next reload, so it is copied.
            Some(unsafe { CStr::from_ptr(record.sourcefile) }.into())
        }
        _ => None,
    }
}

fn record_of(name: &str) -> Option<config_generic> {
    // SAFETY: every record has a name.
    let name_of = |record: &config_generic| unsafe { CStr::from_ptr(record.name) }.to_bytes();
    setting_records().into_iter().find(|it| name_of(it).eq_ignore_ascii_case(name.as_bytes()))
}
