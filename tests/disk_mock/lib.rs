//! Takes over the syncs of the server's mark and of the data directory, and passes on all others.
//!
//! It is steered through the directory `disk`, beside the data directory; `harness/disk.rs` is the
//! other end. There, TARGET is `file` or `directory`:
//!
//! - `TARGET.count` grows by a byte when a sync begins.
//! - While `TARGET.hang` exists, a sync does not return.
//! - While `TARGET.errno` exists, a sync fails with the number in it.
//! - `INODE.contents` is what a file held when it was last synced.
//! - `entry` is the inode that the mark's name stood for when the directory was last synced.

use libc::{c_int, c_long};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

const MARK: &str = "pg_snowflake.mark";
const TEMPORARY: &str = "pg_snowflake.mark.tmp";

#[unsafe(no_mangle)]
extern "C" fn fsync(descriptor: c_int) -> c_int {
    sync(descriptor, libc::SYS_fsync)
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(descriptor: c_int) -> c_int {
    sync(descriptor, libc::SYS_fdatasync)
}

fn sync(descriptor: c_int, system_call: c_long) -> c_int {
    let data = fs::canonicalize(std::env::var_os("PGDATA").expect("the harness sets it")).unwrap();
    let disk = data.with_file_name("disk");
    let path = fs::read_link(format!("/proc/self/fd/{descriptor}")).unwrap_or_default();
    let outcome = if path == data {
        obey(&disk, "directory").map(|()| record_entry(&disk, &data.join(MARK)))
    } else if path == data.join(MARK) || path == data.join(TEMPORARY) {
        obey(&disk, "file").map(|()| record_contents(&disk, &path))
    } else {
        // SAFETY: both calls take one descriptor, and refuse a bad one.
        return unsafe { libc::syscall(system_call, descriptor) } as c_int;
    };
    match outcome {
        Ok(recording) => recording.map(|()| 0).expect("the mock could not record a sync"),
        Err(errno) => {
            // SAFETY: the C library gives the address of this thread's errno.
            unsafe { *libc::__errno_location() = errno };
            -1
        }
    }
}

/// Counts the sync, and hangs or fails as the test has asked.
fn obey(disk: &Path, target: &str) -> Result<(), c_int> {
    let control = |extension| disk.join(target).with_extension(extension);
    let count = File::options().create(true).append(true).open(control("count"));
    count.unwrap().write_all(b".").unwrap();
    while control("hang").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    fs::read_to_string(control("errno")).map_or(Ok(()), |errno| Err(errno.parse().unwrap()))
}

fn record_contents(disk: &Path, file: &Path) -> io::Result<()> {
    let record = disk.join(format!("{}.contents", pin(disk, file)?));
    replace(&record, &fs::read(file)?)
}

fn record_entry(disk: &Path, mark: &Path) -> io::Result<()> {
    let inode = if mark.exists() { pin(disk, mark)?.to_string() } else { String::new() };
    replace(&disk.join("entry"), inode.as_bytes())
}

/// Gives the file's inode, and links to it so that no later file gets the same number.
fn pin(disk: &Path, file: &Path) -> io::Result<u64> {
    let inode = file.metadata()?.ino();
    match fs::hard_link(file, disk.join(format!("{inode}.link"))) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
        _ => Ok(inode),
    }
}

/// By rename, because the server may be killed at any moment.
fn replace(record: &Path, contents: &[u8]) -> io::Result<()> {
    let draft = record.with_extension(std::process::id().to_string());
    fs::write(&draft, contents)?;
    fs::rename(draft, record)
}
