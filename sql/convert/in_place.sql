-- The course of a conversion in place, of one key or of many.

CREATE OR REPLACE FUNCTION snowflake_internal.is_converted(scope snowflake_internal.scoped_column[]) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow)
       AND NOT EXISTS (SELECT FROM snowflake_internal.unswitched_keys(scope))
$$;

-- Converts the keys tbls[i].cols[i]. `subject` names them in a refusal.
CREATE OR REPLACE FUNCTION snowflake_internal.convert_in_place(tbls regclass[], cols name[], subject text, dry_run boolean, callers_path text)
    RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
    -- A recreated view or index names its tablespace, unless that is the database's.
    SET default_tablespace = '' SET quote_all_identifiers = off SET row_security = on
AS $$
DECLARE
    scope snowflake_internal.scoped_column[] := snowflake_internal.scope_of(tbls, cols);
    refusal CONSTANT text := format('cannot convert %s to snowflake IDs', subject);
    needed regclass[];
    path text;
    inventory text[];
    relations text[];
    statement record;
BEGIN
    -- Citus changes a view only in a transaction that has kept to one connection a node.
    IF NOT dry_run AND EXISTS (SELECT FROM unnest(scope) JOIN snowflake_internal.citus_tables() USING (rel)) THEN
        SET LOCAL citus.multi_shard_modify_mode = sequential;
    END IF;
    -- The one finding that can't wait until the tables are locked.
    IF NOT dry_run AND NOT snowflake_internal.is_converted(scope) THEN
        PERFORM snowflake_internal.report_findings(ARRAY(
            SELECT judged FROM snowflake_internal.find_lock_shortage(scope) shortage,
                               snowflake_internal.judge_guess(shortage) judged
            WHERE judged.severity = 'error'), refusal);
    END IF;
    -- Locks come before the checks, so that those still hold when the statements run. The schema may
    -- change while we wait, so look again, and give the locks back before waiting for more.
    WHILE NOT dry_run AND NOT snowflake_internal.is_converted(scope) LOOP
        needed := snowflake_internal.relations_to_lock(scope);
        BEGIN
            PERFORM snowflake_internal.lock_all(needed, 'ACCESS EXCLUSIVE', callers_path);
            scope := snowflake_internal.scope_of(tbls, cols);
            EXIT WHEN needed = snowflake_internal.relations_to_lock(scope);
            RAISE SQLSTATE 'SF001';
        EXCEPTION WHEN SQLSTATE 'SF001' THEN
        END;
    END LOOP;
    IF snowflake_internal.is_converted(scope) THEN
        RETURN;
    END IF;

    PERFORM snowflake_internal.announce_rewrites(scope);
    PERFORM snowflake_internal.report_findings(ARRAY(SELECT snowflake_internal.findings(scope, false, true, callers_path))
        || ARRAY(SELECT snowflake_internal.find_old_snapshot(scope) WHERE NOT dry_run), refusal);

    path := snowflake_internal.safe_path(scope, callers_path);
    IF NOT dry_run THEN
        PERFORM snowflake_internal.announce_last_values(scope);
        relations := needed::text[];
        inventory := snowflake_internal.inventory(relations, ARRAY(
            SELECT id FROM snowflake_internal.key_sources(scope), unnest(ARRAY[seq::oid, default_id]) id WHERE id IS NOT NULL));
    END IF;
    FOR statement IN SELECT * FROM snowflake_internal.conversion_statements(scope) ORDER BY step LOOP
        IF NOT dry_run THEN
            PERFORM snowflake_internal.run_in_phase(statement.phase, statement.sql, path);
        END IF;
        RETURN NEXT statement.sql;
    END LOOP;
    PERFORM snowflake_internal.refuse_losses(relations, inventory) WHERE NOT dry_run;
END
$$;
