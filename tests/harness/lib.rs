//! Throwaway servers on private sockets, for the tests, the benchmark and the soak run.

mod calls;
mod clock;
mod copies;
mod disk;
mod load;
mod memcheck;
mod odd;
mod patroni;
mod portable;
mod processes;
mod registry;
mod server;
mod session;
mod traps;

pub use clock::{DAY_MS, HOUR_MS};
pub use disk::Synced;
pub use load::Load;
pub use patroni::{Etcd, Member};
pub use portable::{conversion_script, portable_script};
pub use processes::{Stalled, children_of};
pub use registry::pointed_at;
pub use server::{Installation, Server};
pub use session::Session;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// The deadline is only there so that a failure doesn't hang.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !has_happened() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The fenced blocks of one language under a heading of the docs, so that tests run what users read.
#[track_caller]
pub fn documented<const N: usize>(page: &str, heading: &str, language: &str) -> [String; N] {
    let blocks = run_script("test/code-blocks.sh", &[page, heading, language]);
    let blocks = blocks.split_terminator("\x0c\n");
    blocks.map(String::from).collect::<Vec<_>>().try_into().expect("another number of blocks")
}

/// What one of the files in `scripts/` prints.
#[track_caller]
fn run_script(name: &str, arguments: &[&str]) -> String {
    let program = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts").join(name);
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A library of `tests/*_mock`, to be copied: the server's user may not be let in where it was built.
pub fn built_mock(name: &str) -> Vec<u8> {
    let beside_the_tests = || std::env::current_exe().unwrap().with_file_name("");
    let library = arm_mocks().unwrap_or_else(beside_the_tests).join(format!("lib{name}_mock.so"));
    std::fs::read(library).expect("the mock is not built")
}

/// Where `make test-arm` has built them, if the server is an emulated one.
fn arm_mocks() -> Option<PathBuf> {
    std::env::var_os("SNOWFLAKE_ARM_MOCKS").map(PathBuf::from)
}
