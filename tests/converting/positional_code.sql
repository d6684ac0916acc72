-- What is named bad_* relies on the order of the columns of payments, may_* might, and ok_* does not.
CREATE TABLE payments (id serial PRIMARY KEY, cents int);
CREATE TABLE archive (id bigint, cents bigint);
CREATE TABLE "Paid Lines" (payment int REFERENCES payments, cents int);
SET check_function_bodies = off;
CREATE VIEW ok_view AS SELECT * FROM payments;

CREATE FUNCTION bad_moves() RETURNS void LANGUAGE sql AS
    'WITH d AS (DELETE FROM payments RETURNING *) INSERT INTO archive SELECT * FROM d';
CREATE FUNCTION bad_table() RETURNS void LANGUAGE sql AS 'INSERT INTO archive TABLE payments';
CREATE FUNCTION bad_listed() RETURNS void LANGUAGE sql AS 'INSERT INTO archive (id, cents) TABLE public.payments';
CREATE FUNCTION bad_alias() RETURNS void LANGUAGE sql AS 'INSERT INTO archive (id, cents) SELECT p.* FROM PAYMENTS p';
CREATE FUNCTION bad_chained() RETURNS void LANGUAGE sql AS
    'WITH made AS (INSERT INTO payments (cents) VALUES (1) RETURNING *) INSERT INTO archive SELECT * FROM made';
CREATE FUNCTION bad_values() RETURNS void LANGUAGE sql AS 'INSERT INTO payments VALUES (1, 700)';
CREATE FUNCTION bad_referrer() RETURNS void LANGUAGE sql AS 'INSERT INTO "Paid Lines" AS l (SELECT 1, 700)';
CREATE FUNCTION bad_merge() RETURNS void LANGUAGE sql AS
    'MERGE INTO payments USING archive a ON false WHEN NOT MATCHED THEN INSERT VALUES (a.id, a.cents)';
CREATE FUNCTION bad_result() RETURNS SETOF payments LANGUAGE sql AS 'SELECT id, cents FROM payments';
CREATE FUNCTION bad_through() RETURNS void LANGUAGE sql AS 'INSERT INTO archive SELECT * FROM bad_result()';
CREATE FUNCTION bad_argument(p payments) RETURNS void LANGUAGE sql AS 'INSERT INTO archive SELECT (p).*';
CREATE FUNCTION bad_cast() RETURNS json LANGUAGE sql AS 'SELECT to_json(ROW(1, 700)::payments)';
CREATE PROCEDURE bad_copy() LANGUAGE plpgsql AS $$BEGIN COPY payments FROM '/dev/null'; END$$;
CREATE PROCEDURE bad_dynamic() LANGUAGE plpgsql AS $$BEGIN EXECUTE 'INSERT INTO archive SELECT * FROM payments'; END$$;
CREATE PROCEDURE bad_rowtype() LANGUAGE plpgsql AS
    'DECLARE r payments%ROWTYPE; BEGIN SELECT id, cents INTO r FROM payments; END';
CREATE PROCEDURE bad_back() LANGUAGE plpgsql AS 'DECLARE r payments; BEGIN SELECT * FROM archive INTO STRICT r; END';
CREATE PROCEDURE bad_loop() LANGUAGE plpgsql AS
    'DECLARE r payments; BEGIN FOR r IN SELECT id, cents FROM payments LOOP NULL; END LOOP; END';
CREATE PROCEDURE bad_assigned() LANGUAGE plpgsql AS 'DECLARE r payments; BEGIN r := ROW(1, 700); END';
CREATE PROCEDURE bad_other_type() LANGUAGE plpgsql AS 'DECLARE r archive%ROWTYPE; BEGIN SELECT * INTO r FROM payments; END';
CREATE PROCEDURE bad_scalars() LANGUAGE plpgsql AS
    'DECLARE a bigint; b bigint; BEGIN DELETE FROM payments RETURNING * INTO a, b; END';
CREATE PROCEDURE bad_record() LANGUAGE plpgsql AS
    'DECLARE r record; BEGIN FOR r IN SELECT * FROM payments LOOP INSERT INTO archive VALUES (r.*); END LOOP; END';
CREATE FUNCTION bad_new() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN SELECT 1, 700 INTO NEW; RETURN NEW; END';
CREATE TRIGGER fills BEFORE INSERT ON payments FOR EACH ROW EXECUTE FUNCTION bad_new();
CREATE FUNCTION bad_whole() RETURNS trigger LANGUAGE plpgsql AS
    $$BEGIN EXECUTE 'INSERT INTO archive SELECT ($1).*' USING NEW; RETURN NEW; END$$;
CREATE TRIGGER copies AFTER INSERT ON payments FOR EACH ROW EXECUTE FUNCTION bad_whole();
CREATE FUNCTION bad_transition() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO archive SELECT * FROM added; RETURN NULL; END';
CREATE TRIGGER copies_all AFTER INSERT ON payments REFERENCING NEW TABLE AS added EXECUTE FUNCTION bad_transition();
CREATE VIEW bad_row AS SELECT to_json(ROW(id, cents)::payments) FROM archive;
CREATE RULE bad_returning AS ON UPDATE TO payments DO INSTEAD UPDATE archive SET cents = 0 RETURNING 1, 700;

CREATE FUNCTION may_return() RETURNS SETOF archive LANGUAGE sql AS 'SELECT * FROM payments';
CREATE PROCEDURE may_fetch(c refcursor) LANGUAGE plpgsql AS 'DECLARE r payments; BEGIN FETCH c INTO r; END';
CREATE PROCEDURE may_compute(source text) LANGUAGE plpgsql AS
    $$BEGIN EXECUTE format('INSERT INTO %I SELECT * FROM %I', source || '_old', source); END$$;
CREATE PROCEDURE may_same() LANGUAGE plpgsql AS
    'DECLARE r payments%ROWTYPE; BEGIN INSERT INTO payments (cents) VALUES (1) RETURNING * INTO r; END';
CREATE PROCEDURE may_record() LANGUAGE plpgsql AS 'DECLARE r record; BEGIN SELECT * INTO r FROM payments; END';
CREATE FUNCTION may_moves() RETURNS void LANGUAGE sql AS
    'WITH d AS (DELETE FROM payments RETURNING *) INSERT INTO archive (id, cents) SELECT id, cents FROM d';
CREATE RULE may_text AS ON DELETE TO payments DO ALSO INSERT INTO archive SELECT (old::text::archive).*;

CREATE FUNCTION ok_named() RETURNS void LANGUAGE sql AS
    'WITH d AS (DELETE FROM payments RETURNING id, cents) INSERT INTO archive SELECT id, cents * 2 FROM d';
CREATE FUNCTION ok_count() RETURNS void LANGUAGE sql AS
    'INSERT INTO archive SELECT count(*), 1 FROM payments WHERE EXISTS (SELECT * FROM payments)';
CREATE FUNCTION ok_elsewhere() RETURNS void LANGUAGE sql AS 'INSERT INTO archive SELECT * FROM archive -- not payments';
CREATE PROCEDURE ok_fields() LANGUAGE plpgsql AS
    'DECLARE r record; BEGIN LOCK TABLE payments; SELECT id, cents INTO r FROM payments FOR UPDATE; END';
CREATE RULE ok_expanded AS ON DELETE TO payments DO ALSO INSERT INTO archive VALUES (old.*);
