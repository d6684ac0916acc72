-- The scope of a conversion is the columns that it touches.

CREATE OR REPLACE FUNCTION snowflake_internal.column_label(tbl regclass, col name) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
    SELECT format('%s.%I', tbl, col)
$$;

-- The keys tbls[i].cols[i], and every column that refers to one through foreign keys, each once. The
-- rest of a conversion takes this array, so work it out once, and again after taking locks.
CREATE OR REPLACE FUNCTION snowflake_internal.scope_of(tbls regclass[], cols name[]) RETURNS snowflake_internal.scoped_column[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reached (rel, attname, key_table) AS (
        SELECT tbl::oid, col, tbl::oid FROM unnest(tbls, cols) asked (tbl, col)
        UNION
        SELECT next.* FROM reached r, LATERAL (
            SELECT inhrelid, r.attname, r.key_table FROM pg_inherits WHERE inhparent = r.rel
            UNION ALL
            -- An inherited column can be widened only through its parent.
            SELECT inhparent, r.attname, NULL FROM pg_inherits
            JOIN pg_attribute a ON (a.attrelid, a.attname) = (inhparent, r.attname)
            WHERE inhrelid = r.rel AND r.key_table IS NULL
            UNION ALL
            -- Through pg_depend, since pg_constraint has no index on the referenced table.
            SELECT c.conrelid, referrer.attname, NULL
            FROM pg_attribute a, pg_depend d, pg_constraint c,
                 unnest(c.conkey, c.confkey) pair (referring, referenced), pg_attribute referrer
            WHERE (a.attrelid, a.attname) = (r.rel, r.attname)
              AND (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, r.rel, a.attnum)
              AND (d.classid, d.objid) = ('pg_constraint'::regclass, c.oid)
              AND c.confrelid = r.rel AND pair.referenced = a.attnum
              AND (referrer.attrelid, referrer.attnum) = (c.conrelid, pair.referring)
            OFFSET 0
        ) next
    )
    SELECT ARRAY(
        SELECT ROW(a.attrelid, a.attnum, a.attname, a.atttypid, snowflake_internal.column_label(a.attrelid, a.attname),
                   r.key_table IS NOT NULL, a.attinhcount = 0,
                   snowflake_internal.is_narrow_integer(a.atttypid), r.key_table)::snowflake_internal.scoped_column
        FROM (SELECT rel, attname, min(key_table) AS key_table FROM reached GROUP BY 1, 2) r
        JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.rel, r.attname)
        ORDER BY a.attrelid, a.attnum)
$$;
