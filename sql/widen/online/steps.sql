-- The steps that remain.

-- build: the statement, for the steps that can't run inside a procedure.
CREATE OR REPLACE FUNCTION snowflake_internal.remaining_steps(scope snowflake_internal.scoped_column[], undo boolean)
    RETURNS TABLE (step bigint, phase text, lock text, target text, build text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope)),
    narrow AS (SELECT * FROM shadow WHERE is_narrow),
    unprepared AS (
        SELECT FROM narrow WHERE NOT is_prepared
            OR EXISTS (SELECT FROM snowflake_internal.publication_entries(rel) WHERE NOT has_list)
    ),
    twin AS (
        SELECT t.*, c.relkind, i.indisunique FROM snowflake_internal.twin_indexes(scope) t
        JOIN pg_index i ON i.indexrelid = original LEFT JOIN pg_class c ON c.oid = namesake WHERE NOT is_built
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
        FROM twin WHERE namesake IS NOT NULL OR EXISTS (SELECT FROM unprepared)
        UNION
        SELECT 3 + indisunique::integer, 'index', 'SHARE UPDATE EXCLUSIVE', original::text, build FROM twin
        UNION
        SELECT 5, 'swap', 'ACCESS EXCLUSIVE', '', NULL FROM narrow
        UNION
        -- Foreign keys act in the order in which they were made, so those that are made again keep theirs.
        SELECT CASE WHEN is_split THEN 6 + made::bigint ELSE 6 END, 'validate',
               CASE WHEN is_split THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE UPDATE EXCLUSIVE' END, label, NULL
        FROM snowflake_internal.pending_validations(scope)
    )
    SELECT row_number() OVER (ORDER BY stage, target COLLATE "C", build NULLS FIRST), phase, lock, target, build
    FROM remaining WHERE (phase = 'undo') = undo
$$;
COMMENT ON FUNCTION snowflake_internal.remaining_steps(snowflake_internal.scoped_column[], boolean) IS
    'The steps that an online widening still needs';
