-- Every grant that a holder can name once ended the node's record. So an end beyond the record, inside the
-- latest grant, or inside another holder's unbroken run of grants, proves that commits were lost. The claim is
-- bounded as a request is, or a holder could use up a node for ever. A node that was removed before any grant
-- may be another registry's.
CREATE OR REPLACE FUNCTION snowflake_registry._note_lost_commits(INOUT node snowflake_registry._nodes, claimant text, held_until_ms bigint)
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF held_until_ms > node.granted_until_ms AND held_until_ms < snowflake_registry._now_ms() + 31 * 86400000::bigint
           AND (node.in_pool OR node.granted_until_ms > 0)
       OR held_until_ms < node.granted_until_ms
           AND held_until_ms >= (CASE node.holder WHEN claimant THEN node.granted_from_ms ELSE node.held_since_ms END) THEN
        -- Not a warning, which would make the caller discard its grant.
        RAISE LOG USING MESSAGE = 'the snowflake registry has lost commits',
            DETAIL = format('%s holds datacenter %s, worker %s until %s, but the record says %s until %s.',
                claimant, node.datacenter_id, node.worker_id, held_until_ms, coalesce(node.holder, 'nobody'), node.granted_until_ms),
            HINT = 'Two servers may have issued the same IDs. Treat this as a restore of the registry.';
        IF held_until_ms > node.granted_until_ms THEN
            SELECT held_until_ms, NULL, NULL, NULL INTO node.granted_until_ms, node.granted_from_ms, node.held_since_ms, node.token;
        END IF;
        UPDATE snowflake_registry._nodes n
        SET granted_until_ms = node.granted_until_ms, granted_from_ms = node.granted_from_ms, token = node.token,
            held_since_ms = node.held_since_ms, lost_commits_at = clock_timestamp()
        WHERE (n.datacenter_id, n.worker_id) = (node.datacenter_id, node.worker_id);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_registry._note_lost_commits IS 'Internal: protects a grant that the registry has forgotten';

-- A procedure that commits can't be SECURITY DEFINER, so this does the writing for it, and a holder
-- needs no right to the tables. With no node to give, it leaves granted_from_ms NULL.
CREATE OR REPLACE FUNCTION snowflake_registry._grant_with_token(
    token uuid, holder text, cluster_name text, from_ms bigint, until_ms bigint, within_datacenter integer,
    INOUT datacenter_id integer, INOUT worker_id integer, INOUT granted_until_ms bigint,
    OUT granted_from_ms bigint, OUT layout text, OUT may_keep_lease boolean)
    LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
#variable_conflict use_variable
DECLARE
    now_ms CONSTANT bigint := snowflake_registry._now_ms();
    held snowflake_registry._nodes;
    node snowflake_registry._nodes;
    may_extend boolean;
    is_shared boolean;
BEGIN
    PERFORM snowflake_registry._check_request(holder, from_ms, until_ms);
    IF octet_length(cluster_name) > 1024 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'cluster_name must be text of at most 1024 bytes';
    END IF;
    -- An earlier try may still be committing, and can't be seen until it has.
    PERFORM pg_advisory_xact_lock(uuid_hash_extended(token, 0));

    SELECT * INTO held FROM snowflake_registry._nodes n
    WHERE (n.datacenter_id, n.worker_id) = (datacenter_id, worker_id) FOR UPDATE;
    is_shared := granted_until_ms > held.granted_until_ms AND held.granted_until_ms >= now_ms AND held.holder <> holder;
    held := snowflake_registry._note_lost_commits(held, holder, granted_until_ms);
    may_keep_lease := granted_until_ms >= coalesce(held.granted_until_ms, 0);
    -- An extension always raises the node's time, so of two copies of a holder only one gets it.
    may_extend := held.granted_until_ms = granted_until_ms
        AND held.in_pool AND held.datacenter_id = coalesce(within_datacenter, held.datacenter_id);

    -- A node that was given to another holder meanwhile is extended only if no other is free.
    IF may_extend IS NOT TRUE OR is_shared THEN
        SELECT * INTO node FROM snowflake_registry._nodes n
        WHERE n.token = token AND n.in_pool AND n.datacenter_id = coalesce(within_datacenter, n.datacenter_id)
        LIMIT 1 FOR UPDATE;
        IF NOT FOUND THEN
            -- First come nodes on which the caller needn't jump ahead. The choice is random so that a
            -- registry that lost commits is unlikely to repeat them.
            SELECT * INTO node FROM snowflake_registry._nodes n
            WHERE n.granted_until_ms < now_ms
              AND n.in_pool AND n.datacenter_id = coalesce(within_datacenter, n.datacenter_id)
            ORDER BY n.granted_until_ms >= from_ms, random()
            LIMIT 1 FOR UPDATE SKIP LOCKED;
        END IF;
    END IF;

    IF node.token = token THEN
        granted_from_ms := node.granted_from_ms;
        granted_until_ms := node.granted_until_ms;
    ELSIF node.worker_id IS NOT NULL THEN
        granted_from_ms := greatest(from_ms, node.granted_until_ms + 1);
        granted_until_ms := granted_from_ms + (until_ms - from_ms);
        node.held_since_ms := NULL;
    ELSIF may_extend THEN
        node := held;
        granted_from_ms := node.granted_until_ms + 1;
        granted_until_ms := greatest(until_ms, granted_from_ms);
    ELSE
        RETURN;
    END IF;

    -- For a repeat too. The first try's commit may not have reached the standby, and this one waits for it.
    UPDATE snowflake_registry._nodes n
    SET granted_from_ms = granted_from_ms, granted_until_ms = granted_until_ms, token = token,
        held_since_ms = coalesce(node.held_since_ms, granted_from_ms),
        holder = holder, cluster_name = cluster_name, granted_at = clock_timestamp()
    WHERE (n.datacenter_id, n.worker_id) = (node.datacenter_id, node.worker_id);
    datacenter_id := node.datacenter_id;
    worker_id := node.worker_id;
    SELECT f.layout INTO STRICT layout FROM snowflake_registry._fleet f;
END
$$;
COMMENT ON FUNCTION snowflake_registry._grant_with_token IS 'Internal: the work of lease_with_token, not yet committed';

CREATE OR REPLACE FUNCTION snowflake_registry._grant(
    holder text, from_ms bigint, until_ms bigint, within_datacenter integer,
    INOUT datacenter_id integer, INOUT worker_id integer, INOUT granted_until_ms bigint,
    OUT granted_from_ms bigint, OUT layout text)
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    SELECT g.datacenter_id, g.worker_id, g.granted_until_ms, g.granted_from_ms, g.layout
    INTO datacenter_id, worker_id, granted_until_ms, granted_from_ms, layout
    FROM snowflake_registry._grant_with_token(
        NULL, holder, NULL, from_ms, until_ms, within_datacenter, datacenter_id, worker_id, granted_until_ms) g;
    IF granted_from_ms IS NULL THEN
        PERFORM snowflake_registry._refuse(within_datacenter, false);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_registry._grant IS 'Internal: the work of lease, not yet committed';
