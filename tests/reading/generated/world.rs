//! The tables that generated queries run on, under one layout and in one time zone.

use fastrand::Rng;
use harness::{Server, Session};

/// Zones, each with a moment at which its clocks jump.
pub const JUMPS: [(&str, &str); 8] = [
    ("UTC", "2021-01-01 00:00Z"),
    ("Europe/Berlin", "2021-03-28 01:00Z"),
    ("Europe/Berlin", "2021-10-31 01:00Z"),
    // Midnight is skipped, and then comes twice.
    ("America/Havana", "2021-03-14 05:00Z"),
    ("America/Havana", "2021-11-07 05:00Z"),
    // From 00:01 back to 23:01, so the date goes back.
    ("America/St_Johns", "2010-11-07 02:31Z"),
    // 30 December is skipped.
    ("Pacific/Apia", "2011-12-30 10:00Z"),
    // The date goes back under rules that PostgreSQL extrapolates.
    ("AAA3BBB,M3.2.0,M11.1.0/0:30", "2021-11-07 02:30Z"),
];

pub const LAYOUTS: [&str; 3] = [
    "epoch=2005-01-01 time=41 worker=10 sequence=12",
    "epoch=2005-01-01 tick=10ms time=39 sequence=8 worker=6",
    "epoch=1960-01-01 tick=7s time=30 sequence=3",
];

pub struct World {
    pub db: Session,
    pub layout: &'static str,
    /// Times as SQL literals: those of some rows, and others close by.
    pub moments: Vec<String>,
    server: Server,
}

impl World {
    pub fn new(settings: &str) -> Self {
        let server = Server::with(&format!(
            "search_path = 'generated, public'\nautovacuum = off\npg_snowflake.worker_id = 0\n{settings}"
        ));
        let mut db = server.connect();
        db.run(&format!(
            "CREATE ROLE tenant; CREATE EXTENSION postgres_fdw;
             GRANT EXECUTE ON FUNCTION snowflake_time(bigint), snowflake_time(bigint, text) TO tenant;
             CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw
                 OPTIONS (host '{}', dbname 'postgres', extensions 'pg_snowflake');
             CREATE USER MAPPING FOR PUBLIC SERVER itself OPTIONS (user 'postgres', password_required 'false')",
            server.host()
        ));
        Self { db, layout: "", moments: Vec::new(), server }
    }

    /// `ids` is a query, in which `:middle` stands for the moment of the jump.
    pub fn build(
        &mut self,
        rng: &mut Rng,
        layout: &'static str,
        (zone, jump): (&str, &str),
        ids: &str,
    ) {
        self.layout = layout;
        self.server.reload(&format!("pg_snowflake.layout = '{layout}'"));
        self.db.run("SELECT snowflake_reset(true)");
        // Bounds are constants only under a layout that is remembered.
        if rng.u32(..4) > 0 {
            self.db.next_id();
        }
        let rights = match rng.u32(..4) {
            0 => "REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC",
            _ => "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO PUBLIC",
        };
        let script = format!(
            "{rights}; SET timezone = '{zone}'; SELECT setseed({});
             DROP SCHEMA IF EXISTS generated CASCADE; CREATE SCHEMA generated;
             GRANT USAGE ON SCHEMA generated TO tenant; CREATE TABLE ids (id) AS {ids}; {}",
            rng.f32(),
            include_str!("tables.sql")
        );
        let middle = format!("timestamptz '{jump}'");
        self.db.run(&script.replace(":layout", &format!("'{layout}'")).replace(":middle", &middle));
        let moments = self.db.text(
            "SELECT quote_literal(at + shift) FROM plain, unnest('{0, 0, 0, -1us, 1us, 1h}'::interval[]) shift
             WHERE at IS NOT NULL ORDER BY random() LIMIT 1000",
        );
        self.moments = moments.lines().map(String::from).collect();
    }
}
