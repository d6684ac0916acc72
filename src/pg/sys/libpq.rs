//! The few calls of libpq that we need. It is loaded at run time, so that a server which doesn't
//! lease never pays for it.

use super::{BackendLocal, text_at};
use pgrx::pg_sys;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

type Handle = *mut c_void;
type Text = *const c_char;

const CONNECTION_OK: c_int = 0;
const TUPLES_OK: c_int = 2;
const SQLSTATE: c_int = b'C' as c_int;
const SEVERITY: c_int = b'V' as c_int;
const MESSAGE: c_int = b'M' as c_int;
const HINT: c_int = b'H' as c_int;

macro_rules! functions {
    ($($field:ident = $symbol:literal: fn($($argument:ty),*) -> $result:ty;)*) => {
        pub struct Libpq {
            $($field: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Libpq {
            /// Through the module with which PostgreSQL replicates, and so the server's own libpq.
            pub fn load() -> Self {
                // SAFETY: each symbol has this type. PostgreSQL raises an error if one is missing.
                unsafe {
                    let find = |symbol: &CStr| {
                        let module = c"libpqwalreceiver".as_ptr();
                        pg_sys::load_external_function(module, symbol.as_ptr(), true, null_mut())
                    };
                    Self {$(
                        $field: std::mem::transmute::<Handle, unsafe extern "C" fn($($argument),*) -> $result>(
                            find($symbol),
                        ),
                    )*}
                }
            }
        }
    };
}

functions! {
    connect = c"PQconnectdbParams": fn(*const Text, *const Text, c_int) -> Handle;
    status = c"PQstatus": fn(Handle) -> c_int;
    error_message = c"PQerrorMessage": fn(Handle) -> Text;
    host_address = c"PQhostaddr": fn(Handle) -> Text;
    set_notice_receiver = c"PQsetNoticeReceiver": fn(Handle, unsafe extern "C" fn(Handle, Handle), Handle) -> Handle;
    finish = c"PQfinish": fn(Handle) -> ();
    execute = c"PQexecParams": fn(Handle, Text, c_int, Handle, *const Text, Handle, Handle, c_int) -> Handle;
    result_status = c"PQresultStatus": fn(Handle) -> c_int;
    error_field = c"PQresultErrorField": fn(Handle, c_int) -> Text;
    column_count = c"PQnfields": fn(Handle) -> c_int;
    value = c"PQgetvalue": fn(Handle, c_int, c_int) -> Text;
    clear = c"PQclear": fn(Handle) -> ();
}

pub struct Failure {
    /// Empty unless the other server raised the error.
    pub sqlstate: String,
    pub message: String,
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self { sqlstate: String::new(), message: message.into() }
    }
}

pub struct Connection<'a> {
    libpq: &'a Libpq,
    handle: Handle,
}

static WAS_WARNED: BackendLocal<bool> = BackendLocal::new(false);

fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Libpq {
    /// `defaults` apply unless the connection string itself says otherwise.
    pub fn connect(
        &self,
        defaults: &[(&CStr, &CStr)],
        conninfo: &[u8],
    ) -> Result<Connection<'_>, Failure> {
        let conninfo = c_string(conninfo);
        let pairs = defaults.iter().copied().chain([(c"dbname", conninfo.as_c_str())]);
        let pairs =
            pairs.map(|(key, value)| (key.as_ptr(), value.as_ptr())).chain([(null(), null())]);
        let (keys, values): (Vec<_>, Vec<_>) = pairs.unzip();
        // SAFETY: both arrays end in null, and `self` outlives the connection.
        unsafe {
            let handle = (self.connect)(keys.as_ptr(), values.as_ptr(), 1);
            let connection = Connection { libpq: self, handle };
            if (self.status)(handle) != CONNECTION_OK {
                return Err(connection.failure());
            }
            (self.set_notice_receiver)(
                handle,
                note_warning,
                std::ptr::from_ref(self).cast_mut().cast(),
            );
            Ok(connection)
        }
    }
}

unsafe extern "C" fn note_warning(libpq: Handle, notice: Handle) {
    // SAFETY: libpq passes what `connect` gave it, and a result.
    let severity = unsafe { text_at(((*libpq.cast::<Libpq>()).error_field)(notice, SEVERITY)) };
    WAS_WARNED.set(WAS_WARNED.get() || severity == "WARNING");
}

impl Connection<'_> {
    /// None for a Unix socket.
    pub fn address(&self) -> Option<std::net::IpAddr> {
        // SAFETY: the connection is open.
        unsafe { text_at((self.libpq.host_address)(self.handle)) }.parse().ok()
    }

    /// The first row of the result. A warning counts as a failure.
    pub fn query_row(
        &self,
        sql: &CStr,
        parameters: &[Option<String>],
    ) -> Result<Vec<String>, Failure> {
        let texts: Vec<_> = parameters.iter().map(|it| it.as_deref().map(c_string)).collect();
        let values: Vec<_> =
            texts.iter().map(|it| it.as_deref().map_or(null(), CStr::as_ptr)).collect();
        let (libpq, none, count) = (self.libpq, null_mut(), values.len() as c_int);
        WAS_WARNED.set(false);
        // SAFETY: the connection is open, and these calls all accept a null result.
        unsafe {
            let result = (libpq.execute)(
                self.handle,
                sql.as_ptr(),
                count,
                none,
                values.as_ptr(),
                none,
                none,
                0,
            );
            let [sqlstate, message, hint] =
                [SQLSTATE, MESSAGE, HINT].map(|it| text_at((libpq.error_field)(result, it)));
            let row = match (libpq.result_status)(result) {
                TUPLES_OK if WAS_WARNED.get() => {
                    Err("the answer came with a warning, so it may not be durable".into())
                }
                TUPLES_OK => {
                    let columns = 0..(libpq.column_count)(result);
                    Ok(columns.map(|column| text_at((libpq.value)(result, 0, column))).collect())
                }
                _ if sqlstate.is_empty() => Err(self.failure()),
                _ => Err(Failure { sqlstate, message: format!("{message}. {hint}") }),
            };
            (libpq.clear)(result);
            row
        }
    }

    fn failure(&self) -> Failure {
        // SAFETY: it accepts a connection in any state.
        unsafe { text_at((self.libpq.error_message)(self.handle)) }.as_str().into()
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        // SAFETY: it accepts a connection in any state.
        unsafe { (self.libpq.finish)(self.handle) }
    }
}
