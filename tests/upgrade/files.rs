//! A copy of PostgreSQL in which a test can replace the extension's files.

use harness::{Installation, Server};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Where the extension's files are.
pub struct Files {
    pub library: PathBuf,
    pub scripts: PathBuf,
}

impl Files {
    pub fn of(installation: &Installation) -> Self {
        let directory = |option| {
            let output = Command::new(installation.0.join("pg_config")).arg(option).output();
            PathBuf::from(String::from_utf8(output.unwrap().stdout).unwrap().trim_end())
        };
        Self {
            library: directory("--pkglibdir").join("pg_snowflake.so"),
            scripts: directory("--sharedir").join("extension"),
        }
    }

    /// The control files and scripts, by name.
    pub fn script_names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.scripts).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name.starts_with("pg_snowflake")).collect();
        names.sort();
        names
    }
}

/// Oldest first.
pub fn releases() -> Vec<String> {
    let releases = std::env::var("SNOWFLAKE_RELEASES").expect("run this through make");
    releases.split(' ').map(String::from).collect()
}

/// Tests take turns at it, so it must outlive their servers.
pub struct Machine {
    pub installation: Installation,
    /// The version that it starts with.
    pub release: String,
    _turn: MutexGuard<'static, ()>,
}

impl Machine {
    pub fn of(release: &str) -> Self {
        Self::new(release, "SNOWFLAKE_RELEASED")
    }

    pub fn of_each_release() -> impl Iterator<Item = Self> {
        Self::of_each_release_in("SNOWFLAKE_RELEASED")
    }

    /// In the copy of PostgreSQL that the variable names.
    pub fn of_each_release_in(variable: &str) -> impl Iterator<Item = Self> {
        releases().into_iter().map(move |release| Self::new(&release, variable))
    }

    fn new(release: &str, variable: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        println!("starting from {release}");
        let installation = Installation::named_by(variable);
        let built = installation.0.with_file_name("releases").join(release);
        let machine = Self { installation, release: release.into(), _turn: turn };
        machine.install(&Files {
            library: built.join("pg_snowflake.so"),
            scripts: built.join("extension"),
        });
        machine
    }

    /// Running with the extension created, and with a clock that can be moved.
    pub fn server(&self, settings: &str) -> Server {
        let server = Server::initialized(self.installation.clone());
        server.set_clock(0);
        server.ready(settings)
    }

    pub fn install_new_version(&self) {
        self.install(&Files::of(&Installation::under_test()));
    }

    /// As dpkg does: each new file is renamed into place, and then the obsolete ones are removed.
    pub fn install(&self, new: &Files) {
        let installed = Files::of(&self.installation);
        let replace = |from: &Path, to: &Path| {
            let draft = to.with_extension("dpkg-new");
            fs::copy(from, &draft).unwrap();
            fs::rename(draft, to).unwrap();
        };
        replace(&new.library, &installed.library);
        let names = new.script_names();
        for name in &names {
            replace(&new.scripts.join(name), &installed.scripts.join(name));
        }
        for obsolete in installed.script_names().iter().filter(|name| !names.contains(name)) {
            fs::remove_file(installed.scripts.join(obsolete)).unwrap();
        }
    }
}
