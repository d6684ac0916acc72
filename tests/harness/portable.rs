//! The portable edition. With SNOWFLAKE_EDITION=portable it takes the native one's place in every
//! server, so that one set of tests serves both.

use crate::{Installation, Server, Session, run_script};

fn is_wanted() -> bool {
    std::env::var_os("SNOWFLAKE_EDITION").is_some_and(|edition| edition == "portable")
}

/// `pg_snowflake.sql`, as `make portable` writes it.
pub fn portable_script(schema: &str) -> String {
    run_script("build/sql.sh", &["core", schema])
}

/// `pg_snowflake_convert.sql`.
pub fn conversion_script(schema: &str) -> String {
    run_script("build/sql.sh", &["convert", schema])
}

/// The lines of postgresql.conf, given to `snowflake_configure`. That refuses a worker at once if the
/// layout has none, where a test that only reads IDs expects no error.
const APPLY_SETTINGS: &str = "
    SELECT public.snowflake_configure(
        CASE WHEN nodes > 1 THEN nullif(current_setting('pg_snowflake.worker_id', true), '') ELSE '0' END,
        current_setting('pg_snowflake.datacenter_id', true)::integer,
        current_setting('pg_snowflake.layout', true),
        current_setting('pg_snowflake.max_drift', true)::interval,
        current_setting('pg_snowflake.on_clock_rollback', true),
        current_setting('pg_snowflake.max_clock_rollback', true)::interval,
        current_setting('pg_snowflake.sequence_start', true))
    FROM public.snowflake_layout_info(coalesce(current_setting('pg_snowflake.layout', true), 'twitter'))";

impl Session {
    /// The portable edition goes into `public` too, but as an ordinary role.
    pub(crate) fn install_edition(&mut self) {
        if !is_wanted() {
            return self.run("CREATE EXTENSION pg_snowflake");
        }
        if self.text("SELECT to_regrole('installer')").is_empty() {
            self.run("CREATE ROLE installer");
        }
        let database = self.text("SELECT quote_ident(current_database())");
        self.run(&format!(
            "ALTER DATABASE {database} OWNER TO installer; SET ROLE installer; {} {}
             {APPLY_SETTINGS}; RESET ROLE; ALTER DATABASE {database} OWNER TO postgres",
            portable_script("public"),
            conversion_script("public")
        ));
    }

    /// Installs both files into `ids`, and gives it no node.
    #[track_caller]
    pub fn install_portable(&mut self) {
        let outcome = self.attempt(&(portable_script("ids") + &conversion_script("ids")));
        // The error's context would be the whole script.
        assert_eq!(outcome, Ok(String::new()));
    }
}

impl Server {
    pub(crate) fn apply_portable_settings(&self, settings: &str) {
        if is_wanted() && settings.contains("pg_snowflake.") {
            self.connect().run(APPLY_SETTINGS);
        }
    }

    /// Running, with nothing installed. The ordinary role `app` owns its database, and `ids` is in
    /// every search_path. With an offset, the clock can be moved.
    pub fn managed(installation: Installation, clock_offset_ms: Option<i64>) -> Self {
        let mut server = Self::initialized(installation);
        clock_offset_ms.inspect(|&offset_ms| server.set_clock(offset_ms));
        server.configure("search_path = 'public, ids'");
        server.start();
        server
            .connect()
            .run("CREATE ROLE app LOGIN CREATEDB; ALTER DATABASE postgres OWNER TO app");
        server
    }

    /// A managed server whose owner has installed the portable edition, as worker 1.
    pub fn portable(clock_offset_ms: Option<i64>) -> Self {
        let server = Self::managed(Installation::under_test(), clock_offset_ms);
        let mut db = server.owner();
        db.install_portable();
        db.run("SELECT snowflake_configure(worker_id => 1)");
        server
    }

    /// Running as worker 1, with the edition under test in `ids`, which is in no search_path.
    pub fn with_own_schema() -> Self {
        let mut server = Self::initialized(Installation::under_test());
        server.configure("pg_snowflake.worker_id = 1");
        server.start();
        let mut db = server.connect();
        if is_wanted() {
            db.install_portable();
            db.run("SELECT ids.snowflake_configure(worker_id => 1)");
        } else {
            db.run("CREATE SCHEMA ids; GRANT USAGE ON SCHEMA ids TO PUBLIC; CREATE EXTENSION pg_snowflake SCHEMA ids");
        }
        server
    }

    pub fn owner(&self) -> Session {
        self.connect_with("user=app")
    }
}
