//! The core file and the conversion file.

use crate::{PAGE, managed_server};
use harness::{Server, Session, conversion_script, documented, portable_script};

const ROUTINES: &str = "SELECT oid::regprocedure::text FROM pg_proc
    WHERE pronamespace::regnamespace::text IN ('ids', 'snowflake_internal') ORDER BY 1";

#[track_caller]
fn install(db: &mut Session, script: &str) {
    assert_eq!(db.attempt(script), Ok(String::new()));
}

/// It goes into every application's migrations, so it must not grow unnoticed.
#[test]
fn the_core_file_is_small() {
    let bytes = portable_script("ids").len();
    assert!(bytes < 175_000, "{bytes}");
}

#[test]
fn conversion_can_be_added_later_and_removed() {
    let [remove] = documented(PAGE, "The conversion file", "sql");
    let server = managed_server(None);
    let mut db = server.owner();
    assert!(db.attempt(&conversion_script("ids")).unwrap_err().contains("pg_snowflake.sql first"));
    install(&mut db, &portable_script("ids"));
    db.run("SELECT snowflake_configure('random'); CREATE TABLE t (id serial PRIMARY KEY)");
    let core = db.text(ROUTINES);
    db.refuses("SELECT snowflake_convert('t', 'id')", "42883", &[]);

    install(&mut db, &conversion_script("ids"));
    let both = db.text(ROUTINES);
    install(&mut db, &portable_script("ids"));
    db.gives(ROUTINES, &both);
    db.run("SELECT snowflake_convert('t', 'id')");

    db.run(&remove);
    db.gives(ROUTINES, &core);
    assert!(db.number("INSERT INTO t DEFAULT VALUES RETURNING id") > 1 << 32);
}

#[test]
fn neither_file_adopts_a_users_function() {
    let server = managed_server(None);
    let mut db = server.owner();
    db.run("CREATE SCHEMA ids; CREATE FUNCTION ids.snowflake_next() RETURNS bigint RETURN 7");
    assert!(db.attempt(&portable_script("ids")).unwrap_err().ends_with("(42723)"));
    db.gives("SELECT snowflake_next()", "7");
    db.run("DROP FUNCTION snowflake_next");

    install(&mut db, &(portable_script("ids") + &conversion_script("ids")));
    let heading = db.text(
        "SELECT split_part(pg_get_functiondef('snowflake_convert'::regproc), E'\\n LANGUAGE', 1)",
    );
    db.run("SELECT snowflake_internal.drop_conversion()");
    server
        .connect()
        .run("CREATE ROLE other; GRANT CREATE ON SCHEMA ids TO other; GRANT other TO app");
    db.run(&format!("SET ROLE other; {heading} LANGUAGE plpgsql AS 'BEGIN END'; RESET ROLE"));
    assert!(db.attempt(&conversion_script("ids")).unwrap_err().ends_with("(42723)"));

    db.run("ALTER FUNCTION snowflake_convert OWNER TO app");
    assert!(db.attempt(&conversion_script("ids")).unwrap_err().ends_with("(42723)"));
    db.run("SELECT snowflake_internal.drop_conversion(); SELECT 'snowflake_convert'::regproc");
}

#[test]
fn it_installs_again_after_its_schema_was_dropped() {
    let server = Server::portable(Some(0));
    let mut db = server.owner();
    let last = db.next_id();
    server.set_clock(-60_000);
    db.run("DROP SCHEMA ids CASCADE");
    db.install_portable();
    db.run("SELECT snowflake_configure(worker_id => 1)");
    assert!(db.next_id() > last);
}

#[test]
fn every_security_definer_function_fixes_its_search_path() {
    Server::portable(None).owner().holds(
        "count(*) > 5 AND bool_and(coalesce(proconfig::text ~ 'search_path', false))
         FROM pg_proc WHERE prosecdef",
    );
}
