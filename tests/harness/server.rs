//! Creating, starting, configuring and stopping a server.

use crate::{Session, eventually, memcheck, odd};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

/// PostgreSQL refuses to run as root, so root's servers run as this user.
const NOBODY: u32 = 65534;

/// A copy of PostgreSQL that has the extension installed, by the directory of its programs.
#[derive(Clone)]
pub struct Installation(pub PathBuf);

impl Installation {
    pub fn under_test() -> Self {
        Self::named_by("SNOWFLAKE_BINDIR")
    }

    pub fn named_by(variable: &str) -> Self {
        let missing = || panic!("{variable} is not set: run this through make");
        Self(std::env::var_os(variable).unwrap_or_else(missing).into())
    }
}

pub struct Server {
    installation: Installation,
    directory: TempDir,
    owner: Option<u32>,
    postmaster: Option<Child>,
    /// Variables for the next start.
    pub environment: Vec<(&'static str, &'static str)>,
}

impl Server {
    /// Running as worker 1, with the extension created.
    pub fn new() -> Self {
        Self::with("")
    }

    /// The same, with more lines for postgresql.conf.
    pub fn with(settings: &str) -> Self {
        Self::initialized(Installation::under_test()).ready(settings)
    }

    pub fn ready(mut self, settings: &str) -> Self {
        self.configure(&format!("pg_snowflake.worker_id = 1\n{settings}"));
        self.start_outside_memcheck();
        self.connect().create_extension();
        // The script would take longer under valgrind than most tests do.
        if memcheck::is_wanted() {
            self.restart("fast");
        }
        self
    }

    /// Straight from initdb, and not yet started.
    pub fn initialized(installation: Installation) -> Self {
        let server = Self::without_data(installation);
        // Copying a data directory takes a tenth of the time that initdb does.
        let (template, locale) = match odd::is_wanted() {
            true => ("initdb-turkish", &["--locale-provider=icu", "--icu-locale=tr"][..]),
            false => ("initdb-template", &[][..]),
        };
        let template = server.installation.0.with_file_name(template);
        if template.exists() {
            server.run("cp", &["-a", template.to_str().unwrap(), "data"]);
        } else {
            // Checksums, because they are the default from 18 and pg_upgrade's two ends must agree.
            let options = ["-k", "--no-sync", "--no-locale", "-EUTF8", "-Atrust", "-Upostgres"];
            server.run("initdb", &[&options, locale].concat());
            let draft = TempDir::new_in(template.parent().unwrap()).unwrap();
            let copy = draft.path().join("data");
            let copying = Command::new("cp").args(["-a", &server.path("data")]).arg(&copy).status();
            assert!(copying.unwrap().success());
            // This fails if another test got there first.
            assert!(fs::rename(copy, &template).is_ok() || template.exists());
        }
        server.configure("fsync = off\nshared_buffers = 32MB\ntimezone = UTC");
        server
    }

    pub(crate) fn without_data(installation: Installation) -> Self {
        let directory = TempDir::with_prefix_in("pg_snowflake.", "/tmp").unwrap();
        let owner = (directory.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        std::os::unix::fs::chown(&directory, owner, owner).unwrap();
        Self { installation, directory, owner, postmaster: None, environment: Vec::new() }
    }

    pub(crate) fn installation(&self) -> Installation {
        self.installation.clone()
    }

    /// The directory of the socket, which also holds `data` and `log`.
    pub fn host(&self) -> &str {
        self.directory.path().to_str().unwrap()
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.host())
    }

