//! No role can do more through a partition than through its parent.

use super::{CREATE_OLD, create, maintain, on_boxing_day};
use crate::DENIED;
use harness::{Server, Session};

const TODAY: &str = "'1 day', '0'";
const OPEN: &str =
    "FROM snowflake_check() WHERE problem LIKE '% allows more access than its parent'";
const BY_TENANT: &str = "ALTER TABLE events ENABLE ROW LEVEL SECURITY;
                         CREATE POLICY tenant ON events USING (n = 1)";

/// `keeper` owns `events`, `job` is a member of `keeper`, and `app` is a member of `staff`.
fn with_roles() -> (Server, Session) {
    let (server, mut db) = on_boxing_day("");
    db.run(
        r#"CREATE ROLE keeper; CREATE ROLE job IN ROLE keeper; CREATE ROLE staff;
           CREATE ROLE app IN ROLE staff; CREATE ROLE "Odd One";
           GRANT CREATE ON SCHEMA public TO keeper; ALTER TABLE events OWNER TO keeper;
           SELECT snowflake_next()"#,
    );
    (server, db)
}

/// What roles other than its owner have been granted on a table.
fn grants(table: &str) -> String {
    format!(
        "SELECT grantee::regrole::text || ' ' || privilege_type FROM pg_class, aclexplode(relacl)
         WHERE oid = '{table}'::regclass AND grantee <> relowner ORDER BY 1"
    )
}

#[test]
fn a_tenant_cannot_reach_other_tenants_rows_through_a_new_partition() {
    for call in [maintain(TODAY), create("events", "2030-12-26", "2030-12-27", "1 day")] {
        let (_server, mut db) = with_roles();
        db.run(&format!(
            "{BY_TENANT}; GRANT SELECT, DELETE ON events TO app; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO app;
             {call}; INSERT INTO events (n) VALUES (1), (2); SET ROLE app"
        ));
        db.gives("SELECT n FROM events", "1");
        db.gives("SELECT n FROM events_p20301226", "");
        db.gives("DELETE FROM events_p20301226 RETURNING n", "");
        db.refuses("TRUNCATE events_p20301226", DENIED, &[]);
        db.gives("SET ROLE keeper; SELECT count(*) FROM events_p20301226", "2");
    }
}

#[test]
fn the_next_run_passes_on_a_policy_that_came_after_the_partitions() {
    let (_server, mut db) = with_roles();
    db.run(&format!(
        "SET ROLE keeper; {}; CREATE TABLE events_rest PARTITION OF events DEFAULT PARTITION BY RANGE (id);
         CREATE TABLE events_leaf PARTITION OF events_rest DEFAULT;
         INSERT INTO events (n) VALUES (1), (2); INSERT INTO events VALUES (7, 2);
         RESET ROLE; GRANT ALL ON ALL TABLES IN SCHEMA public TO app; REVOKE TRUNCATE ON events FROM app;
         SET ROLE keeper; {BY_TENANT}",
        maintain(TODAY)
    ));
    let report =
        |action| ["p20301226", "rest", "leaf"].map(|name| format!("{action} {name}")).join("\n");
    db.gives(&maintain(&format!("{TODAY}, dry_run => true")), &report("would secure"));
    db.gives(&maintain(TODAY), &report("secured"));
    db.gives(&maintain(TODAY), "");
    db.gives("SET ROLE app; SELECT n FROM events", "1");
    db.gives("TABLE events_p20301226 UNION TABLE events_rest UNION TABLE events_leaf", "");
    db.holds("has_table_privilege('events_p20301226', 'TRUNCATE')");

    db.run("SET ROLE keeper; ALTER TABLE events FORCE ROW LEVEL SECURITY");
    db.gives(&maintain(TODAY), &report("secured"));
    db.gives("TABLE events_p20301226", "");
}

