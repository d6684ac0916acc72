-- The generator as a conversion, the health check and a monitoring system see it.

CREATE OR REPLACE FUNCTION @extschema@._snowflake_preview() RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings CONSTANT snowflake_internal.settings := snowflake_internal.settings();
    start_ms CONSTANT bigint := snowflake_internal.next_tick(snowflake_internal.latest_ms(), snowflake_internal.clock_ms(), settings);
BEGIN
    PERFORM snowflake_internal.require_layout(settings.layout);
    RETURN snowflake_internal.id_in_tick(start_ms, 0, settings);
END
$$;

CREATE OR REPLACE FUNCTION @extschema@._snowflake_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings CONSTANT snowflake_internal.settings := snowflake_internal.settings();
    lead_ms CONSTANT bigint := snowflake_internal.latest_ms() - snowflake_internal.clock_ms();
BEGIN
    RETURN QUERY SELECT 'warning', 'every role may call snowflake_reset(), which can repeat IDs',
                        'A restore without privileges has this effect. Run the file that installs pg_snowflake again, or revoke the right.'
    WHERE has_function_privilege('public', '@extschema@.snowflake_reset(boolean)', 'EXECUTE');
    PERFORM @extschema@._snowflake_preview();
    RETURN QUERY SELECT 'warning', format('the clock is %s milliseconds behind the snowflake generator', lead_ms),
                        'on_clock_rollback applies until it has caught up. Check the clock.'
    WHERE snowflake_internal.is_behind(lead_ms, settings);
    RETURN QUERY SELECT 'warning', format('the snowflake layout runs out of IDs at %s', snowflake_internal.iso_time((settings.layout).end_ms)),
                        'Move to a layout that lasts longer before then.'
    WHERE (settings.layout).end_ms - snowflake_internal.clock_ms() <= 365 * 86400000.0;
EXCEPTION WHEN OTHERS THEN
    severity := 'error';
    GET STACKED DIAGNOSTICS problem = MESSAGE_TEXT, hint = PG_EXCEPTION_HINT;
    RETURN NEXT;
END
$$;

-- Nothing is counted, since that would slow every call. A standby can't read an unlogged sequence.
CREATE OR REPLACE FUNCTION @extschema@._snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    datacenter_id := (snowflake_internal.settings()).datacenter_id;
    IF snowflake_internal.has_node(snowflake_internal.settings()) THEN
        worker_id := (snowflake_internal.settings()).worker_id;
        worker_id_source := 'snowflake_configure';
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

CREATE OR REPLACE FUNCTION @extschema@._snowflake_lease_until() RETURNS timestamptz VOLATILE PARALLEL SAFE RETURN NULL::timestamptz;