    /// Writes a file that the server's user owns.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let temporary = self.path(&format!("{name}.new"));
        fs::write(&temporary, contents).unwrap();
        std::os::unix::fs::chown(&temporary, self.owner, self.owner).unwrap();
        fs::rename(temporary, self.path(name)).unwrap();
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path("log")).unwrap()).into()
    }

    /// Appends to postgresql.conf, without reloading.
    pub fn configure(&self, settings: &str) {
        let file = File::options().append(true).open(self.path("data/postgresql.conf"));
        writeln!(file.unwrap(), "{settings}").unwrap();
    }

    /// Returns when the postmaster has reloaded and signalled the backends.
    pub fn reload(&self, settings: &str) {
        self.configure(settings);
        let reloads = || self.log().matches("received SIGHUP").count();
        let before = reloads();
        self.run("pg_ctl", &["reload"]);
        eventually("the reload", || reloads() > before);
        // The postmaster accepts a connection only when it has finished.
        self.connect();
        self.apply_portable_settings(settings);
    }

    /// A program, preferably PostgreSQL's, that is pointed at this server and runs as its user.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.host()).env_clear().envs([
            ("PATH", format!("{}:/usr/bin:/bin", self.installation.0.display())),
            ("PGDATA", self.path("data")),
            ("PGHOST", self.host().into()),
            ("PGUSER", "postgres".into()),
        ]);
        if let Some(owner) = self.owner {
            command.uid(owner).gid(owner);
        }
        command
    }

    pub(crate) fn bindir(&self) -> &str {
        self.installation.0.to_str().unwrap()
    }

    #[track_caller]
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(output.status.success(), "{program} {arguments:?} failed:\n{out}{err}");
        out.trim_end().into()
    }

    /// Runs a script as psql would for a user, and gives the rows.
    #[track_caller]
    pub fn psql(&self, script: &str) -> String {
        self.write("script.sql", script);
        self.run("psql", &["-XAtq", "-vON_ERROR_STOP=1", "-fscript.sql"])
    }

    pub fn start(&mut self) {
        self.start_with(&[]);
    }

    pub fn start_with(&mut self, arguments: &[&str]) {
        let postgres =
            if memcheck::is_wanted() { self.under_memcheck() } else { self.command("postgres") };
        self.launch(postgres, arguments);
    }

    pub(crate) fn start_outside_memcheck(&mut self) {
        self.launch(self.command("postgres"), &[]);
    }

    fn launch(&mut self, mut command: Command, arguments: &[&str]) {
        let log = File::options().create(true).append(true).open(self.path("log")).unwrap();
        command.args(["-h", "", "-k", self.host()]).args(arguments).envs(self.mock_environment());
        command.envs(self.environment.iter().copied());
        let mut postmaster = command.stdout(Stdio::null()).stderr(log).spawn().unwrap();
        eventually("the server to start", || {
            assert!(postmaster.try_wait().unwrap().is_none(), "it stopped:\n{}", self.log());
            self.try_connect().is_ok()
        });
        self.postmaster = Some(postmaster);
    }

    /// `mode` is pg_ctl's.
    pub fn stop(&mut self, mode: &str) {
        if let Some(mut postmaster) = self.postmaster.take() {
            let signal = if mode == "immediate" { "QUIT" } else { "INT" };
            self.run("pg_ctl", &["kill", signal, &postmaster.id().to_string()]);
            postmaster.wait().unwrap();
        }
    }

    pub fn restart(&mut self, mode: &str) {
        self.stop(mode);
        self.start();
    }

    /// Sends SIGKILL to a backend, and waits for the server to recover.
    pub fn kill_backend(&self, pid: i64) {
        let crashes = || self.log().matches("reinitializing").count();
        let before = crashes();
        self.run("pg_ctl", &["kill", "KILL", &pid.to_string()]);
        eventually("recovery", || crashes() > before && self.try_connect().is_ok());
    }

    pub fn conninfo(&self) -> String {
        format!("host={} user=postgres dbname=postgres", self.host())
    }

    fn try_connect(&self) -> Result<Session, postgres::Error> {
        Session::open(&self.conninfo())
    }

    #[track_caller]
    pub fn connect(&self) -> Session {
        self.connect_with("")
    }

    /// `options` are added to the connection string.
    #[track_caller]
    pub fn connect_with(&self, options: &str) -> Session {
        Session::open(&format!("{} {options}", self.conninfo())).unwrap()
    }

    /// Creates a database with the extension.
    pub fn add_database(&self, name: &str) -> Session {
        self.connect().run(&format!("CREATE DATABASE {name}"));
        let mut session = self.connect_with(&format!("dbname={name}"));
        session.create_extension();
        session
    }
}

impl Default for Server {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() && self.postmaster.is_some() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "The server's log ends:\n{}",
                lines[lines.len().saturating_sub(15)..].join("\n")
            );
        }
        self.stop("immediate");
        self.assert_memcheck_is_silent();
    }
}
