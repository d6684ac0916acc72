//! Moving a server's wall clock, with libfaketime.

use crate::{Installation, Server, arm_mocks};
use std::path::Path;

pub const HOUR_MS: i64 = 3_600_000;
pub const DAY_MS: i64 = 24 * HOUR_MS;

impl Server {
    /// Like [`Server::with`], but the clock can be moved.
    pub fn with_clock(offset_ms: i64, settings: &str) -> Self {
        let server = Self::initialized(Installation::under_test());
        server.set_clock(offset_ms);
        server.ready(settings)
    }

    /// Puts the clock this far from the true time. The first call must come before the start.
    pub fn set_clock(&self, offset_ms: i64) {
        self.write("clock", format!("{:+}", offset_ms as f64 / 1000.0));
    }

    /// Stops the clock at a time such as `2040-01-01 00:00:00.0005`, for exact results.
    pub fn freeze_clock(&self, time: &str) {
        self.write("clock", time);
    }

    fn clock_library(&self) -> Option<String> {
        Path::new(&self.path("clock")).exists().then(|| {
            // The emulator looks for it in a root of its own.
            if arm_mocks().is_some() {
                return "/usr/lib/aarch64-linux-gnu/faketime/libfaketime.so.1".into();
            }
            let library =
                format!("/usr/lib/{}-linux-gnu/faketime/libfaketime.so.1", std::env::consts::ARCH);
            assert!(Path::new(&library).exists(), "libfaketime is not installed");
            library
        })
    }

    /// For a server, with the libraries that stand in for its clock and its disk.
    pub(crate) fn mock_environment(&self) -> Vec<(&'static str, String)> {
        let libraries: Vec<_> =
            self.clock_library().into_iter().chain(self.disk_library()).collect();
        if libraries.is_empty() {
            return Vec::new();
        }
        vec![
            match arm_mocks() {
                Some(_) => ("QEMU_SET_ENV", format!("LD_PRELOAD={}", libraries.join(":"))),
                None => ("LD_PRELOAD", libraries.join(":")),
            },
            ("FAKETIME_TIMESTAMP_FILE", self.path("clock")),
            ("FAKETIME_NO_CACHE", "1".into()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
            ("NO_FAKE_STAT", "1".into()),
            ("TZ", "UTC".into()),
        ]
    }
}
