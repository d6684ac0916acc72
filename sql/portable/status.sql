-- The generator as a conversion, the health check and a monitoring system see it.

-- It exceeds every ID so far, and no later ID is below it, whatever node is drawn.
CREATE OR REPLACE FUNCTION @extschema@._snowflake_preview() RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings snowflake_internal.settings;
    now_ms bigint;
    id bigint;
BEGIN
    IF NOT pg_is_in_recovery() THEN
        LOCK TABLE snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE;
    END IF;
    settings := snowflake_internal.own_settings();
    now_ms := snowflake_internal.clock_ms();
    id := (snowflake_internal.next_tick(snowflake_internal.latest_ms(), now_ms, settings)
           - (settings.layout).epoch_ms) / (settings.layout).tick_ms << (settings.layout).time_shift;
    PERFORM snowflake_internal.require_layout(settings.layout), snowflake_internal.possible_nodes(settings);
    IF pg_sequence_last_value('@extschema@.snowflake_mark') + (settings.layout).tick_ms > now_ms THEN
        id := coalesce(snowflake_internal.next_in_open_tick(settings), id);
    END IF;
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    RETURN id;
END
$$;

CREATE OR REPLACE FUNCTION @extschema@._snowflake_problems()
    RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings snowflake_internal.settings;
    lead_ms CONSTANT bigint := snowflake_internal.latest_ms() - snowflake_internal.clock_ms();
BEGIN
    PERFORM @extschema@._snowflake_preview();
    settings := snowflake_internal.own_settings();
    RETURN QUERY SELECT 'warning',
        format('this database is a copy that kept worker_id %s, so it may repeat its source''s IDs', settings.worker_id),
        'Run snowflake_configure(worker_id => ''random''), or give a number. If the source is gone, the same one will do.'
    WHERE settings.worker_id >= 0 AND NOT pg_is_in_recovery()
      AND NOT EXISTS (SELECT FROM snowflake_internal.node_comment() WHERE home = snowflake_internal.this_home());
    RETURN QUERY SELECT 'warning', 'a migration has emptied the snowflake settings, which slows generating',
                        'Run snowflake_configure() again.'
    WHERE (snowflake_internal.settings()).stamp IS NULL;
    RETURN QUERY SELECT 'warning', format('the clock is %s milliseconds behind the snowflake generator', lead_ms),
                        'on_clock_rollback applies until it has caught up. Check the clock.'
    WHERE snowflake_internal.is_behind(lead_ms, settings);
    RETURN QUERY SELECT 'warning',
        format('the snowflake layout runs out of IDs at %s', snowflake_internal.iso_time((settings.layout).end_ms)),
        'Move to a layout that lasts longer before then.'
    WHERE (settings.layout).end_ms - snowflake_internal.clock_ms() <= 365 * 86400000.0;
EXCEPTION WHEN OTHERS THEN
    severity := 'error';
    GET STACKED DIAGNOSTICS problem = MESSAGE_TEXT, hint = PG_EXCEPTION_HINT;
    RETURN NEXT;
END
$$;

-- Privileges and sequences that are not as the script left them.
CREATE OR REPLACE FUNCTION snowflake_internal.setting_problems()
    RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    reset CONSTANT regproc := '@extschema@.snowflake_reset';
BEGIN
    RETURN QUERY SELECT 'warning', 'pg_snowflake lacks its privileges, as after a restore without them',
                        'Run the file that installs pg_snowflake again, and then: '
                        'GRANT USAGE ON SCHEMA @extschema@ TO PUBLIC;'
    WHERE has_function_privilege('public', reset, 'EXECUTE');
    RETURN QUERY SELECT 'warning',
        format('default privileges let role %s call snowflake_reset(), which can repeat IDs', grantee::regrole),
        format('Run: REVOKE ALL ON FUNCTION %s, @extschema@.snowflake_advance FROM %s;', reset, grantee::regrole)
    FROM pg_proc, aclexplode(proacl) WHERE oid = reset AND grantee NOT IN (proowner, 0) AND grantee IN (
        SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl
        WHERE defaclobjtype = 'f' AND defaclnamespace IN (0, pronamespace));
    RETURN QUERY SELECT 'error', format('sequence %s has CACHE %s, which puts IDs out of order', oid::regclass, seqcache),
                        format('Run: ALTER SEQUENCE %s CACHE 1;', oid::regclass)
    FROM pg_sequence JOIN pg_class ON oid = seqrelid
    WHERE seqcache > 1 AND relnamespace = 'snowflake_internal'::regnamespace;
END
$$;

-- Nothing is counted, since that would slow every call. A standby can't read an unlogged sequence.
CREATE OR REPLACE FUNCTION @extschema@._snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings CONSTANT snowflake_internal.settings := snowflake_internal.own_settings();
    drawn bigint;
BEGIN
    datacenter_id := coalesce(settings.datacenter_id, 0);
    IF settings.worker_id >= 0 THEN
        worker_id := settings.worker_id;
        worker_id_source := 'snowflake_configure';
    ELSIF settings.worker_id < 0 THEN
        drawn := snowflake_internal.drawn_node(settings);
        datacenter_id := coalesce(settings.datacenter_id, drawn / ((settings.layout).max_worker + 1));
        worker_id := drawn & (settings.layout).max_worker;
        worker_id_source := 'random';
    END IF;
    last_id := CASE WHEN NOT pg_is_in_recovery() THEN pg_sequence_last_value('snowflake_internal.last_id') END;
    ahead_of_clock_ms := greatest(snowflake_internal.latest_ms() - snowflake_internal.clock_ms(), 0);
    SELECT NULL, NULL, NULL INTO ids_issued, waits, clock_rollbacks;
    BEGIN
        SELECT info.layout, info.expires_at INTO layout, expires_at FROM @extschema@.snowflake_layout_info() info;
    EXCEPTION WHEN data_corrupted OR feature_not_supported THEN
    END;
END
$$;

CREATE OR REPLACE FUNCTION @extschema@._snowflake_lease_until() RETURNS timestamptz
    VOLATILE PARALLEL SAFE RETURN NULL::timestamptz;
