//! The portable edition of 0.3.0, as a file and as an extension.

use crate::definition::{assert_same, objects_of};
use crate::files::{Files, Machine};
use crate::{INSERT_ORDER, NEXT, USERS_OBJECTS, assert_users_objects_work};
use harness::{
    Installation, Load, Server, Session, conversion_script, documented, portable_script,
};

const SETTINGS: &str =
    "SELECT snowflake_configure(1, 3, max_drift => '2s', sequence_start => 'zero')";
const GRANTS: &str = "REVOKE ALL ON FUNCTION snowflake_next_batch FROM PUBLIC;
    GRANT EXECUTE ON FUNCTION snowflake_next_batch, snowflake_advance TO pg_monitor";

#[derive(Clone, Copy, PartialEq)]
enum Form {
    File,
    Extension,
}

struct Old {
    server: Server,
    form: Form,
    machine: Machine,
}

impl Old {
    /// Running, with 0.3.0 installed and not configured. The new version's files are in place.
    fn new(form: Form) -> Self {
        let machine = Machine::of("0.3.0");
        let release = machine.installation.0.with_file_name("releases").join("0.3.0");
        let with_scripts = |scripts| Files { library: release.join("pg_snowflake.so"), scripts };
        machine.install(&with_scripts(release.join("portable_extension")));
        let server = Server::managed(machine.installation.clone(), Some(0));
        let script = match form {
            Form::File => std::fs::read_to_string(release.join("portable.sql")).unwrap(),
            Form::Extension => CREATE_EXTENSION.into(),
        };
        run_script(&mut server.owner(), &script);
        let new = Files::of(&Installation::named_by("SNOWFLAKE_PORTABLE_BINDIR"));
        machine.install(&with_scripts(new.scripts));
        Self { server, form, machine }
    }

    fn script(&self, for_extension: &str) -> String {
        match self.form {
            Form::File => portable_script("ids") + &conversion_script("ids"),
            Form::Extension => for_extension.into(),
        }
    }

    fn upgrade(&self, db: &mut Session) {
        run_script(db, &self.script("ALTER EXTENSION pg_snowflake UPDATE"));
    }

    fn assert_equals_fresh(&self, statements: &str) {
        let fresh = Server::managed(self.machine.installation.clone(), None);
        run_script(&mut fresh.owner(), &self.script(CREATE_EXTENSION));
        fresh.owner().run(statements);
        assert_same(&objects_of(&self.server, "postgres"), &objects_of(&fresh, "postgres"));
    }
}

const CREATE_EXTENSION: &str = "CREATE SCHEMA ids; CREATE EXTENSION pg_snowflake SCHEMA ids";

/// An error's context would be the whole script.
#[track_caller]
fn run_script(db: &mut Session, script: &str) {
    assert_eq!(db.attempt(script), Ok(String::new()));
}

fn in_both_forms() -> impl Iterator<Item = Old> {
    [Form::File, Form::Extension].into_iter().map(Old::new)
}

#[test]
fn an_upgrade_refuses_to_replace_the_owners_own_function() {
    let old = Old::new(Form::File);
    let mut db = old.server.owner();
    db.run("CREATE FUNCTION ids.snowflake_nextval() RETURNS bigint RETURN 7");
    assert!(db.attempt(&portable_script("ids")).unwrap_err().ends_with("(42723)"));
    db.gives("SELECT snowflake_nextval()", "7");
}

#[test]
fn after_pg_upgrade_the_owner_gets_the_extension_back_and_updates_it() {
    let [give_back] = documented("docs/guides/upgrading.md", "Dumps and pg_upgrade", "sql");
    let Old { server, machine, .. } = Old::new(Form::Extension);
    server.owner().run(SETTINGS);
    let mut new = server.upgrade(machine.installation.clone());
    new.start();
    let update = "ALTER EXTENSION pg_snowflake UPDATE";
    new.owner().refuses(update, "42501", &["must be owner"]);
    new.connect().run(&give_back);
    run_script(&mut new.owner(), update);
    new.owner().gives("SELECT worker_id FROM ids.snowflake_decode(ids.snowflake_next())", "1");
}

#[test]
fn an_upgrade_equals_a_fresh_installation_with_the_same_settings_objects_and_grants() {
    for statements in ["SELECT", &format!("{SETTINGS}; {USERS_OBJECTS}; {GRANTS}")] {
        for old in in_both_forms() {
            old.server.owner().run(statements);
            old.upgrade(&mut old.server.owner());
            old.assert_equals_fresh(statements);
        }
    }
}

