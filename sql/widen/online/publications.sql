-- A table's publications, and how to hide its shadows from them. A subscriber would stop at a column
-- that it lacks, so a publication with no column list is given one. The copiers' arguments remember
-- which publications those are. A table's entry can only be changed by `remove`, followed by `hide` or
-- `restore`.
CREATE OR REPLACE FUNCTION snowflake_internal.publication_entries(rel regclass)
    RETURNS TABLE (pubname name, has_list boolean, had_no_list boolean, remove text, hide text, restore text)
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT p.pubname, r.prattrs IS NOT NULL, had_no_list, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', p.pubname, rel),
           concat(add, list, row_filter), concat(add, CASE WHEN NOT had_no_list THEN list END, row_filter)
    FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid, decode('00', 'hex') nul,
    LATERAL (
        SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s', p.pubname, rel),
               ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')',
               ' WHERE (' || pg_get_expr(r.prqual, rel) || ')',
               r.prattrs IS NULL OR EXISTS (
                   SELECT FROM snowflake_internal.with_partitions(rel) JOIN pg_trigger t ON tgrelid = member
                   WHERE snowflake_internal.is_scaffolding(member, t.tableoid, t.oid)
                     AND position(nul || convert_to(p.pubname, getdatabaseencoding()) || nul IN nul || tgargs) > 0)
        FROM pg_attribute
        WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped
          AND NOT snowflake_internal.is_scaffolding(rel, 'pg_class'::regclass, rel, attnum)
          -- From 18, a publication may include stored generated columns.
          AND coalesce(attnum = ANY (r.prattrs::smallint[]),
                       attgenerated::text IN ('', to_jsonb(p) ->> 'pubgencols'))
    ) parts (add, list, row_filter, had_no_list)
    WHERE r.prrelid = rel
$$;
