-- What the owner can do to the generator.

-- Version 0.3.0 needs the stamp's high bits until an upgrade has committed.
CREATE OR REPLACE FUNCTION snowflake_internal.close_tick() RETURNS void
    LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT setval('snowflake_internal.stamp', snowflake_internal.without_margin('snowflake_internal.stamp'))
$$;

-- With the turnstile locked, the ID that the next draw would give, or NULL.
CREATE OR REPLACE FUNCTION snowflake_internal.next_in_open_tick(settings snowflake_internal.settings)
    RETURNS bigint VOLATILE
    RETURN snowflake_internal.with_node(
        snowflake_internal.id_drawn(pg_sequence_last_value('@extschema@.snowflake_mark'),
            snowflake_internal.tick_stamp(), pg_sequence_last_value('snowflake_internal.count') + 1, settings),
        pg_sequence_last_value('snowflake_internal.last_node'), settings);

-- A restore without privileges lets PUBLIC run every function. Only the owner may use that right.
CREATE OR REPLACE FUNCTION snowflake_internal.require_grant(routine regproc) RETURNS void
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF has_function_privilege('public', routine, 'EXECUTE') AND NOT pg_has_role(
        coalesce(nullif(current_setting('role'), 'none'), session_user), current_user, 'USAGE')
    THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied for function %s', routine),
            DETAIL = 'While it is granted to PUBLIC, only its owner may call it.';
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_advance(id bigint) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings snowflake_internal.settings;
    layout snowflake_internal.layout;
    time_ms bigint;
BEGIN
    PERFORM snowflake_internal.require_grant('@extschema@.snowflake_advance');
    LOCK TABLE snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE;
    settings := snowflake_internal.settings();
    layout := coalesce(settings.layout, snowflake_internal.layout_in_use());
    time_ms := extract(epoch FROM snowflake_internal.time_of(id, layout)) * 1000;
    IF time_ms - snowflake_internal.clock_ms() > greatest(settings.max_clock_rollback_ms, settings.max_drift_ms) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot advance to ID %s, which is %s milliseconds ahead of the clock',
                             id, time_ms - snowflake_internal.clock_ms()),
            DETAIL = format('That is more than max_clock_rollback (%s ms).', settings.max_clock_rollback_ms),
            HINT = 'Check the clock, and that the configured layout is the one that made the ID.';
    END IF;
    PERFORM snowflake_internal.remember_layout(layout);
    IF time_ms >= snowflake_internal.value_of('@extschema@.snowflake_mark')
       AND (id < snowflake_internal.next_in_open_tick(settings)) IS NOT TRUE
    THEN
        PERFORM snowflake_internal.close_tick();
        PERFORM setval('snowflake_internal.count', time_ms * 65536) WHERE time_ms > snowflake_internal.latest_ms();
    END IF;
    PERFORM setval('@extschema@.snowflake_mark',
                   greatest(time_ms, snowflake_internal.value_of('@extschema@.snowflake_mark')));
    -- Frees the lock at once.
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
END
$$;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_reset(forget_layout boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM snowflake_internal.require_grant('@extschema@.snowflake_reset');
    LOCK TABLE snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE;
    PERFORM snowflake_internal.close_tick();
    PERFORM setval('snowflake_internal.count', 0, false), setval('@extschema@.snowflake_mark', 0, false);
    PERFORM setval('@extschema@.snowflake_layout_shape', 0, false), setval('@extschema@.snowflake_layout_epoch', 0, false)
    WHERE forget_layout;
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    RAISE WARNING 'this database has forgotten its latest snowflake ID'
        USING DETAIL = 'New IDs may be lower than earlier ones, and may repeat them.';
END
$$;
