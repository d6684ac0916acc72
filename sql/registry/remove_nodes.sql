CREATE OR REPLACE FUNCTION snowflake_registry.remove_nodes(datacenters int4range, workers int4range) RETURNS integer
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    removed integer;
BEGIN
    PERFORM snowflake_registry._require_range('datacenters', datacenters);
    PERFORM snowflake_registry._require_range('workers', workers);
    UPDATE snowflake_registry._nodes SET in_pool = false
    WHERE in_pool AND datacenters @> datacenter_id AND workers @> worker_id;
    GET DIAGNOSTICS removed = ROW_COUNT;
    RETURN removed;
END
$$;
COMMENT ON FUNCTION snowflake_registry.remove_nodes IS
    'Takes nodes out of the pool, remembers what they were granted, and returns how many';
