//! The shape of the SQL's source.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

/// A folder may call only itself and those before it.
const LAYERS: [&str; 13] = [
    "common",
    "layout_text",
    "native",
    "portable",
    "partitions",
    "tail",
    "widen/catalog",
    "widen/obstacles",
    "widen/guesses",
    "widen/in_place",
    "widen/online",
    "convert",
    "check",
];

/// These are no layers of the extension.
const APART: [&str; 2] = ["registry", "install"];

/// Each file's path from `sql/`, and its code without comments.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../sql");
    let (mut sources, mut folders) = (Vec::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            if path.is_dir() {
                folders.extend((!APART.contains(&&*name)).then_some(path));
            } else if folder != root && name.ends_with(".sql") {
                let text = fs::read_to_string(path).unwrap();
                let code: Vec<_> =
                    text.lines().filter(|line| !line.trim().starts_with("--")).collect();
                sources.push((name, code.join("\n")));
            }
        }
    }
    sources
}

fn layer_of(path: &str) -> usize {
    let layer = LAYERS.iter().position(|layer| path.starts_with(&format!("{layer}/")));
    layer.unwrap_or_else(|| panic!("{path} is in no layer"))
}

fn names_after<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let is_boundary = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    code.split(prefix).skip(1).filter_map(move |rest| rest.split(is_boundary).next())
}

#[test]
fn every_call_runs_downward() {
    let sources = sources();
    let mut homes = HashMap::new();
    for (path, code) in &sources {
        let code = code.replace("snowflake_internal.", "").replace("@extschema@.", "");
        let code = code.replace("CREATE OR REPLACE ", "CREATE ");
        for kind in ["FUNCTION", "PROCEDURE", "TYPE", "VIEW", "SEQUENCE", "TABLE"] {
            for name in names_after(&format!("\n{code}"), &format!("\nCREATE {kind} ")) {
                let home = homes.entry(name.to_string()).or_insert(usize::MAX);
                *home = layer_of(path).min(*home);
            }
        }
    }
    let mut calls = 0;
    for (path, code) in &sources {
        for name in
            names_after(code, "snowflake_internal.").chain(names_after(code, "@extschema@."))
        {
            // A name may be left to a placeholder of format().
            if let Some(&home) = homes.get(name) {
                assert!(
                    home <= layer_of(path),
                    "{path} calls {name}, which is in {}",
                    LAYERS[home]
                );
                calls += 1;
            }
        }
    }
    assert!(calls > 500, "only {calls} calls were found");
}

#[test]
fn widening_knows_nothing_of_the_generator() {
    let sources = sources();
    let widening: Vec<_> = sources.iter().filter(|(path, _)| path.starts_with("widen/")).collect();
    assert!(widening.len() > 20);
    for (path, code) in widening {
        assert!(!code.contains("@extschema@"), "{path}");
    }
}

/// Under `standard_conforming_strings = off`, such a string would silently mean something else.
#[test]
fn a_routine_with_a_backslash_in_a_plain_string_fixes_how_strings_are_read() {
    let mut checked = 0;
    for (path, code) in sources() {
        for routine in code.split("\nCREATE ") {
            // Every other piece is inside quotes, and a doubled quote leaves an empty piece between two.
            let pieces: Vec<_> = routine.split('\'').collect();
            let is_plain = |at: usize| {
                let before = pieces[..at].iter().step_by(2).rfind(|piece| !piece.trim().is_empty());
                !before.is_some_and(|before| before.ends_with('E'))
            };
            if (1..pieces.len()).step_by(2).any(|at| pieces[at].contains('\\') && is_plain(at)) {
                let is_fixed = routine.contains("SET standard_conforming_strings = on");
                assert!(is_fixed, "{path}: {}", routine.lines().next().unwrap());
                checked += 1;
            }
        }
    }
    assert!(checked > 10, "only {checked} routines have a backslash");
}
