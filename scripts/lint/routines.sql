-- Reports each fault in the routines that initdb didn't make, and fails if there is one.
SET check_function_bodies = on;
SET search_path = public;
CREATE TEMPORARY TABLE routines AS
    SELECT p.oid::regprocedure AS routine, lanname FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE p.oid >= 16384 AND prorettype <> 'trigger'::regtype;
CREATE EXTENSION plpgsql_check;

-- What we read of other extensions' catalogs, where they are installed.
CREATE TABLE pg_temp.pg_dist_partition (logicalrelid regclass, partmethod "char", partkey text, colocationid integer);
CREATE SCHEMA pglogical
    CREATE TABLE replication_set_table (set_reloid regclass)
    CREATE TABLE subscription (sub_name name, sub_force_text_transfer boolean);

DO $$
DECLARE
    fault record;
    faults integer := 0;
BEGIN
    FOR fault IN
        SELECT * FROM routines, plpgsql_check_function_tb(routine, fatal_errors => false)
        WHERE lanname = 'plpgsql' AND NOT (level <> 'error' AND (
            -- It takes every literal in quotes for text that is cast.
            sqlstate = '42804' AND detail LIKE 'cast "text" value%'
            -- It can't tell that a loop always returns, nor follow a row among several results.
            OR sqlstate = '2F005' OR message LIKE 'composite OUT variable%'))
          -- Its COMMIT is meant to fail.
          AND NOT (routine::text LIKE '%refuse_transaction_block()' AND message LIKE 'cannot commit%')
    LOOP
        RAISE WARNING '%, line %: %', fault.routine, coalesce(fault.lineno, 0), concat_ws('; ', fault.message, fault.detail);
        faults := faults + 1;
    END LOOP;

    FOR fault IN SELECT routine FROM routines WHERE lanname = 'sql' LOOP
        BEGIN
            EXECUTE pg_get_functiondef(fault.routine);
        EXCEPTION WHEN OTHERS THEN
            RAISE WARNING '%: %', fault.routine, SQLERRM;
            faults := faults + 1;
        END;
    END LOOP;
    IF faults > 0 THEN
        RAISE 'faults in the SQL: %', faults;
    END IF;
END
$$;
