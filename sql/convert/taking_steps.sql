-- Taking a step. Its text says only which step it is. What it does is worked out when it runs, so a
-- plan that was made days ago can do no harm.

-- A scope whose tables cannot change. This lock keeps out other steps and changes to the schema, but
-- not writers. So all that can be worked out beforehand is worked out under it.
CREATE OR REPLACE FUNCTION snowflake_internal.locked_scope(tbl regclass, cols name[], callers_path text, OUT scope snowflake_internal.scoped_column[])
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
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

-- One transaction of any step but a backfill. Where it can, a step locks one table at a time, since
-- many busy tables are hard to lock together. `afterwards` are statements that take long, and so are
-- to be run when the locks are gone.
CREATE OR REPLACE FUNCTION snowflake_internal.run_step_transaction(
    tbl regclass, cols name[], phase text, callers_path text, OUT afterwards text[], OUT is_done boolean)
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
    SET quote_all_identifiers = off
AS $$
DECLARE
    scope snowflake_internal.scoped_column[] := snowflake_internal.locked_scope(tbl, cols, callers_path);
    path CONSTANT text := snowflake_internal.safe_path(scope, callers_path);
    tables regclass[];
    statements text[];
BEGIN
    afterwards := '{}';
    CASE phase
    WHEN 'swap' THEN
        afterwards := snowflake_internal.swap(scope, path);
    WHEN 'prepare', 'undo' THEN
        scope := snowflake_internal.next_tree(scope, phase = 'undo');
        tables := ARRAY(SELECT rel FROM unnest(scope) ORDER BY NOT is_root);
        statements := CASE phase WHEN 'undo' THEN snowflake_internal.undo_statements(scope)
                                 ELSE snowflake_internal.prepare_statements(scope) END;
    WHEN 'index' THEN
        SELECT array_agg(snowflake_internal.free_twin_name(namesake)), array_remove(array_agg(indrelid), NULL)
        INTO statements, tables FROM snowflake_internal.twin_indexes(scope) LEFT JOIN pg_index ON indexrelid = namesake
        WHERE namesake IS NOT NULL AND NOT is_built;
    WHEN 'validate' THEN
        SELECT * INTO statements, tables FROM snowflake_internal.next_validation(scope);
        IF tables = '{}' THEN
            afterwards := statements;
            is_done := false;
            RETURN;
        END IF;
        statements := statements || snowflake_internal.constraint_trigger_statements(tables);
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
    is_done := phase IN ('index', 'swap', 'switch') OR coalesce(statements, '{}') = '{}';
END
$$;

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

-- Runs one step of a plan, if it is the next. A procedure that commits can have no SET clause.
CREATE OR REPLACE PROCEDURE snowflake_internal.take_step(tbl regclass, cols name[], will_switch boolean, phase text)
    LANGUAGE plpgsql
AS $$
DECLARE
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    scope snowflake_internal.scoped_column[];
    afterwards pg_catalog.text[];
    statement pg_catalog.text;
    is_done boolean := false;
BEGIN
    IF pg_catalog.num_nulls(tbl, cols, phase) OPERATOR(pg_catalog.>) 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = 'no argument of a step may be null';
    END IF;
    -- A transaction block would keep the locks.
    CALL snowflake_internal.refuse_transaction_block();
    COMMIT;
    -- At a higher level, we would see the catalog as it was before we had the locks.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF NOT snowflake_internal.is_due(tbl, cols, will_switch, phase, callers_path) THEN
        RETURN;
    ELSIF phase OPERATOR(pg_catalog.=) 'backfill' THEN
        scope := snowflake_internal.scope_in_table(tbl, cols);
        CALL snowflake_internal.backfill(scope, callers_path);
        RETURN;
    END IF;
    WHILE NOT is_done LOOP
        SELECT * INTO afterwards, is_done FROM snowflake_internal.run_step_transaction(tbl, cols, phase, callers_path);
        COMMIT AND CHAIN;
        FOREACH statement IN ARRAY afterwards LOOP
            PERFORM snowflake_internal.run(statement, callers_path);
            COMMIT AND CHAIN;
        END LOOP;
    END LOOP;
END
$$;
