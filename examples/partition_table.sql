-- Makes an existing table the first partition of a new table of the same name, without copying it.
-- docs/guides/partitions.md describes it.
--
--   psql -v table=orders -v step='1 day' -v ahead='7 days' [-v key=id] -f partition_table.sql

\set ON_ERROR_STOP on
\set AUTOCOMMIT on
\if :{?key}
\else
    \set key id
\endif
SET default_transaction_isolation = 'read committed';
-- The application queues behind each request for a lock, so none may wait long.
SET lock_timeout = '500ms';

-- The objects that refer to a table or to its row type, and would go on referring to the old one.
CREATE OR REPLACE FUNCTION pg_temp.dependents(tbl regclass)
    RETURNS TABLE (catalog regclass, object oid, by_type boolean) LANGUAGE sql
AS $$
    SELECT DISTINCT classid, objid, refclassid = 'pg_type'::regclass
    FROM pg_depend, pg_type t
    WHERE typrelid = tbl AND deptype <> 'i'
      AND (refclassid, refobjid) IN (
          ('pg_class'::regclass, tbl), ('pg_type'::regclass, t.oid), ('pg_type'::regclass, typarray))
$$;

-- Whatever is not known to be carried over is refused.
CREATE OR REPLACE PROCEDURE pg_temp.refuse_obstacles(tbl regclass, key name) LANGUAGE plpgsql AS $$
DECLARE
    obstacles CONSTANT text := string_agg(DISTINCT obstacle, chr(10)) FROM (
        SELECT pg_describe_object(catalog, object, 0) || ' depends on it'
        FROM pg_temp.dependents(tbl)
        WHERE CASE catalog
            WHEN 'pg_class'::regclass THEN object NOT IN (
                SELECT oid FROM pg_class WHERE relkind = 'S'
                UNION SELECT indexrelid FROM pg_index WHERE indrelid = tbl)
            WHEN 'pg_rewrite'::regclass THEN object NOT IN (
                SELECT r.oid FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class
                WHERE relkind = 'v' AND rulename = '_RETURN')
            -- A foreign key of a partitioned table would be validated under the exclusive lock.
            WHEN 'pg_constraint'::regclass THEN object NOT IN (
                SELECT k.oid FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid
                WHERE (conrelid = tbl) <> (confrelid = tbl) AND relkind = 'r' AND NOT relispartition)
            WHEN 'pg_attrdef'::regclass THEN object NOT IN (SELECT oid FROM pg_attrdef WHERE adrelid = tbl)
            WHEN 'pg_trigger'::regclass THEN object NOT IN (SELECT oid FROM pg_trigger WHERE tgrelid = tbl)
            WHEN 'pg_proc'::regclass THEN by_type
            ELSE catalog <> ALL ('{pg_policy, pg_publication_rel, pg_statistic_ext}'::regclass[]) END
        UNION ALL
        SELECT format('publication %I needs publish_via_partition_root = true', pubname)
        FROM pg_publication JOIN pg_publication_tables USING (pubname)
        WHERE format('%I.%I', schemaname, tablename) = (pg_identify_object('pg_class'::regclass, tbl, 0)).identity
          AND NOT pubviaroot
        UNION ALL
        SELECT 'it is not an ordinary table, or it has a parent' FROM pg_class
        WHERE oid = tbl AND (relkind <> 'r' OR oid IN (SELECT inhrelid FROM pg_inherits))
        UNION ALL
        SELECT 'ONLY would find no rows in ' || split_part(put_on, chr(10), 1)
        FROM pg_temp.moves(tbl, '') WHERE stage = 4 AND strpos(put_on, ' ONLY ' || tbl::text) > 0
        UNION ALL
        -- The low bits of tgtype mean FOR EACH ROW, BEFORE and INSERT.
        SELECT format('%I has no default, and trigger %I would be too late to set it', key, tgname)
        FROM pg_trigger JOIN pg_attribute ON (attrelid, attname) = (tgrelid, key)
        WHERE tgrelid = tbl AND tgtype & 7 = 7 AND NOT atthasdef AND attidentity = ''
        UNION ALL
        SELECT 'a subscription writes to it' FROM pg_subscription_rel WHERE srrelid = tbl
        UNION ALL
        SELECT 'it has a security label' FROM pg_seclabel WHERE (classoid, objoid) = ('pg_class'::regclass, tbl)
        UNION ALL
        SELECT format('row-level security would hide rows from the validation of %I, so use a role that bypasses it',
                      conname)
        FROM pg_constraint WHERE confrelid = tbl AND (row_security_active(tbl) OR row_security_active(conrelid))
    ) found (obstacle);
