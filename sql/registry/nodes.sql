CREATE OR REPLACE FUNCTION snowflake_registry._now_ms() RETURNS bigint
    LANGUAGE sql VOLATILE
    RETURN pg_catalog.floor(extract(epoch FROM pg_catalog.clock_timestamp()) * 1000);
COMMENT ON FUNCTION snowflake_registry._now_ms IS 'Internal: the registry''s clock, in Unix milliseconds';

CREATE OR REPLACE VIEW snowflake_registry.nodes AS
    SELECT datacenter_id, worker_id,
           CASE WHEN NOT in_pool THEN 'removed'
                WHEN granted_until_ms < snowflake_registry._now_ms() THEN 'free'
                WHEN holder IS NULL THEN 'withheld'
                ELSE 'leased' END AS state,
           holder, granted_at,
           pg_catalog.to_timestamp(nullif(granted_until_ms, 0) / 1000.0) AS granted_until,
           (SELECT layout FROM snowflake_registry._fleet), cluster_name, lost_commits_at
    FROM snowflake_registry._nodes;
COMMENT ON VIEW snowflake_registry.nodes IS 'Who holds, or last held, each node';

CREATE OR REPLACE VIEW snowflake_registry.status AS
    SELECT count(*) FILTER (WHERE state = 'free') AS free_nodes,
           count(*) FILTER (WHERE state = 'leased') AS leased_nodes,
           max(lost_commits_at) AS lost_commits_at
    FROM snowflake_registry.nodes;
COMMENT ON VIEW snowflake_registry.status IS 'The registry as a monitoring system sees it';
