CREATE OR REPLACE FUNCTION snowflake_registry._check_request(holder text, from_ms bigint, until_ms bigint) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    day_ms CONSTANT bigint := 86400000;
    caller CONSTANT name := coalesce(nullif(current_setting('role'), 'none'), session_user);
    now_ms bigint := snowflake_registry._now_ms();
BEGIN
    IF NOT has_function_privilege(caller, 'snowflake_registry.lease'::regproc, 'EXECUTE') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for procedure lease';
    ELSIF num_nulls(holder, from_ms, until_ms) > 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = 'holder, from_ms and until_ms must not be null';
    ELSIF octet_length(holder) > 1024 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'holder must be text of at most 1024 bytes';
    ELSIF from_ms <= now_ms - day_ms OR from_ms >= now_ms + day_ms THEN
        -- A caller whose clock is a year ahead would use up a node for a year.
        RAISE invalid_parameter_value USING
            MESSAGE = 'the lease would start a day or more from the registry''s clock',
            DETAIL = format('from_ms is %s, and the registry''s clock is at %s.', from_ms, now_ms),
            HINT = 'Check both clocks. Times are Unix milliseconds.';
    ELSIF until_ms NOT BETWEEN from_ms AND from_ms + 30 * day_ms THEN
        RAISE invalid_parameter_value USING MESSAGE = 'until_ms must be from from_ms to 30 days after it';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_registry._check_request IS
    'Internal: refuses a stranger, and a request that would waste a node';

CREATE OR REPLACE FUNCTION snowflake_registry._refuse(within_datacenter integer, may_keep_lease boolean) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE USING ERRCODE = CASE WHEN may_keep_lease THEN 'insufficient_resources' ELSE 'configuration_limit_exceeded' END,
        MESSAGE = concat('the registry has no free node', ' in datacenter ' || within_datacenter),
        HINT = 'See snowflake_registry.nodes, and add more with snowflake_registry.add_nodes.';
END
$$;
COMMENT ON FUNCTION snowflake_registry._refuse IS 'Internal: the error for want of a free node';

-- Servers call this, so its arguments and columns never change. The pool has each node as
-- datacenter * 2^31 + worker, and includes a removed one until its last grant has ended.
CREATE OR REPLACE FUNCTION snowflake_registry._survey(from_ms bigint, within_datacenter integer,
    OUT layout text, OUT free_nodes bigint, OUT pool int8multirange)
    LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '5s'
AS $$
DECLARE
    now_ms CONSTANT bigint := snowflake_registry._now_ms();
BEGIN
    PERFORM snowflake_registry._check_request('', from_ms, from_ms);
    -- Through a pooler, libpq can take a standby for a primary.
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'the registry is read-only';
    END IF;
    SELECT (SELECT f.layout FROM snowflake_registry._fleet f),
           count(*) FILTER (WHERE granted_until_ms < now_ms AND datacenter_id = coalesce(within_datacenter, datacenter_id)),
           range_agg(int8range(number, number + 1))
    INTO layout, free_nodes, pool
    FROM snowflake_registry._nodes, LATERAL (SELECT (datacenter_id::bigint << 31) + worker_id) _ (number)
    WHERE in_pool OR granted_until_ms >= now_ms;
END
$$;
COMMENT ON FUNCTION snowflake_registry._survey IS 'Internal: what a server needs to know without leasing';
