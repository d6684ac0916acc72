CREATE OR REPLACE FUNCTION snowflake_internal.announce_rewrites(scope snowflake_internal.scoped_column[]) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewritten regclass;
BEGIN
    FOR rewritten IN
        SELECT rel FROM unnest(scope) JOIN pg_class c ON c.oid = rel
        WHERE is_narrow AND c.relkind = 'r' GROUP BY rel ORDER BY rel::text
    LOOP
        RAISE NOTICE 'widening rewrites % (%) under an exclusive lock',
            rewritten, pg_size_pretty(pg_total_relation_size(rewritten));
    END LOOP;
END
$$;
