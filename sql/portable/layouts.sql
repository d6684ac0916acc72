-- Layouts and their times. Nothing that reads IDs has an exception handler, which a parallel query forbids.

-- The days are added apart, because an interval is multiplied in floating point.
CREATE OR REPLACE FUNCTION snowflake_internal.from_unix_ms(ms bigint) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE
    RETURN timezone(interval '0', timestamp 'epoch' + ms / 86400000 * interval '1 day' + ms % 86400000 * interval '1 ms');

CREATE OR REPLACE FUNCTION snowflake_internal.iso_time(ms bigint) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE
    RETURN (to_json(timezone(interval '0', snowflake_internal.from_unix_ms(ms))) #>> '{}') || 'Z';

-- The layout with these parts, or NULL if there can be none. `shape` is the number that
-- snowflake_layout_shape stores. A field that is absent holds only 0.
CREATE OR REPLACE FUNCTION snowflake_internal.layout_of(epoch_ms bigint, tick_ms bigint, fields text[], widths integer[])
    RETURNS snowflake_internal.layout
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    kind integer;  -- 1 to 4, in the order of the type's columns
    bits integer := 0;
    shifts integer[] := '{0,0,0,0}';
    maxima bigint[] := '{0,0,0,0}';
    shape bigint := 0;
BEGIN
    FOR place IN REVERSE cardinality(fields)..1 LOOP
        CONTINUE WHEN widths[place] = 0;
        kind := array_position('{time,datacenter,worker,sequence}', fields[place]);
        IF maxima[kind] > 0 OR widths[place] < 0 OR (widths[place] > 31 AND place > 1) OR bits + widths[place] > 63 THEN
            RETURN NULL;
        END IF;
        shifts[kind] := bits;
        maxima[kind] := ~(-1::bigint << widths[place]);
        bits := bits + widths[place];
        shape := (shape >> 8) | (((kind - 1) * 64 + widths[place])::bigint << 24);
    END LOOP;
    -- The epoch is in the years 1 to 9999, and the last tick within timestamptz.
    IF fields[1] <> 'time' OR 0 IN (maxima[1], maxima[4]) OR tick_ms NOT BETWEEN 1 AND 86400000
       OR epoch_ms NOT BETWEEN -62135596800000 AND 253402128000000
       OR epoch_ms + tick_ms * (maxima[1] + 1.0) >= 9224318016000000 THEN
        RETURN NULL;
    END IF;
    RETURN ROW(epoch_ms, tick_ms, (1::bigint << 59) | (tick_ms << 32) | shape, epoch_ms + tick_ms * (maxima[1] + 1),
               ~(-1::bigint << bits), shifts[1], shifts[2], shifts[3], shifts[4], maxima[1], maxima[2], maxima[3], maxima[4]);
END
$$;

-- The presets, in the order of preset_names.
CREATE OR REPLACE FUNCTION snowflake_internal.presets() RETURNS snowflake_internal.layout[]
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(snowflake_internal.layout_of(epoch::bigint, snowflake_internal.tick_in_ms(tick), fields, widths) ORDER BY name)
    FROM snowflake_internal.layout_presets()
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.preset_names() RETURNS text[]
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$ SELECT array_agg(name ORDER BY name) FROM snowflake_internal.layout_presets() $$;

CREATE OR REPLACE FUNCTION snowflake_internal.require_short(what text, typed text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF octet_length(typed) > 1024 THEN
        RAISE program_limit_exceeded USING MESSAGE = format('%s is too long: %s bytes', what, octet_length(typed)),
            HINT = 'Use at most 1024 bytes.';
    END IF;
    RETURN typed;
END
$$;

-- The planner calls this once for a literal, except within snowflake_decode, which it can't inline.
CREATE OR REPLACE FUNCTION snowflake_internal.layout_named(typed text) RETURNS snowflake_internal.layout
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    layout snowflake_internal.layout :=
        (snowflake_internal.presets())[array_position(snowflake_internal.preset_names(), typed COLLATE "C")];
    parts record;
    epoch_ms bigint;
    tick_ms bigint;
BEGIN
    IF layout.shape IS NULL THEN
        parts := snowflake_internal.layout_parts(snowflake_internal.require_short('layout text', typed) COLLATE "C");
        epoch_ms := snowflake_internal.epoch_in_ms(parts.epoch);
        tick_ms := snowflake_internal.tick_in_ms(parts.tick);
        layout := snowflake_internal.layout_of(epoch_ms, tick_ms, parts.fields, parts.widths);
    END IF;
    IF layout.shape IS NOT NULL THEN
        RETURN layout;
    ELSIF epoch_ms IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('layout epoch "%s" is invalid or ambiguous', parts.epoch),
            HINT = 'Give Unix milliseconds, not seconds, or a time such as 2025-01-31 or 2025-01-31T12:00:00.000+02:00.';
    ELSIF tick_ms IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid layout tick "%s"', parts.tick),
            HINT = 'Give whole milliseconds, with a unit, such as 1ms, 10ms or 1s.';
    END IF;
    RAISE invalid_parameter_value USING MESSAGE = format('layout "%s" is out of range', typed),
        DETAIL = 'The time comes first, a sequence is required, the other fields have at most 31 bits, and all have at most 63.',
        HINT = 'Also use an epoch in the years 1 to 9999, and a tick from 1ms to 1d whose last value fits timestamptz.';
END
$$;

-- The fields of a stored shape, from high to low.
CREATE OR REPLACE FUNCTION snowflake_internal.shape_fields(shape bigint, OUT fields text[], OUT widths integer[])
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(('{time,datacenter,worker,sequence}'::text[])[byte / 64 + 1] ORDER BY shift DESC),
           array_agg(byte % 64 ORDER BY shift DESC)
    FROM generate_series(0, 24, 8) shift, CAST((shape >> shift) & 255 AS integer) byte WHERE byte > 0
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.layout_text(layout snowflake_internal.layout) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('epoch=%s tick=%sms %s', snowflake_internal.iso_time(layout.epoch_ms), layout.tick_ms,
                  string_agg(format('%s=%s', field, width), ' ' ORDER BY place))
    FROM snowflake_internal.shape_fields(layout.shape), unnest(fields, widths) WITH ORDINALITY _ (field, width, place)
$$;
