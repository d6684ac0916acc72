//! A conversion's effect on other sessions, and on the sequence's other users.

use super::{SEQUENCES, assert_found, assert_takes_snowflakes, convert};
use harness::Server;
use std::thread;

#[test]
fn sessions_that_have_run_a_function_can_still_run_it() {
    let server = Server::new();
    let mut open = server.connect();
    open.run(
        "CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE log (id bigint); CREATE VIEW v AS TABLE t;
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (NEW.id); RETURN NEW; END';
         CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();
         CREATE FUNCTION typed() RETURNS bigint SECURITY DEFINER LANGUAGE plpgsql AS
             'DECLARE last t.id%TYPE; BEGIN SELECT max(id) INTO last FROM t; RETURN last; END';
         CREATE FUNCTION dynamic(name text) RETURNS bigint LANGUAGE plpgsql AS
             'DECLARE r record; BEGIN EXECUTE ''TABLE '' || name INTO r; RETURN r.id + 0; END';
         CREATE FUNCTION given(it t) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN it.id + 0; END';
         CREATE PROCEDURE viewed() LANGUAGE plpgsql AS 'DECLARE r v; BEGIN SELECT * INTO r FROM v; PERFORM r.id + 0; END'",
    );
    let work = "INSERT INTO t DEFAULT VALUES; SELECT typed(), dynamic('t'), given(t) FROM t; CALL viewed()";
    open.run(work);
    server.connect().run(&convert("t"));
    open.run(work);
    open.holds("prosecdef FROM pg_proc WHERE proname = 'typed'");
}

#[test]
fn the_sequence_is_kept_for_whatever_may_use_it() {
    let server = Server::new();
    let mut db = server.connect();
    let function =
        |body: &str| format!("CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS $${body}$$");
    let (insert, call) = ("INSERT INTO other DEFAULT VALUES RETURNING n", "SELECT f()");
    for (user, statement) in [
        ("CREATE TABLE other (n int DEFAULT nextval('t_id_seq'))".into(), insert),
        ("CREATE TABLE other (n int DEFAULT nextval('t_id_seq'::text))".into(), insert),
        ("CREATE DOMAIN d int DEFAULT nextval('public.T_ID_SEQ'::text); CREATE TABLE other (n d)".into(), insert),
        ("CREATE VIEW v AS SELECT nextval('t_id_seq'::text)".into(), "TABLE v"),
        (function("SELECT nextval('t_id_seq')"), call),
        (function("SELECT nextval('t' || '_id_seq')"), call),
        (function("SELECT nextval(pg_get_serial_sequence('t', 'id'))"), call),
    ] {
        db.run(&format!("BEGIN; CREATE TABLE t (id serial); {user}; {}", convert("t")));
        assert_takes_snowflakes(&mut db, "t");
        if statement == insert {
            db.run("DROP TABLE t");
        }
        db.gives(statement, "1");
        db.run("ROLLBACK");
    }
    let unrelated =
        function("SELECT nextval('s') + nextval(pg_get_serial_sequence('u', 'id')) -- t_id_seq");
    db.run(&format!(
        "CREATE TABLE t (id serial); CREATE SEQUENCE s; {unrelated}; {}",
        convert("t")
    ));
    db.gives(SEQUENCES, "s");
}

#[test]
fn a_computed_sequence_name_keeps_every_sequence_but_warns_only_for_the_tables_in_sight() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE FUNCTION draw(name text) RETURNS bigint LANGUAGE sql AS $$SELECT nextval(name || '_id_seq')$$;
         CREATE TABLE t (id serial); CREATE TABLE notes (id bigint DEFAULT draw('notes'))",
    );
    for (user, function) in [
        ("CREATE TABLE other (n bigint DEFAULT draw('t'))", "public.draw(text)"),
        (
            "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS
                 $$BEGIN PERFORM nextval(TG_TABLE_NAME || '_id_seq'); RETURN NEW; END$$;
             CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill()",
            "public.fill()",
        ),
    ] {
        db.run(&format!("BEGIN; {user}"));
        assert_found(&mut db, "warning", &[function]);
        db.run("ROLLBACK");
    }
    assert_found(&mut db, "warning", &[]);
    db.run(&convert("t"));
    db.gives("SELECT draw('t')", "1");
}

#[test]
fn a_view_that_passes_the_whole_row_to_a_function_is_no_false_obstacle() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id serial, name text); CREATE FUNCTION shout(t) RETURNS text LANGUAGE sql AS 'SELECT upper($1.name)';
         CREATE VIEW v AS SELECT id, shout(t) FROM t; INSERT INTO t (name) VALUES ('a')",
    );
    db.run(&convert("t"));
    db.gives("TABLE v", "1|A");
}

