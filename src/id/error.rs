//! The one error type, in the shape of a PostgreSQL error report.

pub type Result<T> = std::result::Result<T, Error>;

pub const MAX_TEXT_BYTES: usize = 1024;

/// PostgreSQL's condition names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    ConfigFileError,
    DataCorrupted,
    DatatypeMismatch,
    DatetimeFieldOverflow,
    FeatureNotSupported,
    InvalidParameterValue,
    InvalidTextRepresentation,
    IoError,
    LockNotAvailable,
    NumericValueOutOfRange,
    ObjectNotInPrerequisiteState,
    OutOfMemory,
    ProgramLimitExceeded,
    SequenceGeneratorLimitExceeded,
    UndefinedObject,
    Warning,
}

/// Boxed, to keep the results on the hot paths small.
pub type Error = Box<Report>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub code: Code,
    pub message: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
}

impl Code {
    #[cold]
    pub fn error(self, message: impl Into<String>) -> Error {
        Box::new(Report { code: self, message: message.into(), detail: None, hint: None })
    }
}

impl Report {
    pub fn detail(mut self: Box<Self>, detail: impl Into<String>) -> Error {
        self.detail = Some(detail.into());
        self
    }

    pub fn hint(mut self: Box<Self>, hint: impl Into<String>) -> Error {
        self.hint = Some(hint.into());
        self
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Code::InvalidParameterValue.error(message)
}

/// Quotes a user's text in ASCII, which is valid in every encoding and shows invisible characters.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

/// Whether two messages tell of the same trouble, though their figures may differ.
pub fn has_same_words(one: impl AsRef<[u8]>, other: impl AsRef<[u8]>) -> bool {
    let is_letter = |byte: &&u8| byte.is_ascii_alphabetic();
    one.as_ref().iter().filter(is_letter).eq(other.as_ref().iter().filter(is_letter))
}

pub fn check_length(what: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(Code::ProgramLimitExceeded
        .error(format!("{what} is too long: {bytes} bytes"))
        .hint(format!("Use at most {MAX_TEXT_BYTES} bytes.")))
}
