-- Opening a tick when something is unusual: a burst, a slow clock, new settings, a restore or a script.

-- pg_sequence_last_value gives NULL after a RESTART, even one WITH a value.
CREATE OR REPLACE FUNCTION snowflake_internal.value_of(sequence regclass) RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    value bigint := pg_sequence_last_value(sequence);
BEGIN
    IF value IS NULL THEN
        EXECUTE format('SELECT last_value FROM %s', sequence) INTO value;
    END IF;
    RETURN value;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.without_margin(sequence regclass) RETURNS bigint
    VOLATILE PARALLEL SAFE RETURN snowflake_internal.value_of(sequence) & ~snowflake_internal.spare_mask();

-- A time that no ID so far exceeds. The mark and the count both hold the last tick, so a script may
-- restart either.
CREATE OR REPLACE FUNCTION snowflake_internal.latest_ms() RETURNS bigint
    VOLATILE PARALLEL SAFE
    RETURN greatest(snowflake_internal.value_of('@extschema@.snowflake_mark'),
                    snowflake_internal.value_of('snowflake_internal.count') >> 16);

-- Whether on_clock_rollback applies, with the IDs this far ahead. A burst can be max_drift ahead when
-- the clock steps back by as much, and that is absorbed.
CREATE OR REPLACE FUNCTION snowflake_internal.is_behind(lead_ms bigint, settings snowflake_internal.settings)
    RETURNS boolean
    IMMUTABLE PARALLEL SAFE
    RETURN lead_ms > 2 * (settings).max_drift_ms;

-- The start of the tick to open next, or an error if none may be opened.
CREATE OR REPLACE FUNCTION snowflake_internal.next_tick(
    latest_ms bigint, now_ms bigint, settings snowflake_internal.settings) RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    layout CONSTANT snowflake_internal.layout := settings.layout;
    lead_ms CONSTANT bigint := latest_ms - now_ms;
    start_ms bigint;
BEGIN
    IF NOT snowflake_internal.has_node(settings) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'the snowflake worker_id is not set',
            DETAIL = 'Each database that shares IDs needs its own, so there is no default.',
            HINT = 'As the role that installed pg_snowflake, run: '
                   'SELECT @extschema@.snowflake_configure(worker_id => ''random'');';
    ELSIF now_ms < layout.epoch_ms THEN
        RAISE datetime_field_overflow USING HINT = 'Correct the clock, or the layout''s epoch.',
            MESSAGE = format('the layout''s epoch %s is in the future',
                             snowflake_internal.iso_time(layout.epoch_ms));
    ELSIF snowflake_internal.is_behind(lead_ms, settings) AND lead_ms > settings.max_clock_rollback_ms THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the clock is %s milliseconds behind the snowflake generator', lead_ms),
            DETAIL = format('That is more than max_clock_rollback (%s ms). A script that adds a margin '
                            'to every sequence has this effect too.', settings.max_clock_rollback_ms),
            HINT = 'If the clock is wrong, correct it. If it is right, run snowflake_reset(), or raise the limit.';
    ELSIF snowflake_internal.is_behind(lead_ms, settings) AND settings.on_clock_rollback = 'error' THEN
        RAISE object_not_in_prerequisite_state USING DETAIL = 'on_clock_rollback is "error".',
            MESSAGE = format('the clock is %s milliseconds behind the snowflake generator', lead_ms),
            HINT = 'Correct the clock, retry when it has caught up, or set on_clock_rollback to "continue".';
    END IF;
    start_ms := snowflake_internal.tick_start(greatest(now_ms, latest_ms + layout.tick_ms), layout);
    IF start_ms >= layout.end_ms THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('the layout has no IDs left: it ends at %s',
                             snowflake_internal.iso_time(layout.end_ms)),
            HINT = 'Correct the clock if it is wrong; otherwise move to a layout that lasts longer.';
    END IF;
    RETURN start_ms;
END
$$;

-- Waits this long, but no more than a second. pg_sleep goes by the wall clock, so a step back prolongs
-- it. The short waits of a burst spin instead.
CREATE OR REPLACE FUNCTION snowflake_internal.wait_for_clock(ms bigint) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    began_ms CONSTANT bigint := snowflake_internal.clock_ms();
BEGIN
    IF ms > 10 THEN
        PERFORM pg_sleep(least(ms, 1000) / 1000.0);
    ELSE
        FOR turn IN 1..ms * 10000 LOOP
            EXIT WHEN NOT snowflake_internal.clock_ms() - began_ms <@ int8range(0, ms);
        END LOOP;
    END IF;
END
$$;

-- Opens a tick after all earlier ones and gives its first ID, or gives NULL if the open one is worth
-- another try.
CREATE OR REPLACE FUNCTION snowflake_internal.open_tick(seen_mark bigint) RETURNS bigint
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings snowflake_internal.settings;
    now_ms bigint;
    latest_ms bigint;
    start_ms bigint;
    is_burst boolean;
    wait_ms bigint;
    has_waited boolean := false;
    place bigint;
    node bigint;
    id bigint;
