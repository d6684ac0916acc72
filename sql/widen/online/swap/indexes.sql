-- Putting the twins in their indexes' place. The stages are those of swap_statements.

CREATE OR REPLACE FUNCTION snowflake_internal.index_swaps(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (stage integer, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH twin AS MATERIALIZED (SELECT * FROM snowflake_internal.twin_indexes(scope)),
    old AS MATERIALIZED (
        SELECT n.rel, original, namesake, c.*, k.oid AS constraint_id, conname, contype
        FROM snowflake_internal.narrow_indexes(scope) n LEFT JOIN twin USING (original) JOIN pg_class c ON c.oid = original
        LEFT JOIN pg_constraint k ON (k.conrelid, k.conindid) = (n.rel, original) AND k.contype IN ('p', 'u')
    )
    -- The twins, and the sequences that reserve their names, whose originals have been dropped or changed since.
    SELECT 1, ARRAY[snowflake_internal.free_twin_name(objid)]
    FROM snowflake_internal.scaffolding(ARRAY(SELECT rel FROM unnest(scope) WHERE is_narrow))
    WHERE classid = 'pg_class'::regclass AND objsubid = 0 AND objid NOT IN (SELECT namesake::oid FROM twin)
    UNION ALL
    SELECT 5,
        ARRAY(SELECT format('ALTER TABLE %s RENAME COLUMN %I TO %I', namesake, new.attname, former.attname)
              FROM pg_attribute former JOIN pg_attribute new USING (attnum)
              WHERE (former.attrelid, new.attrelid) = (original, namesake) AND former.attname <> new.attname)
        || ARRAY[format('ALTER INDEX %s RENAME TO %I', namesake, relname),
                 CASE WHEN conname IS NOT NULL THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %I', rel, conname,
                     CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, relname) END]
    FROM old WHERE relkind = 'i'
    UNION ALL
    -- ONLY, so that nothing is built.
    SELECT 6, ARRAY[
        CASE WHEN conname IS NULL THEN pg_get_indexdef(original)
             ELSE format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s%s', rel, conname, pg_get_constraintdef(constraint_id),
                         ' WITH (' || snowflake_internal.option_list(reloptions) || ')') END,
        (SELECT format('ALTER INDEX %s SET TABLESPACE %I', original, spcname) FROM pg_tablespace s WHERE s.oid = reltablespace)]
    FROM old WHERE relkind = 'I'
    UNION ALL
    SELECT 7, ARRAY[format('ALTER INDEX %s ATTACH PARTITION %s', inhparent::regclass, original)]
    FROM old JOIN pg_inherits ON inhrelid = original
    UNION ALL
    -- A partitioned index hands its statistics targets down, so it goes first.
    SELECT CASE relkind WHEN 'I' THEN 8 ELSE 9 END,
           snowflake_internal.index_properties(original) || snowflake_internal.comment_statements('pg_constraint', constraint_id)
    FROM old
$$;