#[test]
fn writers_go_on_while_it_waits_behind_a_reader() {
    let server = Server::new();
    let [mut reader, mut writer, mut converter] = [(); 3].map(|()| server.connect());
    reader.run("CREATE TABLE t (id bigserial)");
    reader.run("BEGIN; TABLE t");
    converter.refuses(&format!("SET lock_timeout = 300; {}", convert("t")), "55P03", &["public.t"]);

    converter.run("SET lock_timeout = '10min'");
    let converting = thread::spawn(move || {
        converter.run(&format!("BEGIN; {}", convert("t")));
        converter.gives("SHOW lock_timeout; COMMIT", "10min");
    });
    writer.wait_until("count(*) > 0 FROM pg_locks WHERE NOT granted");
    // The reader ends only after this, so a conversion that stayed in the queue would block it for good.
    writer.gives("SET lock_timeout = '1min'; INSERT INTO t DEFAULT VALUES RETURNING id", "1");
    reader.run("COMMIT");
    converting.join().unwrap();
    assert_takes_snowflakes(&mut writer, "t");
}

#[test]
fn a_writer_that_locks_in_another_order_is_not_deadlocked() {
    let server = Server::new();
    let [mut writer, mut watcher, mut converter] = [(); 3].map(|()| server.connect());
    writer.run(
        "CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE c (t int REFERENCES t); CREATE VIEW v AS TABLE t;
         CREATE TABLE guarded (n int); CREATE POLICY p ON guarded USING (n IN (SELECT id FROM t))",
    );
    writer.run("BEGIN; INSERT INTO guarded VALUES (1)");
    let converting = thread::spawn(move || converter.text(&convert("t")));
    watcher.wait_until("count(*) > 0 FROM pg_locks WHERE NOT granted");
    writer.run("INSERT INTO v DEFAULT VALUES; INSERT INTO c VALUES (1); CREATE VIEW late AS TABLE c; COMMIT");
    assert!(converting.join().unwrap().contains("CREATE VIEW public.late"));
}

#[test]
fn users_code_runs_under_their_path_and_is_no_false_obstacle() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE SCHEMA app; SET search_path = app, public; CREATE TABLE log (id bigint);
         CREATE FUNCTION helper(bigint) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT $1 > 0';
         CREATE FUNCTION is_valid(bigint) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT helper($1)';
         CREATE FUNCTION noted(bigint) RETURNS boolean LANGUAGE sql AS 'INSERT INTO log VALUES ($1) RETURNING true';
         CREATE TABLE t (id serial PRIMARY KEY CHECK (is_valid(id)) CHECK (noted(id)), up int REFERENCES t, down int REFERENCES t,
                         name text DEFAULT 'n', ticket serial, CHECK (up < id), CHECK (up <> down), CHECK (up > down),
                         CHECK (id > 0 AND name IS NOT NULL), CHECK (id / length(name) >= ticket / 1000));
         CREATE INDEX ON t ((id::numeric)) WHERE id < 100; CREATE INDEX ON t ((id::smallint)) WHERE id < 100;
         INSERT INTO t DEFAULT VALUES",
    );
    assert_found(&mut db, "error", &[]);
    assert_found(&mut db, "warning", &[]);
    db.gives("SELECT count(*), currval('t_ticket_seq') FROM log", "1|1");
    db.run(&convert("t"));
    assert_takes_snowflakes(&mut db, "t");
}

#[test]
fn a_check_that_no_made_up_row_passes_is_no_false_obstacle() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id serial PRIMARY KEY);
         CREATE TABLE c (t int REFERENCES t, at timestamptz, CHECK ((at IS NULL) = (t IS NULL)),
                         entity_id int REFERENCES t, ar jsonb, CHECK (ar IS NOT NULL OR entity_id = 0))",
    );
    db.gives("SELECT problem FROM snowflake_convert_check('t', 'id')", "");
}

#[test]
fn trying_definitions_holds_up_no_writer_and_leaves_nothing_behind() {
    let server = Server::new();
    let [mut db, mut writer] = [(); 2].map(|()| server.connect());
    db.run(
        "CREATE TABLE t (id serial PRIMARY KEY); CREATE VIEW v AS TABLE t; CREATE POLICY p ON t USING (id > 0);
         CREATE RULE r AS ON DELETE TO t WHERE old.id = 1 DO INSTEAD NOTHING;
         CREATE TRIGGER g BEFORE UPDATE OF id ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
    );
    writer.run("BEGIN; INSERT INTO v DEFAULT VALUES");
    db.gives(
        "SET statement_timeout = '1min'; SELECT problem FROM snowflake_convert_check('t', 'id')",
        "",
    );
    db.holds("count(*) = 0 FROM pg_class WHERE relpersistence = 't'");
}
