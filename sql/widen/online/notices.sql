-- What a user should know before running the steps that remain.

CREATE OR REPLACE FUNCTION snowflake_internal.announce_online(scope snowflake_internal.scoped_column[]) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    it record;
BEGIN
    -- Each row gets a second version, with entries in every index and 8 more bytes a shadow. A twin is
    -- taken to be half as large again as its original.
    FOR it IN
        SELECT rel, pg_relation_size(rel) + pg_indexes_size(rel) + 8 * count(*) * greatest(min(reltuples), 0)::bigint
                    + (SELECT coalesce(sum(pg_relation_size(original)), 0)::bigint * 3 / 2
                       FROM snowflake_internal.twin_indexes(scope) t WHERE t.rel = s.rel) AS bytes
        FROM snowflake_internal.shadows(scope) s JOIN pg_class c ON c.oid = rel
        WHERE NOT is_proved GROUP BY rel ORDER BY rel::text
    LOOP
        RAISE NOTICE '% needs up to about % more space, and at least as much WAL', it.rel, pg_size_pretty(it.bytes);
    END LOOP;
    FOR it IN SELECT format('%s.%I', rel, attname) AS label FROM snowflake_internal.shadows(scope) WHERE is_root ORDER BY 1 LOOP
        RAISE NOTICE '% will become the last column at the swap', it.label;
    END LOOP;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOR it IN SELECT label FROM snowflake_internal.pending_validations(scope) WHERE is_split ORDER BY 1 LOOP
        RAISE NOTICE 'a partition that is added after the swap lacks foreign key % until its validation', it.label;
    END LOOP;
    RAISE WARNING 'statements that take columns by position must name them first' USING
        DETAIL = 'Until the swap, SELECT * and COPY have more columns, and a NATURAL JOIN can miss rows. '
                 'After it, an INSERT without a column list puts values in the wrong columns.';
    RAISE NOTICE 'recycle connection pools after the phases prepare and swap' USING
        DETAIL = 'PostgreSQL rejects a prepared statement whose result type has changed.';
    RAISE NOTICE 'two kinds of write may need a retry' USING
        DETAIL = 'Under REPEATABLE READ or SERIALIZABLE, an update can collide with the backfill. From the phase '
                 'index until the swap, so can two INSERT ... ON CONFLICT that add the same key at the same instant.',
        HINT = 'If yours race like that, run the phases index and swap together.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_online(snowflake_internal.scoped_column[]) IS 'Tells what an online conversion costs';
