//! A server that holds the registry of leased nodes.

use crate::{Installation, Server, arm_mocks, children_of, eventually};

/// A recipe of the manual, with these two in place of its registries.
pub fn pointed_at([first, second]: [&Server; 2], recipe: &str) -> String {
    let here = |registry: &Server| format!("{} dbname=postgres", registry.host());
    let recipe = recipe.replace("registry.internal dbname=ids", &here(first));
    recipe.replace("registry2.internal dbname=ids", &here(second))
}

impl Server {
    /// A running registry whose pool is all 1024 nodes of the default layout.
    pub fn registry() -> Self {
        Self::registry_of("twitter", "[0,31]", "[0,31]")
    }

    /// The arguments are those of `add_nodes`. The role `fleet` may lease. pg_snowflake is not created.
    pub fn registry_of(layout: &str, datacenters: &str, workers: &str) -> Self {
        let mut registry = Self::initialized(Installation::under_test());
        // It runs only SQL, and under valgrind would not answer in time.
        registry.start_outside_memcheck();
        registry.connect().run(&format!(
            "CREATE EXTENSION pg_snowflake_registry;
             SELECT snowflake_registry.add_nodes('{layout}', '{datacenters}', '{workers}');
             CREATE ROLE fleet LOGIN;
             GRANT EXECUTE ON PROCEDURE snowflake_registry.lease TO fleet"
        ));
        registry
    }

    /// The lines of postgresql.conf for a server that leases from this one, as for [`Server::with`].
    pub fn lease_settings(&self) -> String {
        format!("pg_snowflake.worker_id = lease\n{}", self.named_in("registry"))
    }

    /// The line that gives this registry's connection string to a setting.
    pub fn named_in(&self, setting: &str) -> String {
        format!("pg_snowflake.{setting} = 'host={} user=fleet dbname=postgres'\n", self.host())
    }

    /// With a name that no standby has, commits are made and then wait. Empty, it lets them go.
    pub fn require_standby(&self, name: &str) {
        self.reload(&format!("synchronous_standby_names = '{name}'"));
        // The checkpointer is the process that makes the setting take effect.
        self.connect().run("CHECKPOINT");
    }

    /// Ends the sessions that wait for a standby, so that their grants stand and their replies are lost.
    pub fn lose_waiting_replies(&self) -> i64 {
        self.connect().number(
            "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
        )
    }

    /// By its title, since 0.2.0's is not in `pg_stat_activity`.
    pub fn lease_worker(&self) -> Option<String> {
        // An emulated process can't change its title.
        if arm_mocks().is_some() {
            let sql = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'pg_snowflake lease'";
            return Some(self.connect().text(sql)).filter(|pid| !pid.is_empty());
        }
        let title = |pid: &String| std::fs::read_to_string(format!("/proc/{pid}/cmdline"));
        let is_worker = |pid: &String| title(pid).is_ok_and(|it| it.contains("pg_snowflake lease"));
        children_of(&self.postmaster_pid()).into_iter().find(is_worker)
    }

    pub fn end_lease_worker(&self) {
        let worker = self.lease_worker().unwrap();
        self.run("pg_ctl", &["kill", "TERM", &worker]);
        eventually("the worker to leave", || self.lease_worker().as_ref() != Some(&worker));
    }
}
