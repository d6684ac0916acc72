CREATE OR REPLACE FUNCTION @extschema@._snowflake_period_max(period tstzrange) RETURNS bigint
    STABLE STRICT PARALLEL SAFE
    RETURN snowflake_internal.period_bound(period, true, snowflake_internal.layout_in_use());
COMMENT ON FUNCTION @extschema@._snowflake_period_max IS 'Internal: the last ID of a period';
