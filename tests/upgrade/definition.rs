//! All that a database's catalogs say about the extension, as text that two databases can share.

use harness::Server;

/// pg_dump's mode for pg_upgrade writes out every member of an extension, of whatever kind, with
/// its body, comment, rights, initial rights and membership.
pub fn objects_of(server: &Server, database: &str) -> String {
    let dump = server.run("pg_dump", &["--binary-upgrade", "--schema-only", database]);
    let differs_by_database = |line: &&str| {
        [
            "binary_upgrade_set_next_",
            "binary_upgrade_create_empty_extension",
            "relfrozenxid",
            "WHERE oid = '",
            "SELECT pg_catalog.setval(",
            "restrict ",
        ]
        .iter()
        .any(|words| line.contains(words))
    };
    // pg_upgrade forgets a GRANT that changed nothing.
    let no_rights = "privs(true);\nSELECT pg_catalog.binary_upgrade_set_record_init_privs(false);";
    let entries = dump.split("\n--\n-- ").filter(|entry| !entry.trim_end().ends_with(no_rights));
    let dump = entries.collect::<Vec<_>>().join("\n--\n-- ");
    dump.lines().filter(|line| !differs_by_database(line)).collect::<Vec<_>>().join("\n")
}

pub fn definition(server: &Server) -> String {
    let dump = objects_of(server, "postgres");
    let extension = server.connect().text(
        "SELECT extversion, extnamespace::regnamespace, extconfig::regclass[], extcondition
         FROM pg_extension WHERE extname = 'pg_snowflake'",
    );
    assert!(dump.contains("CREATE VIEW public.snowflake_status"), "the dump lacks the members");
    format!("{extension}\n{dump}")
}

#[track_caller]
pub fn assert_equals_fresh(server: &Server) {
    assert_same(&definition(server), &definition(&Server::new()));
}

/// Shows where they part, since they run to thousands of lines.
#[track_caller]
pub fn assert_same(actual: &str, wanted: &str) {
    let same = actual.lines().zip(wanted.lines()).take_while(|(a, b)| a == b).count();
    let near = |text: &str| {
        text.lines().skip(same.saturating_sub(8)).take(16).collect::<Vec<_>>().join("\n")
    };
    assert!(actual == wanted, "found:\n{}\n\nwanted:\n{}", near(actual), near(wanted));
}