BEGIN
    -- A tick that someone else has opened meanwhile has IDs to spare.
    WHILE pg_sequence_last_value('@extschema@.snowflake_mark') IS NOT DISTINCT FROM seen_mark LOOP
        BEGIN
            LOCK TABLE snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE;
            -- A new lock brings the catalog up to date, whatever the transaction's snapshot.
            settings := snowflake_internal.own_settings();
            latest_ms := snowflake_internal.latest_ms();
            now_ms := snowflake_internal.clock_ms();
            start_ms := snowflake_internal.next_tick(latest_ms, now_ms, settings);
            is_burst := start_ms <= latest_ms + (settings.layout).tick_ms AND coalesce(
                pg_sequence_last_value('snowflake_internal.count') - (seen_mark << 16)
                    > (settings.layout).max_sequence, false);
            wait_ms := CASE
                -- Only a burst is worth waiting for the end of a long tick.
                WHEN settings.on_clock_rollback = 'continue' AND (settings.layout).tick_ms > 1000
                     AND NOT is_burst THEN 0
                WHEN settings.on_clock_rollback <> 'continue'
                     OR NOT snowflake_internal.is_behind(latest_ms - now_ms, settings)
                    THEN greatest(start_ms - settings.max_drift_ms - now_ms, 0)
                -- While the clock is behind, a burst still gets only one tick in each of the clock's.
                WHEN is_burst AND NOT has_waited
                    THEN (settings.layout).tick_ms - now_ms % (settings.layout).tick_ms
                ELSE 0 END;
            IF wait_ms = 0
               AND pg_sequence_last_value('@extschema@.snowflake_mark') IS NOT DISTINCT FROM seen_mark THEN
                IF snowflake_internal.is_stored_exactly(settings.layout) IS NOT TRUE THEN
                    PERFORM snowflake_internal.mend_layout(settings);
                END IF;
                place := CASE WHEN is_burst THEN 0 ELSE snowflake_internal.first_place(now_ms, settings) END;
                node := snowflake_internal.node_for_tick(settings);
                PERFORM snowflake_internal.keep_node();
                PERFORM setval('snowflake_internal.count', start_ms * 65536 + place);
                PERFORM setval('snowflake_internal.last_node', node + snowflake_internal.this_start());
                PERFORM setval('snowflake_internal.stamp', settings.stamp);
                PERFORM setval('@extschema@.snowflake_mark', start_ms);
                id := snowflake_internal.with_node(
                    snowflake_internal.id_in_tick(start_ms, place, settings), node, settings);
            END IF;
            RAISE SQLSTATE 'SF000';
        EXCEPTION WHEN SQLSTATE 'SF000' THEN
            EXIT WHEN wait_ms = 0;
        END;
        IF wait_ms > 3000 AND NOT has_waited THEN
            RAISE WARNING 'the snowflake generator is waiting up to % s for the clock', wait_ms / 1000 + 1
                USING HINT = 'To go on at once, change max_drift or on_clock_rollback with snowflake_configure().';
        END IF;
        PERFORM snowflake_internal.wait_for_clock(wait_ms);
        has_waited := true;
        -- The open tick was too far ahead, and no longer is.
        EXIT WHEN latest_ms - now_ms > settings.max_drift_ms AND NOT is_burst
              AND snowflake_internal.suits_clock(seen_mark, settings);
    END LOOP;
    RETURN id;
END
$$;

-- Opens a tick up to 100 ms early, if opening is slow. Leaving a block takes time in proportion to the
-- transaction's deferred triggers, and the lock may have a queue. If that outlasts a tick, every call
-- has to open one. A tick that is ahead of the clock stays open for longer. The delay is measured
-- again first, in case it was only the scheduler's.
CREATE OR REPLACE FUNCTION snowflake_internal.open_tick_ahead(delay interval) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    lead_ms CONSTANT bigint := least(date_part('epoch', delay * 8) * 1000, 100);
    began timestamptz;
    ahead_ms bigint;
    opened bigint;
BEGIN
    FOR attempt IN 1..2 LOOP
        EXIT WHEN pg_sequence_last_value('@extschema@.snowflake_mark') > snowflake_internal.clock_ms();
        began := clock_timestamp();
        BEGIN
            LOCK TABLE snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE;
            IF attempt = 2 OR clock_timestamp() - began > '0.5 ms' THEN
                ahead_ms := snowflake_internal.clock_ms()
                    + least(lead_ms, (snowflake_internal.settings()).max_drift_ms);
                opened := snowflake_internal.open_present_tick(ahead_ms, snowflake_internal.settings());
            END IF;
            RAISE SQLSTATE 'SF000';
        EXCEPTION WHEN SQLSTATE 'SF000' THEN
        END;
        EXIT WHEN opened IS NOT NULL OR clock_timestamp() - began <= '0.5 ms';
    END LOOP;
END
$$;

-- Stores the configured layout, or refuses if the database has another. A script that adds a margin to
-- one sequence after another must not stop the generator halfway. Then the mark still agrees with the
-- count, or has moved by as much as the epoch. After a restore it doesn't.
CREATE OR REPLACE FUNCTION snowflake_internal.mend_layout(settings snowflake_internal.settings) RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM snowflake_internal.remember_layout(settings.layout);
EXCEPTION WHEN object_not_in_prerequisite_state OR data_corrupted THEN
    IF snowflake_internal.value_of('snowflake_internal.stamp') <> settings.stamp
       OR snowflake_internal.value_of('@extschema@.snowflake_mark')
              - (snowflake_internal.value_of('snowflake_internal.count') >> 16)
          NOT IN (0, snowflake_internal.value_of('@extschema@.snowflake_layout_epoch') - (settings.layout).epoch_ms) THEN
        RAISE;
    END IF;
END
$$;
