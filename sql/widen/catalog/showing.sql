-- The columns of tables and views that show the keys' values.
CREATE OR REPLACE FUNCTION snowflake_internal.showing_columns(scope snowflake_internal.scoped_column[]) RETURNS TABLE (rel regclass, col name)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH RECURSIVE shown (rel, col, attnum) AS (
        SELECT rel::oid, attname, attnum FROM unnest(scope)
        UNION
        SELECT next.* FROM shown, LATERAL (
            SELECT ev_class, a.attname, a.attnum
            FROM pg_depend JOIN pg_rewrite w ON (classid, objid, rulename) = ('pg_rewrite'::regclass, w.oid, '_RETURN')
            JOIN pg_attribute a ON attrelid = ev_class
            WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, shown.rel, shown.attnum)
              -- A view's tree records the column that each of its own comes from.
              AND (a.attnum IN (SELECT origin[1]::smallint FROM regexp_matches(ev_action::text, format(
                  ':resno (\d+) :resname [^:]* :ressortgroupref \d+ :resorigtbl %s :resorigcol %s ', shown.rel, shown.attnum
              ), 'g') origin) OR snowflake_internal.folded(a.attname) IN (
                  SELECT computed[1] FROM regexp_matches(snowflake_internal.searchable(pg_get_viewdef(ev_class)), format(
                      '\m(?:min|max|coalesce|greatest|least)[(](?:[^\n]*[ .])?%s[,)][^\n]* as ([^,\n]+)',
                      snowflake_internal.name_pattern(ARRAY[shown.col::text])), 'g') computed))
              AND atttypid = ANY ('{smallint,integer,bigint}'::regtype[])
            OFFSET 0
        ) next
    )
    SELECT rel, col FROM shown
$$;

-- The columns of materialized views that hold the keys' values. Their indexes must take the new IDs,
-- like a table's.
CREATE OR REPLACE FUNCTION snowflake_internal.materialized_columns(scope snowflake_internal.scoped_column[])
    RETURNS snowflake_internal.scoped_column[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT ROW(rel, attnum, col, atttypid, snowflake_internal.column_label(rel, col), false, false,
                   atttypid <> 'bigint'::regtype, NULL)::snowflake_internal.scoped_column
        FROM snowflake_internal.showing_columns(scope) JOIN pg_class c ON c.oid = rel
        JOIN pg_attribute ON (attrelid, attname) = (rel, col) WHERE relkind = 'm'
          -- Following the views is slow, and most databases have nothing to find.
          AND EXISTS (SELECT FROM pg_class WHERE relkind = 'm'))
$$;
