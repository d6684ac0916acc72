CREATE OR REPLACE FUNCTION snowflake_registry.add_nodes(layout text, datacenters int4range, workers int4range) RETURNS integer
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    bits record;
    d int8range;
    w int8range;
    fleet_layout text;
    returned integer;
    added integer;
BEGIN
    IF layout IS NULL OR octet_length(layout) > 1024 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'layout must be text of at most 1024 bytes';
    END IF;
    bits := snowflake_registry._node_bits(layout);
    INSERT INTO snowflake_registry._fleet (layout) VALUES (layout) ON CONFLICT DO NOTHING;
    SELECT f.layout INTO STRICT fleet_layout FROM snowflake_registry._fleet f;
    IF snowflake_registry._plain_layout(layout) <> snowflake_registry._plain_layout(fleet_layout) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the registry''s layout is "%s", not "%s"', fleet_layout, layout),
            DETAIL = 'The first call of add_nodes sets the layout. The registry compares its words, not their meaning.';
    END IF;

    d := snowflake_registry._fit_range('datacenters', datacenters, bits.datacenter);
    w := snowflake_registry._fit_range('workers', workers, bits.worker);
    IF (upper(d) - lower(d)) * (upper(w) - lower(w)) > 65536 THEN
        RAISE program_limit_exceeded USING MESSAGE = 'cannot add more than 65536 nodes in one call';
    END IF;

    UPDATE snowflake_registry._nodes SET in_pool = true
    WHERE NOT in_pool AND datacenters @> datacenter_id AND workers @> worker_id;
    GET DIAGNOSTICS returned = ROW_COUNT;
    INSERT INTO snowflake_registry._nodes (datacenter_id, worker_id)
    SELECT * FROM generate_series(lower(d), upper(d) - 1) datacenter, generate_series(lower(w), upper(w) - 1) worker
    ON CONFLICT DO NOTHING;
    GET DIAGNOSTICS added = ROW_COUNT;
    RETURN returned + added;
END
$$;
COMMENT ON FUNCTION snowflake_registry.add_nodes IS
    'Puts nodes into the pool, sets the registry''s layout, and returns how many were not there before';
