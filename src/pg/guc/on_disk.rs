//! The settings as a reload or a restart would find them, and the names that are misspelt.

use super::{loaded, record_of};
use crate::id::error::{Code, Error, Result, quoted};
use crate::id::settings::unknown::{check_name, is_meant_for_us};
use crate::id::settings::{NAMES, Setting, Settings, WorkerChoice, WorkerId};
use crate::pg::sys::config_files::{self, Line};
use crate::pg::sys::versions::setting_records;
use crate::pg::sys::{BackendLocal, text_at};
use pgrx::pg_sys::{self, GucSource, config_generic};

static UNKNOWN_ON_COMMAND_LINE: BackendLocal<&[String]> = BackendLocal::new(&[]);

pub(super) fn note_command_line() {
    let names = names_where(|it| is_placeholder(it) && it.reset_source == GucSource::PGC_S_ARGV);
    UNKNOWN_ON_COMMAND_LINE.set(names.leak());
}

fn is_placeholder(record: &config_generic) -> bool {
    record.flags & pg_sys::GUC_CUSTOM_PLACEHOLDER as i32 != 0
}

fn names_where(is_wanted: impl Fn(&config_generic) -> bool) -> Vec<String> {
    // SAFETY: every record has a name.
    let name_of = |record: config_generic| unsafe { text_at(record.name) };
    let names = setting_records().into_iter().filter(is_wanted).map(name_of);
    names.filter(|name| is_meant_for_us(name)).collect()
}

fn place_of(line: &Line) -> String {
    format!("in {}, line {}", quoted(&line.file), line.number)
}

/// The command line overrides the files.
fn files_decide(name: &str) -> bool {
    record_of(name).is_some_and(|it| it.source <= GucSource::PGC_S_FILE)
}

pub struct OnDisk(Vec<Line>);

impl OnDisk {
    /// Refuses what could leave a default in the place of a value that was meant.
    pub fn read() -> Result<Self> {
        let files = Self(config_files::read());
        files.check_syntax()?;
        files.check_names()?;
        Ok(files)
    }

    fn check_syntax(&self) -> Result<()> {
        let Some(line) = self.0.iter().find(|line| !line.error.is_empty()) else { return Ok(()) };
        Err(Code::ConfigFileError
            .error(format!("the server's configuration has an error {}", place_of(line)))
            .detail(format!(
                "PostgreSQL reports {}. Until that is fixed, it won't reload or start.",
                quoted(&line.error)
            ))
            .hint("Correct it, and reload. A value that has spaces needs single quotes."))
    }

    fn check_names(&self) -> Result<()> {
        let known = names_where(|record| !is_placeholder(record));
        for name in UNKNOWN_ON_COMMAND_LINE.get() {
            check_name(
                name,
                "on the server's command line, which takes a restart to change",
                &known,
            )?;
        }
        self.0.iter().try_for_each(|line| check_name(&line.name, &place_of(line), &known))
    }

    /// The quick start's ALTER SYSTEM is easily left behind when a server joins a fleet. It then
    /// hides the fleet's setting, on this server and on every copy. `lease` is safe wherever it is.
    pub fn overriding_worker(&self) -> Option<Error> {
        use WorkerChoice::*;
        let name = WorkerId::NAME;
        let last_line = |is_auto| {
            let is_in_place = |line: &Line| line.file.ends_with("/postgresql.auto.conf") == is_auto;
            self.0.iter().rfind(|it| it.name.eq_ignore_ascii_case(name) && is_in_place(it))
        };
        let (altered, hidden) =
            (last_line(true).filter(|_| files_decide(name))?, last_line(false)?);
        let choice = |line: &Line| WorkerId::parse(&line.value).ok().flatten();
        let code = match (choice(altered)?, choice(hidden)?) {
            (Number(_) | Random, Lease | Hostname) | (Hostname, Lease) => Code::ConfigFileError,
            (Random, Number(_)) => Code::Warning,
            _ => return None,
        };
        let [value, hidden_value] = [altered, hidden].map(|line| quoted(&line.value));
        let problem = code.error(format!(
            "{name} is {value} by ALTER SYSTEM, which overrides {hidden_value} {}",
            place_of(hidden)
        ));
        Some(problem.hint(format!(
            "Run: LOAD 'pg_snowflake'; ALTER SYSTEM RESET {name}; SELECT pg_reload_conf(); or remove that line."
        )))
    }

    pub fn settings(&self) -> Settings {
        loaded().changed_by(|texts| {
            for name in NAMES.iter().filter(|name| files_decide(name)) {
                match self.0.iter().rfind(|line| line.name.eq_ignore_ascii_case(name)) {
                    Some(line) => texts.insert(name, line.value.clone()),
                    None => texts.remove(name),
                };
            }
        })
    }
}
