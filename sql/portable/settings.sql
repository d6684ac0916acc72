-- The settings are the body of the function snowflake_internal.settings(). There no session can override
-- them, no script that changes sequences reaches them, and the planner makes constants of them.

CREATE OR REPLACE FUNCTION snowflake_internal.setting_choice(name text, typed text, VARIADIC choices text[]) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    choice CONSTANT text := lower(snowflake_internal._as_ascii(snowflake_internal.require_short(name, typed)) COLLATE "C");
BEGIN
    IF choice <> ALL (choices) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('%s "%s" is not one of the choices', name, typed),
            HINT = format('Use one of %s.', array_to_string(choices, ', '));
    END IF;
    RETURN choice;
END
$$;
COMMENT ON FUNCTION snowflake_internal.setting_choice IS 'The value of a setting that is one of a few words';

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
COMMENT ON FUNCTION snowflake_internal.setting_ms IS 'The value of a setting that is a duration';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_configure(
    worker_id integer DEFAULT NULL, datacenter_id integer DEFAULT NULL, layout text DEFAULT NULL,
    max_drift interval DEFAULT NULL, on_clock_rollback text DEFAULT NULL, max_clock_rollback interval DEFAULT NULL,
    sequence_start text DEFAULT NULL)
    RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    old snowflake_internal.settings;
    new snowflake_internal.settings;
    had_node boolean;
BEGIN
    -- Only the owner may do this. It makes other calls of this function wait, and nobody else.
    COMMENT ON FUNCTION snowflake_internal.settings() IS 'What snowflake_configure was given';
    old := snowflake_internal.settings();
    had_node := snowflake_internal.has_node(old);
    new := old;
    new.worker_id := coalesce(worker_id, CASE WHEN had_node THEN old.worker_id END);
    new.datacenter_id := coalesce(datacenter_id, old.datacenter_id);
    new.layout := coalesce(snowflake_internal.layout_named(layout), snowflake_internal.layout_in_use());
    new.max_drift_ms := coalesce(snowflake_internal.setting_ms('max_drift', max_drift), old.max_drift_ms);
    new.max_clock_rollback_ms := coalesce(snowflake_internal.setting_ms('max_clock_rollback', max_clock_rollback), old.max_clock_rollback_ms);
    new.on_clock_rollback := coalesce(
        snowflake_internal.setting_choice('on_clock_rollback', on_clock_rollback, 'continue', 'wait', 'error'), old.on_clock_rollback);
    new.sequence_start := coalesce(
        snowflake_internal.setting_choice('sequence_start', sequence_start, 'spread', 'zero'), old.sequence_start);
    PERFORM snowflake_internal.fit('worker_id', new.worker_id, (new.layout).max_worker),
            snowflake_internal.fit('datacenter_id', new.datacenter_id, (new.layout).max_datacenter),
            snowflake_internal.require_layout(new.layout);
    -- A database that has no node gets new high bits. The sequence keeps them even after a rollback, and
    -- must not vouch for the old settings then. Below them is room for a margin.
    new.stamp := ((coalesce(old.stamp >> 42, 0) + (NOT had_node)::integer) << 42) + 1
        + (hashtextextended(ROW(new.datacenter_id, new.worker_id, new.layout)::text COLLATE "C", 0) & ((1::bigint << 40) - 1));

    IF new IS DISTINCT FROM old THEN
        EXECUTE format('CREATE OR REPLACE FUNCTION snowflake_internal.settings() RETURNS snowflake_internal.settings '
                       'STABLE PARALLEL SAFE RETURN %L::snowflake_internal.settings', new);
    END IF;
    -- So that a transaction that has the old settings at hand looks again.
    PERFORM snowflake_internal.close_tick(new) WHERE new.stamp IS DISTINCT FROM old.stamp;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_configure IS 'Sets this database''s node, layout and clock settings; NULL leaves one as it is';
