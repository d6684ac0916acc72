//! What a role that may create in the extension's schema can leave there for a superuser to run.

use crate::Server;

impl Server {
    /// The settings that [`Server::plant_traps`] needs.
    pub const ROOM_FOR_TRAPS: &str = "max_locks_per_transaction = 512";

    /// As the role `intruder`, in `public`. `traps.sql` says what the traps are.
    pub fn plant_traps(&self) {
        let scripts = self.connect().text(
            "SELECT pg_read_file(setting || '/extension/' || file)
             FROM pg_config, pg_ls_dir(setting || '/extension') file
             WHERE name = 'SHAREDIR' AND file LIKE 'pg\\_snowflake--%'",
        );
        self.plant_traps_for(&scripts);
    }

    /// For the names that this SQL mentions.
    pub fn plant_traps_for(&self, scripts: &str) {
        self.connect().run("CREATE ROLE intruder LOGIN; GRANT CREATE ON SCHEMA public TO intruder");
        let mut intruder = self.connect_with("user=intruder");
        intruder
            .client
            .execute("SELECT set_config('traps.scripts', $1, false)", &[&scripts])
            .unwrap();
        intruder.run(include_str!("traps.sql"));
    }

    /// A trap writes to the log, which no exception handler or rollback can undo.
    #[track_caller]
    pub fn assert_no_trap_ran(&self) {
        let log = self.log();
        let sprung =
            log.find("LOG:  a trap ran").map(|at| log[at..].chars().take(1500).collect::<String>());
        assert!(sprung.is_none(), "{}", sprung.unwrap_or_default());
    }
}
