-- Working out what a step has to do takes time for each partition. So each phase is one step for all
-- the tables, apart from the builds of indexes, which need none of that.

-- build: the statement, for the steps that can't run inside a procedure.
CREATE OR REPLACE FUNCTION snowflake_internal.remaining_steps(
    scope snowflake_internal.scoped_column[], will_switch boolean, undo boolean)
    RETURNS TABLE (step bigint, phase text, lock text, build text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope)),
    unprepared AS (SELECT FROM snowflake_internal.next_tree(scope, false) tree WHERE cardinality(tree) > 0),
    twin AS (SELECT * FROM snowflake_internal.twin_indexes(scope) WHERE NOT is_built),
    work (stage, phase, is_exclusive, original, build) AS (
        SELECT 0, 'undo', true, NULL, NULL FROM shadow WHERE shadow_attnum IS NOT NULL
        UNION
        SELECT 1, 'prepare', true, NULL, NULL FROM unprepared
        UNION
        SELECT 2, 'backfill', false, NULL, NULL FROM shadow WHERE is_narrow AND NOT is_proved
        UNION
        SELECT 3, 'index', namesake IN (SELECT indexrelid FROM pg_index), NULL, NULL
        FROM twin WHERE namesake IS NOT NULL OR EXISTS (TABLE unprepared)
        UNION
        -- Unique twins come last, because they can make racing upserts fail for as long as they exist.
        SELECT 4 + indisunique::integer, 'index', false, original::text, build
        FROM twin JOIN pg_index ON indexrelid = original
        UNION
        SELECT 6, 'swap', true, NULL, NULL FROM shadow WHERE is_narrow
        UNION
        SELECT 7, 'validate', is_split, NULL, NULL
        FROM snowflake_internal.remade_constraints(scope) JOIN pg_constraint ON oid = constraint_id WHERE convalidated
        UNION
        SELECT 7, 'validate', home <> conrelid, NULL, NULL
        FROM snowflake_internal.noted_constraints(scope) JOIN pg_constraint ON oid = constraint_id
        UNION
        SELECT 8, 'switch', true, NULL, NULL FROM snowflake_internal.unswitched_keys(scope) WHERE will_switch
    )
    SELECT row_number() OVER (ORDER BY stage, original COLLATE "C"), phase,
           CASE WHEN bool_or(is_exclusive) THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE UPDATE EXCLUSIVE' END, build
    FROM work WHERE (phase = 'undo') = undo GROUP BY stage, phase, original, build
$$;

-- Returns false for a step that has been done. It fails if an earlier step has not, or if something is
-- in the way.
CREATE OR REPLACE FUNCTION snowflake_internal.is_due(
    tbl regclass, cols name[], will_switch boolean, phase text, callers_path text) RETURNS boolean
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    scope snowflake_internal.scoped_column[];
    place bigint;
    earlier text;
BEGIN
    IF phase <> ALL ('{undo,prepare,backfill,index,swap,validate,switch}') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('"%s" is not a phase of a conversion', phase);
    END IF;
    -- A backfill changes no schema, so it need not make autovacuum yield.
    scope := CASE phase WHEN 'backfill' THEN snowflake_internal.scope_in_table(tbl, cols)
                        ELSE snowflake_internal.locked_scope(tbl, cols, callers_path) END;
    SELECT min(s.step) FILTER (WHERE s.phase = is_due.phase AND s.build IS NULL), min(s.phase) FILTER (WHERE s.step = 1)
    INTO place, earlier FROM snowflake_internal.remaining_steps(scope, will_switch, phase = 'undo') s;
    IF place > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('step "%s" cannot run before step "%s"', phase, earlier),
            HINT = 'Ask for the plan again, and run the steps that it gives.';
    ELSIF place IS NULL AND phase = 'undo' AND NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'the swap cannot be undone';
    ELSIF place IS NULL THEN
        RAISE NOTICE 'step "%" is not needed any more, skipping', phase;
    ELSIF phase IN ('prepare', 'swap', 'switch') THEN
        PERFORM snowflake_internal.report_findings(ARRAY(
            SELECT f FROM snowflake_internal.findings(scope, true, will_switch, callers_path, wants_warnings => false) f
            WHERE severity = 'error'
            UNION ALL
            SELECT judged FROM snowflake_internal.find_django_key(scope, true, callers_path) key,
                               snowflake_internal.judge_guess(key) judged
            WHERE phase = 'switch' AND judged.severity = 'error'), snowflake_internal.refusal(scope, will_switch));
    END IF;
    RETURN place IS NOT NULL;
END
$$;
