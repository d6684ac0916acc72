-- Running a step. Its text says only which step it is. What it does is worked out when it runs, so a
-- plan that was made days ago can do no harm.

-- Every step but a backfill is one transaction. It returns what is to be run after that has ended.
CREATE FUNCTION snowflake_internal.run_atomic_step(tbl regclass, col name, phase text, target text, callers_path text)
    RETURNS text[]
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
    SET quote_all_identifiers = off
AS $$
DECLARE
    scope snowflake_internal.scoped_column[];
    tables regclass[] := '{}';
    locked regclass[];
    path text;
    statements text[];
BEGIN
    -- This lock keeps out other steps and changes to the schema, but not writers. So all that can be
    -- worked out beforehand is worked out under it.
    LOOP
        scope := snowflake_internal.scope_of(ARRAY[tbl], ARRAY[col]);
        locked := tables;
        tables := ARRAY(SELECT DISTINCT rel FROM unnest(scope) JOIN pg_class c ON c.oid = rel
                        WHERE relkind = 'r' AND pg_has_role(relowner, 'USAGE') ORDER BY 1);
        EXIT WHEN tables = locked;
        PERFORM snowflake_internal.lock_all(tables, 'SHARE UPDATE EXCLUSIVE', callers_path);
    END LOOP;
    IF NOT snowflake_internal.is_due(scope, phase, target) THEN
        RETURN NULL;
    ELSIF phase IN ('prepare', 'swap', 'switch') THEN
        PERFORM snowflake_internal.report_findings(
            ARRAY(SELECT one FROM snowflake_internal.findings(scope, true, true, callers_path, false) one WHERE severity = 'error'),
            snowflake_internal.column_label(tbl, col));
    END IF;

    path := snowflake_internal.safe_path(scope, callers_path);
    tables := ARRAY(SELECT DISTINCT rel FROM snowflake_internal.shadows(scope));
    CASE phase
    WHEN 'swap' THEN
        RETURN snowflake_internal.swap(scope, path);
    WHEN 'prepare' THEN
        statements := snowflake_internal.prepare_statements(scope);
    WHEN 'undo' THEN
        statements := snowflake_internal.undo_statements(scope);
    WHEN 'index' THEN
        SELECT ARRAY[snowflake_internal.free_twin_name(namesake)], ARRAY(SELECT indrelid FROM pg_index WHERE indexrelid = namesake)
        INTO statements, tables FROM snowflake_internal.twin_indexes(scope) WHERE original::text = target;
    WHEN 'validate' THEN
        SELECT v.statements, '{}' INTO statements, tables FROM snowflake_internal.pending_validations(scope) v WHERE label = target;
    WHEN 'switch' THEN
        statements := ARRAY(SELECT sql FROM snowflake_internal.conversion_statements(scope) ORDER BY step);
        tables := snowflake_internal.relations_to_lock(scope);
    END CASE;
    PERFORM snowflake_internal.lock_all(tables, 'ACCESS EXCLUSIVE', path);
    IF tables <> '{}' THEN
        -- Writers are waiting now, so failing is better than waiting for something that wasn't foreseen.
        SET LOCAL lock_timeout = '200ms';
    END IF;
    PERFORM snowflake_internal.run_all(statements, path);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.run_atomic_step(regclass, name, text, text, text) IS
    'Runs a step that is one transaction';

-- A procedure that commits can have no SET clause.
CREATE PROCEDURE snowflake_internal.run_step(tbl regclass, col name, phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
DECLARE
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    scope snowflake_internal.scoped_column[];
    afterwards pg_catalog.text[];
BEGIN
    -- This fails in a transaction block, which would keep the locks. And at a higher isolation level,
    -- we would see the catalog as it was before we had them.
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    col := snowflake_internal.column_meant(tbl, col);
    IF phase OPERATOR(pg_catalog.=) 'backfill' THEN
        scope := snowflake_internal.scope_of(ARRAY[tbl], ARRAY[col]);
        IF snowflake_internal.is_due(scope, phase, target) THEN
            CALL snowflake_internal.backfill(scope, target::pg_catalog.regclass, callers_path);
        END IF;
    ELSE
        afterwards := snowflake_internal.run_atomic_step(tbl, col, phase, target, callers_path);
        COMMIT;
        PERFORM snowflake_internal.run_all(afterwards, callers_path);
    END IF;
END
$$;
COMMENT ON PROCEDURE snowflake_internal.run_step(regclass, name, text, text) IS
    'Runs one step of snowflake_convert_plan, if it is the next';
