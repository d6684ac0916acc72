-- The swap, which is one transaction.

-- The caller keeps out changes to the tables' schema. `path` comes from safe_path(). It returns the
-- statements that should wait until the locks are gone.
CREATE OR REPLACE FUNCTION snowflake_internal.swap(scope snowflake_internal.scoped_column[], path text) RETURNS text[]
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
    SET default_tablespace = ''
AS $$
DECLARE
    afterwards CONSTANT text[] := ARRAY(
        SELECT DISTINCT format('ANALYZE %s', stxrelid::regclass) FROM pg_statistic_ext
        WHERE oid IN (SELECT snowflake_internal.remade_statistics(scope)));
    usual CONSTANT regclass[] := snowflake_internal.relations_to_lock(scope);
    locked CONSTANT regclass[] := usual || ARRAY(
        SELECT member FROM snowflake_internal.remade_constraints(scope) JOIN pg_constraint ON oid = constraint_id,
                           snowflake_internal.with_partitions(conrelid)
        UNION SELECT snowflake_internal.widened_sequences(scope)
        EXCEPT SELECT unnest(usual));
    relations CONSTANT text[] := locked::text[];
    -- A partitioned table gets these back in the phase validate.
    split CONSTANT oid[] := ARRAY(SELECT constraint_id FROM snowflake_internal.remade_constraints(scope) WHERE is_split);
    inventory text[];
    clearing text[];
    republishing text[];
    dropping text[];
    recreating text[];
    statements text[];
BEGIN
    -- The shadows and the twins keep their statistics, so no query is planned without any.
    PERFORM snowflake_internal.run(format('ANALYZE %s', rel), path)
    FROM (SELECT DISTINCT rel FROM unnest(scope) WHERE is_narrow AND is_root) roots;
    SELECT array_agg(remove), array_agg(restore) INTO clearing, republishing
    FROM (SELECT DISTINCT rel FROM unnest(scope) WHERE is_narrow) tables, snowflake_internal.publication_entries(rel);
    clearing := clearing || snowflake_internal.drop_copier_statements(scope)
        || ARRAY(SELECT format('ALTER SEQUENCE %s AS bigint%s', seq,
                               CASE WHEN seqmax IN (32767, 2147483647) THEN ' MAXVALUE 9223372036854775807' END)
                 FROM snowflake_internal.widened_sequences(scope) seq JOIN pg_sequence ON seqrelid = seq);

    PERFORM snowflake_internal.lock_all(locked, 'ACCESS EXCLUSIVE', path);
    -- Writers are waiting now, so failing is better than waiting for something that wasn't foreseen.
    SET LOCAL lock_timeout = '200ms';
    inventory := snowflake_internal.inventory(relations, split);
    PERFORM snowflake_internal.run_all(clearing, path);
    SELECT array_agg(sql ORDER BY step) FILTER (WHERE phase = 'drop'), array_agg(sql ORDER BY step) FILTER (WHERE phase <> 'drop')
    INTO dropping, recreating FROM snowflake_internal.dependant_statements(scope);
    -- Not inside unnest(), whose argument the planner would work out a second time for an estimate.
    statements := dropping || snowflake_internal.swap_statements(scope) || recreating || republishing
        || snowflake_internal.constraint_trigger_statements(locked);
    PERFORM snowflake_internal.run_in_phase('recreate', statement, path) FROM unnest(statements) statement;
    PERFORM snowflake_internal.refuse_losses(relations, inventory);
    RETURN afterwards;
END
$$;