#[test]
fn a_table_below_a_secured_root_is_secured_as_far_as_the_caller_may() {
    let (_server, mut db) = with_roles();
    db.run(&format!(
        "{CREATE_OLD}; {}; CREATE TABLE root (LIKE events) PARTITION BY RANGE (id);
         ALTER TABLE root ATTACH PARTITION events DEFAULT; ALTER TABLE root ENABLE ROW LEVEL SECURITY",
        maintain(TODAY)
    ));
    db.holds(&format!("bool_or(problem LIKE 'partition public.events allows%') {OPEN}"));
    db.run("SET ROLE keeper");
    db.gives(&maintain(TODAY), "not secured old\nsecured p20301226\nsecured public.events");
    db.run("RESET ROLE");
    db.gives(&maintain("'1 day', '0', '0', dry_run => true"), "would drop old");
    db.gives(&maintain("'1 day', '0', '0'"), "dropped old");
}

#[test]
fn a_forced_policy_binds_the_owner_in_the_partition_too() {
    let (_server, mut db) = with_roles();
    db.run(&format!("{BY_TENANT}; ALTER TABLE events FORCE ROW LEVEL SECURITY; SET ROLE keeper"));
    db.run(&maintain(TODAY));
    db.run("RESET ROLE; INSERT INTO events (n) VALUES (1), (2); SET ROLE keeper");
    db.gives("SELECT n FROM events", "1");
    db.gives("SELECT n FROM events_p20301226", "");
}

