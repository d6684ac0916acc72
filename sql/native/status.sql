-- What the status view and the health check ask the generator.

CREATE OR REPLACE FUNCTION @extschema@._snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_status';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_lease_until() RETURNS timestamptz
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'snowflake_lease_until_wrapper';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'snowflake_problems_wrapper';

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
