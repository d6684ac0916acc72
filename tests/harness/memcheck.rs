//! Running every server under valgrind's memcheck, for `make test-memcheck`.

use crate::Server;
use std::fs;
use std::process::Command;

pub(crate) fn is_wanted() -> bool {
    std::env::var_os("SNOWFLAKE_MEMCHECK").is_some()
}

impl Server {
    pub(crate) fn under_memcheck(&self) -> Command {
        self.write("suppressions", include_str!("memcheck.supp"));
        let mut command = self.command("valgrind");
        command.args([
            "--quiet",
            "--vgdb=no",
            "--leak-check=no",
            "--read-inline-info=no",
            "--num-callers=30",
        ]);
        command.arg(format!("--suppressions={}", self.path("suppressions")));
        command.arg(format!("--log-file={}", self.path("memcheck.%p")));
        command.arg("postgres");
        command
    }

    /// Each process has a log of its own, which stays empty unless it has done wrong.
    pub(crate) fn assert_memcheck_is_silent(&self) {
        let files = fs::read_dir(self.host()).unwrap().map(|entry| entry.unwrap().path());
        let logs = files.filter(|file| file.file_stem().is_some_and(|stem| stem == "memcheck"));
        let reports: String = logs.map(|log| fs::read_to_string(log).unwrap()).collect();
        eprint!("{reports}");
        assert!(reports.is_empty() || std::thread::panicking(), "memcheck has found faults");
    }
}
