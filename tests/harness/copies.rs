//! Making one server from another.

use crate::{Installation, Server, eventually};

impl Server {
    /// Not yet started.
    pub fn base_backup(&self) -> Self {
        self.copy(&[])
    }

    /// A streaming standby, not yet started.
    pub fn standby(&self) -> Self {
        self.copy(&["--write-recovery-conf"])
    }

    fn copy(&self, options: &[&str]) -> Self {
        let copy = Self::without_data(self.installation());
        let arguments = ["-Ddata", "--checkpoint=fast", "--no-sync", "--host", self.host()];
        copy.run("pg_basebackup", &[&arguments, options].concat());
        copy
    }

    pub fn catch_up_with(&self, primary: &Self) {
        let lsn = primary.connect().text("SELECT pg_current_wal_flush_lsn()");
        self.connect().wait_until(&format!("pg_last_wal_replay_lsn() >= '{lsn}'"));
    }

    pub fn promote(&self) {
        self.run("pg_ctl", &["promote", "--no-wait"]);
        let mut session = self.connect();
        eventually("the promotion", || session.text("SELECT pg_is_in_recovery()") == "f");
    }

    /// Stops this server, and gives the upgraded one, not yet started.
    pub fn upgrade(mut self, installation: Installation) -> Self {
        self.stop("fast");
        let new = Self::initialized(installation);
        let old_data = self.path("data");
        new.run(
            "pg_upgrade",
            &["-b", self.bindir(), "-B", new.bindir(), "-d", &old_data, "-Ddata", "-N"],
        );
        new
    }
}
