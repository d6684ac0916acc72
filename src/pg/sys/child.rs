//! Runs blocking work in a child process, so that the caller can give it up at any moment.
//!
//! libpq's asynchronous calls would not do: they still block to look up a host name, which could
//! hold up a shutdown, and they don't try the next host when one is silent.

use super::clock;
use std::ffi::CStr;
use std::io::{self, PipeReader, Read, Write};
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

/// In the child: messages in English, which any database's encoding can hold.
pub fn leave_messages_untranslated() {
    // SAFETY: the child has one thread.
    unsafe { libc::setlocale(libc::LC_MESSAGES, c"C".as_ptr()) };
}

const OUT_OF_TIME: &str = "got no answer in time";

/// Dropping it ends the process.
pub struct Child {
    /// Until it is reaped.
    pid: Option<libc::pid_t>,
    pipe: PipeReader,
    output: Vec<u8>,
    deadline_us: i64,
}

impl Child {
    /// `work` must not call PostgreSQL.
    pub fn start(seconds: u32, work: impl FnOnce() -> String) -> io::Result<Self> {
        let (pipe, mut writer) = io::pipe()?;
        // SAFETY: the pipe is open, and this process has one thread. The child leaves by `_exit`, so
        // it runs none of PostgreSQL's clean-up.
        let pid = unsafe {
            libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
            libc::fork()
        };
        if pid == -1 {
            return Err(io::Error::last_os_error());
        } else if pid == 0 {
            // An orphan would stay attached to shared memory, and so keep the server from starting.
            // SAFETY: it cannot fail with these arguments.
            #[cfg(target_os = "linux")]
            unsafe {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong)
            };
            let outcome = catch_unwind(AssertUnwindSafe(|| writer.write_all(work().as_bytes())));
            // SAFETY: as above.
            unsafe { libc::_exit(i32::from(!matches!(outcome, Ok(Ok(()))))) }
        }
        let deadline_us = clock::monotonic_us() + i64::from(seconds) * 1_000_000;
        Ok(Self { pid: Some(pid), pipe, output: Vec::new(), deadline_us })
    }

    /// What `work` gave, or what became of the process. None while it is running. It never blocks.
    pub fn poll(&mut self) -> Option<Result<String, String>> {
        let (pid, mut status) = (self.pid?, 0);
        // SAFETY: the child has not been reaped, so the number is still its own.
        let has_news =
            unsafe { libc::waitpid(pid, &mut status, libc::WNOHANG | libc::WUNTRACED) } == pid;
        // This keeps what it has read when it would block.
        let _ = self.pipe.read_to_end(&mut self.output);
        if !has_news {
            return (clock::monotonic_us() > self.deadline_us).then(|| Err(OUT_OF_TIME.into()));
        } else if libc::WIFSTOPPED(status) {
            return Some(Err("was stopped".into()));
        }
        self.pid = None;
        Some(match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
            Some(libc::SIGALRM) => Err(OUT_OF_TIME.into()),
            Some(signal) => Err(format!("was ended by signal {signal}")),
            None if libc::WEXITSTATUS(status) != 0 => Err("failed".into()),
            None => Ok(String::from_utf8_lossy(&self.output).into()),
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(pid) = self.pid {
            // SAFETY: the child has not been reaped, so the number is still its own.
            unsafe {
                libc::kill(pid, libc::SIGKILL);
                libc::waitpid(pid, std::ptr::null_mut(), 0);
            }
        }
    }
}
