-- Tables, columns and indexes that can't be converted online. Each `problem` continues its `object`.

CREATE OR REPLACE FUNCTION snowflake_internal.online_table_obstacles(scope snowflake_internal.scoped_column[], path text)
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope) WHERE is_narrow),
    narrow_index AS (SELECT * FROM snowflake_internal.narrow_indexes(scope) JOIN pg_index ON indexrelid = original)
    SELECT *, 'Undo any steps that have run, and widen in place. For a key, see snowflake_convert_check, and call snowflake_convert.' FROM (
        SELECT 'table ' || rel, 'inherits or is inherited' FROM shadow JOIN pg_class c ON c.oid = rel
        WHERE relkind = 'r' AND NOT relispartition AND EXISTS (SELECT FROM pg_inherits WHERE rel IN (inhrelid, inhparent))
        UNION ALL
        SELECT format('column %s.%I', rel, a.attname), 'is generated'
        FROM shadow s JOIN pg_attribute a ON (a.attrelid, a.attnum) = (rel, s.attnum) WHERE attgenerated <> ''
        UNION ALL
        SELECT 'index ' || original,
               CASE WHEN indisexclusion THEN 'belongs to an exclusion constraint, which cannot be built concurrently'
                    ELSE 'belongs to a deferrable constraint, which an index that is built concurrently cannot defer' END
        FROM narrow_index WHERE indisexclusion OR NOT indimmediate
    ) only_in_place
    UNION ALL
    SELECT snowflake_internal.describe_object('pg_constraint'::regclass, root_constraint),
           format('has disabled triggers on %s, which a partitioned table''s foreign key would lose', rel),
           format('Run ALTER TABLE %s ENABLE TRIGGER ALL, and disable them again afterwards.', rel)
    FROM snowflake_internal.switched_constraint_triggers(ARRAY(SELECT rel FROM unnest(scope)))
    WHERE root_constraint IN (SELECT constraint_id FROM snowflake_internal.remade_constraints(scope) WHERE is_split)
    UNION ALL
    SELECT pg_describe_object(c.tableoid, c.oid, 0), 'is not valid, so it could reject the backfill of an old row',
           'Validate or drop it.'
    FROM pg_constraint c
    WHERE conrelid IN (SELECT rel FROM shadow WHERE NOT is_proved) AND contype IN ('c', 'n') AND NOT convalidated
      AND to_jsonb(c) ->> 'conenforced' IS DISTINCT FROM 'false' AND NOT snowflake_internal.is_scaffolding(conrelid, c.tableoid, c.oid)
      AND NOT EXISTS (SELECT FROM snowflake_internal.noted_constraints(scope) JOIN pg_constraint noted ON noted.oid = constraint_id
                      WHERE noted.conname = c.conname AND home = ANY (snowflake_internal.with_ancestors(c.conrelid)))
    UNION ALL
    SELECT format('column %s.%I', attrelid::regclass, attname), 'is a temporary column of another conversion',
           'Take that conversion through its swap, or undo it.'
    FROM snowflake_internal.scaffolding(ARRAY(SELECT rel FROM snowflake_internal.shadows(scope)))
    JOIN pg_attribute ON (attrelid, attnum) = (objid, objsubid)
    WHERE (attrelid, attname) NOT IN (SELECT rel, shadow FROM shadow)
    UNION ALL
    SELECT 'index ' || original, 'is invalid', 'Drop or rebuild it.' FROM narrow_index WHERE NOT indisvalid
    UNION ALL
    -- The client runs the build, so we can't choose the path under which its names are resolved.
    SELECT 'index ' || original, 'has an expression that could pick up another role''s function or operator',
           'Take the schemas in which other roles have overloaded built-in names out of your search_path.'
    FROM snowflake_internal.twin_indexes(scope) JOIN pg_index ON indexrelid = original,
         format('SELECT pg_catalog.current_schemas(true)') schemas
    WHERE NOT is_built AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
      AND NOT snowflake_internal.query_value(schemas, snowflake_internal.safe_path(scope, path))::name[]
              @> snowflake_internal.query_value(schemas, path)::name[]
$$;
