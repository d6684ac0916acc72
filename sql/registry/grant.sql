
CREATE FUNCTION snowflake_registry._check_request(holder text, from_ms bigint, until_ms bigint) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    day_ms CONSTANT bigint := 86400000;
    now_ms bigint := snowflake_registry._now_ms();
BEGIN
    IF num_nulls(holder, from_ms, until_ms) > 0 THEN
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
COMMENT ON FUNCTION snowflake_registry._check_request IS 'Internal: refuses a request that would waste a node';

-- A procedure that commits can't be SECURITY DEFINER, so this does the writing for it, and a holder
-- needs no right to the tables. Anyone may call it, and it asks for the right to the procedure, so that
-- one GRANT is enough.
CREATE FUNCTION snowflake_registry._grant(
    holder text, from_ms bigint, until_ms bigint, within_datacenter integer,
    INOUT datacenter_id integer, INOUT worker_id integer, INOUT granted_until_ms bigint,
    OUT granted_from_ms bigint, OUT layout text)
    LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
    now_ms bigint := snowflake_registry._now_ms();
    node snowflake_registry._nodes;
BEGIN
    IF NOT has_function_privilege(caller, 'snowflake_registry.lease'::regproc, 'EXECUTE') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for procedure lease';
    END IF;
    PERFORM snowflake_registry._check_request(holder, from_ms, until_ms);

    -- An extension always raises the node's time, so of two copies of a holder only one gets it.
    SELECT * INTO node FROM snowflake_registry._nodes n
    WHERE (n.datacenter_id, n.worker_id, n.granted_until_ms) = (datacenter_id, worker_id, granted_until_ms)
      AND n.in_pool AND n.datacenter_id = coalesce(within_datacenter, n.datacenter_id)
    FOR UPDATE;
    IF FOUND THEN
        granted_from_ms := node.granted_until_ms + 1;
        granted_until_ms := greatest(until_ms, granted_from_ms);
    ELSE
        -- First come nodes on which the caller needn't jump ahead. The choice is random so that a
        -- registry that lost commits is unlikely to repeat them.
        SELECT * INTO node FROM snowflake_registry._nodes n
        WHERE n.granted_until_ms < now_ms
          AND n.in_pool AND n.datacenter_id = coalesce(within_datacenter, n.datacenter_id)
        ORDER BY n.granted_until_ms >= from_ms, random()
        LIMIT 1 FOR UPDATE SKIP LOCKED;
        IF NOT FOUND THEN
            RAISE configuration_limit_exceeded USING
                MESSAGE = concat('the registry has no free node', ' in datacenter ' || within_datacenter),
                HINT = 'See snowflake_registry.nodes, and add more with snowflake_registry.add_nodes.';
        END IF;
        granted_from_ms := greatest(from_ms, node.granted_until_ms + 1);
        granted_until_ms := granted_from_ms + (until_ms - from_ms);
    END IF;

    UPDATE snowflake_registry._nodes n
    SET granted_until_ms = granted_until_ms, holder = holder, granted_at = clock_timestamp()
    WHERE (n.datacenter_id, n.worker_id) = (node.datacenter_id, node.worker_id);
    datacenter_id := node.datacenter_id;
    worker_id := node.worker_id;
    SELECT f.layout INTO STRICT layout FROM snowflake_registry._fleet f;
END
$$;
COMMENT ON FUNCTION snowflake_registry._grant IS 'Internal: the work of lease, not yet committed';
