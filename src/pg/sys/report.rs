//! Turns our errors into PostgreSQL's.

use crate::id::error::{Code, Error, Result};
use pgrx::pg_sys::{self, panic::CaughtError, panic::ErrorReport};
use pgrx::{PgLogLevel, PgSqlErrorCode};

impl From<Error> for ErrorReport {
    fn from(error: Error) -> Self {
        use PgSqlErrorCode::*;
        let sqlstate = match error.code {
            Code::ConfigFileError => ERRCODE_CONFIG_FILE_ERROR,
            Code::DataCorrupted => ERRCODE_DATA_CORRUPTED,
            Code::DatatypeMismatch => ERRCODE_DATATYPE_MISMATCH,
            Code::DatetimeFieldOverflow => ERRCODE_DATETIME_FIELD_OVERFLOW,
            Code::FeatureNotSupported => ERRCODE_FEATURE_NOT_SUPPORTED,
            Code::InvalidParameterValue => ERRCODE_INVALID_PARAMETER_VALUE,
            Code::InvalidTextRepresentation => ERRCODE_INVALID_TEXT_REPRESENTATION,
            Code::IoError => ERRCODE_IO_ERROR,
            Code::LockNotAvailable => ERRCODE_LOCK_NOT_AVAILABLE,
            Code::NumericValueOutOfRange => ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
            Code::ObjectNotInPrerequisiteState => ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
            Code::OutOfMemory => ERRCODE_OUT_OF_MEMORY,
            Code::ProgramLimitExceeded => ERRCODE_PROGRAM_LIMIT_EXCEEDED,
            Code::SequenceGeneratorLimitExceeded => ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
            Code::UndefinedObject => ERRCODE_UNDEFINED_OBJECT,
            Code::Warning => ERRCODE_WARNING,
        };
        let mut report = Self::new(sqlstate, error.message, "pg_snowflake");
        if let Some(detail) = error.detail {
            report = report.set_detail(detail);
        }
        if let Some(hint) = error.hint {
            report = report.set_hint(hint);
        }
        report
    }
}

/// Unwinds to pgrx's guard, which raises the error.
pub fn raise(error: Error) -> ! {
    std::panic::panic_any(ErrorReport::from(error))
}

pub fn warn(warning: Error) {
    ErrorReport::from(warning).report(PgLogLevel::WARNING);
}

/// For the operator: the application whose insert happened to notice can do nothing about it.
pub fn warn_in_log(warning: Error) {
    // SAFETY: a backend has one thread. With cancels held off a warning returns, so both are put back.
    unsafe {
        let client_level = pg_sys::client_min_messages;
        pg_sys::InterruptHoldoffCount += 1;
        pg_sys::client_min_messages = PgLogLevel::ERROR as i32;
        warn(warning);
        pg_sys::client_min_messages = client_level;
        pg_sys::InterruptHoldoffCount -= 1;
    }
}

/// pgrx carries every error through Rust as a panic, and with RUST_BACKTRACE set its hook would add
/// a backtrace to the client's message.
pub fn keep_backtraces_for_bugs() {
    let pgrx_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let payload = panic.payload();
        if !payload.is::<CaughtError>() && !payload.is::<ErrorReport>() {
            pgrx_hook(panic);
        }
    }));
}

/// Where our errors leave Rust: `f(...).or_raise()` in a function that PostgreSQL calls.
pub trait OrRaise<T> {
    fn or_raise(self) -> T;
}

impl<T> OrRaise<T> for Result<T> {
    #[inline]
    fn or_raise(self) -> T {
        self.unwrap_or_else(|error| raise(error))
    }
}
