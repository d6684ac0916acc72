-- The settings are the body of the function snowflake_internal.settings(). There no session can
-- override them, no script that changes sequences reaches them, and the planner makes constants of them.

CREATE OR REPLACE FUNCTION snowflake_internal.setting_choice(name text, typed text, VARIADIC choices text[]) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    choice CONSTANT text := lower(snowflake_internal.as_ascii(snowflake_internal.require_short(name, typed)) COLLATE "C");
BEGIN
    IF choice <> ALL (choices) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s "%s" is not one of the choices', name, typed),
            HINT = format('Use one of %s.', array_to_string(choices, ', '));
    END IF;
    RETURN choice;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.setting_ms(name text, duration interval) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF duration NOT BETWEEN '0' AND '3650 days' OR extract(epoch FROM duration) * 1000 % 1 <> 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s must be whole milliseconds, from 0s to 3650d', name);
    END IF;
    RETURN extract(epoch FROM duration) * 1000;
END
$$;

-- Stores the settings, and the node in its other places. A stamp is a hash of the node and the layout.
-- snowflake_configure chooses its last bit.
CREATE OR REPLACE FUNCTION snowflake_internal.store_settings(
    new snowflake_internal.settings, last_bit bigint, home text) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    old CONSTANT snowflake_internal.settings := snowflake_internal.settings();
    node bigint;
BEGIN
    IF new.layout IS NOT NULL THEN
        new.stamp := hashtextextended(ROW(new.datacenter_id, new.worker_id, new.layout)::text COLLATE "C", 0)
            << 1 & snowflake_internal.spare_mask() | last_bit;
    END IF;
    node := snowflake_internal.node_named_in(new);
    -- A restart or snowflake_advance() moves on to the next tick, which must not count as a clock's fault.
    new.max_drift_ms := greatest(new.max_drift_ms, CASE WHEN (new.layout).tick_ms > 1000 THEN (new.layout).tick_ms END);
    IF new IS DISTINCT FROM old THEN
        EXECUTE format('CREATE OR REPLACE FUNCTION snowflake_internal.settings() '
            'RETURNS snowflake_internal.settings STABLE PARALLEL SAFE RETURN %L::snowflake_internal.settings', new);
    END IF;
    EXECUTE format('COMMENT ON TYPE snowflake_internal.settings[] IS %L', format('%s %s', node, home));
    PERFORM setval('snowflake_internal.new_node', node);
    -- So that a transaction that has the old settings at hand looks again.
    PERFORM snowflake_internal.close_tick() WHERE new.stamp IS DISTINCT FROM old.stamp;
END
$$;

-- worker_id has no default here, so that a call without one goes to the next function.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_configure(
    worker_id text, datacenter_id integer DEFAULT NULL, layout text DEFAULT NULL,
    max_drift interval DEFAULT NULL, on_clock_rollback text DEFAULT NULL,
    max_clock_rollback interval DEFAULT NULL, sequence_start text DEFAULT NULL) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    stored snowflake_internal.settings;
    new snowflake_internal.settings;
    last_bit bigint := 0;
BEGIN
    -- Only the owner may do this. It makes other calls of this function wait, and nobody else.
    COMMENT ON FUNCTION snowflake_internal.settings() IS 'What snowflake_configure was given';
    stored := snowflake_internal.settings();
    new := snowflake_internal.own_settings();
    new.layout := coalesce(snowflake_internal.layout_named(layout), snowflake_internal.layout_in_use());
    IF worker_id ~ '^ *[+-]{0,1}[0-9]+ *$' THEN
        new.worker_id := snowflake_internal.fit('worker_id', worker_id::integer, (new.layout).max_worker);
    ELSIF snowflake_internal.setting_choice('worker_id', worker_id, 'random') IS NOT NULL THEN
        new.worker_id := -1;
    END IF;
    new.datacenter_id := coalesce(datacenter_id, new.datacenter_id);
    new.max_drift_ms := coalesce(snowflake_internal.setting_ms('max_drift', max_drift), new.max_drift_ms);
    new.max_clock_rollback_ms := coalesce(
        snowflake_internal.setting_ms('max_clock_rollback', max_clock_rollback), new.max_clock_rollback_ms);
    new.on_clock_rollback := coalesce(snowflake_internal.setting_choice(
        'on_clock_rollback', on_clock_rollback, 'continue', 'wait', 'error'), new.on_clock_rollback);
    new.sequence_start := coalesce(snowflake_internal.setting_choice(
        'sequence_start', sequence_start, 'spread', 'zero'), new.sequence_start);
    PERFORM snowflake_internal.possible_nodes(new), snowflake_internal.require_layout(new.layout);

    -- Settings from another database may name this node already. They must not pass for this call's.
    IF (new.datacenter_id, new.worker_id) IS NOT DISTINCT FROM (stored.datacenter_id, stored.worker_id) THEN
        last_bit := coalesce(stored.stamp & 1, 0)
            # (snowflake_internal.own_node() <> snowflake_internal.node_named_in(stored))::integer;
    END IF;
    PERFORM snowflake_internal.keep_node();
    PERFORM snowflake_internal.store_settings(new, last_bit, CASE WHEN worker_id IS NULL
        THEN (SELECT home FROM snowflake_internal.node_comment()) ELSE snowflake_internal.this_home() END);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_configure(text, integer, text, interval, text, interval, text) IS
    'Sets this database''s node, which may be ''random'', and its other settings; NULL leaves one as it is';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_configure(
    worker_id integer DEFAULT NULL, datacenter_id integer DEFAULT NULL, layout text DEFAULT NULL,
    max_drift interval DEFAULT NULL, on_clock_rollback text DEFAULT NULL,
    max_clock_rollback interval DEFAULT NULL, sequence_start text DEFAULT NULL) RETURNS void
    VOLATILE PARALLEL UNSAFE
    RETURN @extschema@.snowflake_configure(worker_id::text, datacenter_id, layout, max_drift,
                                           on_clock_rollback, max_clock_rollback, sequence_start);
COMMENT ON FUNCTION @extschema@.snowflake_configure(integer, integer, text, interval, text, interval, text) IS
    'Sets this database''s node, layout and clock settings; NULL leaves one as it is';