#[test]
fn of_the_callers_default_privileges_only_what_the_parent_gives_is_left() {
    let (_server, mut db) = with_roles();
    for (on_parent, by_default, left) in [
        ("SELECT ON events TO app", "ALL ON TABLES TO app", "app SELECT"),
        ("ALL ON events TO app", "SELECT ON TABLES TO app", "app SELECT"),
        ("SELECT (id), UPDATE (n) ON events TO app", "ALL ON TABLES TO app", ""),
        ("ALL ON events TO app", r#"ALL ON TABLES TO PUBLIC, "Odd One""#, ""),
        ("SELECT ON events TO PUBLIC", "ALL ON TABLES TO PUBLIC, app", "- SELECT\napp SELECT"),
        ("INSERT ON events TO staff", "ALL ON TABLES TO app", "app INSERT"),
        ("INSERT ON events TO app", "ALL ON TABLES TO staff", ""),
        ("SELECT ON events TO app", "SELECT ON TABLES TO app WITH GRANT OPTION", ""),
    ] {
        db.run(&format!(
            "BEGIN; GRANT {on_parent}; SET LOCAL ROLE job; ALTER DEFAULT PRIVILEGES GRANT {by_default}"
        ));
        db.run(&maintain(TODAY));
        assert_eq!(db.text(&grants("events_p20301226")), left, "{on_parent}, {by_default}");
        db.gives(&format!("RESET ROLE; SELECT problem {OPEN}"), "");
        db.run("ROLLBACK");
    }
}

#[test]
fn what_the_owner_gave_up_on_the_parent_it_lacks_on_the_partition() {
    let (_server, mut db) = with_roles();
    db.run("REVOKE DELETE, TRUNCATE ON events FROM keeper; SET ROLE keeper");
    db.run(&maintain(TODAY));
    db.run("INSERT INTO events DEFAULT VALUES");
    db.refuses("DELETE FROM events_p20301226", DENIED, &[]);
}

#[test]
fn every_table_above_counts() {
    let (_server, mut db) = with_roles();
    db.run(
        "CREATE TABLE root (LIKE events) PARTITION BY RANGE (id); ALTER TABLE root OWNER TO keeper;
         ALTER TABLE root ATTACH PARTITION events DEFAULT; ALTER TABLE root ENABLE ROW LEVEL SECURITY;
         GRANT SELECT ON root TO app; GRANT ALL ON events TO app; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO app",
    );
    db.run(&maintain(TODAY));
    db.gives(&grants("events_p20301226"), "app SELECT");
    db.gives("INSERT INTO events DEFAULT VALUES; SET ROLE app; TABLE events_p20301226", "");
}

#[test]
fn a_partition_is_closed_before_it_is_detached() {
    let (_server, mut db) = with_roles();
    db.run(&format!(
        "{CREATE_OLD}; GRANT ALL ON events_old TO app; GRANT SELECT ON events TO app; {BY_TENANT};
         INSERT INTO events VALUES (snowflake_min('2025-01-01'), 2)"
    ));
    db.gives(&maintain("'1 day', '0', '0', detach => true"), "created p20301226\ndetached old");
    db.gives("SELECT n FROM events_old", "2");
    db.gives(&grants("events_old"), "app SELECT");
    db.gives("SET ROLE app; SELECT n FROM events_old", "");
}

#[test]
fn a_policy_hides_no_referring_row_from_retention() {
    for hidden in ["events", "notes"] {
        for (detach, done) in [(false, "dropped"), (true, "detached")] {
            let (_server, mut db) = with_roles();
            db.run(&format!(
                "SET ROLE keeper; CREATE TABLE notes (event bigint REFERENCES events);
                 ALTER TABLE {hidden} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; {};
                 RESET ROLE; INSERT INTO events VALUES (snowflake_min('2030-12-25'));
                 INSERT INTO notes SELECT id FROM events; SET ROLE keeper",
                create("events", "2030-12-25", "2030-12-27", "1 day")
            ));
            let call = maintain(&format!("'1 day', '0', '0', {detach}"));
            db.gives(&call, &format!("not {done} p20301225"));
            db.run("RESET ROLE; DELETE FROM notes; SET ROLE keeper");
            db.gives(&call, &format!("{done} p20301225"));
            db.holds(&format!(
                "bool_and(relforcerowsecurity) FROM pg_class WHERE relkind = 'r' AND relname LIKE '{hidden}%'"
            ));
        }
    }
}

#[test]
fn the_check_names_an_open_partition_and_its_remedy_closes_it() {
    let (_server, mut db) = with_roles();
    db.run(&format!("{BY_TENANT}; GRANT SELECT (id) ON events TO app; {}", maintain(TODAY)));
    let same_policy = "CREATE POLICY copy ON @ USING (n = 1)";
    for (change, remedy) in [
        (
            "ALTER TABLE @ DISABLE ROW LEVEL SECURITY",
            "ALTER TABLE public.@ ENABLE ROW LEVEL SECURITY",
        ),
        (
            "ALTER TABLE events FORCE ROW LEVEL SECURITY",
            "ALTER TABLE public.@ FORCE ROW LEVEL SECURITY",
        ),
        ("ALTER TABLE @ OWNER TO app", "ALTER TABLE public.@ OWNER TO keeper"),
        ("GRANT TRUNCATE ON @ TO PUBLIC", "REVOKE TRUNCATE ON public.@ FROM PUBLIC"),
        (r#"GRANT SELECT ON @ TO "Odd One""#, r#"FROM "Odd One""#),
        ("GRANT SELECT (n) ON @ TO app", "REVOKE SELECT ON public.@ FROM app"),
        ("GRANT SELECT (id) ON @ TO app", ""),
        (
            "GRANT DELETE ON events, @ TO staff WITH GRANT OPTION;
             SET ROLE staff; GRANT DELETE ON @ TO PUBLIC; RESET ROLE",
            "FROM staff CASCADE",
        ),
        ("CREATE POLICY wide ON @ USING (true)", "DROP POLICY wide ON public.@"),
        (same_policy, ""),
        (
            &format!("{same_policy}; CREATE POLICY few ON events AS RESTRICTIVE USING (id > 5)"),
            "DROP POLICY copy",
        ),
        // A table that is given its IDs.
        ("ALTER TABLE events ALTER id DROP DEFAULT; GRANT DELETE ON @ TO app", "REVOKE DELETE"),
        ("GRANT DELETE ON @ TO app; ALTER TABLE @ RENAME TO @x", "REVOKE DELETE"),
    ] {
        let [change, remedy] = [change, remedy].map(|sql| sql.replace('@', "events_p20301226"));
        db.run(&format!("BEGIN; {change}"));
        let hint = db.text(&format!("SELECT hint {OPEN}"));
        assert!(hint.contains(&remedy) && hint.is_empty() == remedy.is_empty(), "{change}: {hint}");
        db.run(hint.trim_start_matches("Run: "));
        assert_eq!(db.text(&format!("SELECT hint {OPEN}")), "", "{change}");
        db.run("ROLLBACK");
    }
}
