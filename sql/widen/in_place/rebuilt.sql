-- Widening rebuilds a column's indexes and statistics, and PostgreSQL forgets some of their settings.
-- A partition's index is made anew from its parent's, so it loses even its name and its role as the
-- replica identity, without which a published table can't be updated.

CREATE OR REPLACE FUNCTION snowflake_internal.rename_partition_index(root regclass, partition regclass, wanted name, path text)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rebuilt CONSTANT regclass := (SELECT indexrelid FROM pg_index WHERE indrelid = partition
                                  AND root IN (SELECT pg_partition_ancestors(indexrelid)));
    namesake CONSTANT regclass := (SELECT oid FROM pg_class WHERE relname = wanted
                                   AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = partition));
BEGIN
    IF namesake = rebuilt THEN
        RETURN;
    ELSIF namesake IS NOT NULL THEN
        -- Another rebuilt index got the name, and will get its own back in its turn.
        PERFORM snowflake_internal.run(format('ALTER INDEX %s RENAME TO snowflake_%s', namesake, namesake::oid), path);
    END IF;
    PERFORM snowflake_internal.run(format('ALTER INDEX %s RENAME TO %I', rebuilt, wanted), path);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.partition_index_statements(index regclass) RETURNS text[]
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY[
        CASE WHEN i.relname <> t.relname || '_pkey' THEN format(
            'SELECT snowflake_internal.rename_partition_index(%L, %L, %L, pg_catalog.current_setting(''search_path''))',
            root.oid::regclass, t.oid::regclass, i.relname) END,
        CASE WHEN i.relkind = 'i' AND i.reloptions IS DISTINCT FROM root.reloptions THEN 'ALTER INDEX ' || index || ' '
            || concat_ws(', ', 'RESET (' || (SELECT string_agg(quote_ident(option_name), ', ')
                                             FROM pg_options_to_table(root.reloptions)) || ')',
                         'SET (' || snowflake_internal.option_list(i.reloptions) || ')') END,
        CASE WHEN i.reltablespace <> root.reltablespace THEN format('ALTER INDEX %s SET TABLESPACE %I', index, (
            SELECT spcname FROM pg_tablespace s, pg_database
            WHERE datname = current_database() AND s.oid = coalesce(nullif(i.reltablespace, 0), dattablespace))) END,
        CASE WHEN obj_description(root.oid, 'pg_class') IS NOT NULL THEN format('COMMENT ON INDEX %s IS NULL', index) END]
        || snowflake_internal.index_properties(index)
        || (SELECT snowflake_internal.comment_statements('pg_constraint', refobjid) FROM pg_depend
            WHERE (classid, objid, refclassid, deptype) = ('pg_class'::regclass, index, 'pg_constraint'::regclass, 'i'))
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_class t ON t.oid = indrelid
    JOIN pg_class root ON root.oid = pg_partition_root(index)
    WHERE indexrelid = index;
END
$$;

-- Restores what widening makes indexes, statistics and inherited checks forget.
CREATE OR REPLACE FUNCTION snowflake_internal.restoring_statements(scope snowflake_internal.scoped_column[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH rebuilt AS MATERIALIZED (
        SELECT DISTINCT classid, objid FROM snowflake_internal.users_of_narrow(scope) WHERE used_view IS NULL
    )
    SELECT array_remove(ARRAY(
        SELECT statement FROM pg_class, unnest(
            CASE WHEN relispartition THEN snowflake_internal.partition_index_statements(oid)
                 ELSE snowflake_internal.index_targets(oid) || snowflake_internal.extension_statements('pg_class', oid) END
        ) WITH ORDINALITY statements (statement, part)
        WHERE relkind IN ('i', 'I') AND oid IN (
            SELECT objid FROM rebuilt WHERE classid = 'pg_class'::regclass
            UNION
            SELECT conindid FROM rebuilt JOIN pg_constraint k ON k.oid = objid
            WHERE classid = 'pg_constraint'::regclass AND contype <> 'f')
        ORDER BY oid, part
    ) || ARRAY(
        SELECT unnest(snowflake_internal.statistics_properties(objid)) FROM rebuilt JOIN pg_statistic_ext s ON s.oid = objid
        WHERE classid = 'pg_statistic_ext'::regclass AND pg_has_role(stxowner, 'USAGE')
          AND (stxstattarget >= 0 OR pg_get_userbyid(stxowner) <> current_user)
    ) || ARRAY(
        SELECT unnest(snowflake_internal.comment_statements('pg_constraint', objid)) FROM rebuilt JOIN pg_constraint k ON k.oid = objid
        WHERE classid = 'pg_constraint'::regclass AND contype = 'c' AND NOT conislocal
    ), NULL)
$$;
