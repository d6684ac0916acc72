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
COMMENT ON FUNCTION snowflake_internal.conversion_steps(snowflake_internal.scoped_column[], boolean, boolean) IS
    'The steps that an online conversion still needs';

CREATE OR REPLACE FUNCTION snowflake_internal.is_due(scope snowflake_internal.scoped_column[], will_switch boolean, phase text)
    RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    place bigint;
    earlier text;
BEGIN
    IF phase <> ALL ('{undo,prepare,backfill,index,swap,validate,switch}') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('"%s" is not a phase of a conversion', phase);
    END IF;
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
    END IF;
    RETURN place IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_due IS 'Whether a step has yet to be done; an error if an earlier one has too';
