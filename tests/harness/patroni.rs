//! A Patroni cluster with its own etcd. Each listener has a loopback address to itself.

use crate::{Installation, Server, Session, eventually};
use std::fs::{self, File, Permissions};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Child;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

fn tool(variable: &str) -> String {
    std::env::var(variable).expect("run this through make test-patroni")
}

fn free_address() -> SocketAddr {
    static NEXT: AtomicU8 = AtomicU8::new(1);
    let host = format!("127.0.1.{}:0", NEXT.fetch_add(1, Relaxed));
    TcpListener::bind(host).unwrap().local_addr().unwrap()
}

fn spawn(home: &Server, program: &str, arguments: &[&str]) -> Child {
    let log = File::options().create(true).append(true).open(home.path("log")).unwrap();
    let mut command = home.command(program);
    command.args(arguments).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
}

pub struct Etcd {
    address: SocketAddr,
    process: Child,
    _home: Server,
}

impl Etcd {
    pub fn start() -> Self {
        let (home, address) = (Server::without_data(Installation::under_test()), free_address());
        let (clients, peers) = (format!("http://{address}"), format!("http://{}", free_address()));
        let arguments = format!(
            "--listen-client-urls={clients} --advertise-client-urls={clients} --listen-peer-urls={peers} \
             --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}"
        );
        let process = spawn(&home, &tool("SNOWFLAKE_ETCD"), &Vec::from_iter(arguments.split(' ')));
        eventually("etcd to start", || TcpStream::connect(address).is_ok());
        Self { address, process, _home: home }
    }
}

impl Drop for Etcd {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

pub struct Member {
    pub name: &'static str,
    /// For its files and its clock. Patroni starts and stops the server.
    pub home: Server,
    address: SocketAddr,
    patroni: Option<Child>,
}

impl Member {
    /// `local` is the end of this member's own file: empty, or YAML that begins `postgresql:`.
    pub fn start(etcd: &Etcd, name: &'static str, local: &str) -> Self {
        let home = Server::without_data(Installation::under_test());
        // Patroni knows its server by the time of its start, so the clock may only be moved later.
        home.set_clock(0);
        let mut mocks = home.mock_environment();
        // Its server takes the member's name for the host's.
        mocks[0].1 += ":libnss_wrapper.so";
        mocks.push(("NSS_WRAPPER_HOSTNAME", name.into()));
        let mocks: String = mocks.iter().map(|(key, value)| format!("{key}={value} ")).collect();
        home.write(
            "postgres",
            format!("#!/bin/sh\n{mocks}exec {}/postgres \"$@\"\n", home.bindir()),
        );
        fs::set_permissions(home.path("postgres"), Permissions::from_mode(0o755)).unwrap();

        let (address, api, etcd, directory) =
            (free_address(), free_address(), etcd.address, home.host());
        let local = local.trim_start_matches("postgresql:\n");
        let configuration = format!(
            "
scope: shop
name: {name}
etcd3: {{host: '{etcd}'}}
restapi: {{listen: '{api}', connect_address: '{api}'}}
watchdog: {{mode: 'off'}}
bootstrap:
  initdb: [data-checksums, no-sync, no-locale, encoding: UTF8]
  dcs:
    ttl: 20
    loop_wait: 1
    retry_timeout: 9
    postgresql:
      use_pg_rewind: true
      pg_hba: [host all all 127.0.0.0/8 trust, host replication all 127.0.0.0/8 trust]
      parameters: {{fsync: 'off', jit: 'off', shared_buffers: 32MB, unix_socket_directories: '', wal_keep_size: 1GB}}
postgresql:
  listen: '{address}'
  connect_address: '{address}'
  data_dir: {directory}/data
  pgpass: {directory}/pgpass
  bin_name: {{postgres: {directory}/postgres}}
  basebackup: [checkpoint: fast, no-sync]
  authentication: {{superuser: {{username: postgres}}, replication: {{username: replicator}}}}
{local}"
        );
        home.write("patroni.yml", configuration);
        let patroni =
            spawn(&home, &format!("{}/patroni", tool("SNOWFLAKE_PATRONI")), &["patroni.yml"]);
        Self { name, home, address, patroni: Some(patroni) }
    }

    /// Ends Patroni and its server, and tells nobody.
    pub fn crash(&mut self) {
        if let Some(mut patroni) = self.patroni.take() {
            patroni.kill().unwrap();
            patroni.wait().unwrap();
            // This fails if the server was not running.
            self.home.command("pg_ctl").args(["stop", "-mimmediate"]).output().unwrap();
        }
    }

    /// With `STOP`, the server runs on while Patroni loses the leader's lock. `CONT` ends that.
    pub fn signal_patroni(&self, signal: &str) {
        let pid = self.patroni.as_ref().unwrap().id();
        self.home.run("sh", &["-c", &format!("kill -{signal} {pid}")]);
    }

    /// Runs a shell command in which `patronictl` knows this cluster.
    #[track_caller]
    pub fn shell(&self, command: &str) -> String {
        let path = tool("SNOWFLAKE_PATRONI");
        let environment = format!("export PATH={path}:$PATH PATRONICTL_CONFIG_FILE=patroni.yml");
        self.home.run("sh", &["-c", &format!("{environment}\n{command}")])
    }

    fn try_connect(&self) -> Option<Session> {
        let (host, port) = (self.address.ip(), self.address.port());
        Session::open(&format!("host={host} port={port} user=postgres")).ok()
    }

    /// A session in which the condition holds, however often Patroni restarts the server until then.
    #[track_caller]
    pub fn once(&self, condition: &str) -> Session {
        let mut session = None;
        eventually(&format!("{condition} on {}", self.name), || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            session = self.try_connect();
            let answer = session.as_mut().map(|db| db.attempt(&format!("SELECT {condition}")));
            answer == Some(Ok("t".into()))
        });
        session.unwrap()
    }

    #[track_caller]
    pub fn once_primary(&self) -> Session {
        self.once("NOT pg_is_in_recovery()")
    }

    /// Returns when this is a standby with all of the leader's data, and Patroni knows it.
    #[track_caller]
    pub fn follow(&self, leader: &Self) {
        let lsn = leader.once_primary().text("SELECT pg_current_wal_flush_lsn()");
        self.once(&format!(
            "pg_last_wal_replay_lsn() >= '{lsn}' AND status = 'streaming' AND sender_host = '{}'
             FROM pg_stat_wal_receiver",
            leader.address.ip()
        ));
        eventually("Patroni to list the standby", || {
            let members = leader.shell("patronictl list --format tsv");
            members.lines().any(|row| row.contains(self.name) && row.contains("streaming"))
        });
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.home.log();
            let lines: Vec<_> = log.lines().filter(|line| !line.contains("no action")).collect();
            eprintln!("{}:\n{}", self.name, lines[lines.len().saturating_sub(30)..].join("\n"));
        }
        self.crash();
    }
}
