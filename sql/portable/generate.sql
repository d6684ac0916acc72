-- Generating IDs. docs/internals/design.md has the argument.
--
-- One tick is open at a time. The mark is its Unix time in milliseconds, and the count runs up from
-- 65536 times that, so a draw from the count tells both its tick and its place there.
-- Whoever opens another tick locks the turnstile within a block, and leaves the block by the
-- exception SF000. That frees the lock at once, and setval is not rolled back.
--
-- A call that is under way when an upgrade commits goes on with the new helpers. So every helper
-- that generating or reading calls must keep its name and arguments.

-- Exact, though it goes through floating point, which is faster than numeric.
CREATE OR REPLACE FUNCTION snowflake_internal.clock_ms() RETURNS bigint
    VOLATILE PARALLEL SAFE
    RETURN (date_part('epoch', clock_timestamp()) * 1000000)::bigint / 1000;

-- Whether a tick is neither over nor too far ahead.
CREATE OR REPLACE FUNCTION snowflake_internal.suits_clock(
    mark bigint, settings snowflake_internal.settings) RETURNS boolean
    VOLATILE PARALLEL SAFE
    RETURN mark - snowflake_internal.clock_ms() <@ int8range(1 - (settings).layout.tick_ms,
        1 + greatest((settings).max_drift_ms, CASE (settings).on_clock_rollback
            WHEN 'continue' THEN (settings).max_clock_rollback_ms END));

-- The ID of the settings' node at a place in the tick that starts at a time.
CREATE OR REPLACE FUNCTION snowflake_internal.id_in_tick(
    mark bigint, place bigint, settings snowflake_internal.settings) RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN ((mark - (settings).layout.epoch_ms) / (settings).layout.tick_ms << (settings).layout.time_shift)
         | (place << (settings).layout.sequence_shift)
         | snowflake_internal.node_bits(snowflake_internal.node_number(settings), (settings).layout);

