-- Written by scripts/upgrade-script.sh. Edit the files in sql/install and sql/upgrade instead.
\echo Use "ALTER EXTENSION pg_snowflake UPDATE" to load this file. \quit

-- What only an upgrade from 0.1.0 needs. The files of sql/install follow, except these, whose
-- objects 0.1.0 already has as they are:
-- unchanged: core/marks.sql
-- unchanged: core/generate.sql
-- unchanged: core/status_rights.sql
-- unchanged: core/text.sql

-- A session keeps the library that it loaded first. CREATE FUNCTION looks its symbol up there, and
-- 0.1.0 has none by this name.
DO $$
BEGIN
    CREATE FUNCTION pg_catalog.pg_snowflake_library_is_new() RETURNS bigint
        LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_current_wrapper';
    DROP FUNCTION pg_catalog.pg_snowflake_library_is_new();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this session still runs the library of pg_snowflake 0.1.0',
        DETAIL = 'The extension was not updated.',
        HINT = 'Connect again and repeat the update. If pg_snowflake is in shared_preload_libraries, restart the server first.';
END
$$;

DROP FUNCTION _snowflake_announce(regclass, name), _snowflake_check_rejects(oid, name, bigint),
    _snowflake_column(regclass, name), _snowflake_destinations(regclass, name, bigint),
    _snowflake_partition_ranges(regclass), _snowflake_schema_blockers(regclass, name),
    _snowflake_scope(regclass, name), _snowflake_slices(text, timestamptz, timestamptz, interval),
    _snowflake_sources(regclass, name), _snowflake_statements(regclass, name),
    _snowflake_value_blockers(regclass, name);

-- sql/install/core/status.sql

-- The generator as a monitoring system sees it.

CREATE OR REPLACE FUNCTION _snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_status';
COMMENT ON FUNCTION _snowflake_status() IS 'Internal: the row of snowflake_status';

CREATE OR REPLACE FUNCTION _snowflake_lease_until() RETURNS timestamptz
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'snowflake_lease_until_wrapper';
COMMENT ON FUNCTION _snowflake_lease_until() IS 'Internal: the last column of snowflake_status';

CREATE OR REPLACE VIEW snowflake_status AS
    SELECT datacenter_id, worker_id, worker_id_source, layout, last_id,
           pg_catalog.interval_mul('1 millisecond', ahead_of_clock_ms::float8) AS ahead_of_clock,
           ids_issued, waits, clock_rollbacks, expires_at, _snowflake_lease_until() AS lease_until
    FROM _snowflake_status();
COMMENT ON VIEW snowflake_status IS 'The generator''s settings, position and counters';

-- sql/install/core/read.sql

-- Reading IDs. The form with a layout is IMMUTABLE; the other uses the database's, and is STABLE.