BEGIN
    IF obstacles IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot partition %s, so nothing was changed', tbl), DETAIL = obstacles,
            HINT = 'Change or drop what is listed, run this again, and then put back what you dropped.';
    END IF;
END
$$;

-- For each object, the statements that take it off the old table and put it on the new one. Both
-- name the table as it is called now, so the first runs before the renaming and the second after it.
CREATE OR REPLACE FUNCTION pg_temp.moves(tbl regclass, legacy name)
    RETURNS TABLE (stage integer, take_off text, put_on text) LANGUAGE sql
AS $$
    WITH old AS (SELECT * FROM pg_class WHERE oid = tbl),
    dependent AS (SELECT DISTINCT catalog, object FROM pg_temp.dependents(tbl))
    SELECT 1, NULL, format('ALTER TABLE %s OWNER TO %s', tbl, relowner::regrole) FROM old
    UNION ALL
    SELECT 1, NULL, format('ALTER TABLE %s SET TABLESPACE %I', tbl, spcname)
    FROM old JOIN pg_tablespace t ON t.oid = reltablespace
    UNION ALL
    -- The new indexes get the old names, which ON CONFLICT and migrations use. ATTACH adopts the old ones.
    SELECT 2, format('ALTER INDEX %s RENAME TO %I', indexrelid::regclass, left(relname, 40) || '_' || indexrelid),
           CASE WHEN k.oid IS NULL THEN pg_get_indexdef(indexrelid)
                ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', tbl, conname, pg_get_constraintdef(k.oid)) END
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid
         LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype <> 'f'
    WHERE indrelid = tbl AND indisvalid
    UNION ALL
    SELECT 3, NULL, format('ALTER TABLE %s REPLICA IDENTITY %s', tbl, CASE relreplident
               WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING'
               ELSE (SELECT format('USING INDEX %I', relname) FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                     WHERE indrelid = tbl AND indisreplident) END)
    FROM old WHERE relreplident <> 'd'
    UNION ALL
    -- ATTACH adopts the old table's own foreign keys too.
    SELECT 3, NULL, format('ALTER TABLE %s ADD CONSTRAINT %I %s', tbl, conname, pg_get_constraintdef(oid))
    FROM (SELECT * FROM pg_constraint WHERE conrelid = tbl AND contype = 'f' ORDER BY oid) outgoing
    UNION ALL
    SELECT 3, NULL, format('ALTER SEQUENCE %s OWNED BY %s.%I', objid::regclass, tbl, attname)
    FROM pg_depend JOIN pg_sequence ON seqrelid = objid JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
    WHERE (classid, refclassid, refobjid, deptype) = ('pg_class'::regclass, 'pg_class'::regclass, tbl, 'a')
    UNION ALL
    -- An identity column has a new sequence, which must go on where the old one stopped.
    SELECT 3, NULL, format(
               'SELECT setval(pg_get_serial_sequence(%L, %L), nextval(%L), false); ALTER TABLE %s.%I ALTER %2$I DROP IDENTITY',
               tbl, attname, pg_get_serial_sequence(tbl::text, attname), relnamespace::regnamespace, legacy)
    FROM old JOIN pg_attribute ON attrelid = tbl WHERE attidentity <> '' AND NOT attisdropped
    UNION ALL
    SELECT 4, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', conrelid::regclass, conname, pg_get_constraintdef(oid),
                  CASE WHEN convalidated THEN ' NOT VALID' END)
    FROM (SELECT * FROM pg_constraint WHERE confrelid = tbl ORDER BY oid) incoming
    UNION ALL
    SELECT 4, format('DROP TRIGGER %I ON %s', tgname, tbl),
           format('%s; ALTER TABLE %s %s TRIGGER %I', pg_get_triggerdef(oid), tbl,
                  CASE tgenabled WHEN 'O' THEN 'ENABLE' WHEN 'D' THEN 'DISABLE'
                                 WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, tgname)
    FROM pg_trigger WHERE tgrelid = tbl AND NOT tgisinternal
    UNION ALL
    SELECT 4, NULL, format('CREATE OR REPLACE VIEW %s %s AS %s', ev_class::regclass,
                           'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(ev_class))
    FROM dependent JOIN pg_rewrite r ON (r.tableoid, r.oid) = (catalog, object) JOIN pg_class c ON c.oid = ev_class
    UNION ALL
    SELECT 4, NULL, pg_get_functiondef(object) FROM dependent WHERE catalog = 'pg_proc'::regclass
    UNION ALL
    -- Other tables' policies that read this one are among them.
    SELECT 4, format('DROP POLICY %I ON %s', polname, polrelid::regclass),
           format('CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', polname, polrelid::regclass, permissive, cmd,
                  (SELECT string_agg(quote_ident(role), ', ') FROM unnest(roles) role),
                  'USING (' || qual || ')', 'WITH CHECK (' || with_check || ')')
    FROM dependent JOIN pg_policy p ON (p.tableoid, p.oid) = (catalog, object)
         JOIN pg_class c ON c.oid = polrelid JOIN pg_namespace n ON n.oid = relnamespace
         JOIN pg_policies ON (schemaname, tablename, policyname) = (nspname, relname, polname)
    UNION ALL
    SELECT 4, NULL, format('ALTER TABLE %s %s ROW LEVEL SECURITY', tbl, switch)
    FROM old, LATERAL (VALUES ('ENABLE', relrowsecurity), ('FORCE', relforcerowsecurity)) s (switch, is_on) WHERE is_on
    UNION ALL
    SELECT 4, format('ALTER PUBLICATION %I DROP TABLE %s', pubname, tbl),
           format('ALTER PUBLICATION %I ADD TABLE %s %s %s', pubname, tbl,
                  (SELECT '(' || string_agg(quote_ident(attname), ', ') || ')' FROM pg_attribute
                   WHERE attrelid = tbl AND attnum = ANY (prattrs)),
                  'WHERE (' || pg_get_expr(prqual, tbl) || ')')
    FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = tbl
    UNION ALL
    SELECT 5, NULL, format('REVOKE ALL ON %s FROM %s', tbl, relowner::regrole) FROM old
    UNION ALL
    SELECT 6, CASE WHEN grantee <> relowner THEN format('REVOKE ALL ON %s FROM %s CASCADE', tbl, role) END,
           format('GRANT %s %s ON %s TO %s %s', privilege_type, '(' || quote_ident(col) || ')', tbl, role,
                  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
    FROM old, LATERAL (SELECT NULL, coalesce(relacl, acldefault('r', relowner)) UNION ALL
                       SELECT attname, attacl FROM pg_attribute WHERE attrelid = tbl AND NOT attisdropped) a (col, acl),
         aclexplode(acl), coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') role
    UNION ALL
    SELECT 6, NULL, format('COMMENT ON %s %s IS %L', replace(type, 'table constraint', 'constraint'), identity, description)
    FROM pg_description, pg_identify_object(classoid, objoid, 0)
    WHERE objsubid = 0 AND (classoid, objoid) IN (
        TABLE dependent UNION SELECT tableoid, oid FROM pg_class
        WHERE oid = tbl OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = tbl))
$$;

-- A query locks a view before its table, but may take linked tables in either order. Going against
-- the application's order fails whenever it is busy, so the attempts alternate.
CREATE OR REPLACE PROCEDURE pg_temp.lock_with_dependents(tbl regclass) LANGUAGE plpgsql AS $$
DECLARE
    attempts CONSTANT integer := 10;
    statement text;
BEGIN
    FOR attempt IN 1..attempts LOOP
        BEGIN
            FOR statement IN
                -- This changes nothing. LOCK would also lock every table that a view reads.
                SELECT format('ALTER TABLE %s OWNER TO %s', oid::regclass, relowner::regrole) FROM pg_class
                WHERE oid IN (SELECT tbl UNION SELECT conrelid FROM pg_constraint WHERE confrelid = tbl
                              UNION SELECT ev_class FROM pg_rewrite r JOIN pg_temp.dependents(tbl)
                                                         ON (r.tableoid, r.oid) = (catalog, object))
                ORDER BY relkind <> 'v', (oid = tbl) <> (attempt % 2 = 1), oid DESC
            LOOP
                EXECUTE statement;
            END LOOP;
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF attempt = attempts THEN
                RAISE;
            END IF;
            PERFORM pg_sleep(1);
        END;
    END LOOP;
END
$$;

-- Gives the statements that validate the foreign keys to the new table, which must run after the commit.
CREATE OR REPLACE FUNCTION pg_temp.switch_over(old regclass, key name, bound bigint, step interval, ahead interval)
    RETURNS text LANGUAGE plpgsql
AS $$
DECLARE
    tbl CONSTANT text := (pg_identify_object('pg_class'::regclass, old, 0)).identity;
    legacy CONSTANT name := left(relname, 56) || '_legacy' FROM pg_class WHERE oid = old;
    -- The tick of the bound may begin just before its midnight.
    midnight CONSTANT timestamptz := date_trunc('day', snowflake_time(bound) + interval '12 hours', 'UTC');
    next_month CONSTANT timestamptz :=
        (date_trunc('month', midnight AT TIME ZONE 'UTC') + interval '1 month') AT TIME ZONE 'UTC';
    takings_off text[];
    puttings_on text[];
    validations text;
    statement text;
BEGIN
    CALL pg_temp.lock_with_dependents(old);
    CALL pg_temp.refuse_obstacles(old, key);
    SELECT array_agg(take_off) FILTER (WHERE take_off IS NOT NULL), array_agg(put_on ORDER BY stage, place)
    INTO takings_off, puttings_on FROM pg_temp.moves(old, legacy) WITH ORDINALITY m (stage, take_off, put_on, place);
    SELECT string_agg(format('ALTER TABLE %s VALIDATE CONSTRAINT %I;', conrelid::regclass, conname), ' ')
    INTO validations FROM pg_constraint WHERE confrelid = old AND convalidated;

    FOREACH statement IN ARRAY coalesce(takings_off, '{}') LOOP
        EXECUTE statement;
    END LOOP;
    EXECUTE format('ALTER TABLE %s RENAME TO %I', tbl, legacy);
    EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES) PARTITION BY RANGE (%I)', tbl, old, key);
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT before_partitioning', tbl);
    -- Default privileges may have given the new table what the old one lacked.
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', tbl, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM pg_class, aclexplode(relacl) WHERE oid = tbl::regclass AND grantee <> relowner
    LOOP
        EXECUTE statement;
    END LOOP;
    FOREACH statement IN ARRAY puttings_on LOOP
        EXECUTE statement;
    END LOOP;
    EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (MINVALUE) TO (%s)', tbl, old, bound);
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT before_partitioning', old);
    -- Partitions continue from the last bound, so a short one leads up to the calendar months.
    IF step = date_trunc('month', step) THEN
        PERFORM snowflake_create_partitions(tbl, midnight, next_month, next_month - midnight);
    END IF;
    PERFORM snowflake_maintain_partitions(tbl, step, ahead);
    RETURN coalesce(validations, '');
