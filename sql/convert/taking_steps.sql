-- Taking a step. Its text says only which step it is. What it does is worked out when it runs, so a
-- plan that was made days ago can do no harm.

-- This lock keeps out other steps and changes to the schema, but not writers. So all that can be
-- worked out beforehand is worked out under it.
CREATE OR REPLACE FUNCTION snowflake_internal.locked_scope(tbl regclass, cols name[], callers_path text, OUT scope snowflake_internal.scoped_column[])
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    tables regclass[] := '{}';
    locked regclass[];
BEGIN
    LOOP
        scope := snowflake_internal.scope_in_table(tbl, cols);
        locked := tables;
        tables := ARRAY(SELECT rel FROM unnest(scope) JOIN pg_class c ON c.oid = rel
                        WHERE relkind IN ('r', 'p') AND pg_has_role(relowner, 'USAGE')
                        GROUP BY rel, relispartition ORDER BY relispartition, rel);
        EXIT WHEN tables = locked;
        PERFORM snowflake_internal.lock_all(tables, 'SHARE UPDATE EXCLUSIVE', callers_path);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.locked_scope(regclass, name[], text) IS 'A scope whose tables cannot change';

-- One transaction of any step but a backfill. `afterwards` is what takes long, and so is to be run when
-- that has ended.
CREATE OR REPLACE FUNCTION snowflake_internal.run_step_transaction(
    tbl regclass, cols name[], will_switch boolean, phase text, target text, callers_path text,
    OUT afterwards text[], OUT is_done boolean)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
    SET quote_all_identifiers = off
AS $$
DECLARE
    scope CONSTANT snowflake_internal.scoped_column[] := snowflake_internal.locked_scope(tbl, cols, callers_path);
    tables regclass[];
    path text;
    statements text[];
BEGIN
    is_done := true;
    IF NOT snowflake_internal.is_due(scope, will_switch, phase, target) THEN
        RETURN;
    ELSIF phase IN ('prepare', 'swap', 'switch') THEN
        PERFORM snowflake_internal.report_findings(ARRAY(
            SELECT f FROM snowflake_internal.findings(scope, true, will_switch, callers_path, wants_warnings => false) f
            WHERE severity = 'error'), snowflake_internal.refusal(scope, will_switch));
    END IF;

    path := snowflake_internal.safe_path(scope, callers_path);
    tables := ARRAY(SELECT rel FROM snowflake_internal.shadows(scope) GROUP BY rel ORDER BY bool_or(is_root) DESC, rel);
    CASE phase
    WHEN 'swap' THEN
        afterwards := snowflake_internal.swap(scope, path);
        RETURN;
    WHEN 'prepare' THEN
        statements := snowflake_internal.prepare_statements(scope);
    WHEN 'undo' THEN
        statements := snowflake_internal.undo_statements(scope);
    WHEN 'index' THEN
        SELECT ARRAY[snowflake_internal.free_twin_name(namesake)], ARRAY(SELECT indrelid FROM pg_index WHERE indexrelid = namesake)
        INTO statements, tables FROM snowflake_internal.twin_indexes(scope) WHERE original::text = target;
    WHEN 'validate' THEN
        SELECT * INTO statements, tables FROM snowflake_internal.next_validation(scope, target);
        is_done := NOT EXISTS (SELECT FROM snowflake_internal.pending_validations(scope) WHERE label = target AND is_split);
        IF tables = '{}' THEN
            afterwards := statements;
            RETURN;
        END IF;
    WHEN 'switch' THEN
        statements := ARRAY(SELECT sql FROM snowflake_internal.conversion_statements(scope) ORDER BY step);
        tables := snowflake_internal.relations_to_lock(scope);
    END CASE;
    PERFORM snowflake_internal.lock_all(tables, 'ACCESS EXCLUSIVE', path);
    IF tables <> '{}' THEN
        -- Writers are waiting now, so failing is better than waiting for something that wasn't foreseen.
        SET LOCAL lock_timeout = '200ms';
    END IF;
    PERFORM snowflake_internal.announce_last_values(scope) WHERE phase = 'switch';
    PERFORM snowflake_internal.run_definition(statement, path) FROM unnest(statements) statement;
    is_done := phase <> 'validate' OR NOT EXISTS (SELECT FROM snowflake_internal.noted_constraints(scope) WHERE label = target);
END
$$;
COMMENT ON FUNCTION snowflake_internal.run_step_transaction(regclass, name[], boolean, text, text, text) IS
    'Runs one transaction of a step';

-- PostgreSQL's own error for a COMMIT in a transaction block gives no cause. Inside a handler, a COMMIT
-- fails anywhere, but only in such a block does it fail in the same words as under EXECUTE.
CREATE OR REPLACE PROCEDURE snowflake_internal.refuse_transaction_block()
    LANGUAGE plpgsql
AS $$
DECLARE
    own_failure pg_catalog.text;
BEGIN
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        own_failure := SQLERRM;
    END;
    EXECUTE 'DO ''BEGIN COMMIT; END''';
EXCEPTION WHEN invalid_transaction_termination THEN
    IF SQLERRM OPERATOR(pg_catalog.=) own_failure THEN
        RAISE invalid_transaction_termination USING
            MESSAGE = 'a step of an online conversion cannot run inside a transaction block',
            HINT = 'Send each step by itself, with autocommit. In a migration, set atomic = False for Django, '
                   'or call disable_ddl_transaction! for Rails.';
    END IF;
END
$$;
COMMENT ON PROCEDURE snowflake_internal.refuse_transaction_block() IS 'Fails where a procedure cannot commit';

-- A procedure that commits can have no SET clause.
CREATE OR REPLACE PROCEDURE snowflake_internal.take_step(
    tbl regclass, cols name[], will_switch boolean, phase text, target text)
    LANGUAGE plpgsql
AS $$
DECLARE
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    scope snowflake_internal.scoped_column[];
    afterwards pg_catalog.text[];
    is_done boolean;
BEGIN
    IF pg_catalog.num_nulls(tbl, cols, phase, target) OPERATOR(pg_catalog.>) 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = 'no argument of a step may be null';
    END IF;
    -- A transaction block would keep the locks.
    CALL snowflake_internal.refuse_transaction_block();
    LOOP
        COMMIT;
        -- At a higher level, we would see the catalog as it was before we had the locks.
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        IF phase OPERATOR(pg_catalog.=) 'backfill' THEN
            scope := snowflake_internal.scope_in_table(tbl, cols);
            IF snowflake_internal.is_due(scope, will_switch, phase, target) THEN
                CALL snowflake_internal.backfill(scope, target::pg_catalog.regclass, callers_path);
            END IF;
            RETURN;
        END IF;
        SELECT * INTO afterwards, is_done
        FROM snowflake_internal.run_step_transaction(tbl, cols, will_switch, phase, target, callers_path);
        COMMIT;
        PERFORM snowflake_internal.run_all(afterwards, callers_path);
        EXIT WHEN is_done;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE snowflake_internal.take_step(regclass, name[], boolean, text, text) IS
    'Runs one step of a plan, if it is the next';