#[test]
fn inserts_go_on_through_an_upgrade_and_through_one_that_is_rolled_back() {
    for old in in_both_forms() {
        let (mut db, mut spanning) = (old.server.owner(), old.server.owner());
        db.run(&format!("{SETTINGS}; {USERS_OBJECTS}"));
        let loads = [(); 2].map(|()| Load::start(&old.server, INSERT_ORDER));
        let mut last = spanning.number(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {NEXT}"));
        let mut take_turns = |db: &mut Session| {
            loads.iter().for_each(Load::wait_for_progress);
            for id in [db.next_id(), spanning.next_id(), db.next_id(), spanning.next_id()] {
                assert!(id > last && id >> 12 & 1023 == 3 * 32 + 1);
                last = id;
            }
        };
        for end in ["ROLLBACK", "COMMIT"] {
            db.run("BEGIN");
            old.upgrade(&mut db);
            take_turns(&mut db);
            db.run(end);
            take_turns(&mut db);
        }
        for load in loads {
            load.stop();
        }
        db.holds("bool_and(id >> 12 & 1023 = 97) FROM orders");
        db.gives("SELECT * FROM snowflake_check()", "");
        assert_users_objects_work(&mut db);
    }
}

#[test]
fn a_call_that_began_before_the_upgrade_ends_after_it() {
    // The call waits in snowflake_next if the tick is over, and in open_tick if it is full.
    let fill_tick = "SELECT setval('snowflake_internal.count', last_value + 5000) FROM snowflake_internal.count";
    for (clock_offset_ms, preparation) in [(1000, "SELECT"), (-60_000, fill_tick)] {
        let old = Old::new(Form::File);
        let [mut db, mut holder, mut caller] = [(); 3].map(|()| old.server.owner());
        db.run(SETTINGS);
        let before = caller.next_id();
        old.server.set_clock(clock_offset_ms);
        db.run(preparation);
        holder.run("BEGIN; LOCK snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE");
        let is_waiting = format!("pg_blocking_pids({}) <> '{{}}'", caller.pid());
        let call = std::thread::spawn(move || caller.next_id());
        db.wait_until(&is_waiting);
        old.upgrade(&mut db);
        holder.run("COMMIT");
        let id = call.join().unwrap();
        assert!(before < id && id < db.next_id() && id >> 12 & 1023 == 97);
    }
}

/// What an insert may run, through a default, a generated column, a check or an index.
const RUN_BY_INSERTS: &str = "
    WITH RECURSIVE called AS (
        SELECT oid FROM pg_proc
        WHERE proname ~ '^snowflake_(next|time|decode|compose|min|max|during|to_text|from_text)$'
        UNION
        SELECT p.oid FROM called, pg_proc p WHERE pronamespace = 'snowflake_internal'::regnamespace
        AND strpos(pg_get_functiondef(called.oid), 'snowflake_internal.' || proname || '(') > 0)
    SELECT oid, oid::regprocedure::text AS name, pg_get_functiondef(oid) AS definition FROM called";

#[test]
fn an_upgrade_keeps_every_helper_that_an_insert_under_way_may_call() {
    for old in in_both_forms() {
        let mut db = old.server.owner();
        db.run(&format!("CREATE TABLE released AS {RUN_BY_INSERTS}"));
        db.holds("count(*) = 1 FROM released WHERE name LIKE '%.layout_parts(%'");
        old.upgrade(&mut db);
        db.gives("SELECT name FROM released WHERE oid NOT IN (SELECT oid FROM pg_proc)", "");
    }
}

/// A commit announces its routines in the order in which it first changed them, 64 messages at a
/// time. Putting the old ones back, from the last, gives each state that a session can be in.
#[test]
fn a_session_that_has_heard_of_only_part_of_an_upgrade_inserts() {
    const RECORD_CHANGES: &str = "
        CREATE TABLE public.changes (routine oid, turn serial);
        CREATE FUNCTION public.record() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN
            INSERT INTO public.changes SELECT objid FROM pg_event_trigger_ddl_commands()
            WHERE command_tag LIKE '% FUNCTION';
        END $$;
        GRANT SELECT ON public.changes TO app;
        CREATE EVENT TRIGGER record ON ddl_command_end EXECUTE FUNCTION public.record()";
    const LAST_FIRST: &str = "SELECT name, definition FROM released JOIN changes ON routine = oid
        GROUP BY 1, 2 ORDER BY min(turn) DESC";
    for same_migration in ["SELECT", "SELECT snowflake_configure('random')"] {
        let old = Old::new(Form::File);
        let mut db = old.server.owner();
        db.run(&format!("{SETTINGS}; {USERS_OBJECTS}; CREATE TABLE released AS {RUN_BY_INSERTS}"));
        let old_stamp = db.number("SELECT last_value FROM snowflake_internal.stamp");
        old.server.connect().run(RECORD_CHANGES);
        old.upgrade(&mut db);
        db.run(same_migration);

        let routines = db.client.query(LAST_FIRST, &[]).unwrap();
        assert!(routines.iter().any(|row| row.get::<_, &str>(0).ends_with(".settings()")));
        let mut last = db.next_id();
        for routine in routines {
            let name: &str = routine.get(0);
            db.run(routine.get(1));
            // The sessions that have heard nothing go on opening ticks.
            db.run(&format!("SELECT setval('snowflake_internal.stamp', {old_stamp})"));
            for _ in 0..3 {
                let id = db.attempt(INSERT_ORDER).unwrap_or_else(|error| panic!("{name}: {error}"));
                let id: i64 = id.parse().unwrap();
                assert!(id > last && id >> 17 & 31 == 3, "{name}: {id} after {last}");
                assert!(same_migration != "SELECT" || id >> 12 & 31 == 1, "{name}: {id}");
                last = id;
            }
        }
    }
}

#[test]
fn a_schema_diff_from_the_old_version_changes_no_node() {
    let old = Old::new(Form::File);
    let mut db = old.server.owner();
    db.run(SETTINGS);
    let diff = db.text("SELECT pg_get_functiondef('snowflake_internal.settings'::regproc)");
    db.run("SELECT snowflake_configure(2)");
    old.upgrade(&mut db);
    db.run(&diff);
    db.holds("bool_and(id >> 12 & 1023 = 98) FROM snowflake_next_batch(5000) id");
}

#[test]
fn a_dump_restores_and_then_upgrades() {
    let old = Old::new(Form::File);
    let mut db = old.server.owner();
    db.run("SELECT snowflake_configure(1, layout => '41/1/2/12')");
    let last = db.next_id();
    old.server.set_clock(-60_000);
    let [mut whole, mut schema] = [("whole", ""), ("schema", "-s")].map(|(name, option)| {
        db.run(&format!("CREATE DATABASE {name}"));
        let restore =
            format!("pg_dump -Uapp {option} postgres | psql -XUapp -vON_ERROR_STOP=1 {name}");
        old.server.run("sh", &["-ec", &restore]);
        let mut copy = old.server.connect_with(&format!("user=app dbname={name}"));
        old.upgrade(&mut copy);
        copy
    });
    schema.refuses(NEXT, "55000", &["worker_id is not set"]);
    whole.holds(&format!("id > {last} AND id >> 12 & 7 = 1 FROM snowflake_next() id"));
    // 0.3.0 stored a datacenter of 0 where none was set.
    let draws_another_datacenter = |_| {
        whole.run("SELECT snowflake_next() FROM snowflake_configure(1)");
        whole.number("SELECT snowflake_next() >> 14 & 1 FROM snowflake_configure('random')") == 1
    };
    assert!((0..50).any(draws_another_datacenter));
}

#[test]
fn a_table_in_the_middle_of_a_conversion_takes_writes_through_both_files() {
    let old = Old::new(Form::File);
    let mut db = old.server.owner();
    db.run(&format!("{SETTINGS}; CREATE TABLE orders (id serial PRIMARY KEY); {INSERT_ORDER}"));
    let plan = "SELECT sql FROM snowflake_convert_plan('orders', 'id') ORDER BY step";
    let steps: Vec<String> =
        db.client.query(plan, &[]).unwrap().iter().map(|row| row.get(0)).collect();
    let (done, remaining) = steps.split_at(2);
    done.iter().for_each(|step| db.run(step));
    let load = Load::start(&old.server, INSERT_ORDER);

    run_script(&mut db, &portable_script("ids"));
    load.wait_for_progress();
    for refused in [plan, "SELECT snowflake_convert('orders', 'id')"] {
        db.refuses(refused, "55000", &["pg_snowflake_convert.sql"]);
    }
    run_script(&mut db, &conversion_script("ids"));
    load.wait_for_progress();
    remaining.iter().for_each(|step| db.run(step));
    load.stop();
    assert!(db.number(INSERT_ORDER) > 1 << 32);
}
