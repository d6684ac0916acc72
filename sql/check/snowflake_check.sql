CREATE OR REPLACE FUNCTION @extschema@.snowflake_check() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql VOLATILE PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- First, because it loads the library, and pg_settings lists our settings only then.
    RETURN QUERY SELECT * FROM @extschema@._snowflake_problems();
    RETURN QUERY SELECT * FROM snowflake_internal.setting_problems();
    RETURN QUERY SELECT * FROM snowflake_internal.partition_problems();
    -- From PostgreSQL 19. A publication can't leave a sequence out, and nothing of ours sees the write.
    RETURN QUERY SELECT 'warning', format('subscription %I copies the publisher''s snowflake_mark and layout over this database''s', subname),
                        'That suits a subscriber that generates only after a cutover. If this one generates already, '
                        'subscribe it to no publication FOR ALL SEQUENCES.'
                 FROM pg_subscription_rel JOIN pg_subscription s ON s.oid = srsubid
                 WHERE srrelid = '@extschema@.snowflake_mark'::regclass;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_check() IS 'What stops snowflake_next(), or soon will; no rows if all is well';
