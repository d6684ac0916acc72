-- Server-wide settings that a role or this database has a value for. Other roles' sessions, which the
-- caller's own settings say nothing about.
CREATE OR REPLACE FUNCTION snowflake_internal.setting_problems()
    RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
    SELECT CASE WHEN is_preloaded OR NOT r.rolcanlogin THEN 'warning' ELSE 'error' END,
           format('%s is set for %s', s.name,
                  concat_ws(' in ', 'role ' || quote_ident(r.rolname), 'database ' || quote_ident(d.datname))),
           CASE WHEN is_preloaded THEN 'It is ignored. '
                ELSE 'Sessions that it applies to cannot generate. ' END
           || 'Remove it with ALTER ROLE or ALTER DATABASE ... RESET, and reconnect them.'
    FROM pg_db_role_setting given
    CROSS JOIN (SELECT EXISTS (SELECT FROM pg_settings WHERE name = 'shared_preload_libraries'
                                                         AND setting ~ '[[:<:]]pg_snowflake[[:>:]]')) _ (is_preloaded)
    CROSS JOIN unnest(given.setconfig) assignment
    JOIN pg_settings s ON s.name = lower(split_part(assignment, '=', 1) COLLATE "C")
    LEFT JOIN pg_roles r ON r.oid = given.setrole
    LEFT JOIN pg_database d ON d.oid = given.setdatabase
    WHERE starts_with(s.name, 'pg_snowflake.') AND s.context = 'sighup'
      AND coalesce(d.datname = current_database(), true)
$$;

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
