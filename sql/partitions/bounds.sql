-- What the catalogs say about partitions. Nothing here locks a user's table.

CREATE OR REPLACE FUNCTION snowflake_internal.partition_ranges(tbl regclass) RETURNS TABLE (part regclass, ids numrange)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- A bound prints as FOR VALUES FROM ('1') TO (MAXVALUE), and an end without digits is open.
    -- Given the table instead of 0, pg_get_expr would lock it.
    SELECT c.oid, numrange(nullif(btrim(split_part(bound, ' ', 4), '(''MINVALUE)'), '')::numeric,
                           nullif(btrim(split_part(bound, ' ', 6), '(''MAXVALUE)'), '')::numeric)
    FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid, pg_get_expr(c.relpartbound, 0) bound
    WHERE i.inhparent = tbl AND bound <> 'DEFAULT'
$$;

-- The ranges of IDs that have no partition, lowest first.
CREATE OR REPLACE FUNCTION snowflake_internal.partition_gaps(tbl regclass) RETURNS SETOF numrange
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT unnest('{(,)}' - coalesce(range_agg(ids), '{}')) FROM snowflake_internal.partition_ranges(tbl)
$$;

-- The one bigint column on which a table is range-partitioned, or NULL.
CREATE OR REPLACE FUNCTION snowflake_internal.partition_key(tbl regclass) RETURNS name
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT a.attname
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = tbl AND p.partstrat = 'r' AND p.partnatts = 1 AND a.atttypid = 'bigint'::regtype
$$;

-- The roundest time in the tick of a partition bound. A tick need not begin on a round time, so the
-- first ID of midnight can decode to the evening before.
CREATE OR REPLACE FUNCTION snowflake_internal.bound_time(bound numeric) RETURNS timestamptz
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    layout CONSTANT record := @extschema@.snowflake_layout_info();
    last_id CONSTANT bigint := @extschema@.snowflake_max(layout.expires_at - interval '1 microsecond');
    tick_start timestamptz;
BEGIN
    IF bound >= last_id THEN
        RETURN layout.expires_at;
    END IF;
    tick_start := @extschema@.snowflake_time(greatest(bound, 0)::bigint);
    RETURN coalesce((
        SELECT round_time
        FROM unnest('{1 day, 1 hour, 1 minute, 1 second}'::interval[]) unit,
             date_bin(unit, tick_start - interval '1 microsecond' + unit, '2001-01-01 00:00Z') round_time
        WHERE @extschema@.snowflake_min(round_time) = @extschema@.snowflake_min(tick_start)
        ORDER BY unit DESC LIMIT 1), tick_start);
END
$$;
