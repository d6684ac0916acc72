//! A coordinator and two workers, set up as the manual says.

use harness::{Installation, Server, Session, documented};

pub const LAYOUT: &str = "epoch=2025-01-01";

pub fn blocks<const N: usize>(heading: &str, language: &str) -> [String; N] {
    documented("docs/guides/citus.md", heading, language)
}

/// Citus connects to its own server too, by default at localhost:5432. And on a socket, it knows a
/// clone only by the name under which that replicates.
fn name_itself(server: &Server) {
    server.configure(&format!("citus.local_hostname = '{0}'\ncluster_name = '{0}'", server.host()));
}

pub fn set_node_by_hand(server: &Server, worker_id: usize) {
    server.write("pg_snowflake.conf", format!("pg_snowflake.worker_id = {worker_id}"));
}

pub fn configure_by_hand(index: usize, server: &Server) {
    let [include, _] = documented("docs/guides/fleets.md", "A node ID for each host", "ini");
    server.configure(&format!("pg_snowflake.layout = '{LAYOUT}'"));
    server.configure(&include.replace("/etc/", "../"));
    set_node_by_hand(server, index + 1);
}

pub struct Cluster {
    pub coordinator: Server,
    pub workers: [Server; 2],
}

impl Cluster {
    /// With the nodes 1 to 3, and the empty table `orders`.
    pub fn hand_set() -> Self {
        Self::with(configure_by_hand)
    }

    /// `configure` gets each server before its start, with 0 for the coordinator.
    pub fn with(configure: impl Fn(usize, &Server)) -> Self {
        let cluster = Self::without_copied_layout(configure);
        cluster.copy_layout();
        cluster
    }

    pub fn without_copied_layout(configure: impl Fn(usize, &Server)) -> Self {
        let [coordinator, workers @ ..] = [0, 1, 2].map(|index| {
            let mut server = Server::initialized(Installation::under_test());
            server.configure(
                "shared_preload_libraries = citus\nwal_level = logical\ncitus.shard_count = 8",
            );
            server.configure("search_path = 'public, ids'");
            name_itself(&server);
            configure(index, &server);
            server.start();
            server.connect().run("CREATE EXTENSION citus");
            server
        });
        let mut db = coordinator.connect();
        db.run(&format!("SELECT citus_set_coordinator_host('{}', 5432)", coordinator.host()));
        for worker in &workers {
            db.run(&format!("SELECT citus_add_node('{}', 5432)", worker.host()));
        }
        let [extension, _, table] = blocks("Creating the extension", "sql");
        coordinator.psql(&(extension + &table));
        Self { coordinator, workers }
    }

    pub fn copy_layout(&self) {
        let [_, copy, _] = blocks("Creating the extension", "sql");
        self.connect().gives(&copy, "");
    }

    pub fn connect(&self) -> Session {
        self.coordinator.connect()
    }

    /// The rows of the manual's check, with names in place of the sockets.
    pub fn problems(&self) -> Vec<String> {
        let [check] = blocks("Checking the cluster", "sql");
        let mut rows = self.connect().text(&check).replace(self.coordinator.host(), "coordinator");
        for (index, worker) in self.workers.iter().enumerate() {
            rows = rows.replace(worker.host(), &format!("worker-{}", index + 1));
        }
        let mut rows: Vec<_> = rows.replace(":5432", "").lines().map(String::from).collect();
        rows.sort();
        rows
    }

    /// A row for each of 100 customers, with IDs from the coordinator.
    pub fn add_customers(&self) {
        self.connect().run("INSERT INTO orders (customer_id) SELECT generate_series(1, 100)");
    }

    /// Makes the first worker's standby a worker. `prepare` gets it before its start.
    pub fn add_clone(&self, prepare: impl Fn(&Server)) -> Server {
        let mut clone = self.workers[0].standby();
        name_itself(&clone);
        prepare(&clone);
        clone.start();
        self.workers[0]
            .connect()
            .wait_until("count(*) = 1 FROM pg_stat_replication WHERE state = 'streaming'");
        let [promote] = blocks("Adding a worker from a clone", "sql");
        let promote = promote.replace("worker-1", self.workers[0].host());
        self.coordinator.psql(&promote.replace("worker-3", clone.host()));
        clone
    }
}
