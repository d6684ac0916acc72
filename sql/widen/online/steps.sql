-- The steps that remain. Working out what a step has to do takes time for each partition. So each
-- phase is one step for all the tables, apart from the builds of indexes, which need none of that.

-- build: the statement, for the steps that can't run inside a procedure.
CREATE OR REPLACE FUNCTION snowflake_internal.remaining_steps(scope snowflake_internal.scoped_column[], undo boolean)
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
    )
    SELECT row_number() OVER (ORDER BY stage, original COLLATE "C"), phase,
           CASE WHEN bool_or(is_exclusive) THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE UPDATE EXCLUSIVE' END, build
    FROM work WHERE (phase = 'undo') = undo GROUP BY stage, phase, original, build
$$;
COMMENT ON FUNCTION snowflake_internal.remaining_steps IS
    'The steps that an online widening still needs';
