-- Moving an existing column to snowflake_next().

CREATE FUNCTION snowflake_internal.statements(tbl regclass, col name) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (SELECT * FROM snowflake_internal.scope(tbl, col) WHERE is_narrow),
    source AS (SELECT * FROM snowflake_internal.sources(tbl, col)),
    statement (phase, sql) AS (
        SELECT 1, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, col)
        FROM source WHERE kind = 'identity' AND seq IS NOT NULL
        UNION
        -- One statement a table, so that it is rewritten once.
        SELECT 2, format('ALTER TABLE %s %s', rel, string_agg(
                      format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
        FROM narrow WHERE is_root GROUP BY rel
        UNION
        SELECT 3, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',
                         tbl, col, '@extschema@.snowflake_next()'::regprocedure)
        FROM source WHERE kind <> 'snowflake'
        UNION
        SELECT 4, format('DROP SEQUENCE %s', seq)
        FROM source JOIN pg_class c ON c.oid = seq
        WHERE kind = 'serial' AND other_users IS NULL AND pg_has_role(c.relowner, 'USAGE')
        UNION
        -- Or dropping the table would take the sequence from its other users.
        SELECT 4, format('ALTER SEQUENCE %s OWNED BY NONE', seq)
        FROM source WHERE kind = 'serial' AND other_users IS NOT NULL AND owns_seq
        UNION
        -- Analyzing a partitioned table covers its partitions.
        SELECT 5, format('ANALYZE %s', rel)
        FROM narrow JOIN pg_class c ON c.oid = rel WHERE NOT c.relispartition
    )
    SELECT ARRAY(SELECT sql FROM statement ORDER BY phase, sql COLLATE "C")
$$;
COMMENT ON FUNCTION snowflake_internal.statements(regclass, name) IS
    'The statements that a conversion still needs';

CREATE FUNCTION snowflake_internal.announce(tbl regclass, col name) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewritten regclass;
BEGIN
    FOR rewritten IN
        SELECT rel FROM snowflake_internal.scope(tbl, col) JOIN pg_class c ON c.oid = rel
        WHERE is_narrow AND c.relkind = 'r' GROUP BY rel ORDER BY rel::text
    LOOP
        RAISE NOTICE 'widening rewrites % (%)', rewritten, pg_size_pretty(pg_total_relation_size(rewritten));
    END LOOP;
    IF FOUND THEN
        RAISE WARNING 'widening rewrites tables under an exclusive lock'
            USING HINT = 'They can be neither read nor written until the transaction ends.';
    END IF;
    RAISE WARNING 'application models must be 64-bit first'
        USING HINT = 'Django''s 32-bit AutoField fails to find the rows that it inserts: use BigAutoField.';
    RAISE WARNING 'logical subscribers must be converted first'
        USING HINT = 'A narrow column on a subscriber stops replication at the first new ID.';
    RAISE WARNING 'references without a foreign key and callers of currval or lastval cannot be found'
        USING HINT = 'Widen such columns yourself, and use RETURNING or snowflake_current().';
    RAISE WARNING 'old IDs decode to the epoch'
        USING HINT = 'Retention by time would delete their rows.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce(regclass, name) IS
    'Tells what a conversion costs and cannot check';