END
$$;

-- The constraint would refuse every new row from its bound on, so this never gives up.
CREATE OR REPLACE PROCEDURE pg_temp.drop_constraint(tbl regclass) LANGUAGE plpgsql AS $$
BEGIN
    LOOP
        BEGIN
            EXECUTE format('ALTER TABLE %s DROP CONSTRAINT before_partitioning', tbl);
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(1);
        END;
    END LOOP;
END
$$;

-- The old table takes the new rows until two midnights from now.
SELECT :'table'::regclass AS old, snowflake_min(date_trunc('day', now(), 'UTC') + interval '48 hours') AS bound,
       :'step'::interval AS step, :'ahead'::interval AS ahead \gset
CALL pg_temp.refuse_obstacles(:'old', :'key');

-- Validating reads the table without holding anyone up, and spares ATTACH from reading it.
ALTER TABLE :old DROP CONSTRAINT IF EXISTS before_partitioning,
    ADD CONSTRAINT before_partitioning CHECK (:"key" IS NOT NULL AND :"key" < :bound) NOT VALID;
\set ON_ERROR_STOP off
ALTER TABLE :old VALIDATE CONSTRAINT before_partitioning;
\if :ERROR
\else
    SELECT pg_temp.switch_over(:'old', :'key', :bound, :'step', :'ahead') AS validations \gset
\endif
\set ON_ERROR_STOP on
\if :ERROR
    SET statement_timeout = 0;
    CALL pg_temp.drop_constraint(:'old');
    DO $$ BEGIN RAISE 'the table was left as it was, because of the error above'; END $$;
\endif

RESET lock_timeout;
:validations