CREATE OR REPLACE FUNCTION snowflake_decode(id bigint,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_decode';
CREATE OR REPLACE FUNCTION snowflake_decode(id bigint, layout text,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_decode';
COMMENT ON FUNCTION snowflake_decode(bigint) IS 'The fields of an ID';
COMMENT ON FUNCTION snowflake_decode(bigint, text) IS 'The fields of an ID, in the given layout';

CREATE OR REPLACE FUNCTION snowflake_time(id bigint) RETURNS timestamptz
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_time';
CREATE OR REPLACE FUNCTION snowflake_time(id bigint, layout text) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_time';
COMMENT ON FUNCTION snowflake_time(bigint) IS 'The time of an ID';
COMMENT ON FUNCTION snowflake_time(bigint, text) IS 'The time of an ID, in the given layout';

CREATE OR REPLACE FUNCTION snowflake_compose(
    created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer)
    RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_compose';
CREATE OR REPLACE FUNCTION snowflake_compose(
    created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer, layout text)
    RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_compose';
COMMENT ON FUNCTION snowflake_compose(timestamptz, integer, integer, integer) IS
    'The ID with these fields';
COMMENT ON FUNCTION snowflake_compose(timestamptz, integer, integer, integer, text) IS
    'The ID with these fields, in the given layout';

CREATE OR REPLACE FUNCTION _snowflake_fold(request internal) RETURNS internal
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_fold';
COMMENT ON FUNCTION _snowflake_fold(internal) IS 'Internal: works out constant IDs for the planner';

CREATE OR REPLACE FUNCTION snowflake_min(at timestamptz) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_min';
CREATE OR REPLACE FUNCTION snowflake_min(at timestamptz, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_min';
COMMENT ON FUNCTION snowflake_min(timestamptz) IS 'The first ID of the tick that holds this time';
COMMENT ON FUNCTION snowflake_min(timestamptz, text) IS
    'The first ID of the tick that holds this time, in the given layout';

CREATE OR REPLACE FUNCTION snowflake_max(at timestamptz) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_max';
CREATE OR REPLACE FUNCTION snowflake_max(at timestamptz, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_max';
COMMENT ON FUNCTION snowflake_max(timestamptz) IS 'The last ID of the tick that holds this time';
COMMENT ON FUNCTION snowflake_max(timestamptz, text) IS
    'The last ID of the tick that holds this time, in the given layout';

CREATE OR REPLACE FUNCTION _snowflake_period_min(period tstzrange) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_period_min';
CREATE OR REPLACE FUNCTION _snowflake_period_min(period tstzrange, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_period_min';
COMMENT ON FUNCTION _snowflake_period_min(tstzrange) IS 'Internal: the first ID of a period';
COMMENT ON FUNCTION _snowflake_period_min(tstzrange, text) IS
    'Internal: the first ID of a period, in the given layout';

CREATE OR REPLACE FUNCTION _snowflake_period_max(period tstzrange) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_period_max';
CREATE OR REPLACE FUNCTION _snowflake_period_max(period tstzrange, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_period_max';
COMMENT ON FUNCTION _snowflake_period_max(tstzrange) IS 'Internal: the last ID of a period';
COMMENT ON FUNCTION _snowflake_period_max(tstzrange, text) IS
    'Internal: the last ID of a period, in the given layout';

CREATE OR REPLACE FUNCTION snowflake_layout_info(
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint,
    OUT ids_per_second double precision)
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_layout_info';
CREATE OR REPLACE FUNCTION snowflake_layout_info(layout text,
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint,
    OUT ids_per_second double precision)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_layout_info';
COMMENT ON FUNCTION snowflake_layout_info() IS 'Canonical text, lifetime and capacity';
COMMENT ON FUNCTION snowflake_layout_info(text) IS
    'Canonical text, lifetime and capacity, in the given layout';

-- These must be inlined to reach indexes and partitions, which STRICT or a SET clause would prevent.
-- A RETURN body binds its names now, so the caller's search_path doesn't matter.
CREATE OR REPLACE FUNCTION snowflake_during(id bigint, period tstzrange) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN id >= _snowflake_period_min(period) AND id <= _snowflake_period_max(period);
CREATE OR REPLACE FUNCTION snowflake_during(id bigint, period tstzrange, layout text) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN id >= _snowflake_period_min(period, layout) AND id <= _snowflake_period_max(period, layout);
COMMENT ON FUNCTION snowflake_during(bigint, tstzrange) IS 'Whether an ID''s time is in a period';
COMMENT ON FUNCTION snowflake_during(bigint, tstzrange, text) IS
    'Whether an ID''s time is in a period, in the given layout';

-- sql/install/internal.sql

-- The helpers of the PL/pgSQL functions have a schema in which nobody else may create, so that no
-- role can add an overload that a superuser's call would then run.
CREATE SCHEMA snowflake_internal;
COMMENT ON SCHEMA snowflake_internal IS 'Helpers of pg_snowflake, which may change in any version';
GRANT USAGE ON SCHEMA snowflake_internal TO PUBLIC;

-- Our functions fix their search_path, but a statement can set off a user's own code (an event
-- trigger, a CHECK, an index expression) that relies on the caller's. So a public function that runs
-- such statements has no SET clause: it hands its search_path to a helper, which runs them here.
-- The statement must not depend on the path. The SET clause puts ours back afterwards.
CREATE OR REPLACE FUNCTION snowflake_internal.run(statement text, callers_path text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM set_config('search_path', callers_path, true);
    EXECUTE statement;
END
$$;
COMMENT ON FUNCTION snowflake_internal.run(text, text) IS
    'Runs a statement under the search_path of whoever called the extension';

-- sql/install/locks.sql

-- Taking strong locks so that we lose, and not the application.

-- LOCK TABLE refuses other kinds of relation, and on a view it locks every table underneath too.
-- Giving a relation to its own owner changes nothing, and takes ACCESS EXCLUSIVE on it alone.
CREATE OR REPLACE FUNCTION snowflake_internal.lock_statement(rel regclass, mode text) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN relkind IN ('r', 'p') THEN format('LOCK TABLE ONLY %s IN %s MODE', rel, mode)
                ELSE format('ALTER TABLE %s OWNER TO %s', rel, relowner::regrole) END
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION snowflake_internal.lock_statement(regclass, text) IS
    'The statement that locks one relation and no other';

-- Locks exactly these relations (name partitions yourself) until the transaction ends: tables in
-- `mode`, such as 'ACCESS EXCLUSIVE', and views, sequences and the like in ACCESS EXCLUSIVE.
--
-- Whoever waits for a lock makes all later comers wait too. So one attempt waits only briefly, for
-- all its locks together and for less than deadlock_timeout, and then gives them all back. It gives
-- up with lock_not_available after the session's lock_timeout, or after a minute if there is none.
CREATE OR REPLACE FUNCTION snowflake_internal.lock_all(relations regclass[], mode text, callers_path text)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    patience CONSTANT interval := coalesce(nullif(callers_timeout::interval, '0'), '1 min');
    give_up_at CONSTANT timestamptz := clock_timestamp() + patience;
    attempt CONSTANT interval := least('200 ms', current_setting('deadlock_timeout')::interval / 2, patience);
    attempt_ends timestamptz;
    failures integer := 0;
    rel regclass;
BEGIN
    -- Autovacuum yields only to one who waits for deadlock_timeout. This mode outwaits it, and
    -- holds up neither readers nor writers.
    PERFORM set_config('lock_timeout', ceil(extract(epoch FROM patience) * 1000)::text, true);
    FOR rel IN SELECT oid FROM pg_class JOIN unnest(relations) wanted ON oid = wanted::oid
               WHERE relkind IN ('r', 'p') ORDER BY relispartition, oid
    LOOP
        EXECUTE snowflake_internal.lock_statement(rel, 'SHARE UPDATE EXCLUSIVE');
    END LOOP;

    LOOP
        BEGIN
            attempt_ends := clock_timestamp() + attempt;
            FOREACH rel IN ARRAY relations LOOP
                PERFORM set_config('lock_timeout', greatest(
                    1, ceil(extract(epoch FROM attempt_ends - clock_timestamp()) * 1000))::text, true);
                PERFORM snowflake_internal.run(snowflake_internal.lock_statement(rel, mode), callers_path);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            failures := failures + 1;
        END;
        IF clock_timestamp() >= give_up_at THEN
            RAISE lock_not_available USING
                MESSAGE = format('could not lock %s within %s', rel, patience),
                HINT = 'End the transactions that use it, or raise lock_timeout to keep trying for longer.';
        ELSIF failures = 5 THEN
            RAISE NOTICE 'waiting for the transactions that use %', rel;
        END IF;
        -- Its holder may have been waiting for one that we had, so ask for it first next time.
        relations := rel || array_remove(relations, rel);
        PERFORM pg_sleep(least(failures * 0.1, 1) * (0.5 + random() / 2));
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_all(regclass[], text, text) IS
    'Locks relations in short attempts, between which others get their turn';

-- sql/install/partitions/bounds.sql

-- What the catalogs say about partitions. Nothing here locks a user's table.

CREATE OR REPLACE FUNCTION snowflake_internal.partition_ranges(tbl regclass) RETURNS TABLE (part regclass, ids numrange)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- MINVALUE and MAXVALUE match no digits, and so leave that end open.
    -- Given the table instead of 0, pg_get_expr would lock it.
    SELECT c.oid, numrange(substring(bound FROM 'FROM [(]''?(-?[0-9]+)')::numeric,
                           substring(bound FROM 'TO [(]''?(-?[0-9]+)')::numeric)
    FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid, pg_get_expr(c.relpartbound, 0) bound
    WHERE i.inhparent = tbl AND bound <> 'DEFAULT'
$$;
COMMENT ON FUNCTION snowflake_internal.partition_ranges(regclass) IS
    'The IDs that each partition takes';

CREATE OR REPLACE FUNCTION snowflake_internal.partition_key(tbl regclass) RETURNS name
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT a.attname
    FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    WHERE p.partrelid = tbl AND p.partstrat = 'r' AND p.partnatts = 1 AND a.atttypid = 'bigint'::regtype
$$;
COMMENT ON FUNCTION snowflake_internal.partition_key(regclass) IS
    'The one bigint column on which a table is range-partitioned, or NULL';

-- A tick need not begin on a round time, so the first ID of midnight can decode to the evening before.
CREATE OR REPLACE FUNCTION snowflake_internal.bound_time(bound numeric) RETURNS timestamptz
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    layout CONSTANT record := @extschema@.snowflake_layout_info();
    last_id CONSTANT bigint := @extschema@.snowflake_max(layout.expires_at - interval '1 microsecond');
    tick_start timestamptz;
BEGIN
    IF bound >= last_id THEN
        RETURN layout.expires_at;
    END IF;
    tick_start := @extschema@.snowflake_time(greatest(bound, 0)::bigint);
    RETURN coalesce((
        SELECT round_time
        FROM unnest('{1 day, 1 hour, 1 minute, 1 second}'::interval[]) unit,
             date_bin(unit, tick_start - interval '1 microsecond' + unit, '2001-01-01 00:00Z') round_time
        WHERE @extschema@.snowflake_min(round_time) = @extschema@.snowflake_min(tick_start)
        ORDER BY unit DESC LIMIT 1), tick_start);
END
$$;
COMMENT ON FUNCTION snowflake_internal.bound_time(numeric) IS
    'The roundest time in the tick of a partition bound';

-- sql/install/partitions/problems.sql

-- The part of snowflake_check() that looks at partitioned tables.

CREATE OR REPLACE FUNCTION snowflake_internal.tables_sliced_for(id bigint) RETURNS SETOF regclass
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid
    FROM pg_partitioned_table p JOIN pg_class c ON c.oid = p.partrelid,
         snowflake_internal.partition_key(c.oid) key
    WHERE c.relpersistence <> 't'
      -- Found by its dependency, because printing a default would lock its table.
      AND EXISTS (
          SELECT FROM pg_partition_ancestors(c.oid) ancestor
          JOIN pg_attribute a ON (a.attrelid, a.attname) = (ancestor.relid, key)
          JOIN pg_attrdef def ON (def.adrelid, def.adnum) = (a.attrelid, a.attnum)
          JOIN pg_depend d ON (d.classid, d.objid) = ('pg_attrdef'::regclass, def.oid)
          WHERE (d.refclassid, d.refobjid) = ('pg_proc'::regclass, '@extschema@.snowflake_next()'::regprocedure))
      -- Last year's partition, itself cut into months, gets no new IDs.
      AND NOT EXISTS (
          SELECT FROM pg_partition_ancestors(c.oid) ancestor JOIN pg_inherits i ON i.inhrelid = ancestor.relid
          WHERE CASE WHEN snowflake_internal.partition_key(i.inhparent) = key THEN EXISTS (
              SELECT FROM snowflake_internal.partition_ranges(i.inhparent)
              WHERE part = i.inhrelid AND NOT ids @> id::numeric) END)
$$;
COMMENT ON FUNCTION snowflake_internal.tables_sliced_for(bigint) IS
    'The tables that are range-partitioned on a snowflake default and can be sent this ID';

CREATE OR REPLACE FUNCTION snowflake_internal.partition_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql STABLE PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' SET lock_timeout = '1ms'
AS $$
DECLARE
    present CONSTANT timestamptz := statement_timestamp();
    present_id bigint;
    layout_end timestamptz;
    tbl regclass;
    default_partition regclass;
    covered numrange;
    covered_until timestamptz;
    last_slice interval;
BEGIN
    BEGIN
        present_id := @extschema@.snowflake_min(present);
        layout_end := (@extschema@.snowflake_layout_info()).expires_at;
    EXCEPTION WHEN OTHERS THEN
        -- Without a layout, bounds have no times. snowflake_check() has its own row for that.
        RETURN;
    END;
    FOR tbl IN SELECT t FROM snowflake_internal.tables_sliced_for(present_id) t ORDER BY t::text LOOP
        default_partition := (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = tbl);
        -- A table that has only a default partition is not being sliced.
        CONTINUE WHEN default_partition IS NOT NULL
                  AND NOT EXISTS (SELECT FROM snowflake_internal.partition_ranges(tbl));
        SELECT run INTO covered
        FROM unnest((SELECT range_agg(ids) FROM snowflake_internal.partition_ranges(tbl))) run
        WHERE run @> present_id::numeric;
        covered_until := snowflake_internal.bound_time(upper(covered));
        SELECT covered_until - snowflake_internal.bound_time(lower(ids)) INTO last_slice
        FROM snowflake_internal.partition_ranges(tbl) WHERE upper(ids) = upper(covered);
        CONTINUE WHEN upper_inf(covered) OR covered_until >= layout_end
                   OR covered_until >= present + least(2 * last_slice, '3 days');

        severity := 'warning';
        problem := CASE WHEN covered IS NULL THEN format('table %s has run out of partitions', tbl)
                        ELSE format('table %s runs out of partitions at %s', tbl, covered_until) END;
        hint := 'Schedule snowflake_maintain_partitions(), or give it a longer "ahead". Without a partition, '
                || coalesce('new rows go to ' || default_partition::text || '.', 'inserts fail.');
        RETURN NEXT;
    END LOOP;
EXCEPTION WHEN lock_not_available THEN
    -- Only a catalog or one of our own sequences can be in the way, and a health check must not hang.
    RETURN;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_problems() IS
    'A warning for each table that is about to run out of partitions';

-- sql/install/partitions/slices.sql

-- Cutting time into slices. The arithmetic is in UTC, so that every session gets the same bounds.

-- Bound n is origin + n * step. Adding `shift` first and taking it off afterwards keeps bounds on
-- the last day of their months. The slices that end by `start` are skipped.
CREATE OR REPLACE FUNCTION snowflake_internal.slices(
    base_name text, origin timestamptz, shift interval, step interval, start timestamptz, stop timestamptz)
    RETURNS TABLE (slice_name text, slice_stop timestamptz, low bigint, high bigint)
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    max_slices CONSTANT integer := 10000;
    layout CONSTANT record := @extschema@.snowflake_layout_info();
    tick CONSTANT interval :=
        @extschema@.snowflake_time(@extschema@.snowflake_max(layout.epoch) + 1) - layout.epoch;
    suffix CONSTANT text := CASE WHEN step < '1 day' THEN 'YYYYMMDD_HH24MISS' ELSE 'YYYYMMDD' END;
    skipped bigint := 0;
    slice_start timestamptz := origin;
BEGIN
    IF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot slice the time from %s to %s', start, stop),
            HINT = 'Give finite times, the earlier first.';
    END IF;
    -- Half the way each time, because months differ in length and a division could overshoot.
    WHILE slice_start < start AND origin + shift + (skipped + 1) * step - shift <= start LOOP
        skipped := skipped + greatest(1, div(extract(epoch FROM start - slice_start), 2 * extract(epoch FROM step)));
        slice_start := origin + shift + skipped * step - shift;
    END LOOP;
    FOR n IN 1..max_slices LOOP
        EXIT WHEN slice_start >= stop;
        -- Multiplied, because a month added again and again drifts from the 31st to the 28th.
        slice_stop := origin + shift + (skipped + n) * step - shift;
        IF slice_stop < slice_start + tick THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('step %s is shorter than one tick', step),
                HINT = format('Use a step of at least %s.', tick);
        END IF;
        slice_name := base_name || '_p' || to_char(slice_start, suffix);
        low := @extschema@.snowflake_min(slice_start);
        high := @extschema@.snowflake_min(slice_stop);
        IF low = high THEN
            RAISE datetime_field_overflow USING
                MESSAGE = format('the slice from %s is outside the layout', slice_start),
                HINT = format('Stay between %s and %s.', layout.epoch, layout.expires_at);
        END IF;
        RETURN NEXT;
        slice_start := slice_stop;
    END LOOP;
    IF slice_start < stop THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('a step of %s from %s to %s makes more than %s slices',
                             step, start, stop, max_slices),
            HINT = 'Use a longer step or a shorter time.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.slices(text, timestamptz, interval, interval, timestamptz, timestamptz) IS
    'The names and ID ranges of time slices';

CREATE OR REPLACE FUNCTION snowflake_internal.is_whole_months(step interval) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT step = date_trunc('month', step)
$$;
COMMENT ON FUNCTION snowflake_internal.is_whole_months(interval) IS 'Whether a step has no days or time';

-- Midnight of 1 March in Berlin is 28 February in UTC, and a month after that is 28 March.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_drifting_months(start timestamptz, stop timestamptz, step interval)
    RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    missed timestamptz;
BEGIN
    IF extract(day FROM start) = 1 AND snowflake_internal.is_whole_months(step) THEN
        -- An hour's miss is only daylight saving time.
        SELECT min(slice_stop) INTO missed FROM snowflake_internal.slices('', start, '0', step, start, stop)
        WHERE 1 NOT IN (extract(day FROM slice_stop - interval '1 hour'),
                        extract(day FROM slice_stop + interval '1 hour'), extract(day FROM slice_stop));
    END IF;
    IF missed IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('months are counted in UTC, so a slice would end at %s and not on the 1st', missed),
            DETAIL = format('The start is the 1st in time zone %s, but %s in UTC.',
                            current_setting('timezone'), start AT TIME ZONE 'UTC'),
            HINT = format('Give the times in UTC, such as ''%s 00:00 UTC''.', to_char(start, 'YYYY-MM-DD'));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_drifting_months(timestamptz, timestamptz, interval) IS
    'Refuses monthly slices that start on the session''s 1st and would not stay there';

-- sql/install/partitions/attaching.sql

-- Adding one slice to a table.

-- A regclass prints bare if our search_path finds it, as it does a temporary table.
CREATE OR REPLACE FUNCTION snowflake_internal.full_name(rel regclass) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT identity FROM pg_identify_object('pg_class'::regclass, rel, 0)
$$;
COMMENT ON FUNCTION snowflake_internal.full_name(regclass) IS
    'A name that means this relation under any search_path';

CREATE OR REPLACE FUNCTION snowflake_internal.begin_slicing(tbl regclass, dry_run boolean,
    OUT schema regnamespace, OUT base_name text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF snowflake_internal.partition_key(tbl) IS NULL THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not range-partitioned on one bigint column', tbl),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;
    IF NOT dry_run THEN
        -- The lock that ATTACH needs. It makes two runs take turns, and lets readers and writers by.
        EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
    END IF;
    SELECT relnamespace, relname INTO schema, base_name FROM pg_class WHERE oid = tbl;
END
$$;
COMMENT ON FUNCTION snowflake_internal.begin_slicing(regclass, boolean) IS
    'Checks that a table can be sliced, and keeps others from changing its partitions';

CREATE OR REPLACE FUNCTION snowflake_internal.is_name_free(schema regnamespace, slice_name text) RETURNS boolean
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    qualified CONSTANT text := format('%s.%I', schema, slice_name);
BEGIN
    IF slice_name::name::text <> slice_name THEN
        RAISE name_too_long USING
            MESSAGE = format('partition name %s is too long', qualified),
            HINT = 'Give the table a shorter name.';
    END IF;
    RETURN to_regclass(qualified) IS NULL AND to_regtype(qualified) IS NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_name_free(regnamespace, text) IS
    'Whether a slice can have this name; refuses one that is too long';

-- ATTACH would find such rows too, but only after it has locked everyone out of the partition.
CREATE OR REPLACE FUNCTION snowflake_internal.default_holding(tbl regclass, low bigint, high bigint, callers_path text)
    RETURNS regclass
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    default_partition CONSTANT regclass :=
        (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = tbl);
    query CONSTANT text := format(
        'SELECT EXISTS (SELECT FROM %s WHERE %2$I OPERATOR(pg_catalog.>=) $1 AND %2$I OPERATOR(pg_catalog.<) $2)',
        snowflake_internal.full_name(default_partition), snowflake_internal.partition_key(tbl));
    has_rows boolean;
BEGIN
    IF default_partition IS NOT NULL THEN
        -- Planning inlines the user's functions in index expressions and CHECKs.
        PERFORM set_config('search_path', callers_path, true);
        EXECUTE query INTO has_rows USING low, high;
    END IF;
    RETURN CASE WHEN has_rows THEN default_partition END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.default_holding(regclass, bigint, bigint, text) IS
    'The table''s default partition, if it has rows in this range of IDs';

CREATE OR REPLACE FUNCTION snowflake_internal.attach_slice(
    tbl regclass, qualified text, low bigint, high bigint, callers_path text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET default_tablespace = ''
AS $$
DECLARE
    parent CONSTANT text := snowflake_internal.full_name(tbl);
    owner regrole;
    tablespace_clause text;
BEGIN
    SELECT relowner, ' TABLESPACE ' || quote_ident(spcname) INTO owner, tablespace_clause
    FROM pg_class c LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace WHERE c.oid = tbl;
    -- CREATE TABLE ... PARTITION OF would queue behind every reader of the parent.
    PERFORM snowflake_internal.run(format(
        'CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS '
        'INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)%s',
        qualified, parent, tablespace_clause), callers_path);
    PERFORM snowflake_internal.run(format('ALTER TABLE %s OWNER TO %s', qualified, owner), callers_path);
    PERFORM snowflake_internal.run(format(
        'ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)', parent, qualified, low, high), callers_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.attach_slice(regclass, text, bigint, bigint, text) IS
    'Creates one partition and attaches it';

-- sql/install/partitions/snowflake_create_partitions.sql

CREATE OR REPLACE FUNCTION snowflake_internal.create_partitions(
    tbl regclass, start timestamptz, stop timestamptz, step interval, callers_path text) RETURNS SETOF regclass
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parent CONSTANT record := snowflake_internal.begin_slicing(tbl, dry_run => false);
    slice record;
    qualified text;
    default_partition regclass;
BEGIN
    PERFORM snowflake_internal.refuse_drifting_months(start, stop, step);
    FOR slice IN
        WITH existing AS MATERIALIZED (SELECT * FROM snowflake_internal.partition_ranges(tbl))
        SELECT s.*, (SELECT string_agg(part::text, ', ' ORDER BY ids) FROM existing
                     WHERE ids && numrange(low, high)) AS overlapping
        FROM snowflake_internal.slices(parent.base_name, start, '0', step, start, stop) s
        WHERE numrange(low, high) NOT IN (SELECT ids FROM existing)
        ORDER BY low
    LOOP
        qualified := format('%s.%I', parent.schema, slice.slice_name);
        IF slice.overlapping IS NOT NULL THEN
            RAISE invalid_object_definition USING
                MESSAGE = format('partition %s would overlap %s', qualified, slice.overlapping),
                HINT = 'Keep the step of earlier runs and start on one of their bounds, '
                       'or use snowflake_maintain_partitions(), which continues from the last bound.';
        ELSIF NOT snowflake_internal.is_name_free(parent.schema, slice.slice_name) THEN
            RAISE duplicate_table USING
                MESSAGE = format('partition name %s is taken', qualified),
                HINT = 'Rename or drop what has it. Names go down to seconds, so a step must too.';
        END IF;
        default_partition := snowflake_internal.default_holding(tbl, slice.low, slice.high, callers_path);
        IF default_partition IS NOT NULL THEN
            RAISE check_violation USING
                MESSAGE = format('default partition %s has rows that belong in %s', default_partition, qualified),
                HINT = format('Move the rows with %I from %s to below %s out of it first.',
                              snowflake_internal.partition_key(tbl), slice.low, slice.high);
        END IF;
        PERFORM snowflake_internal.attach_slice(tbl, qualified, slice.low, slice.high, callers_path);
        RETURN NEXT qualified::regclass;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.create_partitions(regclass, timestamptz, timestamptz, interval, text) IS
    'The work of snowflake_create_partitions';

CREATE OR REPLACE FUNCTION snowflake_create_partitions(
    tbl regclass, start timestamptz, stop timestamptz, step interval) RETURNS SETOF regclass
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
AS $$
BEGIN
    RETURN QUERY SELECT * FROM snowflake_internal.create_partitions(
        tbl, start, stop, step, pg_catalog.current_setting('search_path'));
END
$$;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS
    'Creates the missing time slices of a table that is range-partitioned on its ID';

-- sql/install/partitions/schedule.sql

-- Which slices snowflake_maintain_partitions() creates, and which partitions it retires.

-- IDs from an old sequence are small numbers, which decode to the first moments of the epoch.
CREATE OR REPLACE FUNCTION snowflake_internal.is_legacy_bound(bound numeric) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT bound IS NULL OR bound <= @extschema@.snowflake_min(epoch + interval '24 hours')
    FROM @extschema@.snowflake_layout_info()
$$;
COMMENT ON FUNCTION snowflake_internal.is_legacy_bound(numeric) IS
    'Whether a lower bound is MINVALUE or within a day of the epoch';

CREATE OR REPLACE FUNCTION snowflake_internal.missing_slices(
    tbl regclass, base_name text, step interval, ahead interval, keep interval)
    RETURNS TABLE (slice_name text, ids numrange)
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    -- It begins a year and is a Monday, so that weeks, months and quarters all come out round.
    round_origin CONSTANT timestamptz := '2001-01-01 00:00Z';
    -- Past slices are empty. Thousands would overflow the lock table, and so block today's too.
    max_past_slices CONSTANT integer := 500;
    last_id CONSTANT numeric := @extschema@.snowflake_min(now() + ahead);
    stop CONSTANT timestamptz := least(now() + ahead + step, (@extschema@.snowflake_layout_info()).expires_at);
    gap numrange;
    origin timestamptz;
    shift interval;
    start timestamptz;
BEGIN
    -- Usually there is one gap, above the last bound. A partition far in the future makes another.
    FOR gap IN
        SELECT uncovered
        FROM unnest('{(,)}'::nummultirange -
                    (SELECT coalesce(range_agg(r.ids), '{}') FROM snowflake_internal.partition_ranges(tbl) r)) uncovered
        WHERE uncovered && numrange(@extschema@.snowflake_min(now()), last_id, '[]')
    LOOP
        origin := round_origin;
        start := now();
        IF NOT snowflake_internal.is_legacy_bound(lower(gap)) THEN
            origin := snowflake_internal.bound_time(lower(gap));
            IF upper_inf(gap) AND keep IS NOT NULL THEN
                start := now() - least(keep, max_past_slices * step);
            END IF;
        END IF;
        -- Months that begin east of Greenwich have their bounds on the last day in UTC.
        shift := CASE WHEN snowflake_internal.is_whole_months(step) AND extract(day FROM origin + interval '1 day') = 1
                      THEN '1 day' ELSE '0' END;
        RETURN QUERY
            SELECT s.slice_name, numrange(low, high) * gap
            FROM snowflake_internal.slices(base_name, origin, shift, step, start, stop) s
            WHERE numrange(low, high) && gap AND high > @extschema@.snowflake_min(start) AND low <= last_id;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.missing_slices(regclass, text, interval, interval, interval) IS
    'The slices that a table lacks, oldest first';

CREATE OR REPLACE FUNCTION snowflake_internal.expired_partitions(tbl regclass, keep interval)
    RETURNS TABLE (part regclass, ids numrange)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
    SELECT part, ids FROM snowflake_internal.partition_ranges(tbl) JOIN pg_inherits ON inhrelid = part
    WHERE upper(ids) <= @extschema@.snowflake_min(now() - keep)
      AND NOT snowflake_internal.is_legacy_bound(lower(ids))
      -- Whoever began to detach it means to keep it.
      AND NOT inhdetachpending
    ORDER BY ids
$$;
COMMENT ON FUNCTION snowflake_internal.expired_partitions(regclass, interval) IS
    'The partitions whose every ID is older than this, oldest first';

-- A script that draws from every sequence marks both words as set. A real shape also has the
-- version of its format, from bit 59 up.
CREATE OR REPLACE FUNCTION snowflake_internal.is_layout_remembered() RETURNS boolean
    LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT epoch.is_called AND shape.is_called AND shape.last_value >> 59 > 0
    FROM @extschema@.snowflake_layout_epoch epoch, @extschema@.snowflake_layout_shape shape
$$;
COMMENT ON FUNCTION snowflake_internal.is_layout_remembered() IS
    'Whether the layout is the one of this database''s IDs, and not merely the configured one';

-- sql/install/partitions/maintaining.sql

-- One attempt at maintenance, and its two halves.

CREATE OR REPLACE FUNCTION snowflake_internal.extend_partitions(
    tbl regclass, schema regnamespace, base_name text, step interval, ahead interval, keep interval,
    dry_run boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    usual_name text;
    slice_name text;
    namesakes integer;
BEGIN
    FOR usual_name, ids IN SELECT * FROM snowflake_internal.missing_slices(tbl, base_name, step, ahead, keep) LOOP
        -- Nobody watches a scheduled call, so a name that is taken must not stop it.
        slice_name := usual_name;
        namesakes := 1;
        WHILE NOT snowflake_internal.is_name_free(schema, slice_name) LOOP
            namesakes := namesakes + 1;
            slice_name := usual_name || '_' || namesakes;
        END LOOP;
        partition := format('%s.%I', schema, slice_name);
        detail := 'default partition '
            || snowflake_internal.default_holding(tbl, lower(ids)::bigint, upper(ids)::bigint, callers_path)::text
            || ' has rows that belong in it';
        action := CASE WHEN detail IS NOT NULL THEN 'not created' WHEN dry_run THEN 'would create' ELSE 'created' END;
        IF action = 'created' THEN
            PERFORM snowflake_internal.attach_slice(tbl, partition, lower(ids)::bigint, upper(ids)::bigint, callers_path);
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.extend_partitions(
    regclass, regnamespace, text, interval, interval, interval, boolean, text) IS
    'Creates the slices that a table lacks';

CREATE OR REPLACE FUNCTION snowflake_internal.retire_partition(tbl regclass, part regclass, detach boolean, callers_path text)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    qualified CONSTANT text := snowflake_internal.full_name(part);
BEGIN
    -- DROP refuses any partition that a foreign key points into. DETACH looks for referring rows.
    IF detach OR EXISTS (SELECT FROM pg_constraint WHERE confrelid = part AND conparentid <> 0) THEN
        PERFORM snowflake_internal.run(
            format('ALTER TABLE %s DETACH PARTITION %s', snowflake_internal.full_name(tbl), qualified), callers_path);
    END IF;
    IF NOT detach THEN
        PERFORM snowflake_internal.run(format(
            'DROP %s %s', (pg_identify_object('pg_class'::regclass, part, 0)).type, qualified), callers_path);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.retire_partition(regclass, regclass, boolean, text) IS
    'Drops or detaches one partition';

-- A failure becomes a row, except that a busy lock is raised if the caller will try again.
CREATE OR REPLACE FUNCTION snowflake_internal.retire_partitions(
    tbl regclass, keep interval, detach boolean, dry_run boolean, will_retry boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    done CONSTANT text := CASE WHEN detach THEN 'detached' ELSE 'dropped' END;
    -- What stops this partition and all that follow.
    obstacle text;
    part regclass;
BEGIN
    IF NOT snowflake_internal.is_layout_remembered() THEN
        obstacle := 'this database does not remember a layout until it generates an ID, so the age of rows is unknown';
    END IF;
    FOR part, ids IN SELECT * FROM snowflake_internal.expired_partitions(tbl, keep) LOOP
        partition := snowflake_internal.full_name(part);
        detail := obstacle;
        IF obstacle IS NULL AND NOT dry_run THEN
            BEGIN
                PERFORM snowflake_internal.retire_partition(tbl, part, detach, callers_path);
            EXCEPTION
                WHEN lock_not_available OR deadlock_detected THEN
                    IF will_retry THEN
                        RAISE;
                    END IF;
                    -- Waiting as long again for each of the others would hold up the application.
                    obstacle := 'another transaction holds a lock that is needed; the next run will try again';
                    detail := obstacle;
                WHEN OTHERS OR assert_failure THEN
                    detail := SQLERRM;
            END;
        END IF;
        action := CASE WHEN detail IS NOT NULL THEN 'not ' || done WHEN NOT dry_run THEN done
                       WHEN detach THEN 'would detach' ELSE 'would drop' END;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.retire_partitions(regclass, interval, boolean, boolean, boolean, text) IS
    'Drops or detaches the partitions that have expired';

-- One function, so that its caller gets no row until both halves have finished. The
-- lock_timeout is the longest that the application can queue behind one of their requests.
CREATE OR REPLACE FUNCTION snowflake_internal.maintain_once(
    tbl regclass, schema regnamespace, base_name text, step interval, ahead interval, keep interval,
    detach boolean, dry_run boolean, will_retry boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms'
AS $$
BEGIN
    RETURN QUERY SELECT * FROM snowflake_internal.extend_partitions(
        tbl, schema, base_name, step, ahead, keep, dry_run, callers_path);
    RETURN QUERY SELECT * FROM snowflake_internal.retire_partitions(
        tbl, keep, detach, dry_run, will_retry, callers_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.maintain_once(
    regclass, regnamespace, text, interval, interval, interval, boolean, boolean, boolean, text) IS
    'Creates and then retires, waiting only briefly for any lock';

-- sql/install/partitions/refusals.sql

-- What snowflake_maintain_partitions() refuses before it changes anything.

CREATE OR REPLACE FUNCTION snowflake_internal.refuse_negative(argument text, span interval) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Part by part, because '1 month -29 days' counts as positive, and in February is not.
    IF NOT isfinite(span) OR date_trunc('month', span) < '0' OR extract(day FROM span) < 0
       OR span < date_trunc('day', span)
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s must be finite and have no negative part, but is %s', argument, span),
            HINT = 'Give a length of time, such as ''30 days''.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_negative(text, interval) IS
    'Refuses an interval that is not a plain length of time';

-- Under REPEATABLE READ, queries on the catalogs see the past, in which a table that has since been
-- detached for keeping is still a partition to drop. pg_partition_tree sees the present.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_stale_partitions(tbl regclass) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF current_setting('transaction_isolation') NOT IN ('repeatable read', 'serializable') THEN
        RETURN;
    ELSIF ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = tbl AND NOT inhdetachpending ORDER BY 1)
       <> ARRAY(SELECT relid::oid FROM pg_partition_tree(tbl) WHERE parentrelid = tbl ORDER BY 1)
    THEN
        RAISE serialization_failure USING
            MESSAGE = format('the partitions of %s have changed since this transaction began', tbl),
            HINT = 'Try again, or use the isolation level READ COMMITTED.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_stale_partitions(regclass) IS
    'Refuses to go by a snapshot whose partitions are out of date';

-- sql/install/partitions/snowflake_maintain_partitions.sql

CREATE OR REPLACE FUNCTION snowflake_internal.maintain_partitions(
    tbl regclass, step interval, ahead interval, keep interval, detach boolean, dry_run boolean, callers_path text)
    RETURNS TABLE (action text, partition text, start timestamptz, stop timestamptz, detail text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    attempts_to_retire CONSTANT integer := 10;
    attempts_to_create CONSTANT integer := 30;
    -- Retrying a drop until the statement is cancelled would undo the creating.
    retire_by CONSTANT timestamptz :=
        statement_timestamp() + nullif(current_setting('statement_timeout')::interval, '0') / 3;
    parent record;
    will_retry boolean;
BEGIN
    IF num_nulls(tbl, step, ahead, detach, dry_run) > 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = 'no argument but keep may be NULL';
    END IF;
    PERFORM snowflake_internal.refuse_negative('step', step), snowflake_internal.refuse_negative('ahead', ahead),
            snowflake_internal.refuse_negative('keep', keep);
    IF step = '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'step must be longer than zero';
    END IF;
    parent := snowflake_internal.begin_slicing(tbl, dry_run);
    PERFORM snowflake_internal.refuse_stale_partitions(tbl);

    -- Creating can take locks that hold up the application, and only a rollback gives them back.
    -- So a failed attempt is undone whole before the pause, and the next one creates again.
    FOR attempt IN 1..attempts_to_create LOOP
        will_retry := attempt < attempts_to_retire AND (clock_timestamp() < retire_by) IS NOT FALSE;
        BEGIN
            FOR action, partition, start, stop, detail IN
                SELECT done.action, done.partition, snowflake_internal.bound_time(lower(ids)),
                       snowflake_internal.bound_time(upper(ids)), done.detail
                FROM snowflake_internal.maintain_once(
                    tbl, parent.schema, parent.base_name, step, ahead, keep, detach, dry_run, will_retry,
                    callers_path) done
            LOOP
                IF detail IS NOT NULL THEN
                    RAISE WARNING 'partition % was %: %', partition, action, detail;
                END IF;
                RETURN NEXT;
            END LOOP;
            RETURN;
        EXCEPTION
            WHEN lock_not_available OR deadlock_detected THEN
                PERFORM pg_sleep(0.1 + random() / 5);
            WHEN check_violation THEN
                -- A row reached the default partition after we had looked. The next attempt sees it.
                IF attempt = attempts_to_create THEN
                    RAISE;
                END IF;
        END;
    END LOOP;
    RAISE lock_not_available USING
        MESSAGE = format('could not get the locks to add partitions to %s in %s attempts', tbl, attempts_to_create),
        DETAIL = 'Attaching waits for all users of a default partition, and for writers where there is a foreign key.',
        HINT = 'End the long transactions that use those tables, and run this again.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.maintain_partitions(
    regclass, interval, interval, interval, boolean, boolean, text) IS
    'The work of snowflake_maintain_partitions';

CREATE OR REPLACE FUNCTION snowflake_maintain_partitions(
    tbl regclass, step interval, ahead interval, keep interval DEFAULT NULL,
    detach boolean DEFAULT false, dry_run boolean DEFAULT false)
    RETURNS TABLE (action text, partition text, start timestamptz, stop timestamptz, detail text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
AS $$
BEGIN
    RETURN QUERY SELECT * FROM snowflake_internal.maintain_partitions(
        tbl, step, ahead, keep, detach, dry_run, pg_catalog.current_setting('search_path'));
END
$$;
COMMENT ON FUNCTION snowflake_maintain_partitions(regclass, interval, interval, interval, boolean, boolean) IS
    'Creates the coming time slices of a table, and drops or detaches those that have expired';

-- sql/install/convert/scope.sql

-- What a conversion touches: the columns that hold the key's values, and its old sequences.

-- A name in another case, or with spaces around it, is taken if it can mean only one column.
CREATE OR REPLACE FUNCTION snowflake_internal.column_meant(tbl regclass, col name) RETURNS name
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    matches name[];
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    END IF;
    SELECT array_agg(attname ORDER BY attnum) INTO matches FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped
      AND lower(btrim(attname) COLLATE "default") = lower(btrim(col) COLLATE "default");
    IF col = ANY (matches) THEN
        RETURN col;
    ELSIF matches IS NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
            HINT = 'Give the name itself, without SQL''s double quotes.';
    ELSIF cardinality(matches) > 1 THEN
        RAISE ambiguous_column USING
            MESSAGE = format('column "%s" of table %s is ambiguous', col, tbl),
            HINT = format('Give one of %s exactly.', matches);
    END IF;
    RETURN matches[1];
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_meant(regclass, name) IS 'The column that a user means';

-- is_key: the column itself, in the table or a descendant. is_root: not inherited.
CREATE OR REPLACE FUNCTION snowflake_internal.scope(tbl regclass, col name)
    RETURNS TABLE (rel regclass, attnum smallint, attname name, type regtype, label text,
                   is_key boolean, is_root boolean, is_narrow boolean)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reached (rel, attname, is_key) AS (
        SELECT tbl::oid, col, true
        UNION
        SELECT next.* FROM reached r
        JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.rel, r.attname),
        LATERAL (
            SELECT inhrelid, r.attname, r.is_key FROM pg_inherits WHERE inhparent = r.rel
            UNION ALL
            -- An inherited column can be widened only through its parent.
            SELECT inhparent, r.attname, false FROM pg_inherits
            WHERE inhrelid = r.rel AND NOT r.is_key
            UNION ALL
            SELECT c.conrelid, referrer.attname, false
            FROM pg_constraint c, unnest(c.conkey, c.confkey) pair (referring, referenced),
                 pg_attribute referrer
            WHERE c.contype = 'f' AND c.confrelid = r.rel AND pair.referenced = a.attnum
              AND (referrer.attrelid, referrer.attnum) = (c.conrelid, pair.referring)
        ) next
    )
    SELECT a.attrelid, a.attnum, a.attname, a.atttypid,
           format('%s.%I', a.attrelid::regclass, a.attname),
           r.is_key, a.attinhcount = 0, a.atttypid IN ('smallint'::regtype, 'integer'::regtype)
    FROM (SELECT rel, attname, bool_or(is_key) AS is_key FROM reached GROUP BY 1, 2) r
    JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.rel, r.attname)
$$;
COMMENT ON FUNCTION snowflake_internal.scope(regclass, name) IS
    'The columns that hold a key''s values';

-- How each key column gets its values: none, snowflake, serial, identity or custom.
CREATE OR REPLACE FUNCTION snowflake_internal.sources(tbl regclass, col name)
    RETURNS TABLE (rel regclass, label text, kind text, expression text, seq regclass,
                   owns_seq boolean, other_users text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS (
        SELECT s.rel, s.attnum, s.label, d.oid AS default_id, e.expression,
               coalesce(identity.objid, serial.refobjid)::regclass AS seq,
               CASE WHEN a.attidentity <> '' THEN 'identity'
                    WHEN d.oid IS NULL THEN 'none'
                    WHEN a.attgenerated <> '' THEN 'custom'
                    WHEN serial.refobjid IS NOT NULL THEN 'serial'
                    WHEN e.expression = '@extschema@.snowflake_next()'::regprocedure::text
                        THEN 'snowflake'
                    ELSE 'custom' END AS kind
        FROM snowflake_internal.scope(tbl, col) s
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (s.rel, s.attnum)
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (s.rel, s.attnum)
        CROSS JOIN pg_get_expr(d.adbin, d.adrelid) e (expression)
        LEFT JOIN pg_depend serial
            ON (serial.classid, serial.objid) = ('pg_attrdef'::regclass, d.oid)
           AND serial.refclassid = 'pg_class'::regclass AND serial.refobjsubid = 0
           AND e.expression ~ '^nextval[(]''([^'']|'''')*''::regclass[)]$'
        LEFT JOIN pg_depend identity
            ON (identity.refclassid, identity.refobjid, identity.refobjsubid)
                 = ('pg_class'::regclass, s.rel, s.attnum)
           AND identity.classid = 'pg_class'::regclass AND identity.deptype = 'i'
        WHERE s.is_key
    )
    SELECT rel, label, kind, expression, seq,
           EXISTS (SELECT FROM pg_depend
                   WHERE (classid, objid, refobjid, refobjsubid) = ('pg_class'::regclass, seq, rel, attnum)),
           (SELECT string_agg(other, ', ' ORDER BY other) FROM (
                SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend
                WHERE (refclassid, refobjid) = ('pg_class'::regclass, seq) AND deptype = 'n'
                  AND NOT EXISTS (SELECT FROM source
                                  WHERE (classid, objid) = ('pg_attrdef'::regclass, default_id))
                UNION
                -- The column or extension that the sequence belongs to, if it isn't ours.
                SELECT pg_describe_object(refclassid, refobjid, refobjsubid) FROM pg_depend
                WHERE (classid, objid) = ('pg_class'::regclass, seq) AND deptype IN ('a', 'e')
                  AND NOT EXISTS (SELECT FROM source
                                  WHERE (refobjid, refobjsubid) = (source.rel, source.attnum))
            ) users (other))
    FROM source this
$$;
COMMENT ON FUNCTION snowflake_internal.sources(regclass, name) IS
    'How a key''s columns get their values';

-- sql/install/convert/blockers.sql

-- Everything that stands in the way of a conversion, one sentence each.

CREATE OR REPLACE FUNCTION snowflake_internal.schema_blockers(tbl regclass, col name) RETURNS SETOF text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE scope AS (
        SELECT s.*, c.relkind, c.relowner, c.reltype, c.reloftype
        FROM snowflake_internal.scope(tbl, col) s JOIN pg_class c ON c.oid = s.rel
    ),
    narrow AS (SELECT * FROM scope WHERE is_narrow),
    source AS (SELECT * FROM snowflake_internal.sources(tbl, col)),
    -- The arrays, domains, ranges and composites that are built on a narrow table's row type.
    row_type (label, type) AS (
        SELECT label, reltype FROM narrow
        UNION
        SELECT r.label, CASE d.classid WHEN 'pg_type'::regclass THEN d.objid ELSE c.reltype END
        FROM row_type r
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_type'::regclass, r.type)
        LEFT JOIN pg_class c
            ON (d.classid, d.objid) = ('pg_class'::regclass, c.oid) AND c.relkind IN ('c', 'v', 'f')
    )
    SELECT format('%s is inherited: convert its parent instead.', label)
    FROM scope WHERE (rel, attname) = (tbl, col) AND NOT is_root
    UNION
    SELECT format('%s belongs to role %s.', rel, relowner::regrole)
    FROM scope WHERE (is_key OR is_narrow) AND NOT pg_has_role(relowner, 'USAGE')
    UNION
    SELECT format('%s has %s %s, not smallint, integer or bigint.',
                  label, CASE t.typtype WHEN 'd' THEN 'the domain' ELSE 'type' END, type)
    FROM scope JOIN pg_type t ON t.oid = type WHERE NOT is_narrow AND type <> 'bigint'::regtype
    UNION
    SELECT format('%s has a custom default or is generated: %s.', label, expression)
    FROM source WHERE kind = 'custom'
    UNION
    SELECT format('The identity sequence %s is also used by %s.', seq, other_users)
    FROM source WHERE kind = 'identity' AND other_users IS NOT NULL
    UNION
    SELECT format('%s takes its values from %s through foreign key %I: convert that table instead.',
                  label, c.confrelid::regclass, c.conname)
    FROM scope s, pg_constraint c, unnest(c.conkey, c.confkey) pair (referring, referenced)
    WHERE s.is_key AND c.contype = 'f' AND (c.conrelid, pair.referring) = (s.rel, s.attnum)
      AND (c.confrelid, pair.referenced) NOT IN (SELECT rel, attnum FROM scope)
    UNION
    SELECT format('%s cannot be widened: it is used by %s.', label,
                  CASE WHEN rule.rulename = '_RETURN'
                           THEN pg_describe_object('pg_class'::regclass, rule.ev_class, 0)
                       WHEN generated.oid IS NOT NULL THEN 'the generated ' ||
                           pg_describe_object('pg_class'::regclass, generated.adrelid, generated.adnum)
                       ELSE pg_describe_object(d.classid, d.objid, 0) END)
    FROM narrow n
    JOIN pg_depend d
        ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, n.rel, n.attnum)
    LEFT JOIN pg_rewrite rule ON (d.classid, d.objid) = ('pg_rewrite'::regclass, rule.oid)
    LEFT JOIN pg_attrdef generated
        ON (d.classid, d.objid) = ('pg_attrdef'::regclass, generated.oid) AND generated.adnum <> n.attnum
    WHERE generated.oid IS NOT NULL OR d.classid = ANY (
        '{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
    UNION
    -- A column of a partition key, even inside an expression, depends on its own table.
    SELECT format('%s cannot be widened: it is in the partition key.', label)
    FROM narrow n JOIN pg_depend d
        ON (d.classid, d.objid, d.objsubid, d.refobjid) = ('pg_class'::regclass, n.rel, n.attnum, n.rel)
    WHERE d.deptype = 'i'
    UNION
    SELECT format('%s cannot be widened: %s stores the table''s row type.',
                  r.label, pg_describe_object(d.classid, d.objid, d.objsubid))
    FROM row_type r
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_type'::regclass, r.type)
    JOIN pg_class c ON (d.classid, d.objid) = ('pg_class'::regclass, c.oid)
    WHERE c.relkind IN ('r', 'p', 'm', 'i', 'I')
    UNION
    SELECT format('%s cannot be widened: it is in a %s table.',
                  label, CASE relkind WHEN 'f' THEN 'foreign' ELSE 'typed' END)
    FROM narrow WHERE relkind = 'f' OR reloftype <> 0
    UNION
    SELECT format('%s cannot be widened: it is inherited from more than one table.', label)
    FROM narrow n JOIN pg_attribute a ON (a.attrelid, a.attnum) = (n.rel, n.attnum)
    WHERE a.attinhcount > 1
$$;
COMMENT ON FUNCTION snowflake_internal.schema_blockers(regclass, name) IS
    'What in the schema blocks a conversion';

-- The tables in which a row with this ID could land, as the planner's pruning finds them.
CREATE OR REPLACE FUNCTION snowflake_internal.destinations(tbl regclass, col name, id bigint) RETURNS regclass[]
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
    SET enable_partition_pruning = on SET constraint_exclusion = off
AS $$
DECLARE
    plan jsonb;
BEGIN
    IF (SELECT relkind FROM pg_class WHERE oid = tbl) <> 'p' THEN
        RETURN ARRAY[tbl];
    END IF;
    EXECUTE format('EXPLAIN (VERBOSE, FORMAT JSON) SELECT FROM %s WHERE %I = %s', tbl, col, id)
        INTO plan;
    RETURN ARRAY(SELECT format('%I.%I', scan ->> 'Schema', scan ->> 'Relation Name')::regclass
                 FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Relation Name"))') scan);
END
$$;
COMMENT ON FUNCTION snowflake_internal.destinations(regclass, name, bigint) IS
    'The partitions that could take an ID';

-- The other columns are NULL, so a CHECK that fails whatever the ID is doesn't count.
CREATE OR REPLACE FUNCTION snowflake_internal.check_rejects(check_id oid, col name, id bigint) RETURNS boolean
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    probe text;
    with_id boolean;
    without_id boolean;
BEGIN
    SELECT format('SELECT %s FROM (SELECT %s) candidate', pg_get_expr(c.conbin, c.conrelid),
                  (SELECT string_agg(format('%s AS %I', CASE a.attname WHEN col THEN '$1'
                                            ELSE format('(NULL::%s).%I', c.conrelid::regclass, a.attname) END,
                                            a.attname), ', ')
                   FROM pg_attribute a WHERE a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey))),
           CASE WHEN cardinality(c.conkey) = 1 THEN true END
    INTO probe, without_id FROM pg_constraint c WHERE c.oid = check_id;
    IF without_id IS NULL THEN
        EXECUTE probe INTO without_id USING NULL::bigint;
    END IF;
    EXECUTE probe INTO with_id USING id;
    RETURN with_id IS FALSE AND without_id IS NOT FALSE;
EXCEPTION WHEN numeric_value_out_of_range OR undefined_function THEN
    -- It casts the ID to integer, or passes it to a function that takes one.
    RETURN true;
END
$$;
COMMENT ON FUNCTION snowflake_internal.check_rejects(oid, name, bigint) IS
    'Whether a CHECK constraint rejects an ID';

CREATE OR REPLACE FUNCTION snowflake_internal.value_blockers(tbl regclass, col name) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    next_id bigint;
    greatest_id bigint;
    holder record;
    destinations regclass[];
BEGIN
    BEGIN
        next_id := @extschema@._snowflake_preview();
    EXCEPTION WHEN object_not_in_prerequisite_state OR data_exception THEN
        RETURN NEXT format('snowflake_next() would fail: %s.', SQLERRM);
        RETURN;
    END;
    FOR holder IN
        SELECT * FROM snowflake_internal.scope(tbl, col)
        WHERE is_root AND (is_narrow OR type = 'bigint'::regtype) AND has_table_privilege(rel, 'SELECT')
    LOOP
        destinations := snowflake_internal.destinations(holder.rel, holder.attname, next_id);
        IF destinations = '{}' THEN
            RETURN NEXT format('%s has no partition for the next ID.', holder.rel);
        END IF;
        RETURN QUERY
            SELECT format('Check constraint %I on %s rejects the next ID.', c.conname, c.conrelid::regclass)
            FROM pg_constraint c
            JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.conrelid, holder.attname)
            WHERE CASE WHEN c.contype = 'c' AND c.conislocal AND a.attnum = ANY (c.conkey)
                            AND (c.conrelid = holder.rel OR c.conrelid IN (
                                SELECT pg_partition_ancestors(unnest(destinations))))
                       THEN snowflake_internal.check_rejects(c.oid, holder.attname, next_id) END;

        CONTINUE WHEN NOT holder.is_key;
        EXECUTE format('SELECT max(%I) FROM %s', holder.attname, holder.rel) INTO greatest_id;
        -- Asked again: a dry run takes no lock, so the scan may have seen IDs of ours that are newer.
        IF greatest_id >= @extschema@._snowflake_preview() THEN
            RETURN NEXT format('%s holds %s, which is above the next ID: run snowflake_advance(%2$s) first.',
                               holder.label, greatest_id);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.value_blockers(regclass, name) IS
    'What would reject or collide with the next ID';

-- sql/install/convert/statements.sql

-- Moving an existing column to snowflake_next().

CREATE OR REPLACE FUNCTION snowflake_internal.statements(tbl regclass, col name) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH narrow AS (SELECT * FROM snowflake_internal.scope(tbl, col) WHERE is_narrow),
    source AS (SELECT * FROM snowflake_internal.sources(tbl, col)),
    statement (phase, sql) AS (
        SELECT 1, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, col)
        FROM source WHERE kind = 'identity' AND seq IS NOT NULL
        UNION
        -- One statement a table, so that it is rewritten once.
        SELECT 2, format('ALTER TABLE %s %s', rel, string_agg(
                      format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
        FROM narrow WHERE is_root GROUP BY rel
        UNION
        SELECT 3, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',
                         tbl, col, '@extschema@.snowflake_next()'::regprocedure)
        FROM source WHERE kind <> 'snowflake'
        UNION
        SELECT 4, format('DROP SEQUENCE %s', seq)
        FROM source JOIN pg_class c ON c.oid = seq
        WHERE kind = 'serial' AND other_users IS NULL AND pg_has_role(c.relowner, 'USAGE')
        UNION
        -- Or dropping the table would take the sequence from its other users.
        SELECT 4, format('ALTER SEQUENCE %s OWNED BY NONE', seq)
        FROM source WHERE kind = 'serial' AND other_users IS NOT NULL AND owns_seq
        UNION
        -- Analyzing a partitioned table covers its partitions.
        SELECT 5, format('ANALYZE %s', rel)
        FROM narrow JOIN pg_class c ON c.oid = rel WHERE NOT c.relispartition
    )
    SELECT ARRAY(SELECT sql FROM statement ORDER BY phase, sql COLLATE "C")
$$;
COMMENT ON FUNCTION snowflake_internal.statements(regclass, name) IS
    'The statements that a conversion still needs';

CREATE OR REPLACE FUNCTION snowflake_internal.announce(tbl regclass, col name) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewritten regclass;
BEGIN
    FOR rewritten IN
        SELECT rel FROM snowflake_internal.scope(tbl, col) JOIN pg_class c ON c.oid = rel
        WHERE is_narrow AND c.relkind = 'r' GROUP BY rel ORDER BY rel::text
    LOOP
        RAISE NOTICE 'widening rewrites % (%)', rewritten, pg_size_pretty(pg_total_relation_size(rewritten));
    END LOOP;
    IF FOUND THEN
        RAISE WARNING 'widening rewrites tables under an exclusive lock'
            USING HINT = 'They can be neither read nor written until the transaction ends.';
    END IF;
    RAISE WARNING 'application models must be 64-bit first'
        USING HINT = 'Django''s 32-bit AutoField fails to find the rows that it inserts: use BigAutoField.';
    RAISE WARNING 'logical subscribers must be converted first'
        USING HINT = 'A narrow column on a subscriber stops replication at the first new ID.';
    RAISE WARNING 'references without a foreign key and callers of currval or lastval cannot be found'
        USING HINT = 'Widen such columns yourself, and use RETURNING or snowflake_current().';
    RAISE WARNING 'old IDs decode to the epoch'
        USING HINT = 'Retention by time would delete their rows.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce(regclass, name) IS
    'Tells what a conversion costs and cannot check';

-- sql/install/convert/snowflake_convert.sql

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name, dry_run boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key CONSTANT name := snowflake_internal.column_meant(tbl, col);
    changed regclass;
    blockers text;
    statement text;
BEGIN
    IF snowflake_internal.statements(tbl, key) = '{}' THEN
        RETURN;
    END IF;
    -- Before the checks, so that they still hold when the statements run.
    FOR changed IN
        SELECT rel FROM snowflake_internal.scope(tbl, key) JOIN pg_class c ON c.oid = rel
        WHERE NOT dry_run AND is_root AND (is_key OR is_narrow) AND pg_has_role(c.relowner, 'USAGE')
        ORDER BY NOT is_key, rel
    LOOP
        EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', changed);
    END LOOP;

    PERFORM snowflake_internal.announce(tbl, key);
    SELECT string_agg(blocker, chr(10) ORDER BY blocker COLLATE "C") INTO blockers FROM (
        SELECT snowflake_internal.schema_blockers(tbl, key)
        UNION
        SELECT snowflake_internal.value_blockers(tbl, key)
    ) found (blocker);
    IF blockers IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot convert %s.%I to snowflake IDs', tbl, key),
            DETAIL = blockers,
            HINT = 'Remove each obstacle, convert, and put back what you dropped, in one transaction.';
    END IF;

    FOREACH statement IN ARRAY snowflake_internal.statements(tbl, key) LOOP
        IF NOT dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_convert(regclass, name, boolean) IS
    'Moves a column to snowflake_next(), and returns the statements';

-- sql/install/core/snowflake_check.sql

-- The health check.

CREATE OR REPLACE FUNCTION _snowflake_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'snowflake_problems_wrapper';
COMMENT ON FUNCTION _snowflake_problems() IS 'Internal: what is wrong with the generator';

-- Other roles' sessions, which the caller's own settings say nothing about.
CREATE OR REPLACE FUNCTION snowflake_internal.setting_problems()
    RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error',
           format('%s is set for %s', s.name,
                  concat_ws(' in ', 'role ' || quote_ident(r.rolname), 'database ' || quote_ident(d.datname))),
           'Sessions that it applies to cannot generate, unless the library is preloaded. '
           'Remove it with ALTER ROLE or ALTER DATABASE ... RESET, and reconnect them.'
    FROM pg_db_role_setting given
    CROSS JOIN unnest(given.setconfig) assignment
    JOIN pg_settings s ON s.name = lower(split_part(assignment, '=', 1))
    LEFT JOIN pg_roles r ON r.oid = given.setrole
    LEFT JOIN pg_database d ON d.oid = given.setdatabase
    WHERE starts_with(s.name, 'pg_snowflake.') AND s.context = 'sighup'
      AND coalesce(d.datname = current_database(), true)
$$;
COMMENT ON FUNCTION snowflake_internal.setting_problems() IS
    'Server-wide settings that a role or this database has a value for';

CREATE OR REPLACE FUNCTION snowflake_check() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql VOLATILE PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- First, because it loads the library, and pg_settings lists our settings only then.
    RETURN QUERY SELECT * FROM @extschema@._snowflake_problems();
    RETURN QUERY SELECT * FROM snowflake_internal.setting_problems();
    RETURN QUERY SELECT * FROM snowflake_internal.partition_problems();
END
$$;
COMMENT ON FUNCTION snowflake_check() IS 'What stops snowflake_next(), or soon will; no rows if all is well';

REVOKE ALL ON FUNCTION _snowflake_problems(), snowflake_check() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_problems(), snowflake_check() TO pg_monitor;
