-- Each function named bad_* breaks when t.id becomes a 64-bit ID, and each named ok_* does not.
CREATE TABLE t (id serial PRIMARY KEY, age int, name text);
CREATE TABLE child ("Owner" int REFERENCES t, amount int);
CREATE TABLE audit (row_id int, wide_id bigint, amount int);
CREATE TABLE other (id int);
CREATE TABLE history (LIKE t);
CREATE TABLE wide_history (id bigint, age int, name text);
CREATE TABLE labels (short varchar(20), long varchar(23));
CREATE VIEW totals AS SELECT max(id) AS newest, count(id)::int AS total FROM t;
CREATE VIEW people AS SELECT id AS person, age FROM t;
CREATE DOMAIN small AS int;
CREATE TYPE pair AS (name text, key int);

CREATE FUNCTION bad_returns() RETURNS int LANGUAGE sql AS 'INSERT INTO t DEFAULT VALUES RETURNING id';
CREATE FUNCTION bad_takes(int) RETURNS text LANGUAGE sql AS 'SELECT name FROM t WHERE id = $1';
CREATE FUNCTION bad_array(wanted int[]) RETURNS SETOF text LANGUAGE sql AS 'SELECT name FROM T WHERE T.ID = ANY (wanted)';
CREATE FUNCTION bad_domain(who small) RETURNS bigint LANGUAGE sql AS 'SELECT sum(amount) FROM child WHERE who = "Owner"';
CREATE FUNCTION bad_inserts(who int) RETURNS void LANGUAGE sql AS 'INSERT INTO child VALUES (who, 1)';
CREATE FUNCTION bad_star() RETURNS TABLE (id int, age int, name text) LANGUAGE sql AS 'SELECT * FROM t';
CREATE FUNCTION bad_composite() RETURNS pair LANGUAGE sql AS 'SELECT name, id FROM t';
CREATE FUNCTION bad_view() RETURNS int LANGUAGE sql AS 'SELECT max(person) FROM people';
CREATE FUNCTION bad_cast() RETURNS text LANGUAGE sql AS 'SELECT to_hex(CAST(id AS integer)) FROM t';
CREATE FUNCTION bad_row(it t) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN it.id; END';
CREATE FUNCTION bad_copy() RETURNS int LANGUAGE plpgsql AS
    'DECLARE wide bigint; BEGIN SELECT id INTO wide FROM t; RETURN wide; END';
CREATE PROCEDURE bad_holds() LANGUAGE plpgsql AS
    'DECLARE made integer; BEGIN INSERT INTO t (age) VALUES (1) RETURNING id INTO made; END';
CREATE PROCEDURE bad_loop() LANGUAGE plpgsql AS 'DECLARE n int; BEGIN FOR n IN SELECT id FROM t LOOP NULL; END LOOP; END';
CREATE FUNCTION ok_callee(n int) RETURNS void LANGUAGE sql AS '';
CREATE FUNCTION bad_between(wide bigint) RETURNS void LANGUAGE plpgsql AS 'BEGIN PERFORM ok_callee(n => wide); END';
CREATE FUNCTION ok_passes() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM bad_between(NEW.id); RETURN NEW; END';
CREATE FUNCTION bad_variable() RETURNS trigger LANGUAGE plpgsql AS 'DECLARE n int := NEW.id; BEGIN RETURN NEW; END';
CREATE FUNCTION bad_audit() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO audit (amount, row_id) VALUES (coalesce(NEW.age, 0), NEW.id); RETURN NEW; END';
CREATE FUNCTION bad_update() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE audit SET row_id = NEW.id; RETURN NEW; END';
CREATE FUNCTION bad_history() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO history VALUES (NEW.*); RETURN NEW; END';
CREATE FUNCTION bad_fields() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO history SELECT (NEW).*; RETURN NEW; END';
CREATE FUNCTION bad_rows() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO audit AS a (wide_id, amount) VALUES (1, 1), (2, NEW.id); RETURN NEW; END';
CREATE FUNCTION bad_upsert() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO audit VALUES (1) ON CONFLICT (row_id) DO UPDATE SET amount = NEW.id; RETURN NEW; END';
CREATE FUNCTION bad_merge() RETURNS void LANGUAGE sql AS
    'MERGE INTO audit USING t ON false WHEN NOT MATCHED THEN INSERT (row_id) VALUES (t.id)';
CREATE FUNCTION bad_with() RETURNS void LANGUAGE sql AS
    'WITH made AS (INSERT INTO t DEFAULT VALUES RETURNING id) INSERT INTO audit SELECT id FROM made';
