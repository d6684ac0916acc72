
CREATE FUNCTION snowflake_registry._plain_layout(layout text) RETURNS text
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
    SELECT btrim(regexp_replace(regexp_replace(lower(layout COLLATE "C"), '[[:space:],]+', ' ', 'g'), ' ?([=/]) ?', '\1', 'g'))
$$;
COMMENT ON FUNCTION snowflake_registry._plain_layout IS
    'Internal: layout text in lower case, with one space between words';

-- Holders parse the layout in full. This reads only enough to keep nodes that don't fit out of the pool.
CREATE FUNCTION snowflake_registry._node_bits(layout text, OUT datacenter integer, OUT worker integer)
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
AS $$
DECLARE
    words text := snowflake_registry._plain_layout(layout);
    preset text := CASE WHEN words ~ '^([a-z]+=|[0-9]+/)' THEN 'twitter' ELSE split_part(words, ' ', 1) END;
    widths integer[] := string_to_array(substring(words FROM '(?:^| )([0-9]{1,2}(?:/[0-9]{1,2})+)(?: |$)'), '/')::integer[];
BEGIN
    SELECT p.datacenter, p.worker INTO datacenter, worker
    FROM (VALUES ('twitter', 5, 5), ('discord', 5, 5), ('instagram', 0, 13), ('mastodon', 0, 0),
                 ('sonyflake', 0, 16), ('sonyflake2', 0, 16), ('tsid', 0, 10), ('pgedge', 0, 10),
                 ('js53', 0, 4)) p (name, datacenter, worker)
    WHERE p.name = preset;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format('unknown layout preset "%s"', preset),
            HINT = 'Give the value that the servers have in pg_snowflake.layout, by default "twitter".';
    END IF;
    IF widths IS NOT NULL THEN
        -- A leading 1 in 64 bits is the sign. The rest are in the preset's order, if it has as many fields.
        IF widths[1] = 1 AND (SELECT sum(w) FROM unnest(widths) w) = 64 THEN
            widths := widths[2:];
        END IF;
        datacenter := CASE WHEN cardinality(widths) <> 4 THEN 0 WHEN preset = 'discord' THEN widths[3] ELSE widths[2] END;
        worker := CASE cardinality(widths)
            WHEN 4 THEN widths[2] + widths[3] - datacenter
            WHEN 3 THEN widths[CASE WHEN preset LIKE 'sonyflake%' THEN 3 ELSE 2 END]
            ELSE 0 END;
    ELSIF words ~ '\m(time|datacenter|worker|sequence)=' THEN
        datacenter := coalesce(substring(words FROM '\mdatacenter=\+?0*([0-9]{1,2})\M')::integer, 0);
        worker := coalesce(substring(words FROM '\mworker=\+?0*([0-9]{1,2})\M')::integer, 0);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_registry._node_bits IS 'Internal: the widths of a layout''s node fields';

CREATE FUNCTION snowflake_registry._require_range(argument text, numbers int4range) RETURNS void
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

CREATE FUNCTION snowflake_registry._fit_range(argument text, numbers int4range, bits integer) RETURNS int8range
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
