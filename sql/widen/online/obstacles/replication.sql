CREATE OR REPLACE FUNCTION snowflake_internal.online_replication_obstacles(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH widened AS (
        SELECT c.oid::regclass AS rel, c.*,
               EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate
                       AND (indisreplident OR indisprimary AND relreplident = 'd')) AS has_identity_index
        FROM pg_class c WHERE c.oid IN (SELECT rel FROM snowflake_internal.shadows(scope) WHERE is_narrow)
    ),
    published AS (
        SELECT w.*, p.*, p.oid AS publication_id, format('publication %I', pubname) AS object,
               EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid) AS has_schemas
        FROM widened w, pg_publication p
        WHERE relpersistence = 'p' AND (
            puballtables
            OR EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = ANY (snowflake_internal.with_ancestors(rel)))
            OR EXISTS (SELECT FROM pg_publication_namespace WHERE (pnpubid, pnnspid) = (p.oid, relnamespace)))
    )
    SELECT object, format('publishes %s, so it cannot hide the new bigint columns of %s from subscribers',
                          CASE WHEN puballtables THEN 'all tables' ELSE 'a whole schema' END, rel),
           'Publish the tables by name.'
    FROM published WHERE puballtables OR has_schemas
    UNION ALL
    SELECT object, format('belongs to role %s', pubowner::regrole), 'Convert as a member of that role.'
    FROM published WHERE NOT pg_has_role(pubowner, 'USAGE')
    UNION ALL
    -- Only then can it have a column list. The partitions' copiers remember that it had none.
    SELECT object, format('publishes the partitioned table %s, and cannot hide its new bigint columns from subscribers', rel),
           'Give the table a partition, set publish_via_partition_root, and name no partition in the publication too.'
    FROM published p JOIN pg_publication_rel ON (prpubid, prrelid) = (publication_id, rel), LATERAL (
        SELECT bool_or(has_rows) AS has_partitions, count(r.prrelid) AS entries
        FROM snowflake_internal.with_partitions(rel) LEFT JOIN pg_publication_rel r ON (r.prpubid, r.prrelid) = (publication_id, member)
    ) tree
    WHERE relkind = 'p' AND NOT (pubviaroot AND has_partitions AND entries = 1)
    UNION ALL
    -- The backfill needs a replica identity, and FULL allows no column list.
    SELECT object, format('publishes updates or deletes of %s, whose replica identity is not an index', rel),
           'Give the table a primary key as its replica identity, or REPLICA IDENTITY USING INDEX.'
    FROM published WHERE relkind = 'r' AND NOT has_identity_index AND (pubupdate OR pubdelete AND relreplident = 'f')
    UNION ALL
    SELECT 'table ' || rel, 'is both published and subscribed, so the backfill''s updates could overwrite another server''s',
           'Undo any steps that have run, and convert it in place on each server.'
    FROM published WHERE rel IN (SELECT rel FROM snowflake_internal.shadows(scope) WHERE NOT is_proved)
      AND EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = ANY (snowflake_internal.with_ancestors(rel)))
    UNION ALL
    -- It would compare whole rows, shadows included, find none, and skip the change.
    SELECT 'table ' || rel, 'is written by a subscription that has no index to identify its rows by',
           'Give the table a primary key, or REPLICA IDENTITY USING INDEX.'
    FROM widened WHERE rel IN (SELECT srrelid FROM pg_subscription_rel)
      AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = rel AND indimmediate AND (indisprimary OR indisreplident))
$$;
