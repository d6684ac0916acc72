-- A table that the caller can't read in full counts as having rows.
CREATE OR REPLACE FUNCTION snowflake_internal.may_have_rows(rel regclass, path text) RETURNS boolean
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (
        SELECT FROM snowflake_internal.with_partitions(rel) JOIN pg_class c ON c.oid = member
        WHERE CASE WHEN relkind <> 'r' THEN false
                   WHEN has_table_privilege(member, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE')
                        AND NOT row_security_active(member)
                   THEN snowflake_internal.query_value(format('SELECT true FROM ONLY %s LIMIT 1', member), path)::boolean
                   ELSE true END)
$$;

-- The columns that the swap would move in tables with rows. A shadow is added at the end of the row,
-- and stays there. No search can find the clients that rely on the order, so the user must accept
-- that, once: a conversion that has begun is not asked again. Empty tables are exempt, so that
-- migrations can be replayed on a new database.
CREATE OR REPLACE FUNCTION snowflake_internal.moved_columns(scope snowflake_internal.scoped_column[], path text) RETURNS text
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS MATERIALIZED (SELECT * FROM snowflake_internal.shadows(scope)),
    moved AS MATERIALIZED (
        SELECT rel, attname FROM shadow s
        WHERE NOT EXISTS (SELECT FROM shadow WHERE shadow_attnum IS NOT NULL) AND EXISTS (
            SELECT FROM pg_attribute a WHERE attrelid = s.rel AND a.attnum > s.attnum AND NOT attisdropped
              AND (attrelid, a.attnum) NOT IN (SELECT rel, attnum FROM shadow))
    )
    SELECT string_agg(DISTINCT snowflake_internal.column_label(coalesce(pg_partition_root(rel), rel), attname), ', ')
    FROM moved WHERE snowflake_internal.may_have_rows(rel, path)
$$;
