-- The steps that remain.

-- build: the statement, for the steps that can't run inside a procedure.
CREATE FUNCTION snowflake_internal.steps(scope snowflake_internal.holder[], undo boolean)
    RETURNS TABLE (step bigint, phase text, lock text, target text, build text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope)),
    narrow AS (SELECT * FROM shadow WHERE is_narrow),
    unprepared AS (
        SELECT FROM narrow WHERE NOT is_prepared
            OR EXISTS (SELECT FROM snowflake_internal.publications(rel) WHERE NOT has_list)
    ),
    twin AS (
        SELECT t.*, c.relkind, i.indisunique FROM snowflake_internal.twin_indexes(scope) t
        JOIN pg_index i ON i.indexrelid = original LEFT JOIN pg_class c ON c.oid = holder WHERE NOT is_built
    ),
    remaining (stage, phase, lock, target, build) AS (
        SELECT 0, 'undo', 'ACCESS EXCLUSIVE', '', NULL FROM shadow WHERE shadow_attnum IS NOT NULL
        UNION
        SELECT 1, 'prepare', 'ACCESS EXCLUSIVE', '', NULL FROM unprepared
        UNION
        SELECT 2, 'backfill', 'SHARE UPDATE EXCLUSIVE', rel::text, NULL FROM narrow WHERE NOT is_proved
        UNION
        -- Unique twins come last, because they can make racing upserts fail for as long as they exist.
        SELECT 3 + indisunique::integer, 'index', CASE relkind WHEN 'i' THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE UPDATE EXCLUSIVE' END,
               original::text, NULL
        FROM twin WHERE holder IS NOT NULL OR EXISTS (SELECT FROM unprepared)
        UNION
        SELECT 3 + indisunique::integer, 'index', 'SHARE UPDATE EXCLUSIVE', original::text, build FROM twin
        UNION
        SELECT 5, 'swap', 'ACCESS EXCLUSIVE', '', NULL FROM narrow
        UNION
        SELECT 6, 'validate', 'SHARE UPDATE EXCLUSIVE', label, NULL FROM snowflake_internal.validations(scope)
        UNION
        SELECT 7, 'switch', 'ACCESS EXCLUSIVE', '', NULL FROM snowflake_internal.sources(scope) WHERE kind <> 'snowflake'
    )
    SELECT row_number() OVER (ORDER BY stage, target COLLATE "C", build NULLS FIRST), phase, lock, target, build
    FROM remaining WHERE (phase = 'undo') = undo
$$;
COMMENT ON FUNCTION snowflake_internal.steps(snowflake_internal.holder[], boolean) IS 'The steps that an online conversion still needs';

CREATE FUNCTION snowflake_internal.is_due(scope snowflake_internal.holder[], phase text, target text) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    place bigint;
    earlier text;
BEGIN
    IF phase <> ALL ('{undo,prepare,backfill,index,swap,validate,switch}') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('"%s" is not a phase of a conversion', phase);
    END IF;
    SELECT min(s.step) FILTER (WHERE (s.phase, s.target) = (is_due.phase, is_due.target) AND s.build IS NULL),
           min(rtrim(s.phase || ' ' || s.target)) FILTER (WHERE s.step = 1)
    INTO place, earlier FROM snowflake_internal.steps(scope, phase = 'undo') s;
    IF place > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('step "%s" cannot run before step "%s"', rtrim(phase || ' ' || target), earlier),
            HINT = 'Call snowflake_convert_plan again for the steps that remain.';
    ELSIF place IS NULL AND phase = 'undo' AND NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'the swap cannot be undone';
    ELSIF place IS NULL THEN
        RAISE NOTICE 'step "%" is not needed any more, skipping', rtrim(phase || ' ' || target);
    END IF;
    RETURN place IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_due(snowflake_internal.holder[], text, text) IS
    'Whether a step has yet to be done; an error if an earlier one has too';

CREATE FUNCTION snowflake_internal.plan(tbl regclass, col name, undo boolean, callers_path text)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    scope CONSTANT snowflake_internal.holder[] := snowflake_internal.scope(ARRAY[tbl], ARRAY[col]);
BEGIN
    RETURN QUERY
        SELECT s.step::integer, s.phase, s.lock, coalesce(s.build, format(
                   'CALL snowflake_internal.run_step(%L, %L, %L%s)', tbl, col, s.phase, ', ' || quote_literal(nullif(s.target, ''))))
        FROM snowflake_internal.steps(scope, undo) s ORDER BY s.step;
    IF FOUND AND NOT undo THEN
        PERFORM snowflake_internal.report(
            ARRAY(SELECT snowflake_internal.online_findings(scope, callers_path)), snowflake_internal.label(tbl, col));
        PERFORM snowflake_internal.announce_online(scope);
        PERFORM snowflake_internal.announce_unseen();
    ELSIF NOT FOUND AND undo AND NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow) THEN
        RAISE WARNING '% is already bigint, and a swap cannot be undone', snowflake_internal.label(tbl, col);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.plan(regclass, name, boolean, text) IS 'The work of snowflake_convert_plan';
