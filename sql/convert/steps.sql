-- The order of an online conversion's steps.

CREATE OR REPLACE FUNCTION snowflake_internal.conversion_steps(scope snowflake_internal.scoped_column[], will_switch boolean, undo boolean)
    RETURNS TABLE (step bigint, phase text, lock text, build text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH widening AS (SELECT * FROM snowflake_internal.remaining_steps(scope, undo))
    TABLE widening
    UNION ALL
    SELECT (SELECT count(*) + 1 FROM widening), 'switch', 'ACCESS EXCLUSIVE', NULL
    WHERE will_switch AND NOT undo AND EXISTS (SELECT FROM snowflake_internal.unswitched_keys(scope))
$$;
COMMENT ON FUNCTION snowflake_internal.conversion_steps IS
    'The steps that an online conversion still needs';

-- Returns false for a step that has been done. It fails if an earlier step has not, or if something
-- is in the way.
CREATE OR REPLACE FUNCTION snowflake_internal.is_due(
    tbl regclass, cols name[], will_switch boolean, phase text, callers_path text) RETURNS boolean
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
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
    INTO place, earlier FROM snowflake_internal.conversion_steps(scope, will_switch, phase = 'undo') s;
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
            WHERE severity = 'error'), snowflake_internal.refusal(scope, will_switch));
    END IF;
    RETURN place IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_due IS 'Whether a step is the next to run';
