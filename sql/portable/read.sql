-- The arithmetic of reading IDs, as in src/id/layout/mod.rs.

CREATE OR REPLACE FUNCTION snowflake_internal.time_of(id bigint, layout snowflake_internal.layout) RETURNS timestamptz
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF id NOT BETWEEN 0 AND layout.max_id THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('snowflake ID %s is %s', id, CASE WHEN id < 0 THEN 'negative' ELSE 'too wide for the layout' END),
            DETAIL = format('IDs of layout "%s" run from 0 to %s.', snowflake_internal.layout_text(layout), layout.max_id),
            HINT = 'Check that the value is an ID, and pass the layout that made it.';
    END IF;
    RETURN snowflake_internal.from_unix_ms(layout.epoch_ms + (id >> layout.time_shift) * layout.tick_ms);
END
$$;

-- The time of an ordinary ID, or NULL. Floating point gives the exact microsecond from 1970 until 2^32
-- seconds later, in 2106.
CREATE OR REPLACE FUNCTION snowflake_internal.quick_time(id bigint, layout snowflake_internal.layout)
    RETURNS timestamptz IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN id >> (layout).time_shift
            BETWEEN greatest(0, -(layout).epoch_ms / (layout).tick_ms)
            AND least((layout).max_tick, (4294967296000 - (layout).epoch_ms) / (layout).tick_ms - 1)
        THEN to_timestamp(((id >> (layout).time_shift) * (layout).tick_ms + (layout).epoch_ms)
                          / 1000::float8) END;

CREATE OR REPLACE FUNCTION snowflake_internal.any_time(id bigint, layout snowflake_internal.layout)
    RETURNS timestamptz IMMUTABLE PARALLEL SAFE
    RETURN coalesce(snowflake_internal.quick_time(id, layout), snowflake_internal.time_of(id, layout));

-- A SET clause would double the cost, so this has no name that the search_path could change.
CREATE OR REPLACE FUNCTION snowflake_internal.fields_of(id bigint, layout snowflake_internal.layout,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
BEGIN
    created_at := snowflake_internal.any_time(id, layout);
    datacenter_id := pg_catalog.int8and(pg_catalog.int8shr(id, layout.datacenter_shift), layout.max_datacenter);
    worker_id := pg_catalog.int8and(pg_catalog.int8shr(id, layout.worker_shift), layout.max_worker);
    sequence := pg_catalog.int8and(pg_catalog.int8shr(id, layout.sequence_shift), layout.max_sequence);
END
$$;

-- The tick that holds a time, or -1 before the epoch. An interval from the year 2000 holds every
-- finite time, and gives its seconds exactly.
CREATE OR REPLACE FUNCTION snowflake_internal.tick_at(at timestamptz, later_us integer, layout snowflake_internal.layout)
    RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN CASE at WHEN '-infinity' THEN -1 WHEN 'infinity' THEN (layout).max_tick + 1
        ELSE int8larger(0, (946684800000 - (layout).epoch_ms + (layout).tick_ms)
            + floor(extract(epoch FROM at - '2000-01-01 00:00+00') * 1000 + later_us * 0.001)::bigint
        ) / (layout).tick_ms - 1 END;

CREATE OR REPLACE FUNCTION snowflake_internal.fit(name text, value integer, greatest_value bigint) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF value NOT BETWEEN 0 AND greatest_value THEN
        RAISE numeric_value_out_of_range USING MESSAGE = format('%s %s does not fit the layout', name, value),
            HINT = format('Use a value from 0 to %s, or a wider layout.', greatest_value);
    END IF;
    RETURN value;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.id_of(
    created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer, layout snowflake_internal.layout)
    RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    tick CONSTANT bigint := snowflake_internal.tick_at(created_at, 0, layout);
BEGIN
    IF (datacenter_id & ~layout.max_datacenter) | (worker_id & ~layout.max_worker)
       | (sequence & ~layout.max_sequence) <> 0 THEN
        PERFORM snowflake_internal.fit('datacenter_id', datacenter_id, layout.max_datacenter),
                snowflake_internal.fit('worker_id', worker_id, layout.max_worker),
                snowflake_internal.fit('sequence', sequence, layout.max_sequence);
    ELSIF tick NOT BETWEEN 0 AND layout.max_tick THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('created_at %s does not fit the layout', to_json(created_at) #>> '{}'),
            HINT = format('Use a time from %s to just before %s.',
                          snowflake_internal.iso_time(layout.epoch_ms), snowflake_internal.iso_time(layout.end_ms));
    END IF;
    RETURN (tick << layout.time_shift) | (datacenter_id::bigint << layout.datacenter_shift)
         | (worker_id::bigint << layout.worker_shift) | (sequence::bigint << layout.sequence_shift);
END
$$;

-- The first or last ID of the tick that holds a time.
CREATE OR REPLACE FUNCTION snowflake_internal.tick_bound(at timestamptz, is_last boolean, layout snowflake_internal.layout) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    tick CONSTANT bigint := snowflake_internal.tick_at(at, 0, layout);
BEGIN
    RETURN CASE WHEN tick > layout.max_tick THEN 9223372036854775807
                WHEN is_last THEN ~(~tick << layout.time_shift) ELSE greatest(tick, 0) << layout.time_shift END;
END
$$;

-- The first or last ID of a period, or 0 and -1 if it has none.
CREATE OR REPLACE FUNCTION snowflake_internal.period_bound(period tstzrange, is_last boolean, layout snowflake_internal.layout) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    first_tick CONSTANT bigint := coalesce(snowflake_internal.tick_at(lower(period), -lower_inc(period)::integer, layout) + 1, 0);
    last_tick CONSTANT bigint := least(snowflake_internal.tick_at(upper(period), upper_inc(period)::integer - 1, layout), layout.max_tick);
BEGIN
    RETURN CASE WHEN isempty(period) OR first_tick > last_tick THEN -is_last::integer
                WHEN is_last THEN ~(~last_tick << layout.time_shift) ELSE first_tick << layout.time_shift END;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.layout_facts(it snowflake_internal.layout,
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint, OUT ids_per_second double precision)
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.layout_text(it), snowflake_internal.from_unix_ms(it.epoch_ms), snowflake_internal.from_unix_ms(it.end_ms),
           (it.max_datacenter + 1) * (it.max_worker + 1), (it.max_sequence + 1) * 1000::float8 / it.tick_ms
$$;
