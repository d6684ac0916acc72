-- This is a procedure so that it can commit: a function's grant could be rolled back after the caller
-- had it. That rules out a SET clause, so every name is qualified.
--
-- Never overload it: the documented GRANT names it without arguments, and so does _check_request. A
-- new procedure needs a new name, and must accept the roles that may call this one.
CREATE OR REPLACE PROCEDURE snowflake_registry.lease(
    holder text, from_ms bigint, until_ms bigint,
    within_datacenter integer DEFAULT NULL,
    INOUT datacenter_id integer DEFAULT NULL,
    INOUT worker_id integer DEFAULT NULL,
    INOUT granted_until_ms bigint DEFAULT NULL,
    INOUT granted_from_ms bigint DEFAULT NULL,
    INOUT layout text DEFAULT NULL)
    LANGUAGE plpgsql
AS $$
BEGIN
    -- This fails inside a transaction block. At a stricter level, concurrent callers would fail each other.
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL synchronous_commit = on;
    -- A cancelled wait for a synchronous standby is only a warning, which the caller must get.
    SET LOCAL client_min_messages = warning;
    -- Holders give up and call again. Left to wait, their calls would fill the connections, and then each take a node.
    SET LOCAL lock_timeout = '5s';

    SELECT * INTO datacenter_id, worker_id, granted_until_ms, granted_from_ms, layout
    FROM snowflake_registry._grant(
        holder, from_ms, until_ms, within_datacenter, datacenter_id, worker_id, granted_until_ms);
    COMMIT;
END
$$;
COMMENT ON PROCEDURE snowflake_registry.lease IS
    'Grants or extends a node for an interval of ID time. Discard a grant that comes with a warning';

-- It begins as lease does, for the same reasons.
CREATE OR REPLACE PROCEDURE snowflake_registry.lease_with_token(
    token uuid, holder text, cluster_name text, from_ms bigint, until_ms bigint,
    within_datacenter integer DEFAULT NULL,
    INOUT datacenter_id integer DEFAULT NULL,
    INOUT worker_id integer DEFAULT NULL,
    INOUT granted_until_ms bigint DEFAULT NULL,
    INOUT granted_from_ms bigint DEFAULT NULL,
    INOUT layout text DEFAULT NULL)
    LANGUAGE plpgsql
AS $$
DECLARE
    may_keep_lease boolean;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL synchronous_commit = on;
    SET LOCAL client_min_messages = warning;
    SET LOCAL lock_timeout = '5s';

    SELECT * INTO datacenter_id, worker_id, granted_until_ms, granted_from_ms, layout, may_keep_lease
    FROM snowflake_registry._grant_with_token(
        token, holder, cluster_name, from_ms, until_ms, within_datacenter, datacenter_id, worker_id, granted_until_ms);
    -- Before a refusal too, which must not undo a note of lost commits.
    COMMIT;
    IF granted_from_ms IS NULL THEN
        PERFORM snowflake_registry._refuse(within_datacenter, may_keep_lease);
    END IF;
END
$$;
COMMENT ON PROCEDURE snowflake_registry.lease_with_token IS
    'Like lease, but a call that repeats a token gets the same grant again';
