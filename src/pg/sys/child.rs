//! Runs blocking work in a child process, so that the caller can give it up at any moment.
//!
//! libpq's asynchronous calls would not do: they still block to look up a host name, which could
//! hold up a shutdown, and they don't try the next host when one is silent.

use super::versions::wait_event;
use pgrx::pg_sys;
use std::ffi::CStr;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// In the child: ends it after this long, in place of any earlier limit.
pub fn limit_to(seconds: u32) {
    // SAFETY: neither call can fail with these arguments.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(seconds);
    }
}

/// In the child: sets an environment variable, unless the server was started with it.
pub fn default_to(variable: &CStr, value: &CStr) {
    // SAFETY: the child has one thread.
    unsafe { libc::setenv(variable.as_ptr(), value.as_ptr(), 0) };
}

/// What `work` gives, or nothing if it ran out of time or `should_stop` said so. `work` must not
/// call PostgreSQL, and its result must be short enough for a pipe's buffer.
pub fn run(
    event: &CStr,
    work: impl FnOnce() -> String,
    should_stop: impl Fn() -> bool,
) -> io::Result<Option<String>> {
    let (mut reader, mut writer) = io::pipe()?;
    // SAFETY: this process has one thread. The child leaves by `_exit`, so it runs none of
    // PostgreSQL's clean-up.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => {
            // An orphan would stay attached to shared memory, and so keep the server from starting.
            // SAFETY: it cannot fail with these arguments.
            #[cfg(target_os = "linux")]
            unsafe {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong)
            };
            let _ = catch_unwind(AssertUnwindSafe(|| writer.write_all(work().as_bytes())));
            // SAFETY: as above.
            unsafe { libc::_exit(0) }
        }
        child => child,
    };
    drop(writer);
    let mut answer = String::new();
    let outcome = match wait_until_readable(reader.as_raw_fd(), event, should_stop) {
        true => reader.read_to_string(&mut answer),
        false => Ok(0),
    };
    // SAFETY: the child has not been reaped, so the number is still its own.
    unsafe {
        libc::kill(child, libc::SIGKILL);
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
    outcome.map(|length| (length > 0).then_some(answer))
}

fn wait_until_readable(pipe: i32, event: &CStr, should_stop: impl Fn() -> bool) -> bool {
    use pg_sys::{MyLatch, WL_LATCH_SET, WL_POSTMASTER_DEATH, WL_SOCKET_READABLE};
    let wake_on = (WL_LATCH_SET | WL_POSTMASTER_DEATH | WL_SOCKET_READABLE) as i32;
    while !should_stop() {
        // SAFETY: a process's latch is valid for as long as it runs, and the pipe is open.
        let woken_by = unsafe {
            let woken_by = pg_sys::WaitLatchOrSocket(MyLatch, wake_on, pipe, -1, wait_event(event));
            pg_sys::ResetLatch(MyLatch);
            woken_by as u32
        };
        if woken_by & (WL_POSTMASTER_DEATH | WL_SOCKET_READABLE) != 0 {
            return woken_by & WL_SOCKET_READABLE != 0;
        }
    }
    false
}