-- The ID for a draw from the count, or NULL if the draw is not in the open tick.
CREATE OR REPLACE FUNCTION snowflake_internal.id_drawn(
    mark bigint, stamp bigint, drawn bigint, settings snowflake_internal.settings) RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN snowflake_internal.is_of_this_start(stamp # (settings).stamp)
                 AND drawn - (mark << 16) BETWEEN 0
                     AND least((settings).layout.max_sequence, ((settings).layout.tick_ms << 16) - 1)
                 AND ((settings).layout.tick_ms = 1
                      OR (mark - (settings).layout.epoch_ms) % (settings).layout.tick_ms = 0)
        THEN snowflake_internal.id_in_tick(mark, drawn - (mark << 16), settings) END;

-- The settings, node and start of the open tick. XOR with the right settings' stamp leaves last_node,
-- which is a node and the start that it is for.
CREATE OR REPLACE FUNCTION snowflake_internal.tick_stamp() RETURNS bigint
    VOLATILE PARALLEL SAFE
    RETURN pg_sequence_last_value('snowflake_internal.stamp')
         # pg_sequence_last_value('snowflake_internal.last_node');

-- Not random(), which would disturb a caller who has set a seed.
CREATE OR REPLACE FUNCTION snowflake_internal.first_place(
    now_ms bigint, settings snowflake_internal.settings) RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN hashint8extended(now_ms, snowflake_internal.this_start()) & CASE (settings).sequence_start
        WHEN 'zero' THEN 0 ELSE least(255, (settings).layout.max_sequence / 2) END;

CREATE OR REPLACE FUNCTION snowflake_internal.tick_start(ms bigint, layout snowflake_internal.layout)
    RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN CASE (layout).tick_ms WHEN 1 THEN ms ELSE ms - (ms - (layout).epoch_ms) % (layout).tick_ms END;

CREATE OR REPLACE FUNCTION snowflake_internal.is_stored_exactly(layout snowflake_internal.layout)
    RETURNS boolean
    VOLATILE PARALLEL SAFE
    RETURN pg_sequence_last_value('@extschema@.snowflake_layout_shape') = (layout).shape
       AND pg_sequence_last_value('@extschema@.snowflake_layout_epoch') = (layout).epoch_ms;

-- With the turnstile locked, opens the clock's tick and gives its first ID, or NULL if anything is
-- unusual. What open_tick would do when the clock has simply moved on. A quiet database comes here for
-- every ID, so the planner must be able to inline it.
CREATE OR REPLACE FUNCTION snowflake_internal.open_present_tick(
    now_ms bigint, settings snowflake_internal.settings) RETURNS bigint
    VOLATILE
    RETURN CASE
        WHEN pg_sequence_last_value('@extschema@.snowflake_mark')
                 < snowflake_internal.tick_start(now_ms, (settings).layout)
         AND pg_sequence_last_value('snowflake_internal.count')
                 < snowflake_internal.tick_start(now_ms, (settings).layout) << 16
         AND snowflake_internal.is_of_this_start(snowflake_internal.tick_stamp() # (settings).stamp)
         AND now_ms BETWEEN (settings).layout.epoch_ms AND (settings).layout.end_ms - 1
         AND snowflake_internal.is_stored_exactly((settings).layout)
        THEN snowflake_internal.id_in_tick(
                 setval('@extschema@.snowflake_mark', setval('snowflake_internal.count',
                     (snowflake_internal.tick_start(now_ms, (settings).layout) << 16)
                         + snowflake_internal.first_place(now_ms, settings)) >> 16),
                 snowflake_internal.first_place(now_ms, settings), settings) END;

-- Without the SET clause, PL/pgSQL would plan this anew whenever a caller had another search_path.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_next() RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    mark bigint;
    stamp bigint;
    drawn bigint;
    began timestamptz;
    now_ms bigint;
    id bigint;
BEGIN
    LOOP
        -- In the reverse of the order in which open_tick writes them.
        mark := pg_sequence_last_value('@extschema@.snowflake_mark');
        IF snowflake_internal.suits_clock(mark, snowflake_internal.settings()) THEN
            stamp := snowflake_internal.tick_stamp();
            drawn := nextval('snowflake_internal.count');
            -- In one expression, the settings are the same both times.
            id := snowflake_internal.with_node(
                snowflake_internal.id_drawn(mark, stamp, drawn, snowflake_internal.settings()),
                stamp # (snowflake_internal.settings()).stamp, snowflake_internal.settings());
        ELSE
            began := clock_timestamp();
            BEGIN
                LOCK TABLE snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE;
                now_ms := snowflake_internal.clock_ms();
                stamp := snowflake_internal.tick_stamp();
                id := snowflake_internal.with_node(
                    snowflake_internal.open_present_tick(now_ms, snowflake_internal.settings()),
                    stamp # (snowflake_internal.settings()).stamp, snowflake_internal.settings());
                RAISE SQLSTATE 'SF000';
            EXCEPTION WHEN SQLSTATE 'SF000' THEN
            END;
            IF clock_timestamp() - began > '0.5 ms' THEN
                PERFORM snowflake_internal.open_tick_ahead(clock_timestamp() - began);
            END IF;
        END IF;
        id := coalesce(id, snowflake_internal.open_tick(mark));
        EXIT WHEN id IS NOT NULL;
    END LOOP;
    -- The draw makes lastval() give the ID, as currval() does. In one expression, no cancel comes between.
    RETURN setval('snowflake_internal.last_id',
                  CASE WHEN nextval('snowflake_internal.last_id') IS NOT NULL THEN id END);
END
$$;

-- snowflake_next() sets lastval() already, unlike the native edition's.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_nextval() RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ BEGIN RETURN @extschema@.snowflake_next(); END $$;

CREATE OR REPLACE FUNCTION snowflake_internal.require_count(count integer) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF count < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('count %s is negative', count),
            HINT = 'Ask for 0 or more IDs.';
    END IF;
    RETURN count;
END
$$;

-- In SQL, and with the series in a select list, because only that streams.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_next_batch(count integer) RETURNS SETOF bigint
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    SELECT @extschema@.snowflake_next()
    FROM (SELECT generate_series(1, snowflake_internal.require_count(count))) turns
$$;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_current() RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN currval('snowflake_internal.last_id');
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'snowflake_current() is not yet defined in this session',
        HINT = 'Call snowflake_next() first. Behind a connection pooler, use RETURNING.';
END
$$;
