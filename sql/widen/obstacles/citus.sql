-- What Citus won't let us change in its tables.

CREATE OR REPLACE FUNCTION snowflake_internal.find_citus_limit(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error', label, format('Citus cannot change %s: it is %s.', label, what),
           CASE WHEN what = 'a serial column'
                THEN format('In the same transaction, first run: SET LOCAL citus.multi_shard_modify_mode = sequential; '
                            'ALTER TABLE %s ALTER COLUMN %I DROP DEFAULT%s',
                            rel, attname, '; DROP SEQUENCE ' || owned)
                -- Citus can't undistribute such a table.
                WHEN EXISTS (SELECT FROM pg_attribute WHERE attrelid = rel AND attidentity <> '')
                THEN format('Copy the rows to a table made with (LIKE %s INCLUDING ALL EXCLUDING IDENTITY), '
                            'convert that, and distribute it.', rel)
                ELSE format('Run undistribute_table(%L), convert, and distribute the table again.', rel) END
    FROM unnest(scope) JOIN snowflake_internal.citus_tables() USING (rel), snowflake_internal.source_of(rel, attnum),
         pg_get_serial_sequence(rel::text, attname) owned, LATERAL (
        SELECT CASE WHEN attnum = distributed_by AND (is_narrow OR is_key AND kind <> 'custom') THEN 'the distribution column'
                    WHEN kind = 'identity' AND (is_narrow OR is_key) THEN 'an identity column'
                    WHEN is_narrow AND (kind = 'serial' OR owned IS NOT NULL) THEN 'a serial column' END
    ) obstacle (what)
    WHERE is_root AND what IS NOT NULL
    UNION
    -- Citus refuses ANALYZE in a transaction that has changed a shard on the coordinator.
    SELECT 'warning', 'table ' || rel, format('%s is a Citus table, and will not be analyzed.', rel),
           format('Run ANALYZE %s after the commit.', rel)
    FROM unnest(scope) JOIN snowflake_internal.citus_tables() USING (rel) WHERE is_narrow AND is_root
$$;
