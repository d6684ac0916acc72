//! The files as migration tools pass them on. Those take `?`, `:name` and `${name}` for their own
//! placeholders, even inside strings and comments, and Git may give the lines CRLF ends.

use crate::managed_server;
use harness::{conversion_script, portable_script};

/// A colon that belongs to neither `::` nor a time of day, and that a name or a number follows.
fn has_named_placeholder(line: &str) -> bool {
    let letters: Vec<char> = format!(" {line}").chars().collect();
    letters.windows(3).any(|three| match *three {
        [':', ..] => false,
        [before, ':', '0'..='9'] => !before.is_alphanumeric(),
        [_, ':', after] => after.is_alphabetic() || after == '_',
        _ => false,
    })
}

#[test]
fn the_core_file_has_none() {
    assert!(["':varattno'", "a[1:n]", "= :1"].into_iter().all(has_named_placeholder));
    let script = portable_script("ids");
    let lines: Vec<_> = (script.lines())
        .filter(|line| line.contains('?') || line.contains("${") || has_named_placeholder(line))
        .collect();
    assert!(lines.is_empty(), "{lines:#?}");
}

#[test]
fn the_conversion_file_refuses_to_install_when_a_tool_has_changed_it() {
    let server = managed_server(None);
    let mut db = server.owner();
    db.run(&portable_script("ids"));
    let script = conversion_script("ids");
    assert!(!script.contains("${"));
    // As Knex's raw() does, as two kinds of template do, and as a string in a program does.
    for (text, replacement) in [("?", "$1"), (":resno", "$1"), ("%%", "%"), ("\\", "")] {
        let error = db.attempt(&script.replace(text, replacement)).expect_err(text);
        assert!(error.contains("a tool has changed") && error.ends_with("(22000)"), "{text}");
    }
    db.holds("to_regproc('snowflake_convert_check') IS NULL");
}

#[test]
fn both_files_work_with_crlf_line_ends() {
    let server = managed_server(None);
    let mut db = server.owner();
    let scripts = portable_script("ids") + &conversion_script("ids");
    assert_eq!(db.attempt(&scripts.replace('\n', "\r\n")), Ok(String::new()));
    db.run(
        "SELECT snowflake_configure(worker_id => 1, layout => 'tick=1 sec epoch=20200101T00 30/5/5');
         CREATE TABLE orders (id serial PRIMARY KEY); CREATE VIEW seen AS TABLE orders;
         SELECT snowflake_convert('orders', 'id')",
    );
    db.gives("INSERT INTO seen DEFAULT VALUES RETURNING (snowflake_decode(id)).worker_id", "1");
}
