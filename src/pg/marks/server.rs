//! Reads and writes the server's mark. Whoever writes holds the file lock.

use crate::id::error::{Code, Error, Result};
use crate::id::layout::Node;
use crate::id::server_mark::{Issuer, ServerMark, Unreadable};
use crate::pg::sys::{self, wait};
use pgrx::pg_sys;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

/// A backend's working directory is the data directory.
const PATH: &str = "pg_snowflake.mark";
const TEMPORARY_PATH: &str = "pg_snowflake.mark.tmp";

/// A missing file is normal: nothing has been generated here yet.
pub fn read() -> Result<Option<ServerMark>> {
    // A reader that lacks the file lock can meet a write.
    read_once().or_else(|_| read_once())
}

fn read_once() -> Result<Option<ServerMark>> {
    let bytes = match fs::read(PATH) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|cause| io_error("read", cause))?,
    };
    let damaged = |how| {
        Code::DataCorrupted.error(format!("file \"{PATH}\" is {how}")).hint(
            "Check that the clock is right, then remove the file from the data directory. \
             Each database still remembers how far its committed IDs reach.",
        )
    };
    ServerMark::from_bytes(&bytes).map(Some).map_err(|problem| match problem {
        Unreadable::Empty => damaged("empty"),
        Unreadable::Damaged => damaged("damaged"),
        Unreadable::Newer(version) => Code::FeatureNotSupported
            .error(format!("file \"{PATH}\" has the newer format {version}"))
            .hint("Install the version of pg_snowflake that wrote it."),
    })
}

/// One sync. Like pg_control, the record fits in a sector, so a crash cannot tear it.
pub fn overwrite(mark: ServerMark) -> Result<()> {
    let file = File::options().write(true).open(PATH);
    file.and_then(|file| write_and_sync(file, mark)).map_err(|cause| io_error("write", cause))
}

/// By rename, so that a crash cannot leave an empty file. [`sync_directory`] must follow.
pub fn replace(mark: ServerMark) -> Result<()> {
    let replace = || {
        write_and_sync(File::create(TEMPORARY_PATH)?, mark)?;
        fs::rename(TEMPORARY_PATH, PATH)
    };
    replace().map_err(|cause| io_error("create", cause))
}

pub fn sync_directory() -> Result<()> {
    match File::open(".").and_then(|directory| sync(&directory, pg_sys::pg_fsync)) {
        // Some file systems can't sync a directory, and PostgreSQL lets that pass too.
        Err(cause) if matches!(cause.raw_os_error(), Some(libc::EINVAL | libc::EBADF)) => Ok(()),
        outcome => outcome.map_err(|cause| io_error("sync the directory of", cause)),
    }
}

/// Whether [`overwrite`] or, if there is no file, [`replace`] would be allowed.
pub fn check_writable(exists: bool) -> Result<()> {
    let path = CString::new(if exists { PATH } else { "." }).unwrap_or_default();
    // SAFETY: the path is a C string.
    match unsafe { libc::access(path.as_ptr(), libc::W_OK) } {
        0 => Ok(()),
        _ => Err(io_error(if exists { "write" } else { "create" }, io::Error::last_os_error())),
    }
}

fn write_and_sync(mut file: File, mark: ServerMark) -> io::Result<()> {
    file.write_all(&mark.to_bytes())?;
    sync(&file, pg_sys::pg_fdatasync)
}

/// PostgreSQL's calls honour the `fsync` setting.
fn sync(file: &File, call: unsafe fn(i32) -> i32) -> io::Result<()> {
    // SAFETY: the descriptor is open.
    wait::showing(c"SnowflakeMarkSync", || match unsafe { call(file.as_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    })
}

/// A copy of the files is in a new directory; a copy of the disk is on a new host.
pub fn issuer_here(node: Node) -> Result<Issuer> {
    let directory = fs::metadata(".").map_err(|cause| io_error("locate", cause))?;
    let born = directory.created().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
    let mut fingerprint = crc32fast::Hasher::new();
    fingerprint.update(&sys::hostname());
    fingerprint.update(&directory.ino().to_le_bytes());
    fingerprint.update(&born.unwrap_or_default().as_nanos().to_le_bytes());
    Ok(Issuer { node, home_fingerprint: fingerprint.finalize() })
}

fn io_error(action: &str, cause: io::Error) -> Error {
    // The system's message may be translated, and in another encoding than the database's.
    let cause = cause.to_string().escape_default().to_string();
    Code::IoError.error(format!("could not {action} file \"{PATH}\": {cause}")).hint(
        "Make the file and the data directory readable and writable by the server, and check for \
         free space.",
    )
}
