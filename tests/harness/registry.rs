//! A server that holds the registry of leased nodes.

use crate::{Installation, Server};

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
        let registry = format!("host={} user=fleet dbname=postgres", self.host());
        format!("pg_snowflake.worker_id = lease\npg_snowflake.registry = '{registry}'\n")
    }
}
