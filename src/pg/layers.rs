//! Holds the direction of imports between the modules of this folder.

use std::fs;
use std::path::Path;

/// A module may import only from the layers before its own.
const LAYERS: [&[&str]; 5] =
    [&["sys"], &["guc", "shared"], &["marks", "lease"], &["call", "driver"], &["api", "planner"]];

struct Source {
    /// From `src/pg`.
    path: String,
    /// Without comments.
    code: String,
}

/// The files in the folders of `src/pg`.
fn sources() -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/pg");
    let (mut sources, mut folders) = (Vec::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if folder != root {
                let text = fs::read_to_string(&path).unwrap();
                let code = text.lines().filter(|line| !line.trim().starts_with("//")).collect();
                let path = path.strip_prefix(&root).unwrap().display().to_string();
                sources.push(Source { path, code });
            }
        }
    }
    sources
}

/// The first name of a path such as `a::b`, or of each in `{a::b, c::{d, e}}`.
fn first_names(path: &str) -> Vec<&str> {
    let name_at = |at: usize| path[at..].trim_start().split(|c: char| !c.is_alphabetic()).next();
    if !path.starts_with('{') {
        return name_at(0).into_iter().collect();
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, mark) in path.match_indices(['{', ',', '}']) {
        depth += i32::from(mark == "{") - i32::from(mark == "}");
        match (depth, mark) {
            (0, _) => break,
            (1, "{" | ",") => names.extend(name_at(at + 1).filter(|name| !name.is_empty())),
            _ => {}
        }
    }
    names
}

#[test]
fn every_import_runs_downward() {
    let layer_of = |module: &str| {
        let layer = LAYERS.iter().position(|layer| layer.contains(&module));
        layer.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let mut imports = 0;
    for Source { path, code } in sources() {
        let module = path.split('/').next().unwrap();
        let depth = path.trim_end_matches("/mod.rs").split('/').count();
        for way_to_pg in ["crate::pg::".into(), "super::".repeat(depth)] {
            for imported in code.split(&way_to_pg).skip(1).flat_map(first_names) {
                let is_downward = layer_of(imported) < layer_of(module);
                assert!(is_downward || imported == module, "{path} imports {imported}");
                imports += 1;
            }
        }
    }
    assert!(imports > 50, "only {imports} imports were found");
}

#[test]
fn c_functions_are_declared_in_one_place() {
    let declares = |it: &Source| it.code.contains("\"C\" {") || it.code.contains("\"C-unwind\" {");
    let paths: Vec<_> = sources().into_iter().filter(declares).map(|it| it.path).collect();
    assert_eq!(paths, ["sys/externs.rs"]);
}
