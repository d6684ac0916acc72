//! Steering the disk under the server's mark. `tests/disk_mock` is the other end.

use crate::{Installation, Server, built_mock};
use std::fs;
use std::path::Path;

const MARK: &str = "data/pg_snowflake.mark";

/// What a sync is of.
#[derive(Clone, Copy)]
pub enum Synced {
    /// The mark, or its temporary file.
    File,
    /// The data directory. PostgreSQL syncs it too, at a start and for `ALTER SYSTEM`.
    Directory,
}

impl Synced {
    fn control(self, extension: &str) -> String {
        let target = match self {
            Self::File => "file",
            Self::Directory => "directory",
        };
        format!("disk/{target}.{extension}")
    }
}

impl Server {
    /// Like [`Server::with_clock`], but with `fsync` on and the disk mocked.
    pub fn with_disk(settings: &str) -> Self {
        let server = Self::initialized(Installation::under_test());
        server.set_clock(0);
        server.mock_disk();
        server.ready(settings)
    }

    /// Must come before the start, and before the server has a mark.
    pub fn mock_disk(&self) {
        self.run("mkdir", &["disk"]);
        self.write("disk/mock.so", built_mock("disk"));
        self.write("disk/entry", "");
        self.configure("fsync = on");
    }

    /// How many syncs have begun, including those that hang or have failed.
    pub fn syncs(&self, of: Synced) -> u64 {
        fs::metadata(self.path(&of.control("count"))).map_or(0, |count| count.len())
    }

    /// Until [`Server::release_syncs`]. As on a real disk, a cancel does not end the wait.
    pub fn hang_syncs(&self, of: Synced) {
        self.write(&of.control("hang"), "");
    }

    pub fn release_syncs(&self, of: Synced) {
        fs::remove_file(self.path(&of.control("hang"))).unwrap();
    }

    /// Until [`Server::mend_syncs`].
    pub fn fail_syncs(&self, of: Synced, errno: i32) {
        self.write(&of.control("errno"), errno.to_string());
    }

    pub fn mend_syncs(&self, of: Synced) {
        fs::remove_file(self.path(&of.control("errno"))).unwrap();
    }

    /// Stops the server dead, and drops every write and rename of the mark that was not synced.
    pub fn lose_power(&mut self) {
        self.stop("immediate");
        self.run("rm", &["-f", MARK, &format!("{MARK}.tmp")]);
        let inode = fs::read_to_string(self.path("disk/entry")).unwrap();
        if !inode.is_empty() {
            let link = self.path(&format!("disk/{inode}.link"));
            let contents = fs::read(self.path(&format!("disk/{inode}.contents")));
            // A name that was synced before its file's contents is left with an empty file.
            fs::write(&link, contents.unwrap_or_default()).unwrap();
            fs::hard_link(link, self.path(MARK)).unwrap();
        }
    }

    pub(crate) fn disk_library(&self) -> Option<String> {
        Some(self.path("disk/mock.so")).filter(|library| Path::new(library).exists())
    }
}
