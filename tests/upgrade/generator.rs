//! `scripts/upgrade-script.sh`, through a series of made-up releases.

use crate::definition::{assert_same, objects_of};
use crate::files::{Files, Machine};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// A copy of all that the script reads.
struct Checkout(TempDir);

impl Checkout {
    fn new() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        let project = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
        let copy = format!("(cd '{project}' && tar -c sql scripts pg_snowflake.control) | tar -x");
        checkout.run(&format!("{copy} && git init -q && git add .")).unwrap();
        checkout
    }

    fn run(&self, command: &str) -> Result<String, String> {
        let output =
            Command::new("sh").args(["-c", command]).current_dir(&self.0).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        if output.status.success() { Ok(out) } else { Err(err) }
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn set_version(&self, version: &str) {
        let edit = format!("s/^default_version = .*/default_version = '{version}'/");
        self.run(&format!("sed -i \"{edit}\" pg_snowflake.control")).unwrap();
    }
}

const FIRST: &str = "
CREATE TYPE snowflake_internal.pair AS (a integer, b text);
CREATE TYPE snowflake_internal.pairs AS (items snowflake_internal.pair[]);
CREATE FUNCTION snowflake_internal.take(p snowflake_internal.pairs, note text DEFAULT 'a, (b;') RETURNS integer
    LANGUAGE sql AS $$ SELECT 1; $$;
COMMENT ON FUNCTION snowflake_internal.take(snowflake_internal.pairs, text) IS 'It''s -- first;';
CREATE FUNCTION snowflake_internal.one() RETURNS integer LANGUAGE sql RETURN 1;
CREATE FUNCTION snowflake_internal.two() RETURNS bigint LANGUAGE sql RETURN snowflake_internal.one() + 1;
CREATE FUNCTION snowflake_sample(x integer) RETURNS integer LANGUAGE plpgsql AS $body$
    DECLARE unused snowflake_internal.pair[]; BEGIN RETURN 1; END $body$;
REVOKE ALL ON FUNCTION snowflake_sample(integer) FROM PUBLIC;
";

/// Each is a release's edit of the last, and what its script must then drop and define.
const EDITS: [(&str, &str, &str); 9] = [
    ("RETURN 1; END", "RETURN 2; END", "REPLACE snowflake_sample"),
    ("-- first", "second", ""),
    (
        "a integer",
        "a bigint",
        "DROP take DROP pairs DROP pair CREATE pair CREATE pairs CREATE take REPLACE snowflake_sample",
    ),
    ("one() RETURNS integer", "one() RETURNS bigint", "DROP two DROP one CREATE one CREATE two"),
    ("take(", "give(", "DROP take CREATE give"),
    ("give(", "take(", "DROP give CREATE take"),
    ("note text", "remark text", "DROP take CREATE take"),
    (
        "REVOKE",
        "CREATE VIEW snowflake_samples AS SELECT 1 AS a;\nREVOKE",
        "CREATE snowflake_samples",
    ),
    ("1 AS a", "1 AS a, 2 AS b", "REPLACE snowflake_samples"),
];

fn summary(script: &str) -> String {
    let statements = script.lines().filter_map(|line| {
        let line = line.replace("CREATE OR ", "").replace("snowflake_internal.", "");
        let words: Vec<_> = line.split([' ', '(', ';']).collect();
        ["DROP", "CREATE", "REPLACE", "REVOKE"]
            .contains(&words[0])
            .then(|| format!("{} {}", words[0], words[2]))
    });
    statements.collect::<Vec<_>>().join(" ")
}

#[test]
fn after_ten_more_releases_each_script_holds_only_its_changes_and_they_add_up() {
    let machine = Machine::of("0.2.0");
    let server = machine.server("");
    machine.install_new_version();
    let checkout = Checkout::new();
    // The library has no symbols for these versions.
    checkout.write("sql/upgrade/library_check.sql", "");
    let release = |version: &str, sql: &str| {
        checkout.write("sql/check/sample.sql", sql);
        checkout.set_version(version);
        let script = format!("sql/pg_snowflake--*--{version}.sql");
        checkout.run(&format!("scripts/upgrade-script.sh --freeze && cat {script}")).unwrap()
    };
    let mut sql = FIRST.to_string();
    release("99.1.0", &sql);
    for (minor, (old, new, changes)) in (2..).zip(EDITS) {
        sql = sql.replace(old, new);
        assert_eq!(summary(&release(&format!("99.{minor}.0"), &sql)), changes, "{new}");
    }

    let scripts = Files::of(&machine.installation).scripts;
    let install = format!(
        "scripts/join-sql.sh native >sql/pg_snowflake--99.10.0.sql &&
         cp pg_snowflake.control sql/pg_snowflake--* {scripts:?}"
    );
    checkout.run(&install).unwrap();
    crate::update(&server);
    server.add_database("fresh");
    assert_same(&objects_of(&server, "postgres"), &objects_of(&server, "fresh"));

    let refusal = |sql: &str| {
        checkout.write("sql/check/sample.sql", sql);
        checkout.run("scripts/upgrade-script.sh").unwrap_err()
    };
    assert!(refusal(&sql.replace("RETURN 2", "RETURN 3")).contains("raise the version"));
    checkout.set_version("99.11.0");
    let error = refusal(&sql.replace("x integer", "y integer"));
    assert!(error.contains("snowflake_sample(x integer) is released"), "{error}");
}

#[test]
fn every_released_script_is_shipped_as_it_was() {
    for machine in Machine::of_each_release() {
        let released = Files::of(&machine.installation);
        let new = Files::of(&harness::Installation::under_test());
        let upgrades = released.script_names().into_iter().filter(|name| {
            name.strip_prefix("pg_snowflake--").is_some_and(|versions| versions.contains("--"))
        });
        for name in upgrades {
            let [was, is] = [&released, &new].map(|it| fs::read(it.scripts.join(&name)).unwrap());
            assert!(was == is, "{name} has changed");
        }
    }
}
