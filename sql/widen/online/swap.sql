-- The swap, which is one transaction.

CREATE FUNCTION snowflake_internal.swap_locks(scope snowflake_internal.scoped_column[]) RETURNS regclass[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT usual || ARRAY(
        SELECT conrelid::regclass FROM pg_constraint WHERE oid IN (SELECT snowflake_internal.remade_constraints(scope))
        UNION SELECT snowflake_internal.widened_sequences(scope)
        EXCEPT SELECT unnest(usual))
    FROM snowflake_internal.relations_to_lock(scope) usual
$$;
COMMENT ON FUNCTION snowflake_internal.swap_locks(snowflake_internal.scoped_column[]) IS 'The relations that the swap locks';

-- The caller keeps out changes to the tables' schema. `path` comes from safe_path(). It returns the
-- statements that should wait until the locks are gone.
CREATE FUNCTION snowflake_internal.swap(scope snowflake_internal.scoped_column[], path text) RETURNS text[]
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    tables CONSTANT regclass[] := ARRAY(SELECT DISTINCT rel FROM unnest(scope) WHERE is_narrow);
    afterwards CONSTANT text[] := ARRAY(
        SELECT DISTINCT format('ANALYZE %s', stxrelid::regclass) FROM pg_statistic_ext
        WHERE oid IN (SELECT snowflake_internal.remade_statistics(scope)));
    clearing text[];
    republishing text[];
    dropping text[];
    recreating text[];
BEGIN
    -- The shadows and the twins keep their statistics, so no query is planned without any.
    PERFORM snowflake_internal.run(format('ANALYZE %s', rel), path) FROM unnest(tables) rel;
    SELECT array_agg(remove), array_agg(restore) INTO clearing, republishing
    FROM unnest(tables) rel, snowflake_internal.publication_entries(rel);
    clearing := clearing || snowflake_internal.drop_copier_statements(scope)
        || ARRAY(SELECT format('ALTER SEQUENCE %s AS bigint%s', seq,
                               CASE WHEN seqmax IN (32767, 2147483647) THEN ' MAXVALUE 9223372036854775807' END)
                 FROM snowflake_internal.widened_sequences(scope) seq JOIN pg_sequence ON seqrelid = seq);

    PERFORM snowflake_internal.lock_all(snowflake_internal.swap_locks(scope), 'ACCESS EXCLUSIVE', path);
    -- Writers are waiting now, so failing is better than waiting for something that wasn't foreseen.
    SET LOCAL lock_timeout = '200ms';
    PERFORM snowflake_internal.run_all(clearing, path);
    SELECT array_agg(sql ORDER BY step) FILTER (WHERE phase = 'drop'), array_agg(sql ORDER BY step) FILTER (WHERE phase <> 'drop')
    INTO dropping, recreating FROM snowflake_internal.dependant_statements(scope);
    PERFORM snowflake_internal.run_in_phase('recreate', statement, path)
    FROM unnest(dropping || snowflake_internal.swap_statements(scope) || recreating || republishing) statement;
    RETURN afterwards;
END
$$;
COMMENT ON FUNCTION snowflake_internal.swap(snowflake_internal.scoped_column[], text) IS
    'Puts the shadows in their columns'' place';