CREATE FUNCTION bad_archive() RETURNS void LANGUAGE sql AS 'INSERT INTO history SELECT * FROM t';
CREATE FUNCTION bad_renamed(OUT a int, OUT b int, OUT c text) LANGUAGE sql AS 'SELECT t.* FROM t';
CREATE FUNCTION bad_field() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.age := NEW.id; RETURN NEW; END';
CREATE FUNCTION bad_label() RETURNS void LANGUAGE sql AS $$INSERT INTO labels (short) SELECT 'INV-' || id FROM t$$;
CREATE FUNCTION bad_builtin() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(1, id) FROM t';
CREATE FUNCTION bad_newest() RETURNS int LANGUAGE sql AS 'SELECT newest FROM totals';
CREATE FUNCTION bad_padded() RETURNS text LANGUAGE sql AS $$SELECT lpad(id::text, 8, '0') FROM t$$;
CREATE FUNCTION bad_width() RETURNS text LANGUAGE sql AS $$SELECT lpad(CAST(t.id AS text), 18, '0') FROM t$$;
CREATE FUNCTION bad_zeros() RETURNS text LANGUAGE sql AS $$SELECT right('00000' || id, 6) FROM t$$;
CREATE VIEW bad_formatted AS SELECT to_char(id, 'FM000000') FROM t;
CREATE VIEW bad_short AS SELECT id::varchar(10) FROM t;
CREATE VIEW ok_padded AS SELECT lpad(id::text, 19, '0') AS a, lpad((id % 100)::text, 2, '0') AS b, lpad(name, 8) AS c,
                                to_char(id, 'FM0000000000000000000') AS d, id::varchar(20) AS e FROM t;
CREATE VIEW bad_casting AS SELECT id::smallint FROM t;
CREATE VIEW bad_product AS SELECT id * 1000 + age AS code FROM t;
CREATE VIEW bad_limit AS SELECT * FROM t WHERE id < 1000000 WITH CHECK OPTION;

CREATE FUNCTION ok_count() RETURNS int LANGUAGE sql AS 'SELECT count(id)::int FROM t';
CREATE FUNCTION ok_age(who bigint) RETURNS int LANGUAGE sql AS 'SELECT age FROM t WHERE id = who';
CREATE FUNCTION ok_page(n int) RETURNS TABLE (key bigint, years int) LANGUAGE sql AS
    'SELECT id, age FROM t WHERE age > n ORDER BY id LIMIT n';
CREATE FUNCTION ok_adds(years int) RETURNS bigint LANGUAGE sql AS 'INSERT INTO t (age) VALUES (years) RETURNING id';
CREATE FUNCTION ok_other(n int) RETURNS int LANGUAGE sql AS 'SELECT id FROM other WHERE id = n -- unlike t';
CREATE FUNCTION ok_subquery() RETURNS int LANGUAGE sql AS 'SELECT amount FROM child WHERE "Owner" IN (SELECT id FROM t)';
CREATE FUNCTION ok_rows() RETURNS SETOF t LANGUAGE sql AS 'SELECT * FROM t';
CREATE FUNCTION ok_history() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO wide_history SELECT (NEW).*; RETURN NEW; END';
CREATE FUNCTION ok_bucket() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO audit AS a (wide_id, amount) VALUES (NEW.id, NEW.id % 16); RETURN NEW; END';
CREATE FUNCTION ok_record() RETURNS int LANGUAGE plpgsql AS 'DECLARE r t; BEGIN SELECT * INTO r FROM t; RETURN r.age; END';
CREATE FUNCTION ok_label() RETURNS void LANGUAGE sql AS $$INSERT INTO labels (long) SELECT 'INV-' || id FROM t$$;
CREATE FUNCTION ok_builtin() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(abs(id)) FROM t WHERE to_hex(id) > name';
CREATE FUNCTION ok_total() RETURNS int LANGUAGE sql AS 'SELECT total FROM totals';
CREATE FUNCTION ok_double(n int) RETURNS int LANGUAGE sql AS 'SELECT n * 2';
CREATE FUNCTION ok_overloaded(n int) RETURNS void LANGUAGE sql AS '';
CREATE FUNCTION ok_overloaded(n bigint) RETURNS void LANGUAGE sql AS '';
CREATE FUNCTION ok_audit() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    n int := ok_double(NEW.age);
BEGIN
    SELECT id INTO n FROM other;
    INSERT INTO audit (wide_id, amount) VALUES (NEW.id, n);
    PERFORM ok_overloaded(NEW.id);
    RETURN NEW;
END
$$;

DO $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT proname FROM pg_proc WHERE proname ~ '^(ok|bad)_' AND prorettype = 'trigger'::regtype LOOP
        EXECUTE format('CREATE TRIGGER %I AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION %1$I()', name);
    END LOOP;
END
$$;
