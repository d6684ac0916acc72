-- All sessions share one table of locks, so a conversion that overflows it makes others fail too.

CREATE OR REPLACE FUNCTION snowflake_internal.find_lock_shortage(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- A rewrite locks the table, its copy, the copy's two types, both TOAST tables with their indexes, and the
    -- table's indexes. What is made again is locked twice, with its parts: a foreign key has four triggers. A key
    -- has a sequence and two defaults. On real schemas this is within a quarter of what pg_locks shows.
    WITH needed (locks) AS MATERIALIZED (
        SELECT sum(locks)::bigint FROM (
            SELECT CASE WHEN NOT is_rewritten THEN 1 WHEN reltoastrelid = 0 THEN 4 ELSE 8 END + 3 * keys
                   + (SELECT count(*) FROM pg_index WHERE indrelid = rel)
            FROM (SELECT rel, bool_or(is_narrow) AS is_rewritten, count(*) FILTER (WHERE is_key) AS keys FROM unnest(scope) GROUP BY rel) tables
            JOIN pg_class c ON c.oid = rel
            UNION ALL
            SELECT CASE WHEN contype = 'f' OR classid = 'pg_rewrite'::regclass THEN 12 WHEN conindid <> 0 THEN 3 ELSE 2 END
            FROM (SELECT DISTINCT classid, objid FROM snowflake_internal.users_of_narrow(scope)) remade
            LEFT JOIN pg_constraint k ON (classid, objid) = (k.tableoid, k.oid)
        ) parts (locks)
    )
    SELECT 'guess', 'max_locks_per_transaction',
           format('The conversion takes about %s locks, so it needs max_locks_per_transaction = %s.', locks, ceil(locks / processes)),
           'Set that and restart, standbys first, or convert fewer keys at a time.'
    FROM needed, (
        SELECT sum(current_setting(name)::numeric) AS processes
        FROM unnest('{max_connections,autovacuum_max_workers,max_worker_processes,max_wal_senders,max_prepared_transactions}'::text[]) name
    ) server
    WHERE locks > processes * current_setting('max_locks_per_transaction')::integer
$$;
