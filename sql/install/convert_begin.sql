-- No stored object depends on conversion's helpers, so each version makes them anew.
DO $$
BEGIN
    PERFORM snowflake_internal.drop_helpers_except(snowflake_internal.core_helpers());
END
$$;
