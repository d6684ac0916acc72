-- Holders parse the layout in full. This reads only enough to keep nodes that don't fit out of the pool.
CREATE OR REPLACE FUNCTION snowflake_registry._node_bits(layout text, OUT datacenter integer, OUT worker integer)
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts CONSTANT record := snowflake_registry._layout_parts(layout);
BEGIN
    IF snowflake_registry._plain_layout(layout) = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'layout must not be empty',
            HINT = 'Give the value that the servers have in pg_snowflake.layout, by default "twitter".';
    END IF;
    datacenter := coalesce(parts.widths[array_position(parts.fields, 'datacenter')], 0);
    worker := coalesce(parts.widths[array_position(parts.fields, 'worker')], 0);
END
$$;
COMMENT ON FUNCTION snowflake_registry._node_bits IS 'Internal: the widths of a layout''s node fields';

CREATE OR REPLACE FUNCTION snowflake_registry._require_range(argument text, numbers int4range) RETURNS void
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF numbers IS NULL OR isempty(numbers) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s must not be null or empty', argument),
            HINT = 'int4range(0, 0) leaves out its upper bound. Write ''[0,0]'' for 0 alone, or ''(,)'' for all.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_registry._require_range IS 'Internal: refuses a range that holds no number';

CREATE OR REPLACE FUNCTION snowflake_registry._fit_range(argument text, numbers int4range, bits integer) RETURNS int8range
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    field_end bigint := 1::bigint << least(bits, 31);
    first bigint := coalesce(lower(numbers), 0);
    after_last bigint := coalesce(upper(numbers), field_end);
BEGIN
    PERFORM snowflake_registry._require_range(argument, numbers);
    IF first < 0 OR first >= after_last OR after_last > field_end THEN
        RAISE numeric_value_out_of_range USING MESSAGE = format('%s %s do not fit the layout', argument, numbers),
            HINT = format('It allows ''[0,%s]''.', field_end - 1);
    END IF;
    RETURN int8range(first, after_last);
END
$$;
COMMENT ON FUNCTION snowflake_registry._fit_range IS
    'Internal: a range within a field of the layout, where an open end is the field''s';
