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

-- retired.sql gives these names new bodies and results.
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

-- sql/install/core/planning.sql

-- What lets the planner treat a query on snowflake_time(id) as one on id. See src/pg/planner.

CREATE OR REPLACE FUNCTION _snowflake_plan_time(request internal) RETURNS internal
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'snowflake_plan_time_wrapper';
COMMENT ON FUNCTION _snowflake_plan_time(internal) IS
    'Internal: tells the planner that a query calls snowflake_time';

CREATE OR REPLACE FUNCTION _snowflake_time_stand_in(id bigint) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_time';
COMMENT ON FUNCTION _snowflake_time_stand_in(bigint) IS
    'Internal: stands for snowflake_time while min and max are planned. It is not really immutable';
REVOKE ALL ON FUNCTION _snowflake_time_stand_in(bigint) FROM PUBLIC;

-- One for each type, so that nobody's overload is a better match where a plan is sent on as text.
-- The IMMUTABLE one lets postgres_fdw send on every condition that it could before the rewriting.
CREATE OR REPLACE FUNCTION _snowflake_bound(at timestamptz, test text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION _snowflake_bound(at timestamptz, test text, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION _snowflake_bound(at timestamp, test text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION _snowflake_bound(at timestamp, test text, layout text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION _snowflake_bound(at date, test text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION _snowflake_bound(at date, test text, layout text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
COMMENT ON FUNCTION _snowflake_bound(timestamptz, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION _snowflake_bound(timestamptz, text, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION _snowflake_bound(timestamp, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION _snowflake_bound(timestamp, text, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION _snowflake_bound(date, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION _snowflake_bound(date, text, text) IS 'Internal: a time as a bound on IDs';

CREATE OR REPLACE FUNCTION _snowflake_day_is_unbroken(day date) RETURNS boolean
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_day_is_unbroken';
COMMENT ON FUNCTION _snowflake_day_is_unbroken(date) IS
    'Internal: whether a day is one stretch of time in the session''s zone';

-- The planner puts these into anyone's query, so default privileges must not withhold them.
GRANT EXECUTE ON FUNCTION
    _snowflake_bound(timestamptz, text), _snowflake_bound(timestamptz, text, text),
    _snowflake_bound(timestamp, text), _snowflake_bound(timestamp, text, text),
    _snowflake_bound(date, text), _snowflake_bound(date, text, text),
    _snowflake_day_is_unbroken(date)
    TO PUBLIC;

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
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_plan_time
    AS 'MODULE_PATHNAME', 'pg_snowflake_time';
CREATE OR REPLACE FUNCTION snowflake_time(id bigint, layout text) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT _snowflake_plan_time
    AS 'MODULE_PATHNAME', 'pg_snowflake_time';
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

CREATE OR REPLACE FUNCTION snowflake_internal.lock_by(deadline timestamptz, rel regclass, mode text, callers_path text)
    RETURNS void
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT set_config('lock_timeout', greatest(1, ceil(extract(epoch FROM deadline - clock_timestamp()) * 1000))::text, true);
    SELECT snowflake_internal.run(snowflake_internal.lock_statement(rel, mode), callers_path);
$$;
COMMENT ON FUNCTION snowflake_internal.lock_by(timestamptz, regclass, text, text) IS
    'Locks one relation by a deadline, and leaves lock_timeout changed';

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
    rel regclass;  -- between attempts, the one that could not be had
BEGIN
    LOOP
        BEGIN
            -- Autovacuum yields only to one who waits for deadlock_timeout. This mode outwaits it and holds
            -- up neither readers nor writers, and the wait can't deadlock since we have taken no other lock.
            IF (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = rel) THEN
                PERFORM snowflake_internal.lock_by(give_up_at, rel, 'SHARE UPDATE EXCLUSIVE', callers_path);
            END IF;
            attempt_ends := clock_timestamp() + attempt;
            FOREACH rel IN ARRAY relations LOOP
                PERFORM snowflake_internal.lock_by(attempt_ends, rel, mode, callers_path);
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
    origin timestamptz, shift interval, step interval, start timestamptz, stop timestamptz)
    RETURNS TABLE (suffix text, slice_stop timestamptz, low bigint, high bigint)
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    max_slices CONSTANT integer := 10000;
    layout CONSTANT record := @extschema@.snowflake_layout_info();
    tick CONSTANT interval :=
        @extschema@.snowflake_time(@extschema@.snowflake_max(layout.epoch) + 1) - layout.epoch;
    name_format CONSTANT text := CASE WHEN step < '1 day' THEN 'YYYYMMDD_HH24MISS' ELSE 'YYYYMMDD' END;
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
        suffix := '_p' || to_char(slice_start, name_format);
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
COMMENT ON FUNCTION snowflake_internal.slices(timestamptz, interval, interval, timestamptz, timestamptz) IS
    'The name suffixes and ID ranges of time slices';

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
        SELECT min(slice_stop) INTO missed FROM snowflake_internal.slices(start, '0', step, start, stop)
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

-- Nobody watches a scheduled call, so a name that is taken or too long must not stop it.
CREATE OR REPLACE FUNCTION snowflake_internal.free_name(schema regnamespace, base_name text, suffix text) RETURNS text
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    namesakes integer := 0;
    slice_name text;
BEGIN
    LOOP
        slice_name := base_name || suffix || coalesce('_' || nullif(namesakes + 1, 1), '');
        IF slice_name::name::text <> slice_name THEN
            base_name := left(base_name, -1);
        ELSIF snowflake_internal.is_name_free(schema, slice_name) THEN
            RETURN format('%s.%I', schema, slice_name);
        ELSE
            namesakes := namesakes + 1;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.free_name(regnamespace, text, text) IS
    'A qualified name for a new slice, shortened and numbered as needed';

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
EXCEPTION WHEN insufficient_privilege THEN
    -- The caller may not read it, or row-level security applies. Neither stops ATTACH.
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.default_holding(regclass, bigint, bigint, text) IS
    'The table''s default partition, if the caller sees that it has rows in this range of IDs';

CREATE OR REPLACE FUNCTION snowflake_internal.attach_slice(
    tbl regclass, qualified text, low bigint, high bigint, callers_path text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET default_tablespace = ''
AS $$
DECLARE
    parent CONSTANT text := snowflake_internal.full_name(tbl);
    owner regrole;
    storage_clauses text;
    replica_identity text;
BEGIN
    SELECT relowner, concat(' USING ' || quote_ident(amname), ' TABLESPACE ' || quote_ident(spcname))
    INTO owner, storage_clauses
    FROM pg_class c LEFT JOIN pg_am am ON am.oid = c.relam LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
    WHERE c.oid = tbl;
    -- CREATE TABLE ... PARTITION OF would queue behind every reader of the parent.
    PERFORM snowflake_internal.run(format(
        'CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS '
        'INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)%s',
        qualified, parent, storage_clauses), callers_path);
    PERFORM snowflake_internal.run(format('ALTER TABLE %s OWNER TO %s', qualified, owner), callers_path);
    PERFORM snowflake_internal.run(format(
        'ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)', parent, qualified, low, high), callers_path);
    -- PostgreSQL does not pass this on, and refuses updates of a published partition that lacks it.
    SELECT 'FULL' INTO replica_identity FROM pg_class WHERE oid = tbl AND relreplident = 'f'
    UNION ALL
    SELECT format('USING INDEX %I', c.relname)
    FROM pg_index own JOIN pg_class c ON c.oid = own.indexrelid JOIN pg_inherits i ON i.inhrelid = c.oid
         JOIN pg_index parents ON parents.indexrelid = i.inhparent
    WHERE own.indrelid = qualified::regclass AND parents.indisreplident;
    IF FOUND THEN
        PERFORM snowflake_internal.run(
            format('ALTER TABLE %s REPLICA IDENTITY %s', qualified, replica_identity), callers_path);
    END IF;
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
        SELECT parent.base_name || suffix AS slice_name, low, high,
               (SELECT string_agg(part::text, ', ' ORDER BY ids) FROM existing
                WHERE ids && numrange(low, high)) AS overlapping
        FROM snowflake_internal.slices(start, '0', step, start, stop)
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

CREATE OR REPLACE FUNCTION snowflake_internal.missing_slices(tbl regclass, step interval, ahead interval, keep interval)
    RETURNS TABLE (suffix text, ids numrange)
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
            SELECT s.suffix, numrange(low, high) * gap
            FROM snowflake_internal.slices(origin, shift, step, start, stop) s
            WHERE numrange(low, high) && gap AND high > @extschema@.snowflake_min(start) AND low <= last_id;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.missing_slices(regclass, interval, interval, interval) IS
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

-- sql/install/partitions/retiring.sql

-- Dropping or detaching the partitions that have expired.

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
    -- DDL goes by name, and renaming does not wait for our lock. Under REPEATABLE READ this also
    -- finds a partition that was attached anew, with bounds that we can't see.
    IF EXISTS (SELECT FROM pg_inherits WHERE inhrelid = part) THEN
        RAISE serialization_failure USING MESSAGE = 'it was renamed or attached anew in the meantime';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.retire_partition(regclass, regclass, boolean, text) IS
    'Drops or detaches one partition';

CREATE OR REPLACE FUNCTION snowflake_internal.timeout_used() RETURNS numeric
    LANGUAGE sql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(extract(epoch FROM clock_timestamp() - statement_timestamp())
                    / nullif(extract(epoch FROM current_setting('statement_timeout')::interval), 0), 0)
$$;
COMMENT ON FUNCTION snowflake_internal.timeout_used() IS
    'The share of statement_timeout that has passed, or 0 if there is none';

-- A failure becomes a row, except that a busy lock is raised if the caller will try again.
CREATE OR REPLACE FUNCTION snowflake_internal.retire_partitions(
    tbl regclass, keep interval, detach boolean, dry_run boolean, will_retry boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    done CONSTANT text := CASE WHEN detach THEN 'detached' ELSE 'dropped' END;
    -- Each keeps its locks until the commit, and a full lock table fails every session's queries.
    max_retired CONSTANT integer := 400;
    retired integer := 0;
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
                WHEN query_canceled THEN
                    -- A cancel request undoes everything, but a slow drop must not undo the creating.
                    IF snowflake_internal.timeout_used() < 1 THEN
                        RAISE;
                    END IF;
                    obstacle := 'statement_timeout ran out';
                    detail := obstacle;
                WHEN OTHERS OR assert_failure THEN
                    detail := SQLERRM;
            END;
        END IF;
        action := CASE WHEN detail IS NOT NULL THEN 'not ' || done WHEN NOT dry_run THEN done
                       WHEN detach THEN 'would detach' ELSE 'would drop' END;
        RETURN NEXT;
        retired := retired + (detail IS NULL)::integer;
        IF retired = max_retired THEN
            obstacle := format('one run removes at most %s partitions; the next run will go on', max_retired);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.retire_partitions(regclass, interval, boolean, boolean, boolean, text) IS
    'Drops or detaches the partitions that have expired';

-- sql/install/partitions/maintaining.sql

-- One attempt at maintenance, and the half of it that creates.

CREATE OR REPLACE FUNCTION snowflake_internal.extend_partitions(
    tbl regclass, schema regnamespace, base_name text, step interval, ahead interval, keep interval,
    dry_run boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    suffix text;
BEGIN
    FOR suffix, ids IN SELECT * FROM snowflake_internal.missing_slices(tbl, step, ahead, keep) LOOP
        partition := snowflake_internal.free_name(schema, base_name, suffix);
        detail := 'default partition '
            || snowflake_internal.default_holding(tbl, lower(ids)::bigint, upper(ids)::bigint, callers_path)::text
            || ' has rows that belong in it';
        IF detail IS NULL AND NOT dry_run THEN
            BEGIN
                PERFORM snowflake_internal.attach_slice(
                    tbl, partition, lower(ids)::bigint, upper(ids)::bigint, callers_path);
            EXCEPTION WHEN check_violation THEN
                -- The default partition has a row that we could not see, or that came after we had looked.
                detail := SQLERRM;
            END;
        END IF;
        action := CASE WHEN detail IS NOT NULL THEN 'not created' WHEN dry_run THEN 'would create' ELSE 'created' END;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.extend_partitions(
    regclass, regnamespace, text, interval, interval, interval, boolean, text) IS
    'Creates the slices that a table lacks';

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
    -- Someone who means "for ever" may give a keep that reaches before PostgreSQL's first date.
    IF keep > '5000 years' THEN
        keep := '5000 years';
    END IF;
    parent := snowflake_internal.begin_slicing(tbl, dry_run);
    PERFORM snowflake_internal.refuse_stale_partitions(tbl);

    -- Creating can take locks that hold up the application, and only a rollback gives them back.
    -- So a failed attempt is undone whole before the pause, and the next one creates again.
    FOR attempt IN 1..attempts_to_create LOOP
        will_retry := attempt < attempts_to_retire AND snowflake_internal.timeout_used() < 1 / 3.0;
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
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.1 + random() / 5);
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

-- What a conversion touches: the columns that hold the keys' values.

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

CREATE OR REPLACE FUNCTION snowflake_internal.label(tbl regclass, col name) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%s.%I', tbl, col)
$$;
COMMENT ON FUNCTION snowflake_internal.label(regclass, name) IS 'A column''s full name, for messages';

-- A column that holds a key's values.
CREATE TYPE snowflake_internal.holder AS (
    rel regclass,
    attnum smallint,
    attname name,
    type regtype,
    label text,         -- schema.table.column, for messages
    is_key boolean,     -- a column that was asked for, in its table or a descendant
    is_root boolean,    -- not inherited
    is_narrow boolean,  -- smallint or integer, so it must be widened
    key_table regclass  -- of a key, the table that was asked for
);
COMMENT ON TYPE snowflake_internal.holder IS 'A column that holds a key''s values';

-- The keys tbls[i].cols[i], and every column that refers to one through foreign keys, each once.
-- The rest of a conversion takes this array, so work it out once, and again after taking locks.
CREATE OR REPLACE FUNCTION snowflake_internal.scope(tbls regclass[], cols name[]) RETURNS snowflake_internal.holder[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reached (rel, attname, key_table) AS (
        SELECT tbl::oid, col, tbl::oid FROM unnest(tbls, cols) asked (tbl, col)
        UNION
        SELECT next.* FROM reached r, LATERAL (
            SELECT inhrelid, r.attname, r.key_table FROM pg_inherits WHERE inhparent = r.rel
            UNION ALL
            -- An inherited column can be widened only through its parent.
            SELECT inhparent, r.attname, NULL FROM pg_inherits
            JOIN pg_attribute a ON (a.attrelid, a.attname) = (inhparent, r.attname)
            WHERE inhrelid = r.rel AND r.key_table IS NULL
            UNION ALL
            -- Through pg_depend, since pg_constraint has no index on the referenced table.
            SELECT c.conrelid, referrer.attname, NULL
            FROM pg_attribute a, pg_depend d, pg_constraint c,
                 unnest(c.conkey, c.confkey) pair (referring, referenced), pg_attribute referrer
            WHERE (a.attrelid, a.attname) = (r.rel, r.attname)
              AND (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, r.rel, a.attnum)
              AND (d.classid, d.objid) = ('pg_constraint'::regclass, c.oid)
              AND c.confrelid = r.rel AND pair.referenced = a.attnum
              AND (referrer.attrelid, referrer.attnum) = (c.conrelid, pair.referring)
            OFFSET 0
        ) next
    )
    SELECT ARRAY(
        SELECT ROW(a.attrelid, a.attnum, a.attname, a.atttypid, snowflake_internal.label(a.attrelid, a.attname),
                   r.key_table IS NOT NULL, a.attinhcount = 0,
                   a.atttypid IN ('smallint'::regtype, 'integer'::regtype), r.key_table)::snowflake_internal.holder
        FROM (SELECT rel, attname, min(key_table) AS key_table FROM reached GROUP BY 1, 2) r
        JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.rel, r.attname)
        ORDER BY a.attrelid, a.attnum)
$$;
COMMENT ON FUNCTION snowflake_internal.scope(regclass[], name[]) IS
    'The columns that hold the values of some keys';

-- sql/install/convert/paths.sql

-- The search_path under which a conversion runs what it prints.

-- Users' own code needs the caller's path. But widening makes PostgreSQL resolve the names in CHECKs,
-- indexes and views again, and a planted overload for bigint would win. So this is the caller's path,
-- except that pg_catalog comes first, and that a schema is left out if a stranger has overloaded one
-- of pg_catalog's names in it. The tables' owners are no strangers: their code runs in any case.
CREATE OR REPLACE FUNCTION snowflake_internal.safe_path(scope snowflake_internal.holder[], callers_path text) RETURNS text
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    schemas CONSTANT name[] := snowflake_internal.ask('SELECT pg_catalog.current_schemas(true)', callers_path);
    trapped name[];
BEGIN
    SELECT array_agg(nspname) INTO trapped FROM (
        SELECT pronamespace, proowner FROM pg_proc
        WHERE proname IN (SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace)
        UNION
        SELECT oprnamespace, oprowner FROM pg_operator
        WHERE oprname IN (SELECT oprname FROM pg_operator WHERE oprnamespace = 'pg_catalog'::regnamespace)
    ) overload (namespace, owner)
    JOIN pg_namespace n ON n.oid = namespace JOIN pg_roles r ON r.oid = owner
    WHERE nspname = ANY (schemas) AND NOT rolsuper AND rolname <> current_user
      AND owner NOT IN (SELECT relowner FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_key);
    IF trapped IS NULL AND schemas[1] = 'pg_catalog' THEN
        RETURN callers_path;
    END IF;
    RETURN array_to_string('pg_catalog'::text || ARRAY(
        SELECT quote_ident(s) FROM unnest(schemas) s WHERE s <> ALL (trapped || 'pg_catalog'::name)), ', ');
END
$$;
COMMENT ON FUNCTION snowflake_internal.safe_path(snowflake_internal.holder[], text) IS
    'The caller''s search_path, without the means to hijack a name';

CREATE OR REPLACE FUNCTION snowflake_internal.ask(query text, path text, OUT answer text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM set_config('search_path', path, true);
    EXECUTE query INTO answer;
END
$$;
COMMENT ON FUNCTION snowflake_internal.ask(text, text) IS 'Runs a query of one value under a search_path';

-- Runs a row of statements() or dependant_statements(). `path` comes from safe_path(). A definition
-- qualifies all that is not in pg_catalog, so only an event trigger could need more of a path.
CREATE OR REPLACE FUNCTION snowflake_internal.run_in_phase(phase text, statement text, path text) RETURNS void
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.run(statement, CASE
        WHEN phase = 'recreate' AND NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D')
        THEN 'pg_catalog, pg_temp' ELSE path END)
$$;
COMMENT ON FUNCTION snowflake_internal.run_in_phase(text, text, text) IS 'Runs one statement of a conversion';

-- sql/install/convert/code.sql

-- Users' code as text. PostgreSQL records no dependencies for it, so it can only be searched.

-- In lower case, without comments or double quotes. Strings stay, since they may be dynamic SQL.
CREATE OR REPLACE FUNCTION snowflake_internal.searchable(code text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT lower(replace(regexp_replace(
        code COLLATE "default", '(''[^'']*'')|--[^\n]*|/[*](?:[^*]|[*]+[^*/])*[*]+/', '\1 ', 'g'), '"', ''))
$$;
COMMENT ON FUNCTION snowflake_internal.searchable(text) IS 'Code in the form in which it is searched';

-- Joining on words keeps a search linear, where trying each name on each text would not.
CREATE OR REPLACE FUNCTION snowflake_internal.words(code text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT word[1] FROM regexp_matches(lower(code COLLATE "default"), '[\w$]+', 'g') word)
$$;
COMMENT ON FUNCTION snowflake_internal.words(text) IS 'The words of a text, in lower case';

-- The word by which a name is sought: itself, unless it needs quotes.
CREATE OR REPLACE FUNCTION snowflake_internal.word_of(identifier text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT word FROM unnest(snowflake_internal.words(identifier)) word ORDER BY length(word) DESC, word LIMIT 1
$$;
COMMENT ON FUNCTION snowflake_internal.word_of(text) IS 'The longest word of a name';

CREATE OR REPLACE FUNCTION snowflake_internal.body_of(fn oid) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.searchable(coalesce(pg_get_function_sqlbody(oid), prosrc)) FROM pg_proc WHERE oid = fn
$$;
COMMENT ON FUNCTION snowflake_internal.body_of(oid) IS 'A function''s code, in the form in which it is searched';

CREATE OR REPLACE FUNCTION snowflake_internal.user_functions() RETURNS TABLE (fn oid, language name, code text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT p.oid, lanname, snowflake_internal.body_of(p.oid)
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE lanname NOT IN ('c', 'internal') AND NOT pg_is_other_temp_schema(pronamespace)
      AND pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_proc'::regclass, p.oid, 'e'))
$$;
COMMENT ON FUNCTION snowflake_internal.user_functions() IS 'The searchable functions that belong to no extension';

-- As pg_describe_object, but a view goes by its own name and a default by its column's.
CREATE OR REPLACE FUNCTION snowflake_internal.describe(classid oid, objid oid) RETURNS text
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN coalesce(
        (SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite
         WHERE classid = 'pg_rewrite'::regclass AND oid = objid AND rulename = '_RETURN'),
        (SELECT 'generated ' || pg_describe_object('pg_class'::regclass, adrelid, adnum)
         FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
         WHERE classid = 'pg_attrdef'::regclass AND d.oid = objid AND attgenerated <> ''),
        pg_describe_object(classid, objid, 0));
END
$$;
COMMENT ON FUNCTION snowflake_internal.describe(oid, oid) IS 'An object''s name, for messages';

-- sql/install/convert/sources.sql

-- Where the keys get their values today, and who else uses those sequences.

-- kind is none, snowflake, serial, identity or custom.
CREATE OR REPLACE FUNCTION snowflake_internal.source_of(rel regclass, attnum smallint,
                                             OUT kind text, OUT expression text, OUT seq regclass, OUT default_id oid)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    col pg_attribute;
    drawn text[];
BEGIN
    SELECT * INTO col FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (rel, source_of.attnum);
    SELECT oid, pg_get_expr(adbin, adrelid) INTO default_id, expression
    FROM pg_attrdef WHERE (adrelid, adnum) = (rel, attnum);
    -- Old dumps name the sequence as text, and some tools add a cast.
    drawn := regexp_match(expression,
        '^[(]?nextval[(][(]?''((?:[^'']|'''')*)''(::text[)])?::regclass[)](?:[)]::(?:smallint|integer|bigint))?$');
    kind := CASE WHEN col.attidentity <> '' THEN 'identity'
                 WHEN default_id IS NULL THEN 'none'
                 WHEN col.attgenerated <> '' THEN 'custom'
                 WHEN drawn IS NOT NULL THEN 'serial'
                 WHEN expression = '@extschema@.snowflake_next()'::regprocedure::text THEN 'snowflake'
                 ELSE 'custom' END;
    IF kind = 'serial' AND drawn[2] IS NULL THEN
        SELECT refobjid INTO seq FROM pg_depend
        WHERE (classid, objid, refclassid, refobjsubid) = ('pg_attrdef'::regclass, default_id, 'pg_class'::regclass, 0);
    ELSIF kind IN ('serial', 'identity') THEN
        SELECT objid INTO seq FROM pg_depend
        WHERE (refclassid, refobjid, refobjsubid, classid) = ('pg_class'::regclass, rel, attnum, 'pg_class'::regclass)
          AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.source_of(regclass, smallint) IS 'How a column gets its values';

-- One row for each key column. `seq` is NULL if it has no sequence, or only inherits an identity.
CREATE OR REPLACE FUNCTION snowflake_internal.sources(scope snowflake_internal.holder[])
    RETURNS TABLE (rel regclass, attnum smallint, attname name, label text, key_table regclass,
                   kind text, expression text, seq regclass, default_id oid)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, attnum, attname, label, key_table, source.*
    FROM unnest(scope), snowflake_internal.source_of(rel, attnum) source WHERE is_key
$$;
COMMENT ON FUNCTION snowflake_internal.sources(snowflake_internal.holder[]) IS 'How the keys get their values';

-- Code that may look a sequence up as it runs. The stored trees are sifted first, since printing one
-- locks its table.
CREATE OR REPLACE FUNCTION snowflake_internal.late_bound_code() RETURNS TABLE (classid regclass, objid oid, code text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'pg_proc'::regclass, fn, code FROM snowflake_internal.user_functions()
    UNION ALL
    SELECT classid, objid, snowflake_internal.searchable(code)
    FROM format(':funcid (%s|%s) ', 'regclass(text)'::regprocedure::oid, 'pg_get_serial_sequence'::regproc::oid) lookup,
    LATERAL (
        SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef
        -- A function of the user's may be given the name.
        WHERE adbin::text ~ lookup OR adbin::text ~ ':funcid \d{5}.*:consttype (19|25|1043) '
        UNION ALL
        SELECT tableoid, oid, pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE typdefaultbin::text ~ lookup
        UNION ALL
        SELECT tableoid, oid, pg_get_constraintdef(oid) FROM pg_constraint WHERE conbin::text ~ lookup
        UNION ALL
        -- Objects below 16384 came with PostgreSQL.
        SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 AND ev_action::text ~ lookup
        UNION ALL
        SELECT tableoid, oid, concat(pg_get_expr(polqual, polrelid), ' ', pg_get_expr(polwithcheck, polrelid))
        FROM pg_policy WHERE concat(polqual, polwithcheck) ~ lookup
        UNION ALL
        SELECT tableoid, oid, pg_get_triggerdef(oid) FROM pg_trigger WHERE tgnargs > 0 AND tgparentid = 0
    ) stored (classid, objid, code)
$$;
COMMENT ON FUNCTION snowflake_internal.late_bound_code() IS 'Code that may name a sequence as text';

-- A default that calls currval expects the key's value, and so does the table under a view's default.
CREATE OR REPLACE FUNCTION snowflake_internal.only_draws(classid oid, objid oid) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (SELECT FROM pg_attrdef d JOIN pg_class c ON c.oid = adrelid
                   WHERE (classid, objid) = (d.tableoid, d.oid) AND relkind <> 'v'
                     AND adbin::text !~ format(':funcid %s ', 'currval'::regproc::oid))
$$;
COMMENT ON FUNCTION snowflake_internal.only_draws(oid, oid) IS
    'Whether an object is a default that only takes numbers from a sequence';

-- Whatever else may use the keys' sequences. `how` is
--   depends: PostgreSQL knows of the use;
--   names: its code has the sequence's name;
--   computes: its code works a sequence's name out, which may be this one.
CREATE OR REPLACE FUNCTION snowflake_internal.sequence_users(scope snowflake_internal.holder[])
    RETURNS TABLE (seq regclass, object text, how text, is_column boolean)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS MATERIALIZED (SELECT * FROM snowflake_internal.sources(scope)),
    old AS MATERIALIZED (
        SELECT seq, snowflake_internal.word_of(s.relname) AS seq_word, snowflake_internal.word_of(t.relname) AS table_word
        FROM (SELECT DISTINCT seq, key_table FROM source) used
        JOIN pg_class s ON s.oid = seq JOIN pg_class t ON t.oid = key_table
    ),
    other AS MATERIALIZED (
        SELECT *, snowflake_internal.words(code) AS words FROM snowflake_internal.late_bound_code()
        WHERE classid <> 'pg_attrdef'::regclass OR objid NOT IN (SELECT default_id FROM source WHERE default_id > 0)
    )
    SELECT seq, snowflake_internal.describe(classid, objid), 'depends', snowflake_internal.only_draws(classid, objid)
    FROM old JOIN pg_depend ON (refclassid, refobjid, deptype) = ('pg_class'::regclass, seq, 'n')
    WHERE classid <> 'pg_attrdef'::regclass OR objid NOT IN (SELECT default_id FROM source WHERE default_id > 0)
    UNION
    -- The column or extension that the sequence belongs to, if it isn't ours.
    SELECT seq, pg_describe_object(refclassid, refobjid, refobjsubid), 'depends', deptype = 'a'
    FROM old JOIN pg_depend ON (classid, objid) = ('pg_class'::regclass, seq)
    WHERE deptype IN ('a', 'e') AND (refobjid, refobjsubid) NOT IN (SELECT rel::oid, attnum::integer FROM source)
    UNION
    SELECT seq, snowflake_internal.describe(classid, objid), 'names', snowflake_internal.only_draws(classid, objid)
    FROM (SELECT classid, objid, unnest(words) AS word FROM other) mention JOIN old ON word = seq_word
    UNION
    SELECT seq, snowflake_internal.describe(classid, objid), 'computes', snowflake_internal.only_draws(classid, objid)
    FROM other, old
    WHERE code ~ '\m(nextval|currval|setval)\s*[(](?![\s(]*''+[^'']+''+\s*(::[\w\s]+[)]?)*\s*[,)])'
      AND NOT seq_word = ANY (words)
      AND (table_word = ANY (words) OR code !~ 'pg_get_serial_sequence\s*[(]\s*''[^'']+''\s*(::text)?\s*,')
$$;
COMMENT ON FUNCTION snowflake_internal.sequence_users(snowflake_internal.holder[]) IS
    'What may still need the keys'' old sequences';

-- sql/install/convert/properties.sql

-- Statements that give a recreated object what the old one had. Each array may hold NULLs, which
-- stand for nothing to do.

CREATE OR REPLACE FUNCTION snowflake_internal.comment_statements(classid regclass, objid oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT format('%s ON %s %s IS %L', command,
                      CASE WHEN objsubid > 0 THEN 'COLUMN' WHEN type = 'table constraint' THEN 'CONSTRAINT'
                           WHEN type = 'statistics object' THEN 'STATISTICS' ELSE upper(type COLLATE "C") END,
                      identity, remark)
        FROM (SELECT 'COMMENT', objsubid, description FROM pg_description WHERE (classoid, objoid) = (classid, objid)
              UNION ALL
              SELECT format('SECURITY LABEL FOR %I', provider), objsubid, label FROM pg_seclabel
              WHERE (classoid, objoid) = (classid, objid)) remarks (command, objsubid, remark),
             pg_identify_object(classid, objid, objsubid)
        ORDER BY objsubid, command)
$$;
COMMENT ON FUNCTION snowflake_internal.comment_statements(regclass, oid) IS
    'Restores the comments and security labels of an object and its columns';

CREATE OR REPLACE FUNCTION snowflake_internal.role_name(role oid) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END
$$;
COMMENT ON FUNCTION snowflake_internal.role_name(oid) IS 'A role as GRANT names it';

-- Grants what `acl` holds on a relation, or on its column `col` if that isn't NULL. A right that was
-- passed on is granted by the same role again, so that revoking still cascades.
CREATE OR REPLACE FUNCTION snowflake_internal.grant_statements(rel regclass, col name, acl aclitem[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT statement FROM (
            SELECT min(n) AS place, grantor, format('GRANT %s ON %s TO %s%s',
                       string_agg(privilege_type || coalesce(' (' || quote_ident(col) || ')', ''), ', ' ORDER BY n),
                       rel, snowflake_internal.role_name(grantee), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
            FROM aclexplode(acl) WITH ORDINALITY item (grantor, grantee, privilege_type, is_grantable, n)
            GROUP BY grantor, grantee, is_grantable
        ) granted (place, grantor, command), pg_class c, unnest(CASE grantor WHEN relowner THEN ARRAY[command] ELSE ARRAY[
            format('SET LOCAL ROLE %s', grantor::regrole), command, format('SET LOCAL ROLE %I', current_setting('role'))
        ] END) WITH ORDINALITY statements (statement, part)
        WHERE c.oid = rel ORDER BY place, part)
$$;
COMMENT ON FUNCTION snowflake_internal.grant_statements(regclass, name, aclitem[]) IS
    'Restores the grants on a relation or a column';

CREATE OR REPLACE FUNCTION snowflake_internal.option_list(options text[], prefix text DEFAULT '') RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') FROM pg_options_to_table(options)
$$;
COMMENT ON FUNCTION snowflake_internal.option_list(text[], text) IS 'Stored options as SQL lists them';

-- The settings of a relation's columns, apart from their defaults and comments.
CREATE OR REPLACE FUNCTION snowflake_internal.column_statements(rel regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT statement FROM pg_attribute JOIN pg_type t ON t.oid = atttypid,
        format('ALTER TABLE %s ALTER COLUMN %I SET ', rel, attname) command,
        unnest(ARRAY[
            command || 'STATISTICS ' || nullif(attstattarget, -1),
            -- PostgreSQL reserves this option for the column's version, and pg_dump leaves it out too.
            command || '(' || snowflake_internal.option_list(
                ARRAY(SELECT o FROM unnest(attoptions) o WHERE NOT starts_with(o, 'pg_attver='))) || ')',
            command || 'STORAGE ' || CASE nullif(attstorage, typstorage)
                WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END,
            command || 'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END
        ] || snowflake_internal.grant_statements(rel, attname, attacl)) WITH ORDINALITY statements (statement, part)
        WHERE attrelid = rel AND attnum > 0 ORDER BY attnum, part)
$$;
COMMENT ON FUNCTION snowflake_internal.column_statements(regclass) IS
    'Restores the settings and grants of a view''s columns';

CREATE OR REPLACE FUNCTION snowflake_internal.index_targets(index regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s', index, attnum, attstattarget)
                 FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0 ORDER BY attnum)
$$;
COMMENT ON FUNCTION snowflake_internal.index_targets(regclass) IS 'Restores the statistics targets of an index';

-- All that pg_get_indexdef leaves out, apart from the tablespace.
CREATE OR REPLACE FUNCTION snowflake_internal.index_properties(index regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[CASE WHEN indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, relname) END,
                 CASE WHEN indisreplident
                      THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', indrelid::regclass, relname) END]
        || snowflake_internal.index_targets(index)
        || snowflake_internal.comment_statements('pg_class', index)
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indexrelid = index
$$;
COMMENT ON FUNCTION snowflake_internal.index_properties(regclass) IS 'Restores the settings and comment of an index';

CREATE OR REPLACE FUNCTION snowflake_internal.statistics_properties(statistics oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[command || 'SET STATISTICS ' || nullif(stxstattarget, -1), command || 'OWNER TO ' || stxowner::regrole]
        || snowflake_internal.comment_statements('pg_statistic_ext', oid)
    FROM pg_statistic_ext, format('ALTER STATISTICS %s.%I ', stxnamespace::regnamespace, stxname) command
    WHERE oid = statistics
$$;
COMMENT ON FUNCTION snowflake_internal.statistics_properties(oid) IS
    'Restores the target, owner and comment of extended statistics';

-- sql/install/convert/definitions.sql

-- The statements that recreate each kind of dependant. Each array may hold NULLs, which stand for
-- nothing to do.

-- A materialized view is left empty, so that its owner, and not the caller, runs its query.
CREATE OR REPLACE FUNCTION snowflake_internal.view_definition(rel regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[
            concat('CREATE ', CASE relpersistence WHEN 't' THEN 'TEMPORARY ' END, kind, ' ', rel,
                   ' USING ' || (SELECT quote_ident(amname) FROM pg_am WHERE oid = relam),
                   ' WITH (' || nullif(concat_ws(', ', snowflake_internal.option_list(reloptions), (
                       SELECT snowflake_internal.option_list(toast.reloptions, 'toast.')
                       FROM pg_class toast WHERE toast.oid = c.reltoastrelid)), '') || ')',
                   ' TABLESPACE ' || (SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = reltablespace),
                   ' AS', rtrim(pg_get_viewdef(rel), ';'), CASE relkind WHEN 'm' THEN ' WITH NO DATA' END),
            'REVOKE ALL ON ' || rel || ' FROM ' || by_default,
            CASE WHEN pg_get_userbyid(relowner) <> current_user
                 THEN format('ALTER %s %s OWNER TO %s', kind, rel, relowner::regrole) END,
            CASE WHEN acl IS NOT NULL THEN format('REVOKE ALL ON %s FROM %s', rel, relowner::regrole) END]
        || snowflake_internal.grant_statements(rel, NULL, acl)
        || snowflake_internal.column_statements(rel)
        || ARRAY(SELECT format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s', rel, attname, pg_get_expr(adbin, adrelid))
                 FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE adrelid = rel)
        || snowflake_internal.comment_statements('pg_class', rel)
        || ARRAY(SELECT unnest(ARRAY[pg_get_indexdef(i.oid), 'ALTER INDEX ' || i.oid::regclass || ' SET TABLESPACE ' || (
                                         SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = i.reltablespace)]
                               || snowflake_internal.index_properties(i.oid))
                 FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = rel AND indisvalid)
        || ARRAY(SELECT unnest(pg_get_statisticsobjdef(oid) || snowflake_internal.statistics_properties(oid))
                 FROM pg_statistic_ext WHERE stxrelid = rel)
    FROM pg_class c, LATERAL (
        -- The caller's default privileges would open the new view to roles that the old one kept out.
        SELECT string_agg(DISTINCT snowflake_internal.role_name(grantee), ', ') AS by_default
        FROM pg_default_acl, aclexplode(defaclacl)
        WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace)
    ) defaults, LATERAL (
        SELECT CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind,
               coalesce(relacl, CASE WHEN by_default IS NOT NULL THEN acldefault('r', relowner) END) AS acl
    ) derived
    WHERE c.oid = rel
$$;
COMMENT ON FUNCTION snowflake_internal.view_definition(regclass) IS 'Recreates a view or a materialized view';

-- NULL for the state that a new trigger or rule has anyway.
CREATE OR REPLACE FUNCTION snowflake_internal.firing_clause(enabled "char") RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN enabled = 'D' THEN 'DISABLE' WHEN enabled = 'R' THEN 'ENABLE REPLICA'
                WHEN enabled = 'A' THEN 'ENABLE ALWAYS' END
$$;
COMMENT ON FUNCTION snowflake_internal.firing_clause("char") IS 'When a trigger or rule fires, as SQL says it';

CREATE OR REPLACE FUNCTION snowflake_internal.rule_definition(rule oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[rtrim(pg_get_ruledef(oid), ';'),
                 'ALTER TABLE ' || ev_class::regclass || ' ' || snowflake_internal.firing_clause(ev_enabled)
                     || ' RULE ' || quote_ident(rulename)]
        || snowflake_internal.comment_statements('pg_rewrite', oid)
    FROM pg_rewrite WHERE oid = rule
$$;
COMMENT ON FUNCTION snowflake_internal.rule_definition(oid) IS 'Recreates a rule';

CREATE OR REPLACE FUNCTION snowflake_internal.policy_definition(policy oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, polrelid::regclass,
                  CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
                  CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                              WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
                  (SELECT string_agg(snowflake_internal.role_name(role), ', ') FROM unnest(polroles) role),
                  ' USING (' || pg_get_expr(polqual, polrelid) || ')',
                  ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
        || snowflake_internal.comment_statements('pg_policy', oid)
    FROM pg_policy WHERE oid = policy
$$;
COMMENT ON FUNCTION snowflake_internal.policy_definition(oid) IS 'Recreates a policy';

-- Each partition's copy has a state and a comment of its own.
CREATE OR REPLACE FUNCTION snowflake_internal.trigger_definition(trigger_id oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT pg_get_triggerdef(original.oid) || ARRAY(
        SELECT unnest('ALTER TABLE ONLY ' || t.tgrelid::regclass || ' '
                      || snowflake_internal.firing_clause(t.tgenabled) || ' TRIGGER ' || quote_ident(t.tgname)
                      || snowflake_internal.comment_statements('pg_trigger', t.oid)
                      || snowflake_internal.comment_statements('pg_constraint', t.tgconstraint))
        FROM (SELECT original.tgrelid UNION SELECT relid FROM pg_partition_tree(original.tgrelid)) tree (rel)
        JOIN pg_trigger t ON (t.tgrelid, t.tgname) = (rel, original.tgname)
        WHERE t.oid = original.oid OR t.tgparentid <> 0)
    FROM pg_trigger original WHERE oid = trigger_id
$$;
COMMENT ON FUNCTION snowflake_internal.trigger_definition(oid) IS 'Recreates a trigger';

-- sql/install/convert/dependants.sql

-- What PostgreSQL won't let a column change its type under, and a conversion carries across.

-- Everything that depends on a narrow column, or on a view that does, however indirectly. A view
-- appears as its _RETURN rule. `used` is the column or view, and `depth` counts the views between.
CREATE OR REPLACE FUNCTION snowflake_internal.users_of_narrow(scope snowflake_internal.holder[])
    RETURNS TABLE (classid regclass, objid oid, objsubid integer, used text, used_view regclass, depth integer)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reached (classid, objid, objsubid, used, used_view, depth) AS (
        SELECT d.classid, d.objid, d.objsubid, label, NULL::oid, 0 FROM unnest(scope), LATERAL (
            SELECT * FROM pg_depend
            WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum) OFFSET 0
        ) direct, LATERAL (
            SELECT direct.classid, direct.objid, direct.objsubid
            UNION ALL
            -- Such as a rule with ON CONFLICT ON CONSTRAINT.
            SELECT classid, objid, objsubid FROM pg_depend
            WHERE direct.classid = 'pg_constraint'::regclass
              AND (refclassid, refobjid, deptype) = (direct.classid, direct.objid, 'n')
        ) d
        WHERE is_narrow
        UNION
        SELECT d.classid, d.objid, d.objsubid, v.name, v.oid, depth + 1 FROM reached r, LATERAL (
            SELECT c.oid, c.oid::regclass::text AS name, c.reltype, t.typarray
            FROM pg_rewrite w JOIN pg_class c ON c.oid = ev_class JOIN pg_type t ON t.oid = c.reltype
            WHERE (r.classid, r.objid, rulename) = ('pg_rewrite'::regclass, w.oid, '_RETURN') OFFSET 0
        ) v, LATERAL (
            SELECT * FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, v.oid)
            UNION ALL
            SELECT * FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid IN (v.reltype, v.typarray)
        ) raw, LATERAL (
            -- A view with a column of another's row type depends on it directly, not through its rule.
            SELECT coalesce(w.tableoid, raw.classid) AS classid, coalesce(w.oid, raw.objid) AS objid,
                   CASE WHEN w.oid IS NULL THEN raw.objsubid ELSE 0 END AS objsubid
            FROM (SELECT) one LEFT JOIN pg_rewrite w
                ON (raw.classid, raw.objid, rulename) = ('pg_class'::regclass, ev_class, '_RETURN')
        ) d
        -- Views can be made to form a ring, though they can't then be read.
        WHERE raw.deptype <> 'i' AND (d.classid, d.objid) <> (r.classid, r.objid) AND depth < 1000
    )
    SELECT classid, objid, objsubid, used, used_view, max(depth) FROM reached GROUP BY 1, 2, 3, 4, 5
$$;
COMMENT ON FUNCTION snowflake_internal.users_of_narrow(snowflake_internal.holder[]) IS
    'What depends on the narrow columns, directly or through views';

-- The objects to drop and recreate. Create them by rising `place`, and drop them by falling.
-- `kind` is view, materialized view, rule, policy or trigger. `rel` is the view itself, or the relation
-- that the object is on: lock it first. `objid` is the row in pg_rewrite, pg_policy or pg_trigger.
-- This reads only the catalogs, and locks nothing.
CREATE OR REPLACE FUNCTION snowflake_internal.dependants(scope snowflake_internal.holder[])
    RETURNS TABLE (place integer, kind text, object text, rel regclass, name name, objid oid)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT row_number() OVER (ORDER BY kind NOT LIKE '%view', depth, rel::text COLLATE "C", kind, name)::integer,
           kind, snowflake_internal.describe(classid, objid), rel, name, objid
    FROM (SELECT classid, objid, max(depth) AS depth FROM snowflake_internal.users_of_narrow(scope) GROUP BY 1, 2) u,
    LATERAL (
        SELECT CASE WHEN rulename <> '_RETURN' THEN 'rule' WHEN relkind = 'm' THEN 'materialized view' ELSE 'view' END,
               ev_class, rulename
        FROM pg_rewrite w JOIN pg_class c ON c.oid = ev_class WHERE (classid, objid) = ('pg_rewrite'::regclass, w.oid)
        UNION ALL
        SELECT 'policy', polrelid, polname FROM pg_policy WHERE (classid, objid) = ('pg_policy'::regclass, oid)
        UNION ALL
        -- A partition's copy of a trigger goes and comes with the original.
        SELECT 'trigger', tgrelid, tgname FROM pg_trigger
        WHERE (classid, objid) = ('pg_trigger'::regclass, oid) AND tgparentid = 0 AND NOT tgisinternal
        OFFSET 0
    ) found (kind, rel, name)
$$;
COMMENT ON FUNCTION snowflake_internal.dependants(snowflake_internal.holder[]) IS
    'The views, rules, policies and triggers that a conversion carries across, in order';

-- A session keeps the types that a PL/pgSQL function's records and %TYPE variables had when it first
-- ran. These are the functions in which one may come from a widened column.
CREATE OR REPLACE FUNCTION snowflake_internal.stale_functions(scope snowflake_internal.holder[]) RETURNS SETOF regprocedure
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH changed AS MATERIALIZED (
        SELECT oid, reltype, snowflake_internal.word_of(relname) AS word FROM pg_class
        WHERE oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow
                      UNION SELECT rel FROM snowflake_internal.dependants(scope) WHERE kind LIKE '%view')
    ),
    body AS MATERIALIZED (
        SELECT * FROM snowflake_internal.user_functions() WHERE language = 'plpgsql' AND EXISTS (SELECT FROM changed)
    )
    SELECT tgfoid FROM pg_trigger JOIN changed c ON c.oid = tgrelid JOIN pg_proc p ON p.oid = tgfoid
    WHERE prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')
    UNION
    SELECT fn FROM body, unnest(snowflake_internal.words(code)) mention WHERE mention IN (SELECT word FROM changed)
    UNION
    -- A record can be filled by dynamic SQL, from a cursor or by another function.
    SELECT fn FROM body WHERE code ~ '\mrecord\M|\mcursor\M'
    UNION
    SELECT fn FROM body JOIN pg_proc p ON p.oid = fn, unnest(proargtypes::oid[] || prorettype) used JOIN pg_type t ON t.oid = used
    WHERE coalesce(nullif(typelem, 0), used) IN (SELECT reltype FROM changed) OR typname ~ '^(record$|any)' AND code ~ '[.]'
$$;
COMMENT ON FUNCTION snowflake_internal.stale_functions(snowflake_internal.holder[]) IS
    'The PL/pgSQL functions that open sessions must compile again';

-- All the statements for the dependants, in the order of `step`. Fetch them all before running the
-- first, and run each with run_in_phase(), in one transaction. The phases are, in order:
--   drop: before the columns change;
--   recreate: after the columns and their keys are in place;
--   refresh: fills the materialized views;
--   recompile: changes nothing in a function, but makes every session compile it again.
CREATE OR REPLACE FUNCTION snowflake_internal.dependant_statements(scope snowflake_internal.holder[])
    RETURNS TABLE (step integer, phase text, object text, sql text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    -- So that the constants in a definition read back the same.
    SET extra_float_digits = 3 SET DateStyle = ISO SET IntervalStyle = postgres
AS $$
    WITH dependant AS MATERIALIZED (SELECT * FROM snowflake_internal.dependants(scope)),
    statement (stage, phase, place, part, object, sql) AS (
        SELECT 1, 'drop', -place, 1::bigint, object,
               CASE WHEN kind LIKE '%view' THEN format('DROP %s %s', upper(kind COLLATE "C"), rel)
                    ELSE format('DROP %s %I ON %s', upper(kind COLLATE "C"), name, rel) END
        FROM dependant
        UNION ALL
        SELECT 2, 'recreate', place, part, object, sql FROM dependant, unnest(CASE kind
            WHEN 'rule' THEN snowflake_internal.rule_definition(objid)
            WHEN 'policy' THEN snowflake_internal.policy_definition(objid)
            WHEN 'trigger' THEN snowflake_internal.trigger_definition(objid)
            ELSE snowflake_internal.view_definition(rel) END) WITH ORDINALITY definition (sql, part)
        WHERE sql IS NOT NULL
        UNION ALL
        SELECT 3, 'refresh', place, part, object, format(command, rel)
        FROM dependant JOIN pg_class c ON c.oid = rel,
             (VALUES (1, 'REFRESH MATERIALIZED VIEW %s'), (2, 'ANALYZE %s')) commands (part, command)
        WHERE kind = 'materialized view' AND relispopulated
        UNION ALL
        SELECT 4, 'recompile', 1, 1, snowflake_internal.describe(p.tableoid, p.oid), format(
                   'ALTER ROUTINE %s SECURITY %s', fn, CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END)
        FROM snowflake_internal.stale_functions(scope) fn JOIN pg_proc p ON p.oid = fn
        WHERE pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE')
    )
    SELECT row_number() OVER (ORDER BY stage, place, part, sql COLLATE "C")::integer, phase, object, sql
    FROM statement ORDER BY 1
$$;
COMMENT ON FUNCTION snowflake_internal.dependant_statements(snowflake_internal.holder[]) IS
    'The statements that carry the dependants across a change of type';

-- sql/install/convert/rebuilt.sql

-- Widening rebuilds a column's indexes and statistics, and PostgreSQL forgets some of their settings.
-- A partition's index is made anew from its parent's, so it loses even its name and its role as the
-- replica identity, without which a published table can't be updated.

CREATE OR REPLACE FUNCTION snowflake_internal.rename_partition_index(root regclass, partition regclass, wanted name, path text)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rebuilt CONSTANT regclass := (SELECT indexrelid FROM pg_index WHERE indrelid = partition
                                  AND root IN (SELECT pg_partition_ancestors(indexrelid)));
    namesake CONSTANT regclass := (SELECT oid FROM pg_class WHERE relname = wanted
                                   AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = partition));
BEGIN
    IF namesake = rebuilt THEN
        RETURN;
    ELSIF namesake IS NOT NULL THEN
        -- Another rebuilt index got the name, and will get its own back in its turn.
        PERFORM snowflake_internal.run(format('ALTER INDEX %s RENAME TO snowflake_%s', namesake, namesake::oid), path);
    END IF;
    PERFORM snowflake_internal.run(format('ALTER INDEX %s RENAME TO %I', rebuilt, wanted), path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.rename_partition_index(regclass, regclass, name, text) IS
    'Gives the rebuilt index of a partition its old name';

CREATE OR REPLACE FUNCTION snowflake_internal.partition_index_statements(index regclass) RETURNS text[]
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY[
        CASE WHEN i.relname <> t.relname || '_pkey' THEN format(
            'SELECT snowflake_internal.rename_partition_index(%L, %L, %L, pg_catalog.current_setting(''search_path''))',
            root.oid::regclass, t.oid::regclass, i.relname) END,
        CASE WHEN i.relkind = 'i' AND i.reloptions IS DISTINCT FROM root.reloptions THEN 'ALTER INDEX ' || index || ' '
            || concat_ws(', ', 'RESET (' || (SELECT string_agg(quote_ident(option_name), ', ')
                                             FROM pg_options_to_table(root.reloptions)) || ')',
                         'SET (' || snowflake_internal.option_list(i.reloptions) || ')') END,
        CASE WHEN i.reltablespace <> root.reltablespace THEN format('ALTER INDEX %s SET TABLESPACE %I', index, (
            SELECT spcname FROM pg_tablespace s, pg_database
            WHERE datname = current_database() AND s.oid = coalesce(nullif(i.reltablespace, 0), dattablespace))) END,
        CASE WHEN obj_description(root.oid, 'pg_class') IS NOT NULL THEN format('COMMENT ON INDEX %s IS NULL', index) END]
        || snowflake_internal.index_properties(index)
        || (SELECT snowflake_internal.comment_statements('pg_constraint', refobjid) FROM pg_depend
            WHERE (classid, objid, refclassid, deptype) = ('pg_class'::regclass, index, 'pg_constraint'::regclass, 'i'))
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_class t ON t.oid = indrelid
    JOIN pg_class root ON root.oid = pg_partition_root(index)
    WHERE indexrelid = index;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_index_statements(regclass) IS
    'Restores the name and settings of a partition''s index';

CREATE OR REPLACE FUNCTION snowflake_internal.restoring_statements(scope snowflake_internal.holder[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH rebuilt AS MATERIALIZED (
        SELECT DISTINCT classid, objid FROM snowflake_internal.users_of_narrow(scope) WHERE used_view IS NULL
    )
    SELECT array_remove(ARRAY(
        SELECT statement FROM pg_class, unnest(
            CASE WHEN relispartition THEN snowflake_internal.partition_index_statements(oid)
                 ELSE snowflake_internal.index_targets(oid) END) WITH ORDINALITY statements (statement, part)
        WHERE relkind IN ('i', 'I') AND oid IN (
            SELECT objid FROM rebuilt WHERE classid = 'pg_class'::regclass
            UNION
            SELECT conindid FROM rebuilt JOIN pg_constraint k ON k.oid = objid
            WHERE classid = 'pg_constraint'::regclass AND contype <> 'f')
        ORDER BY oid, part
    ) || ARRAY(
        SELECT unnest(snowflake_internal.statistics_properties(objid)) FROM rebuilt JOIN pg_statistic_ext s ON s.oid = objid
        WHERE classid = 'pg_statistic_ext'::regclass AND pg_has_role(stxowner, 'USAGE')
          AND (stxstattarget >= 0 OR pg_get_userbyid(stxowner) <> current_user)
    ), NULL)
$$;
COMMENT ON FUNCTION snowflake_internal.restoring_statements(snowflake_internal.holder[]) IS
    'Restores what widening makes indexes and statistics forget';

-- sql/install/convert/statements.sql

-- Moving existing columns to snowflake_next().

-- What becomes of the old sequences once no key draws from them.
CREATE OR REPLACE FUNCTION snowflake_internal.sequence_statements(scope snowflake_internal.holder[]) RETURNS SETOF text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS MATERIALIZED (SELECT * FROM snowflake_internal.sources(scope) WHERE kind = 'serial'),
    used AS MATERIALIZED (SELECT seq, how FROM snowflake_internal.sequence_users(scope))
    SELECT format('DROP SEQUENCE %s', seq) FROM source JOIN pg_class c ON c.oid = seq
    WHERE seq NOT IN (SELECT seq FROM used) AND pg_has_role(relowner, 'USAGE')
    UNION
    -- Or dropping the table would take the sequence from its other users. One that is only looked up
    -- stays with its column, where pg_get_serial_sequence finds it.
    SELECT format('ALTER SEQUENCE %s OWNED BY NONE', seq)
    FROM source JOIN pg_depend ON (classid, objid, refobjid, refobjsubid) = ('pg_class'::regclass, seq, rel, attnum)
    WHERE seq IN (SELECT seq FROM used WHERE how <> 'computes')
$$;
COMMENT ON FUNCTION snowflake_internal.sequence_statements(snowflake_internal.holder[]) IS
    'Drops the keys'' old serial sequences, or sets them free';

-- Widening rebuilds an index that only includes the column, but PostgreSQL won't remake the foreign keys on it.
CREATE OR REPLACE FUNCTION snowflake_internal.foreign_keys_on_including_indexes(scope snowflake_internal.holder[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT k.oid
    FROM unnest(scope) JOIN pg_index ON indrelid = rel AND attnum = ANY (indkey) JOIN pg_constraint k ON conindid = indexrelid
    WHERE is_narrow AND indnkeyatts < indnatts AND contype = 'f' AND conparentid = 0 AND attnum <> ALL (confkey)
$$;
COMMENT ON FUNCTION snowflake_internal.foreign_keys_on_including_indexes(snowflake_internal.holder[]) IS
    'The foreign keys that a conversion must drop and add again itself';

-- What a conversion still needs, in the order of `step`. The phases are those of
-- dependant_statements(), and: identity, widen, restore, default, sequence and analyze.
CREATE OR REPLACE FUNCTION snowflake_internal.statements(scope snowflake_internal.holder[])
    RETURNS TABLE (step integer, phase text, sql text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS MATERIALIZED (SELECT * FROM snowflake_internal.sources(scope)),
    statement (phase, place, sql) AS (
        SELECT phase, step, sql FROM snowflake_internal.dependant_statements(scope)
        UNION
        SELECT remade.* FROM snowflake_internal.foreign_keys_on_including_indexes(scope) fk JOIN pg_constraint k ON k.oid = fk,
        LATERAL (
            VALUES ('drop', 0, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)),
                   ('recreate', -1, format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(fk)))
            UNION ALL
            SELECT 'recreate', 0, unnest(snowflake_internal.comment_statements('pg_constraint', fk))
        ) remade
        UNION
        SELECT 'identity', 0, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, attname)
        FROM source WHERE kind = 'identity' AND seq IS NOT NULL
        UNION
        -- One statement a table, so that it is rewritten once.
        SELECT 'widen', 0, format('ALTER TABLE %s %s', rel, string_agg(
                   format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
        FROM unnest(scope) WHERE is_narrow AND is_root GROUP BY rel
        UNION
        SELECT 'restore', place::integer, sql
        FROM unnest(snowflake_internal.restoring_statements(scope)) WITH ORDINALITY restoring (sql, place)
        UNION
        SELECT 'default', 0, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',
                                    key_table, attname, '@extschema@.snowflake_next()'::regprocedure)
        FROM source WHERE kind <> 'snowflake'
        UNION
        SELECT 'sequence', 0, snowflake_internal.sequence_statements(scope)
        UNION
        -- Analyzing a partitioned table covers its partitions.
        SELECT 'analyze', 0, format('ANALYZE %s', rel)
        FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_narrow AND NOT relispartition
          AND rel NOT IN (SELECT rel FROM snowflake_internal.citus_tables())
    )
    SELECT row_number() OVER (ORDER BY array_position(
               '{drop,identity,widen,restore,default,sequence,recreate,recompile,analyze,refresh}'::text[], phase),
               place, sql COLLATE "C")::integer, phase, sql
    FROM statement ORDER BY 1
$$;
COMMENT ON FUNCTION snowflake_internal.statements(snowflake_internal.holder[]) IS
    'The statements that a conversion still needs';

-- What to pass to lock_all(), in the order in which an application's statement locks them. It leaves
-- out what the caller may not lock, so that the findings can name it.
CREATE OR REPLACE FUNCTION snowflake_internal.relations_to_lock(scope snowflake_internal.holder[]) RETURNS regclass[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT c.oid::regclass FROM (
            SELECT rel, -place FROM snowflake_internal.dependants(scope) WHERE kind LIKE '%view'
            UNION ALL
            SELECT rel, CASE WHEN is_key THEN 1 ELSE 2 END FROM unnest(scope) WHERE is_key OR is_narrow
            UNION ALL
            SELECT rel, 3 FROM snowflake_internal.dependants(scope)
            UNION ALL
            -- Widening a column recreates its foreign keys, which locks the tables at both ends.
            SELECT unnest(ARRAY[conrelid, confrelid]), 3
            FROM snowflake_internal.users_of_narrow(scope) JOIN pg_constraint k ON k.oid = objid
            WHERE classid = 'pg_constraint'::regclass AND contype = 'f'
            UNION ALL
            SELECT conrelid, 3 FROM pg_constraint WHERE oid IN (SELECT snowflake_internal.foreign_keys_on_including_indexes(scope))
            UNION ALL
            SELECT seq, 4 FROM snowflake_internal.sources(scope)
        ) needed (rel, place) JOIN pg_class c ON c.oid = rel
        WHERE has_schema_privilege(relnamespace, 'USAGE') AND NOT pg_is_other_temp_schema(relnamespace)
          AND (pg_has_role(relowner, 'USAGE') OR relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'UPDATE'))
        GROUP BY c.oid ORDER BY min(place), c.oid)
$$;
COMMENT ON FUNCTION snowflake_internal.relations_to_lock(snowflake_internal.holder[]) IS
    'The relations that a conversion locks';

-- sql/install/convert/findings/finding.sql

-- Something that blocks a conversion, or that will stop working after it.
CREATE TYPE snowflake_internal.finding AS (
    kind text,      -- which find_<kind>() gave it, for a caller that deals with some kinds itself
    severity text,  -- error or warning
    object text,
    problem text,   -- one line that names the object too
    hint text
);
COMMENT ON TYPE snowflake_internal.finding IS 'What blocks a conversion, or stops working after it';

-- Raises each warning, and then refuses with all the errors at once, if there are any.
CREATE OR REPLACE FUNCTION snowflake_internal.report(findings snowflake_internal.finding[], subject text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    told record;
BEGIN
    FOR told IN SELECT * FROM unnest(findings) WHERE severity = 'warning' LOOP
        RAISE WARNING USING MESSAGE = told.problem, HINT = told.hint;
    END LOOP;
    SELECT string_agg(problem, chr(10)) AS problems, string_agg(DISTINCT hint, chr(10)) AS hints
    INTO told FROM unnest(findings) WHERE severity = 'error';
    IF told.problems IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot convert %s to snowflake IDs', subject), DETAIL = told.problems, HINT = told.hints;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.report(snowflake_internal.finding[], text) IS
    'Reports warnings, and refuses on errors';

-- sql/install/convert/findings/keys.sql

-- Keys that can't take their values from snowflake_next(), and their old sequences.

CREATE OR REPLACE FUNCTION snowflake_internal.find_inherited_key(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'inherited_key', 'error', label, format('%s is inherited: convert its parent instead.', label),
           'Convert the table that the column comes from.'
    FROM unnest(scope) WHERE rel = key_table AND NOT is_root
$$;
COMMENT ON FUNCTION snowflake_internal.find_inherited_key(snowflake_internal.holder[]) IS
    'Keys that belong to a parent table';

CREATE OR REPLACE FUNCTION snowflake_internal.find_borrowed_key(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'borrowed_key', 'error', label,
           format('%s takes its values from %s through foreign key %I: convert that table instead.',
                  label, confrelid::regclass, conname),
           'Converting the referenced table widens this column too.'
    FROM unnest(scope), pg_constraint, unnest(conkey, confkey) pair (referring, referenced)
    WHERE is_key AND contype = 'f' AND conparentid = 0 AND (conrelid, referring) = (rel, attnum)
      AND (confrelid, referenced) NOT IN (SELECT rel::oid, attnum FROM unnest(scope))
$$;
COMMENT ON FUNCTION snowflake_internal.find_borrowed_key(snowflake_internal.holder[]) IS
    'Keys that take their values through a foreign key';

CREATE OR REPLACE FUNCTION snowflake_internal.find_custom_default(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'custom_default', 'error', label, format('%s has a custom default or is generated: %s.', label, expression),
           'Drop the default or the expression.'
    FROM snowflake_internal.sources(scope) WHERE kind = 'custom'
$$;
COMMENT ON FUNCTION snowflake_internal.find_custom_default(snowflake_internal.holder[]) IS
    'Keys whose default does more than draw from a sequence';

CREATE OR REPLACE FUNCTION snowflake_internal.find_block_sequence(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'block_sequence', 'warning', 'sequence ' || seq,
           format('Sequence %s has an increment of %s, so an ORM may take blocks of IDs from it.', seq, seqincrement),
           'Make the application leave the key to the database first. Hibernate calls that GenerationType.IDENTITY.'
    FROM snowflake_internal.sources(scope) JOIN pg_sequence ON seqrelid = seq WHERE seqincrement > 1
$$;
COMMENT ON FUNCTION snowflake_internal.find_block_sequence(snowflake_internal.holder[]) IS
    'Sequences from which a client may take blocks of IDs';

CREATE OR REPLACE FUNCTION snowflake_internal.find_sequence_user(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'sequence_user', CASE WHEN is_lost AND how <> 'computes' THEN 'error' ELSE 'warning' END, object,
           format(CASE WHEN is_lost THEN 'The identity sequence %s %s by %s.'
                       ELSE 'Sequence %s is kept, but will no longer follow the key, and %s by %s.' END,
                  seq, CASE how WHEN 'computes' THEN 'may also be used' ELSE 'is also used' END, object),
           CASE WHEN is_lost THEN 'The sequence goes with the identity: give its other users one of their own.'
                ELSE 'If it wants the key''s values, use snowflake_next(), snowflake_current() or RETURNING.' END
    FROM snowflake_internal.sequence_users(scope), LATERAL (
        SELECT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, seq, 'i'))
    ) identity (is_lost)
    -- Another column that draws from a kept sequence goes on as before.
    WHERE is_lost OR NOT is_column
$$;
COMMENT ON FUNCTION snowflake_internal.find_sequence_user(snowflake_internal.holder[]) IS
    'What else uses the old sequences';

CREATE OR REPLACE FUNCTION snowflake_internal.find_lastval(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'lastval', 'warning', object, format('%s calls lastval, which will not give the new IDs.', object),
           'Use RETURNING or snowflake_current().'
    FROM snowflake_internal.user_functions(), snowflake_internal.describe('pg_proc'::regclass, fn) object
    WHERE code ~ '\mlastval\s*[(]' AND snowflake_internal.words(code) && ARRAY(
        SELECT snowflake_internal.word_of(relname) FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_key)
$$;
COMMENT ON FUNCTION snowflake_internal.find_lastval(snowflake_internal.holder[]) IS
    'Functions that learn a new key from lastval';

-- sql/install/convert/findings/columns.sql

-- Columns that PostgreSQL can't widen.

CREATE OR REPLACE FUNCTION snowflake_internal.find_wrong_type(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'wrong_type', 'error', label,
           format('%s has %s %s, not smallint, integer or bigint.',
                  label, CASE typtype WHEN 'd' THEN 'the domain' ELSE 'type' END, type),
           'Change the column to bigint.'
    FROM unnest(scope) JOIN pg_type t ON t.oid = type WHERE NOT is_narrow AND type <> 'bigint'::regtype
$$;
COMMENT ON FUNCTION snowflake_internal.find_wrong_type(snowflake_internal.holder[]) IS
    'Columns that are not plain integers';

-- A column of a partition key, even inside an expression, depends on its own table.
CREATE OR REPLACE FUNCTION snowflake_internal.find_partition_key(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'partition_key', 'error', label, format('%s cannot be widened: it is in the partition key.', label),
           'Move the rows to a table whose column is bigint.'
    FROM unnest(scope) JOIN pg_depend
        ON (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, rel, attnum, rel, 'i')
    WHERE is_narrow
$$;
COMMENT ON FUNCTION snowflake_internal.find_partition_key(snowflake_internal.holder[]) IS
    'Narrow columns in a partition key';

CREATE OR REPLACE FUNCTION snowflake_internal.find_table_kind(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'table_kind', 'error', label,
           format('%s cannot be widened: it is in a %s table.', label, CASE relkind WHEN 'f' THEN 'foreign' ELSE 'typed' END),
           'Move the rows to a table whose column is bigint.'
    FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_narrow AND (relkind = 'f' OR reloftype <> 0)
$$;
COMMENT ON FUNCTION snowflake_internal.find_table_kind(snowflake_internal.holder[]) IS
    'Narrow columns of foreign and typed tables';

CREATE OR REPLACE FUNCTION snowflake_internal.find_two_parents(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'two_parents', 'error', label,
           format('%s cannot be widened: it is inherited from more than one table.', label),
           'Move the rows to a table whose column is bigint.'
    FROM unnest(scope) s JOIN pg_attribute a ON (attrelid, a.attnum) = (rel, s.attnum) WHERE is_narrow AND attinhcount > 1
$$;
COMMENT ON FUNCTION snowflake_internal.find_two_parents(snowflake_internal.holder[]) IS
    'Narrow columns that are inherited twice';

CREATE OR REPLACE FUNCTION snowflake_internal.find_stored_row_type(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- The arrays, domains, ranges and composites that are built on the row type.
    WITH RECURSIVE row_type (label, type) AS (
        SELECT label, reltype FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_narrow
        UNION
        SELECT label, CASE classid WHEN 'pg_type'::regclass THEN objid ELSE reltype END
        FROM row_type JOIN pg_depend ON (refclassid, refobjid) = ('pg_type'::regclass, type)
        LEFT JOIN pg_class c ON (classid, objid) = ('pg_class'::regclass, c.oid) AND relkind IN ('c', 'v', 'f')
    )
    SELECT 'stored_row_type', 'error', object,
           format('%s cannot be widened: %s stores the table''s row type.', label, object),
           'Drop it, convert, and put it back, in one transaction.'
    FROM row_type JOIN pg_depend ON (refclassid, refobjid) = ('pg_type'::regclass, type)
    JOIN pg_class c ON (classid, objid) = ('pg_class'::regclass, c.oid), pg_describe_object(classid, objid, objsubid) object
    WHERE relkind IN ('r', 'p', 'm', 'i', 'I')
      AND c.oid NOT IN (SELECT rel::oid FROM snowflake_internal.dependants(scope) WHERE kind = 'materialized view')
$$;
COMMENT ON FUNCTION snowflake_internal.find_stored_row_type(snowflake_internal.holder[]) IS
    'Stored values of a narrow table''s row type';

CREATE OR REPLACE FUNCTION snowflake_internal.find_operator_class(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'operator_class', 'error', 'index ' || indexrelid::regclass,
           format('%s cannot be widened: index %s has the operator class %I.', label, indexrelid::regclass, opcname),
           'Drop the index, convert, and create it with a class for bigint.'
    FROM unnest(scope) s JOIN pg_index ON indrelid = rel,
         unnest(indkey::smallint[], indclass::oid[]) key (attnum, class) JOIN pg_opclass o ON o.oid = class
    WHERE is_narrow AND key.attnum = s.attnum AND opcintype = type AND NOT opcdefault
      AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
$$;
COMMENT ON FUNCTION snowflake_internal.find_operator_class(snowflake_internal.holder[]) IS
    'Indexes whose operator class takes no bigint';

-- From 18, NOT NULL has a name. Widening hands the parent's down, and then fails to add the child's.
CREATE OR REPLACE FUNCTION snowflake_internal.find_own_not_null(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'own_not_null', 'error', label,
           format('%s cannot be widened: its own constraint %I is named unlike its parent''s.', label, own.conname),
           format('Detach %s from %s, rename the constraint to %I, and attach it again.',
                  rel, inhparent::regclass, parents.conname)
    FROM unnest(scope) s JOIN pg_inherits ON inhrelid = rel
    JOIN pg_constraint own ON (own.conrelid, own.contype, own.conkey[1]) = (rel, 'n', s.attnum)
    JOIN pg_attribute a ON (attrelid, a.attname) = (inhparent, s.attname)
    JOIN pg_constraint parents ON (parents.conrelid, parents.contype, parents.conkey[1]) = (inhparent, 'n', a.attnum)
    WHERE is_narrow AND own.conislocal AND own.coninhcount > 0 AND own.conname <> parents.conname
$$;
COMMENT ON FUNCTION snowflake_internal.find_own_not_null(snowflake_internal.holder[]) IS
    'Inherited columns whose own NOT NULL has another name than the parent''s';

-- sql/install/convert/findings/dependants.sql

-- Dependants that can't be carried across as they are.

CREATE OR REPLACE FUNCTION snowflake_internal.find_fixed_dependant(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'fixed_dependant', 'error', object,
           format(CASE WHEN used_view IS NULL THEN '%s cannot be widened: it is used by %s.'
                       ELSE 'View %s cannot be recreated: it is used by %s.' END, used, object),
           'Drop it, convert, and put it back, in one transaction.'
    FROM snowflake_internal.users_of_narrow(scope), snowflake_internal.describe(classid, objid) object
    WHERE CASE WHEN classid = 'pg_attrdef'::regclass THEN EXISTS (
                   SELECT FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
                   WHERE d.oid = objid AND adrelid IS DISTINCT FROM used_view
                     AND (used_view IS NOT NULL OR attgenerated <> '' AND attinhcount = 0
                                                   AND snowflake_internal.label(adrelid, attname) <> used))
               WHEN used_view IS NULL THEN classid = 'pg_proc'::regclass
               WHEN classid = 'pg_class'::regclass THEN NOT EXISTS (
                   SELECT FROM pg_index WHERE (indexrelid, indrelid) = (objid, used_view))
               ELSE classid <> ALL ('{pg_rewrite,pg_policy,pg_trigger,pg_statistic_ext}'::regclass[]) END
$$;
COMMENT ON FUNCTION snowflake_internal.find_fixed_dependant(snowflake_internal.holder[]) IS
    'Dependants of a kind that is not carried across';

CREATE OR REPLACE FUNCTION snowflake_internal.find_publication(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'publication', 'error', object, format('%s cannot be widened: it is used by %s.', used, object),
           'Take the table out of the publication, convert, and put it back, in one transaction.'
    FROM snowflake_internal.users_of_narrow(scope), snowflake_internal.describe(classid, objid) object
    WHERE classid = 'pg_publication_rel'::regclass
$$;
COMMENT ON FUNCTION snowflake_internal.find_publication(snowflake_internal.holder[]) IS
    'Publications whose row filter or column list has a narrow column';

CREATE OR REPLACE FUNCTION snowflake_internal.find_foreign_view(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'foreign_view', 'error', object,
           format('%s cannot be recreated: it belongs to %s.', object, coalesce('extension ' || extname, 'another session')),
           'Drop it first.'
    FROM snowflake_internal.dependants(scope) v JOIN pg_class c ON c.oid = rel
    LEFT JOIN pg_depend d ON (classid, d.objid, deptype) = ('pg_class'::regclass, rel, 'e')
    LEFT JOIN pg_extension e ON e.oid = refobjid
    WHERE kind LIKE '%view' AND (extname IS NOT NULL OR pg_is_other_temp_schema(relnamespace))
$$;
COMMENT ON FUNCTION snowflake_internal.find_foreign_view(snowflake_internal.holder[]) IS
    'Views that belong to an extension or to another session';

CREATE OR REPLACE FUNCTION snowflake_internal.find_refreshed_view(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'refreshed_view', 'warning', object, format('%s will be refreshed, while the tables are locked.', object),
           'To put that off, first empty it with REFRESH MATERIALIZED VIEW ... WITH NO DATA.'
    FROM snowflake_internal.dependants(scope) JOIN pg_class c ON c.oid = rel
    WHERE kind = 'materialized view' AND relispopulated
$$;
COMMENT ON FUNCTION snowflake_internal.find_refreshed_view(snowflake_internal.holder[]) IS
    'Materialized views whose contents are computed again';

CREATE OR REPLACE FUNCTION snowflake_internal.find_unpopulated_source(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reading (object, rel, is_run) AS (
        SELECT object, rel::oid, true FROM snowflake_internal.dependants(scope) JOIN pg_class c ON c.oid = rel
        WHERE kind = 'materialized view' AND relispopulated
        UNION
        SELECT object, c.oid, relkind = 'v' FROM reading JOIN pg_rewrite w ON (ev_class, rulename) = (rel, '_RETURN')
        JOIN pg_depend ON (classid, objid, refclassid) = ('pg_rewrite'::regclass, w.oid, 'pg_class'::regclass)
        JOIN pg_class c ON c.oid = refobjid WHERE is_run
    )
    SELECT 'unpopulated_source', 'error', object,
           format('%s cannot be refreshed: it reads %s, which is not populated.', object, rel::regclass),
           'Refresh the one that it reads, or empty it too with REFRESH MATERIALIZED VIEW ... WITH NO DATA.'
    FROM reading JOIN pg_class c ON c.oid = rel WHERE NOT relispopulated
$$;
COMMENT ON FUNCTION snowflake_internal.find_unpopulated_source(snowflake_internal.holder[]) IS
    'Materialized views that read one without contents';

-- The catalogs are read with the transaction's snapshot, which may be older than the locks. A view
-- recreated from it would get back a grant that has since been revoked.
CREATE OR REPLACE FUNCTION snowflake_internal.find_old_snapshot(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'old_snapshot', CASE WHEN object IS NULL THEN 'warning' ELSE 'error' END, coalesce(object, 'transaction'),
           format('%s: a %s transaction does not see what others have changed since it began.',
                  coalesce(object || ' cannot be recreated', 'A new foreign key or a higher ID may be missed'), level),
           'Convert after BEGIN ISOLATION LEVEL READ COMMITTED.'
    FROM current_setting('transaction_isolation') level LEFT JOIN snowflake_internal.dependants(scope) ON true
    WHERE level IN ('repeatable read', 'serializable')
$$;
COMMENT ON FUNCTION snowflake_internal.find_old_snapshot(snowflake_internal.holder[]) IS
    'What an isolation level above READ COMMITTED puts at risk';

-- Their indexes must take the new IDs, like a table's.
CREATE OR REPLACE FUNCTION snowflake_internal.materialized_holders(scope snowflake_internal.holder[])
    RETURNS snowflake_internal.holder[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT ROW(rel, attnum, col, atttypid, snowflake_internal.label(rel, col), false, false,
                   atttypid <> 'bigint'::regtype, NULL)::snowflake_internal.holder
        FROM snowflake_internal.id_columns(scope) JOIN pg_class c ON c.oid = rel
        JOIN pg_attribute ON (attrelid, attname) = (rel, col) WHERE relkind = 'm')
$$;
COMMENT ON FUNCTION snowflake_internal.materialized_holders(snowflake_internal.holder[]) IS
    'The columns of materialized views that hold the keys'' values';

-- sql/install/convert/findings/rights.sql

-- What the caller may not change.

CREATE OR REPLACE FUNCTION snowflake_internal.find_not_owner(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'not_owner', 'error', pg_describe_object(c.tableoid, c.oid, 0),
           format('%s belongs to role %s.', c.oid::regclass, relowner::regrole),
           'Convert as a member of that role, or as a superuser.'
    FROM pg_class c
    WHERE c.oid IN (SELECT rel FROM unnest(scope) WHERE is_key OR is_narrow
                    UNION SELECT rel FROM snowflake_internal.dependants(scope))
      AND NOT pg_has_role(relowner, 'USAGE')
$$;
COMMENT ON FUNCTION snowflake_internal.find_not_owner(snowflake_internal.holder[]) IS
    'Relations that belong to another role';

CREATE OR REPLACE FUNCTION snowflake_internal.find_missing_right(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH dependant AS MATERIALIZED (
        SELECT * FROM snowflake_internal.dependants(scope) JOIN pg_class c ON c.oid = rel
        WHERE pg_has_role(relowner, 'USAGE') AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
    )
    SELECT 'missing_right', 'error', object, format('%s cannot be recreated: %s.', object, reason),
           'Grant that right, or convert as a superuser.'
    FROM (
        SELECT object, format('role %I may not create in schema %s', role, relnamespace::regnamespace)
        FROM dependant, unnest(ARRAY[current_user, pg_get_userbyid(relowner)]) role
        WHERE kind LIKE '%view' AND relpersistence <> 't' AND NOT has_schema_privilege(role, relnamespace, 'CREATE')
        UNION
        SELECT object, format('role %s granted rights on it, and you are not a member of that role', grantor::regrole)
        FROM dependant, LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = rel) acls (acl),
             aclexplode(acl)
        WHERE kind LIKE '%view' AND NOT pg_has_role(session_user, grantor, 'MEMBER')
        UNION
        SELECT object, format('you may not execute %s', tgfoid::regprocedure)
        FROM dependant JOIN pg_trigger t ON t.oid = objid
        WHERE kind = 'trigger' AND NOT has_function_privilege(tgfoid, 'EXECUTE')
    ) missing (object, reason)
$$;
COMMENT ON FUNCTION snowflake_internal.find_missing_right(snowflake_internal.holder[]) IS
    'Rights that recreating the dependants takes';

CREATE OR REPLACE FUNCTION snowflake_internal.find_stale_function(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'stale_function', 'warning', object,
           format('%s belongs to role %s, and may fail in sessions that have already run it.', object, proowner::regrole),
           'Convert as a member of that role, or recycle the connections afterwards.'
    FROM snowflake_internal.stale_functions(scope) fn JOIN pg_proc p ON p.oid = fn,
         snowflake_internal.describe(p.tableoid, p.oid) object
    WHERE NOT (pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE'))
$$;
COMMENT ON FUNCTION snowflake_internal.find_stale_function(snowflake_internal.holder[]) IS
    'Functions that the caller cannot make open sessions compile again';

-- sql/install/convert/findings/citus.sql

-- What Citus won't let us change in its tables.

CREATE OR REPLACE FUNCTION snowflake_internal.citus_tables() RETURNS TABLE (rel regclass, distributed_by smallint)
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        RETURN QUERY SELECT logicalrelid, substring(partkey FROM ':varattno (\d+)')::smallint FROM pg_dist_partition;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.citus_tables() IS 'The tables that Citus manages, if it is installed';

CREATE OR REPLACE FUNCTION snowflake_internal.find_citus_column(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'citus_column', 'error', label, format('Citus cannot change %s: it is %s.', label, what),
           CASE WHEN what = 'a serial column'
                THEN format('In the same transaction, first run: SET LOCAL citus.multi_shard_modify_mode = sequential; '
                            'ALTER TABLE %s ALTER COLUMN %I DROP DEFAULT%s',
                            rel, attname, '; DROP SEQUENCE ' || owned)
                -- Citus can't undistribute such a table.
                WHEN EXISTS (SELECT FROM pg_attribute WHERE attrelid = rel AND attidentity <> '')
                THEN format('Copy the rows to a table made with (LIKE %s INCLUDING ALL EXCLUDING IDENTITY), '
                            'convert that, and distribute it.', rel)
                ELSE format('Run undistribute_table(%L), convert, and distribute the table again.', rel) END
    FROM unnest(scope) JOIN snowflake_internal.citus_tables() USING (rel), snowflake_internal.source_of(rel, attnum),
         pg_get_serial_sequence(rel::text, attname) owned, LATERAL (
        SELECT CASE WHEN attnum = distributed_by AND (is_narrow OR is_key AND kind <> 'snowflake') THEN 'the distribution column'
                    WHEN kind = 'identity' AND (is_narrow OR is_key) THEN 'an identity column'
                    WHEN is_narrow AND (kind = 'serial' OR owned IS NOT NULL) THEN 'a serial column' END
    ) obstacle (what)
    WHERE is_root AND what IS NOT NULL
$$;
COMMENT ON FUNCTION snowflake_internal.find_citus_column(snowflake_internal.holder[]) IS
    'Distribution, identity and serial columns that Citus cannot change';

-- Citus refuses ANALYZE in a transaction that has changed a shard on the coordinator.
CREATE OR REPLACE FUNCTION snowflake_internal.find_citus_statistics(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'citus_statistics', 'warning', 'table ' || rel, format('%s is a Citus table, and will not be analyzed.', rel),
           format('Run ANALYZE %s after the commit.', rel)
    FROM unnest(scope) JOIN snowflake_internal.citus_tables() USING (rel) WHERE is_narrow AND is_root
$$;
COMMENT ON FUNCTION snowflake_internal.find_citus_statistics(snowflake_internal.holder[]) IS
    'Citus tables that are left to be analyzed';

-- sql/install/convert/findings/probes.sql

-- Trying a table's expressions on made-up rows, with old IDs and with new.

-- 'passes', 'fails', or an error as 'SQLSTATE: message'. It runs users' code, so it is read-only and
-- always rolled back.
CREATE OR REPLACE FUNCTION snowflake_internal.outcome(query text, path text, OUT outcome text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    SET LOCAL transaction_read_only = on;
    SET LOCAL client_min_messages = error;
    outcome := CASE snowflake_internal.ask(query, path) WHEN 'false' THEN 'fails' WHEN 'true' THEN 'passes' ELSE '' END;
    RAISE transaction_rollback;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    outcome := coalesce(outcome, format('%s: %s', SQLSTATE, translate(SQLERRM, chr(10), ' ')));
END
$$;
COMMENT ON FUNCTION snowflake_internal.outcome(text, text) IS 'What comes of a query of one boolean';

-- An expression's value as a column of this type would take it. A cast would cut a long string short.
CREATE OR REPLACE FUNCTION snowflake_internal.as_stored(expression text, type oid, typmod integer) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE WHEN typcategory IN ('S', 'V') OR typcategory = 'A' AND typmod >= 0
                       THEN '(SELECT v FROM pg_catalog.json_to_record(pg_catalog.json_build_object(''v'', %s)) r (v %s))'
                       ELSE '(%s)::%s' END, expression, format_type(type, typmod))
    FROM pg_type WHERE oid = type
$$;
COMMENT ON FUNCTION snowflake_internal.as_stored(text, oid, integer) IS 'An expression, assigned to a type';

-- A FROM item with one row of the table. The columns `holders` take rising values from `first_id`, as
-- bigint if `is_wide`. The others are filled in one of these ways:
--   defaults: their default, or else NULL if they may be, or else as in plain;
--   plain: some small value of their type;
--   large: the same, but bigint and numeric columns without a default exceed the IDs;
--   stored: from a row of the table, if it has one.
CREATE OR REPLACE FUNCTION snowflake_internal.made_up_row(rel regclass, holders smallint[], first_id bigint, is_wide boolean,
                                               filling text) RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('(SELECT *%s FROM (SELECT %s%s) given) %I',
        string_agg(format(', %s AS %I', snowflake_internal.as_stored(expression, atttypid, atttypmod), attname), '')
            FILTER (WHERE attgenerated <> ''),
        string_agg(format('%s AS %I', CASE
            WHEN attnum = ANY (holders) THEN format('%L::%s', first_id + array_position(holders, attnum) - 1,
                                                    CASE WHEN is_wide THEN 'bigint' ELSE type END)
            WHEN filling = 'stored' THEN quote_ident(attname)
            WHEN filling <> 'plain' AND NOT is_volatile THEN format('(%s)::%s', expression, type)
            WHEN filling = 'large' AND atttypid IN ('bigint'::regtype, 'numeric'::regtype)
                THEN format('%L::%s', first_id + 1000, atttypid::regtype)
            ELSE format('(%s)::%s', CASE WHEN filling = 'defaults' AND NOT attnotnull THEN 'NULL' ELSE CASE typcategory
                WHEN 'N' THEN '1' WHEN 'S' THEN '''a''' WHEN 'B' THEN 'true' WHEN 'D' THEN 'pg_catalog.now()'
                WHEN 'T' THEN '''1 day''' WHEN 'A' THEN '''{}''' WHEN 'E' THEN format('pg_catalog.enum_first(NULL::%s)', type)
                ELSE 'NULL' END END, type) END, attname), ', ') FILTER (WHERE attgenerated = ''),
        CASE filling WHEN 'stored' THEN format(' FROM %s LIMIT 1', rel) END,
        (SELECT relname FROM pg_class WHERE oid = rel))
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
         format_type(atttypid, atttypmod) type, pg_get_expr(adbin, adrelid) expression, LATERAL (
             SELECT adbin IS NULL OR EXISTS (SELECT FROM regexp_matches(adbin::text, ':funcid (\d+)', 'g') called
                                             JOIN pg_proc p ON p.oid = called[1]::oid WHERE provolatile = 'v')
         ) unusable (is_volatile)
    WHERE attrelid = rel AND attnum > 0
$$;
COMMENT ON FUNCTION snowflake_internal.made_up_row(regclass, smallint[], bigint, boolean, text) IS
    'A row on which to try an expression';

-- Whether a condition on a table's rows stops holding when `holders` get new IDs. A row counts only if
-- it passes with old ones, so that a failure for any other reason is no obstacle. `verdict` is
--   unresolved: it no longer parses;
--   always: it rejects the row of defaults, or every row;
--   sometimes; or NULL for never.
-- `others` are the other columns that it reads.
CREATE OR REPLACE FUNCTION snowflake_internal.try_new_ids(rel regclass, condition text, holders smallint[], others smallint[],
                                               next_id bigint, path text, OUT verdict text, OUT reason text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    query CONSTANT text := format('SELECT (%s) IS NOT FALSE FROM ', condition);
    needs_values CONSTANT boolean := EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = rel AND attnum = ANY (others) AND attnotnull AND NOT atthasdef);
    filling text;
    with_new text;
    with_old text;
    has_passed boolean := false;
BEGIN
    FOREACH filling IN ARRAY CASE others WHEN '{}' THEN '{defaults}'::text[] ELSE '{defaults,plain,large,stored}' END LOOP
        with_new := snowflake_internal.outcome(
            query || snowflake_internal.made_up_row(rel, holders, next_id, true, filling), path);
        has_passed := has_passed OR with_new = 'passes';
        CONTINUE WHEN with_new IN ('passes', '');
        with_old := snowflake_internal.outcome(
            query || snowflake_internal.made_up_row(rel, holders, 1, false, filling), path);
        IF with_new LIKE '42%' AND with_old NOT LIKE '42%' AND snowflake_internal.outcome(
               query || snowflake_internal.made_up_row(rel, holders, 1, true, filling), path) = with_new THEN
            SELECT 'unresolved', substr(with_new, 8) INTO verdict, reason;
            RETURN;
        END IF;
        -- The old IDs may have started above 1, and NULL stands for any of them.
        CONTINUE WHEN NOT (with_old = 'passes' OR with_new LIKE '22%' AND with_old = 'fails'
            OR cardinality(holders) = 1 AND with_old = 'fails' AND (others = '{}' OR 'passes' = snowflake_internal.outcome(
                   query || snowflake_internal.made_up_row(rel, holders, NULL, false, filling), path)));
        SELECT 'sometimes', nullif(substr(with_new, 8), '') INTO verdict, reason;
        IF filling = 'defaults' AND NOT needs_values THEN
            verdict := 'always';
            RETURN;
        END IF;
    END LOOP;
    IF verdict IS NOT NULL AND NOT has_passed THEN
        verdict := 'always';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.try_new_ids(regclass, text, smallint[], smallint[], bigint, text) IS
    'Whether a condition rejects new IDs';

-- sql/install/convert/findings/next_id.sql

-- What would reject the next ID, or collide with it.

-- The tables in which a row with this ID could land, as the planner's pruning finds them.
CREATE OR REPLACE FUNCTION snowflake_internal.destinations(tbl regclass, col name, id bigint, path text) RETURNS regclass[]
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
    SET enable_partition_pruning = on SET constraint_exclusion = off SET row_security = off
AS $$
BEGIN
    IF (SELECT relkind FROM pg_class WHERE oid = tbl) <> 'p' THEN
        RETURN ARRAY[tbl];
    END IF;
    RETURN ARRAY(
        SELECT format('%I.%I', scan ->> 'Schema', scan ->> 'Relation Name')::regclass
        FROM jsonb_path_query(snowflake_internal.ask(format(
            'EXPLAIN (VERBOSE, FORMAT JSON) SELECT FROM %s WHERE %I OPERATOR(pg_catalog.=) %L::bigint', tbl, col, id
        ), path)::jsonb, 'strict $.** ? (exists (@."Relation Name"))') scan);
EXCEPTION WHEN insufficient_privilege THEN
    RETURN ARRAY(SELECT relid FROM pg_partition_tree(tbl));
END
$$;
COMMENT ON FUNCTION snowflake_internal.destinations(regclass, name, bigint, text) IS
    'The partitions that could take an ID';

CREATE OR REPLACE FUNCTION snowflake_internal.find_no_partition(scope snowflake_internal.holder[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'no_partition', 'error', 'table ' || rel, format('%s has no partition for the next ID.', rel),
           'Add the partition.'
    FROM unnest(scope)
    WHERE CASE WHEN is_root AND (is_narrow OR type = 'bigint'::regtype)
               THEN snowflake_internal.destinations(rel, attname, next_id, path) = '{}' END
$$;
COMMENT ON FUNCTION snowflake_internal.find_no_partition(snowflake_internal.holder[], bigint, text) IS
    'Tables with no partition for the next ID';

-- What a new row of the table must get through, as conditions, with the columns that each reads.
-- What a partition or child merely inherits is left to its parent.
CREATE OR REPLACE FUNCTION snowflake_internal.conditions(rel regclass)
    RETURNS TABLE (object text, condition text, columns smallint[])
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH condition (object, condition, tree) AS (
        SELECT format('check constraint %I on %s', conname, rel), pg_get_expr(conbin, rel), conbin::text
        FROM pg_constraint WHERE conrelid = rel AND contype = 'c' AND conislocal
        UNION ALL
        SELECT format('generated column %s.%I', rel, attname),
               format(CASE WHEN attnotnull THEN '%I IS NOT NULL' ELSE 'ROW(%I)::text IS NOT NULL' END, attname), adbin::text
        FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = rel AND attgenerated <> '' AND attinhcount = 0
        UNION ALL
        SELECT format('index %s', indexrelid::regclass), format('CASE WHEN %s THEN ROW(%s)::text IS NOT NULL END',
                   coalesce(pg_get_expr(indpred, rel), 'true'), pg_get_expr(indexprs, rel)), concat(indexprs, indpred)
        FROM pg_index WHERE indrelid = rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
          AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
        UNION ALL
        SELECT format('the partition key of %s', rel), format('ROW(%s)::text IS NOT NULL', pg_get_expr(partexprs, rel)),
               partexprs::text
        FROM pg_partitioned_table WHERE partrelid = rel AND partexprs IS NOT NULL
        UNION ALL
        SELECT format('statistics object %s.%I', stxnamespace::regnamespace, stxname),
               format('ROW(%s)::text IS NOT NULL', pg_get_expr(stxexprs, rel)), stxexprs::text
        FROM pg_statistic_ext WHERE stxrelid = rel AND stxexprs IS NOT NULL
        UNION ALL
        SELECT format('policy %I on %s', polname, rel), pg_get_expr(tree, rel), tree::text
        FROM pg_policy, LATERAL (VALUES (polqual), (polwithcheck)) trees (tree) WHERE polrelid = rel AND tree IS NOT NULL
    )
    SELECT object, condition, ARRAY(
        -- A generated column stands for the columns that it is computed from.
        SELECT DISTINCT coalesce(base[1], var[1])::smallint FROM regexp_matches(tree, ':varattno (\d+)', 'g') var
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (rel, var[1]::smallint)
        LEFT JOIN regexp_matches(adbin::text, ':varattno (\d+)', 'g') base ON true)
    FROM condition
$$;
COMMENT ON FUNCTION snowflake_internal.conditions(regclass) IS 'The expressions that a table computes for a new row';

CREATE OR REPLACE FUNCTION snowflake_internal.find_rejected_id(scope snowflake_internal.holder[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH holder AS (SELECT * FROM unnest(scope) WHERE is_narrow OR type = 'bigint'::regtype),
    reached AS MATERIALIZED (
        SELECT reached FROM holder, unnest(snowflake_internal.destinations(rel, attname, next_id, path)) leaf,
             LATERAL (SELECT leaf UNION SELECT pg_partition_ancestors(leaf)) line (reached)
        WHERE is_root
    ),
    tried AS MATERIALIZED (
        SELECT rel, object, condition, holders, others
        -- A row's own ID is newer than those that it refers to.
        FROM (SELECT rel, array_agg(attnum ORDER BY is_key, attnum) AS held FROM holder GROUP BY rel) tables,
        snowflake_internal.conditions(rel), LATERAL (
            SELECT ARRAY(SELECT n FROM unnest(held) n WHERE n = ANY (columns)) AS holders,
                   ARRAY(SELECT n FROM unnest(columns) n WHERE n <> ALL (held)) AS others
        ) split
        WHERE holders <> '{}'
    )
    SELECT 'rejected_id',
           -- A policy is meant to keep some rows out, and a child table to hold only some.
           CASE WHEN verdict = 'unresolved' OR verdict = 'always' AND is_reached AND object NOT LIKE 'policy %'
                THEN 'error' ELSE 'warning' END,
           object,
           format('%s%s %s%s.', upper(left(object, 1) COLLATE "C"), substr(object, 2),
                  CASE verdict WHEN 'unresolved' THEN 'does not work on bigint' WHEN 'always' THEN 'rejects the next ID'
                               ELSE 'rejects the next ID in some rows' END, ': ' || reason),
           'Change it to take IDs of up to 19 digits, or drop it.'
    FROM tried JOIN pg_class c ON c.oid = rel, LATERAL (SELECT rel IN (TABLE reached)) lands (is_reached),
         snowflake_internal.try_new_ids(rel, condition, holders, others, next_id, path)
    -- A policy that no longer parses is a broken definition.
    WHERE CASE verdict WHEN 'unresolved' THEN object NOT LIKE 'policy %'
                       ELSE verdict IS NOT NULL AND (is_reached OR NOT relispartition) END
$$;
COMMENT ON FUNCTION snowflake_internal.find_rejected_id(snowflake_internal.holder[], bigint, text) IS
    'Constraints, generated columns, indexes and policies that reject the next ID';

CREATE OR REPLACE FUNCTION snowflake_internal.find_higher_id(scope snowflake_internal.holder[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    key snowflake_internal.holder;
    greatest_id bigint;
BEGIN
    FOR key IN SELECT * FROM unnest(scope)
               WHERE is_key AND is_root AND (type = 'bigint'::regtype OR is_narrow AND next_id <= 2147483647)
    LOOP
        BEGIN
            greatest_id := snowflake_internal.ask(format('SELECT pg_catalog.max(%I) FROM %s', key.attname, key.rel), path);
            -- Asked again: a dry run takes no lock, so the scan may have seen IDs of ours that are newer.
            IF greatest_id >= @extschema@._snowflake_preview() THEN
                RETURN NEXT ROW('higher_id', 'error', key.label,
                    format('%s holds %s, which is above the next ID: run snowflake_advance(%2$s) first.', key.label, greatest_id),
                    'New IDs must start above the existing ones.')::snowflake_internal.finding;
            END IF;
        EXCEPTION WHEN insufficient_privilege THEN
            RETURN NEXT ROW('higher_id', 'error', key.label,
                format('The greatest value of %s cannot be read: %s.', key.label, SQLERRM),
                'Convert as a role that can read every row.')::snowflake_internal.finding;
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.find_higher_id(snowflake_internal.holder[], bigint, text) IS
    'Keys that hold a value above the next ID';

CREATE OR REPLACE FUNCTION snowflake_internal.preview(OUT next_id bigint, OUT failure snowflake_internal.finding)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    next_id := @extschema@._snowflake_preview();
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS failure.hint = PG_EXCEPTION_HINT;
    failure := ROW('generator', 'error', 'function snowflake_next()', format('snowflake_next() would fail: %s.', SQLERRM),
                   coalesce(nullif(failure.hint, ''), 'Mend that first.'));
END
$$;
COMMENT ON FUNCTION snowflake_internal.preview() IS 'About what the next ID would be, or why there is none';

-- sql/install/convert/findings/broken_definitions.sql

-- Dependants whose definition no longer parses once the columns are bigint. To see that without
-- changing anything, each is explained with a WITH query in place of every relation that changes.

-- The parts of a dependant's definition, each as a statement that can be explained.
CREATE OR REPLACE FUNCTION snowflake_internal.as_queries(kind text, rel regclass, objid oid) RETURNS SETOF text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('SELECT * FROM (%s) v', rtrim(pg_get_viewdef(rel), ';')) WHERE kind LIKE '%view'
    UNION ALL
    SELECT format('SELECT %s FROM %s', concat_ws(', ', pg_get_expr(polqual, rel), pg_get_expr(polwithcheck, rel)), rel)
    FROM pg_policy WHERE kind = 'policy' AND oid = objid
    UNION ALL
    SELECT format('SELECT %s FROM %s new CROSS JOIN %2$s old', condition, rel)
    FROM substring(CASE kind WHEN 'trigger' THEN pg_get_triggerdef(objid) WHEN 'rule' THEN pg_get_ruledef(objid) END
                   FROM CASE kind WHEN 'rule' THEN '^[^\n]*\n[^\n]*\n +WHERE (.*?) DO ' ELSE ' WHEN (.*) EXECUTE FUNCTION ' END) condition
    WHERE condition IS NOT NULL
    UNION ALL
    SELECT regexp_replace(action, '\m(?:new|old)[.]("[^"]+"|\w+)',
                          format('(SELECT \1 FROM %s)', replace(rel::text, '\', '\\')), 'g')
    FROM regexp_split_to_table(substring(pg_get_ruledef(objid) FROM ' DO (?:INSTEAD)? *[(]?(.*)'), ';(\n|$)') action
    WHERE kind = 'rule'
$$;
COMMENT ON FUNCTION snowflake_internal.as_queries(text, regclass, oid) IS 'A dependant''s definition, as queries';

-- `query`, reading from an empty stand-in for each of `rels`. `types` maps a relation's OID to the
-- types that some of its columns have there.
CREATE OR REPLACE FUNCTION snowflake_internal.with_stand_ins(query text, rels regclass[], types jsonb) RETURNS text
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    stand_ins text[];
    rel record;
BEGIN
    FOR rel IN SELECT oid, relname FROM pg_class WHERE oid = ANY (rels::oid[]) LOOP
        query := regexp_replace(query,
            format('((?:FROM|JOIN|ONLY|,)[\s(]+)%s(?![\w$"(])', regexp_replace(rel.oid::regclass::text, '\W', '\\\&', 'g')),
            '\1' || replace(quote_ident(rel.relname), '\', '\\'), 'g');
        stand_ins := stand_ins || (
            SELECT format('%I AS (SELECT %s WHERE false)', rel.relname, string_agg(format('NULL::%s AS %I',
                       coalesce(types -> rel.oid::text ->> attname::text, format_type(atttypid, atttypmod)), attname), ', '))
            FROM pg_attribute WHERE attrelid = rel.oid AND attnum > 0 AND NOT attisdropped);
    END LOOP;
    RETURN concat('WITH ' || array_to_string(stand_ins, ', ') || ' ', query);
END
$$;
COMMENT ON FUNCTION snowflake_internal.with_stand_ins(text, regclass[], jsonb) IS
    'A query as it would be if some columns had other types';

CREATE OR REPLACE FUNCTION snowflake_internal.find_broken_definition(scope snowflake_internal.holder[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    types jsonb := (SELECT jsonb_object_agg(rel::oid, columns) FROM (
        SELECT rel, jsonb_object_agg(attname, 'bigint') AS columns FROM unnest(scope) WHERE is_narrow GROUP BY rel) tables);
    dependant record;
    changed regclass[];
    widened text;
    outcome text;
BEGIN
    FOR dependant IN SELECT * FROM snowflake_internal.dependants(scope), snowflake_internal.as_queries(kind, rel, objid) query
                     ORDER BY place
    LOOP
        changed := ARRAY(
            SELECT DISTINCT refobjid FROM pg_depend
            WHERE classid = ANY ('{pg_rewrite,pg_policy,pg_trigger}'::regclass[]) AND objid = dependant.objid
              AND refclassid = 'pg_class'::regclass AND types ? refobjid::text);
        widened := snowflake_internal.with_stand_ins(dependant.query, changed, types);
        outcome := snowflake_internal.outcome('EXPLAIN ' || widened, path);
        -- A stand-in has no primary key and no system columns, so a failure may not be the types' fault.
        IF outcome ~ '^42(883|804|846|725|P18)' AND outcome <> snowflake_internal.outcome(
               'EXPLAIN ' || snowflake_internal.with_stand_ins(dependant.query, changed, '{}'), path) THEN
            RETURN NEXT ROW('broken_definition', 'error', dependant.object,
                format('%s does not work on bigint: %s.', dependant.object, substr(outcome, 8)),
                'Make what it calls take bigint, or drop it.')::snowflake_internal.finding;
        ELSIF outcome = '' AND dependant.kind LIKE '%view' THEN
            -- The views on top of this one see its new types.
            types := types || jsonb_build_object(dependant.rel::oid, snowflake_internal.ask((
                SELECT format('SELECT pg_catalog.jsonb_object(%L::text[], ARRAY[%s]::text[]) FROM (SELECT) one LEFT JOIN (%s) v ON false',
                              array_agg(attname), string_agg(format('pg_catalog.pg_typeof(v.%I)', attname), ', '), widened)
                FROM pg_attribute WHERE attrelid = dependant.rel AND snowflake_internal.is_narrow(atttypid) AND attnum > 0
                HAVING count(*) > 0), path)::jsonb);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.find_broken_definition(snowflake_internal.holder[], text) IS
    'Views, rules, policies and triggers that cannot be recreated on bigint';

-- sql/install/convert/findings/flows.sql

-- Following a key's values through code, as far as patterns can. `code` is as searchable() gives it.

CREATE OR REPLACE FUNCTION snowflake_internal.name_pattern(names text[]) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- With no names, it matches nothing.
    SELECT format('(?:%s)\M', coalesce(string_agg(DISTINCT
               CASE WHEN word LIKE '$%' THEN '' ELSE '\m' END || replace(word, '$', '\$'), '|'), '\m\M'))
    FROM unnest(names) name, snowflake_internal.word_of(name) word
$$;
COMMENT ON FUNCTION snowflake_internal.name_pattern(text[]) IS 'A regular expression for any of some names';

CREATE OR REPLACE FUNCTION snowflake_internal.is_narrow(type oid) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[oid, typbasetype] && '{smallint,integer,smallint[],integer[]}'::regtype[]::oid[] FROM pg_type WHERE oid = type
$$;
COMMENT ON FUNCTION snowflake_internal.is_narrow(oid) IS 'Whether a type is a narrow integer, or a domain or array of one';

CREATE OR REPLACE FUNCTION snowflake_internal.items(list text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT btrim(item[1], E' \t\r\n')
                 FROM regexp_matches(list, '(?:[^(),]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])+', 'g') item)
$$;
COMMENT ON FUNCTION snowflake_internal.items(text) IS 'A list, split at the commas outside parentheses';

-- The lists in parentheses that follow each match of `opening`.
CREATE OR REPLACE FUNCTION snowflake_internal.lists_after(opening text, code text) RETURNS SETOF text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.items(list[1]) FROM regexp_matches(
        code, opening || '\s*[(]((?:[^()]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])*)[)]', 'g') list
$$;
COMMENT ON FUNCTION snowflake_internal.lists_after(text, text) IS 'The arguments of each call of a name';

-- `place` counts the inputs, or the outputs. A result of a composite type counts as its fields.
CREATE OR REPLACE FUNCTION snowflake_internal.parameters(fn oid) RETURNS TABLE (is_input boolean, place bigint, name text, type oid)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH parameter AS (
        SELECT type, lower(name) AS name, coalesce(mode, 'i') AS mode, n
        FROM pg_proc, unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames, proargmodes)
                      WITH ORDINALITY listed (type, name, mode, n)
        WHERE oid = fn
    )
    SELECT true, row_number() OVER (ORDER BY n), name, type FROM parameter WHERE mode IN ('i', 'b', 'v')
    UNION ALL
    SELECT false, row_number() OVER (ORDER BY n), name, type FROM parameter WHERE mode IN ('o', 'b', 't')
    UNION ALL
    SELECT false, row_number() OVER (ORDER BY attnum), lower(attname), coalesce(atttypid, prorettype)
    FROM pg_proc p JOIN pg_type t ON t.oid = prorettype
    LEFT JOIN pg_attribute ON attrelid = typrelid AND attnum > 0 AND NOT attisdropped
    WHERE p.oid = fn AND NOT EXISTS (SELECT FROM parameter WHERE mode IN ('o', 'b', 't'))
      -- A table's or a view's row type is widened along with it.
      AND NOT EXISTS (SELECT FROM pg_class WHERE oid = typrelid AND relkind <> 'c')
$$;
COMMENT ON FUNCTION snowflake_internal.parameters(oid) IS 'What a function takes and returns';

CREATE OR REPLACE FUNCTION snowflake_internal.columns_named(tbl text) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(lower(attname) COLLATE "default" ORDER BY attnum) FROM pg_attribute
    WHERE attrelid = (SELECT min(oid) FROM pg_class WHERE relname = tbl::name) AND attnum > 0 AND NOT attisdropped
$$;
COMMENT ON FUNCTION snowflake_internal.columns_named(text) IS 'The columns of a table that some code names';

-- `statement` has at most one INSERT or MERGE, and its UPDATE may be a clause of that.
CREATE OR REPLACE FUNCTION snowflake_internal.stores(statement text) RETURNS TABLE (value text, col text, tbl text)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    written CONSTANT text := substring(statement FROM '^(?:insert|merge)\s+into\s+(?:\w+[.])?(\w+)');
    inserted CONSTANT text[] := regexp_match(statement, '\minsert\M(?:\s+into\s+[\w.]+(?:\s+as\s+\w+)?)?\s*'
        '(?:[(](?!\s*select\M)([\w\s,]*)[)])?\s*(?:overriding\s+\w+\s+value\s*)?(.*)');
    columns CONSTANT text[] := coalesce(snowflake_internal.items(inserted[1]), snowflake_internal.columns_named(written));
    items text[];
BEGIN
    FOR items IN
        SELECT snowflake_internal.lists_after('(?:^values|,)', inserted[2]) WHERE inserted[2] ~ '^values\M'
        UNION ALL
        SELECT snowflake_internal.items(regexp_replace(inserted[2], '^[\s(]*select\M|\m(from|returning|on\s+conflict)\M.*', '', 'g'))
        WHERE inserted[2] !~ '^values\M'
    LOOP
        RETURN QUERY SELECT item, name, written FROM unnest(items, columns) pair (item, name);
        -- A whole row is taken to go into columns of the same names, as in a history table.
        RETURN QUERY SELECT translate(item, '()*', '') || name, name, written
        FROM unnest(items) item, unnest(columns) name WHERE item ~ '(^|[.])[*]$';
    END LOOP;
    RETURN QUERY SELECT substr(item, strpos(item, '=') + 1), substring(item FROM '^\w+'), coalesce(updated[1], written)
    FROM regexp_match(statement, '\mupdate\s+(?:only\s+)?(?:(?:\w+[.])?(\w+)[\w\s]*\s)?set\s(.*)') updated,
         unnest(snowflake_internal.items(regexp_replace(updated[2], '\m(from|where|returning|matched)\M.*', ''))) item;
END
$$;
COMMENT ON FUNCTION snowflake_internal.stores(text) IS 'The values that a statement writes, each with its column';

-- Where each value in the code goes: to a variable (`target` is its name), to the function's result
-- (`target` is '#' and its place) or to a column (of a table named `tbl`).
CREATE OR REPLACE FUNCTION snowflake_internal.flows(code text, is_sql boolean) RETURNS TABLE (value text, target text, tbl text)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    names CONSTANT text := '([\w$.]+(?:\s*,\s*[\w$.]+)*)';
    statement text;
    items text[];
    targets text[];
    list text;
BEGIN
    FOREACH statement IN ARRAY regexp_split_to_array(code, ';|\m(begin|loop|declare)\M') LOOP
        -- What is only counted or tested goes nowhere.
        statement := regexp_replace(statement, '\mcount\s*[(][^()]*[)]|(\min|\mexists|\many|[^:]=)\s*[(]\s*select\M', ' ', 'g');
        IF statement ~ '\m(insert|update)\M' THEN
            RETURN QUERY SELECT stores.* FROM regexp_split_to_table(statement, '(?=\m(?:insert|merge)\s+into\M)') part,
                                              snowflake_internal.stores(part);
            statement := concat(regexp_replace(statement, '\minsert\s+into\M.*', ''),
                                substring(statement FROM '\minsert\s+into\M.*(\mreturning\M.*)'));
        END IF;
        RETURN QUERY
            SELECT regexp_replace(assigned[2], '\m(from|where)\M.*', ''), assigned[1], NULL FROM regexp_matches(statement,
                '(?:^|\mthen\M|\melse\M)\s*([\w$.]+)(?:\s+(?!if\M|where\M)[\w.%]+(?:\[\])?)?\s*(?::?=|\mdefault\M)(.*)') assigned
            WHERE NOT is_sql;

        targets := snowflake_internal.items(coalesce(substring(statement FROM '\minto\s+(?:strict\s+)?' || names),
                                                     substring(statement FROM '\mfor\s+' || names || '\s+in\M')));
        CONTINUE WHEN targets IS NULL AND NOT is_sql AND statement !~ '\mreturn\M';
        FOREACH list IN ARRAY (regexp_split_to_array(regexp_replace(statement, '\minto\s+(strict\s+)?' || names, ''),
                                                     '\m(select|returning|return)\M'))[2:] LOOP
            items := snowflake_internal.items(regexp_replace(list, '\m(from|where)\M.*', ''));
            -- A star gives its columns one by one, unless it is in a subquery or fills a single record.
            IF regexp_count(statement, '\mselect\M') = 1 AND cardinality(targets) IS DISTINCT FROM 1 THEN
                items := coalesce(snowflake_internal.columns_named(
                    substring(list FROM '^\s*(?:\w+[.])?[*]\s*from\s+(?:\w+[.])?(\w+)')), items);
            END IF;
            RETURN QUERY SELECT item, coalesce(targets[n], '#' || n), NULL FROM unnest(items) WITH ORDINALITY pair (item, n);
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.flows(text, boolean) IS 'The assignments, results and stored values in some code';

-- sql/install/convert/findings/narrowing.sql

-- Judging the flows in one piece of code. `ids` is a pattern for the names that hold a key's value.

-- `ids`, and the variables that are given one.
CREATE OR REPLACE FUNCTION snowflake_internal.with_copies(code text, ids text) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('(?:%s|%s)', ids, snowflake_internal.name_pattern(array_agg(target)))
    FROM snowflake_internal.flows(code, false)
    WHERE tbl IS NULL AND target ~ '^[\w$]+$' AND value ~ format('^[\s(]*(?:select\s+)?(?:m(?:ax|in)[(])?(?:\w+[.])?%s[\s)]*$', ids)
$$;
COMMENT ON FUNCTION snowflake_internal.with_copies(text, text) IS 'A pattern for some names and their copies';

-- How the code makes an ID narrow, as words to follow its name, or NULL. `fn` is 0 unless it is a
-- function's body. `widened` lists the columns that will be bigint, as 'table.column'.
CREATE OR REPLACE FUNCTION snowflake_internal.narrowing(fn oid, code text, ids text, widened text[]) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH parameter AS (SELECT * FROM snowflake_internal.parameters(fn) WHERE snowflake_internal.is_narrow(type)),
    pattern AS MATERIALIZED (
        SELECT narrow_type, '(?:\w+[.])?' || ids AS id,
               '\s*(?:[<>!]?=|[<>]|\min\M|\mbetween\M|\mdistinct\s+from\M)\s*(?:\w*\s*[(]\s*)*' AS compared_with,
               '(?:\w+[.])?' || snowflake_internal.name_pattern(ARRAY(
                   SELECT name FROM parameter
                   UNION SELECT '$' || place FROM parameter WHERE is_input
                   UNION SELECT alias[1] FROM regexp_matches(code, '(\w+)\s+alias\s+for\s+[$](\d+)', 'g') alias
                         JOIN parameter ON is_input AND place::text = alias[2]
                   UNION SELECT declared[1] FROM regexp_matches(code, '(\w+)\s+(?:constant\s+)?' || narrow_type, 'g') declared
                         WHERE declared[1] <> 'as')) AS narrow
        FROM (SELECT '(?:int[24]?|integer|smallint)\M') types (narrow_type)
    ),
    flow AS MATERIALIZED (
        SELECT flows.*, regexp_replace(value, format('%1$s%2$s|%2$s%1$s|%1$s\s*%%', id, compared_with), ' ', 'g') ~ id AS is_id
        FROM pattern, snowflake_internal.flows(code, NOT EXISTS (
            SELECT FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE p.oid = fn AND lanname <> 'sql'))
    )
    SELECT CASE
        WHEN regexp_replace(code, '\mcount\s*[(][^()]*[)]', '', 'g') ~ format('%1$s[\s)]*::\s*%2$s|%1$s[\s)]*\sas\s+%2$s', id, narrow_type)
            THEN 'casts an ID to a narrow integer'
        WHEN EXISTS (SELECT FROM flow JOIN parameter ON NOT is_input AND target IN ('#' || place, name)
                     WHERE tbl IS NULL AND (is_id OR value ~ '(^|[.])[*]$' AND name ~ ids))
            THEN 'returns an ID as a narrow integer'
        WHEN code ~ format('%1$s%2$s%3$s|%3$s%2$s%1$s', id, compared_with, narrow)
          OR EXISTS (SELECT FROM flow WHERE tbl IS NULL AND is_id AND target ~ ('^' || narrow))
          OR EXISTS (SELECT FROM flow WHERE tbl || '.' || target = ANY (widened) AND value ~ ('^\s*' || narrow || '\s*$'))
          OR code ~ format('%s\s+%s', ids, narrow_type)
            THEN 'takes or holds an ID as a narrow integer'
        WHEN code ~ (id || '\s*[*][\s(]*\d\d') THEN 'multiplies an ID, which can overflow'
        WHEN code ~ (id || '\s*(<=?|\sbetween\s+\d+\s+and)[\s('']*\d{5,17}\M')
            THEN 'compares an ID with a limit that the new IDs exceed'
        ELSE (SELECT format('stores an ID in the narrow column %s', snowflake_internal.label(c.oid, attname))
              FROM flow, LATERAL (SELECT oid, target FROM pg_class WHERE relname = tbl::name
                                  UNION SELECT tgrelid, substring(target FROM '^new[.](\w+)$') FROM pg_trigger
                                  WHERE tgfoid = fn AND target LIKE 'new.%') stored (rel, col)
              JOIN pg_class c ON c.oid = rel JOIN pg_attribute ON attrelid = rel AND lower(attname) = col
              WHERE is_id AND relkind IN ('r', 'p', 'f') AND lower(relname || '.' || attname) <> ALL (widened)
                -- A string must have room for 19 digits and the value's literals.
                AND (snowflake_internal.is_narrow(atttypid) OR atttypid IN ('varchar'::regtype, 'bpchar'::regtype)
                     AND atttypmod - 4 BETWEEN 1 AND 18 + length(regexp_replace(value, '''([^'']*)''|[^'']', '\1', 'g')))
              ORDER BY 1 LIMIT 1) END
    FROM pattern
$$;
COMMENT ON FUNCTION snowflake_internal.narrowing(oid, text, text, text[]) IS 'How some code makes an ID narrow';

-- sql/install/convert/findings/narrow_code.sql

-- Code that makes an ID narrow. This is a search of its text, so it only warns.

-- The tables and views that show the keys' values, with the names of those columns.
CREATE OR REPLACE FUNCTION snowflake_internal.id_columns(scope snowflake_internal.holder[]) RETURNS TABLE (rel regclass, col name)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE shown (rel, col, attnum) AS (
        SELECT rel::oid, attname, attnum FROM unnest(scope)
        UNION
        SELECT next.* FROM shown, LATERAL (
            SELECT ev_class, a.attname, a.attnum
            FROM pg_depend JOIN pg_rewrite w ON (classid, objid, rulename) = ('pg_rewrite'::regclass, w.oid, '_RETURN')
            JOIN pg_attribute a ON attrelid = ev_class
            WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, shown.rel, shown.attnum)
              -- A view's tree records the column that each of its own comes from.
              AND (a.attnum IN (SELECT origin[1]::smallint FROM regexp_matches(ev_action::text, format(
                  ':resno (\d+) :resname [^:]* :ressortgroupref \d+ :resorigtbl %s :resorigcol %s ', shown.rel, shown.attnum
              ), 'g') origin) OR quote_ident(a.attname) IN (
                  SELECT computed[1] FROM regexp_matches(pg_get_viewdef(ev_class), format(
                      '\m(?:min|max|coalesce|greatest|least)[(](?:[^\n]*[ .])?"?%s"?[,)][^\n]* AS ("[^"]+"|\w+)',
                      snowflake_internal.name_pattern(ARRAY[shown.col::text])), 'gi') computed))
              AND atttypid = ANY ('{smallint,integer,bigint}'::regtype[])
            OFFSET 0
        ) next
    )
    SELECT rel, col FROM shown
$$;
COMMENT ON FUNCTION snowflake_internal.id_columns(snowflake_internal.holder[]) IS
    'The columns of tables and views that show the keys'' values';

-- The code that can see an ID, with a pattern for the names under which it does.
CREATE OR REPLACE FUNCTION snowflake_internal.code_with_ids(scope snowflake_internal.holder[])
    RETURNS TABLE (classid regclass, objid oid, code text, ids text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shown AS MATERIALIZED (
        SELECT rel, col::text, reltype, snowflake_internal.word_of(relname) AS word
        FROM snowflake_internal.id_columns(scope) JOIN pg_class c ON c.oid = rel
    ),
    body AS MATERIALIZED (SELECT * FROM snowflake_internal.user_functions()),
    sight (classid, objid, col, is_field) AS (
        SELECT 'pg_proc'::regclass, fn, col, false
        FROM (SELECT DISTINCT fn, unnest(snowflake_internal.words(code)) AS word FROM body) mention JOIN shown USING (word)
        UNION
        SELECT 'pg_proc', fn, col, false FROM body JOIN pg_proc p ON p.oid = fn, unnest(proargtypes::oid[]) taken
        JOIN shown ON reltype = taken
        UNION
        -- Unless it has a transition table, a trigger sees the column only as a field of NEW or OLD.
        SELECT 'pg_proc', tgfoid, col, coalesce(tgoldtable, tgnewtable) IS NULL
        FROM shown JOIN pg_trigger ON tgrelid = rel WHERE NOT tgisinternal
        UNION
        SELECT classid, objid, col, false
        FROM shown JOIN pg_attribute ON (attrelid, attname) = (rel, col::name)
        JOIN pg_depend ON (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum)
        WHERE classid = 'pg_rewrite'::regclass
           OR classid = 'pg_trigger'::regclass AND (SELECT tgparentid = 0 FROM pg_trigger WHERE oid = objid)
    )
    SELECT classid, objid, coalesce(code, snowflake_internal.searchable(CASE classid
               WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(objid) WHEN 'pg_trigger'::regclass THEN pg_get_triggerdef(objid) END)),
           ids
    FROM (SELECT classid, objid, format('(?:%s|\m(?:new|old)[.]%s)',
                     snowflake_internal.name_pattern(array_agg(col) FILTER (WHERE NOT is_field)),
                     snowflake_internal.name_pattern(array_agg(col))) AS ids
          FROM sight GROUP BY 1, 2) seeing
    LEFT JOIN body ON (classid, objid) = ('pg_proc'::regclass, fn)
$$;
COMMENT ON FUNCTION snowflake_internal.code_with_ids(snowflake_internal.holder[]) IS
    'The functions, views, rules and triggers that can see an ID';

-- The functions to which the code passes an ID, or a trigger's row. `passed_ids` is a pattern for it in
-- there, or NULL if the parameter is narrow and no other function of that name would take the call.
CREATE OR REPLACE FUNCTION snowflake_internal.callees(code text, ids text) RETURNS TABLE (fn oid, passed_ids text)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH passed AS (
        SELECT p.oid, proname, n, snowflake_internal.is_narrow(type) AS is_narrow, argument ~ '^(new|old)$' AS is_row,
               snowflake_internal.name_pattern(ARRAY[name, '$' || place]) AS parameter
        FROM (SELECT DISTINCT called[1] FROM regexp_matches(code, '(\w+)\s*[(]', 'g') called) calls (called)
        JOIN pg_proc p ON lower(proname) = called,
        snowflake_internal.lists_after('\m' || called, code) arguments,
        unnest(arguments) WITH ORDINALITY given (argument, n), snowflake_internal.parameters(p.oid)
        WHERE is_input AND cardinality(arguments) >= pronargs - pronargdefaults
          AND (cardinality(arguments) <= pronargs OR provariadic <> 0 OR prokind = 'p')
          AND coalesce(substring(argument FROM '^(\w+)\s*(?:=>|:=)') = name, place = n)
          AND argument ~ format('^(?:new|old)$|^(?:\w+\s*(?:=>|:=))?[\s(]*(?:\w+[.])?%s[\s)]*(?:[-+*].*)?$', ids)
    )
    SELECT DISTINCT oid, CASE WHEN is_row THEN replace(ids, '\m(?:new|old)', parameter) WHEN NOT is_narrow THEN parameter END
    FROM passed this
    WHERE NOT (is_narrow AND (is_row OR EXISTS (SELECT FROM passed WHERE (proname, n, is_narrow) = (this.proname, this.n, false))))
      -- Objects below 16384 came with PostgreSQL, whose own code needs no search.
      AND (is_narrow OR oid >= 16384)
$$;
COMMENT ON FUNCTION snowflake_internal.callees(text, text) IS 'The functions that some code calls with an ID';

CREATE OR REPLACE FUNCTION snowflake_internal.find_narrow_code(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reached (classid, objid, code, ids, caller, is_from_function, depth) AS (
        SELECT classid, objid, code, snowflake_internal.with_copies(code, ids), NULL::text COLLATE "default", false, 0
        FROM snowflake_internal.code_with_ids(scope) WHERE code ~ ids OR code ~ '\m(new|old|insert)\M|[*]'
        UNION
        SELECT 'pg_proc', fn, body, snowflake_internal.with_copies(body, passed_ids),
               CASE WHEN passed_ids IS NULL THEN snowflake_internal.describe(classid, objid) END,
               classid = 'pg_proc'::regclass, depth + 1
        FROM reached, snowflake_internal.callees(code, ids), snowflake_internal.body_of(fn) body WHERE depth < 8
    ),
    fault (object, rank, what) AS (
        SELECT snowflake_internal.describe(classid, objid), 1, snowflake_internal.narrowing(
                   CASE classid WHEN 'pg_proc'::regclass THEN objid ELSE 0 END, code, ids,
                   (SELECT array_agg(lower(relname || '.' || attname) COLLATE "default")
                    FROM unnest(scope) JOIN pg_class c ON c.oid = rel))
        FROM (SELECT DISTINCT classid, objid, code, ids FROM reached) seeing
        UNION ALL
        SELECT snowflake_internal.describe(classid, objid), 2, format('takes a narrow integer, and %s passes it an ID', caller)
        FROM reached WHERE caller IS NOT NULL AND objid >= 16384
        UNION ALL
        SELECT caller, 3, format('passes an ID to %s, which takes a narrow integer', snowflake_internal.describe(classid, objid))
        FROM reached WHERE caller IS NOT NULL AND is_from_function
    )
    SELECT DISTINCT ON (object) 'narrow_code', 'warning', object, format('%s %s.', object, what),
           'Make it take bigint IDs, in the same transaction. This comes from a search of the code, which can miss things.'
    FROM fault WHERE what IS NOT NULL ORDER BY object, rank, what
$$;
COMMENT ON FUNCTION snowflake_internal.find_narrow_code(snowflake_internal.holder[]) IS
    'Functions, views and rules that take, return or hold an ID as a narrow integer';

-- sql/install/online/shadows.sql

-- An online conversion gives each narrow column a shadow: a bigint column that a trigger keeps equal
-- to it, and that finally takes its place. No record is kept of how far a conversion has come. That
-- is read from what it has made, by name, so it is as true in a restored dump or on a promoted standby.

CREATE OR REPLACE FUNCTION snowflake_internal.scaffold_name(label text, identity text) RETURNS name
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('_snowflake_%s_%s', left(label, 10),
                  left(encode(sha256(convert_to(identity, 'UTF8')), 'hex'), 10))::name
$$;
COMMENT ON FUNCTION snowflake_internal.scaffold_name(text, text) IS
    'The name of something that an online conversion makes for its own use';

CREATE OR REPLACE FUNCTION snowflake_internal.names_scaffold(words text) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT words ~ '_snowflake_.{1,20}_[0-9a-f]{10}'
$$;
COMMENT ON FUNCTION snowflake_internal.names_scaffold(text) IS 'Whether a text holds a name from scaffold_name';

-- copier: the trigger, named to fire last. proof: the CHECK that the two columns are equal, so that
-- no write can part them. It is validated once the backfill is complete.
CREATE OR REPLACE FUNCTION snowflake_internal.shadows(scope snowflake_internal.holder[])
    RETURNS TABLE (rel regclass, attnum smallint, attname name, is_narrow boolean, is_required boolean,
                   shadow name, shadow_attnum smallint, copier name, copier_function regprocedure,
                   proof name, has_proof boolean, is_prepared boolean, is_proved boolean)
    LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
    -- Each step asks many times, and planning takes longer than answering.
    SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT s.rel, s.attnum, s.attname, s.is_narrow, a.attnotnull,
           named.shadow, shadow.attnum, copier, t.tgfoid::regprocedure, proof, c.oid IS NOT NULL,
           c.oid IS NOT NULL AND t.tgenabled IS NOT DISTINCT FROM 'A', c.convalidated IS TRUE
    FROM unnest(scope) s
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (s.rel, s.attnum)
    CROSS JOIN LATERAL (
        SELECT snowflake_internal.scaffold_name(s.attname, s.attname),
               ('~' || snowflake_internal.scaffold_name('copy', s.attname))::name,
               snowflake_internal.scaffold_name('equal', a.attnotnull || ' ' || s.attname)
    ) named (shadow, copier, proof)
    LEFT JOIN pg_attribute shadow ON (shadow.attrelid, shadow.attname) = (s.rel, named.shadow)
    LEFT JOIN pg_trigger t ON (t.tgrelid, t.tgname) = (s.rel, copier)
    LEFT JOIN pg_constraint c
        ON (c.conrelid, c.conname) = (s.rel, proof) AND c.conkey @> ARRAY[s.attnum, shadow.attnum]
    WHERE s.is_narrow OR shadow.attnum IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.shadows(snowflake_internal.holder[]) IS
    'The columns that have or need a shadow, and how far each has come';

-- A subscriber would stop at a column that it lacks, so a publication with no column list is given
-- one. The copier's arguments remember which publications those are. A table's entry can only be
-- changed by `remove`, followed by `hide` or `restore`.
CREATE OR REPLACE FUNCTION snowflake_internal.publications(rel regclass)
    RETURNS TABLE (pubname name, has_list boolean, had_no_list boolean, remove text, hide text, restore text)
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
    SET extra_float_digits = 3 SET DateStyle = ISO SET IntervalStyle = postgres
AS $$
    SELECT p.pubname, r.prattrs IS NOT NULL, had_no_list, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', p.pubname, rel),
           concat(add, list, row_filter), concat(add, CASE WHEN NOT had_no_list THEN list END, row_filter)
    FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid,
    LATERAL (
        SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s', p.pubname, rel),
               ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')',
               ' WHERE (' || pg_get_expr(r.prqual, rel) || ')',
               r.prattrs IS NULL OR EXISTS (
                   SELECT FROM pg_trigger
                   WHERE tgrelid = rel AND snowflake_internal.names_scaffold(tgname)
                     AND position('\x00' || convert_to(p.pubname, getdatabaseencoding()) || '\x00'::bytea
                                  IN '\x00' || tgargs) > 0)
        FROM pg_attribute
        WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped AND NOT snowflake_internal.names_scaffold(attname)
          -- From 18, a publication may include stored generated columns.
          AND coalesce(attnum = ANY (r.prattrs::smallint[]),
                       attgenerated::text IN ('', to_jsonb(p) ->> 'pubgencols'))
    ) parts (add, list, row_filter, had_no_list)
    WHERE r.prrelid = rel
$$;
COMMENT ON FUNCTION snowflake_internal.publications(regclass) IS
    'A table''s publications, and how to hide its shadows from them';

CREATE OR REPLACE FUNCTION snowflake_internal.run_all(statements text[], path text) RETURNS void
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT count(snowflake_internal.run(statement, path)) FROM unnest(statements) statement
$$;
COMMENT ON FUNCTION snowflake_internal.run_all(text[], text) IS 'Runs statements in order';

-- sql/install/online/findings/unfinished.sql

-- One of the findings of any conversion: converting in place would leave the shadows behind.
CREATE OR REPLACE FUNCTION snowflake_internal.find_unfinished_plan(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'unfinished_plan', 'error', label, format('%s is being converted by snowflake_convert_plan.', label),
           'Run the rest of that plan, or undo it.'
    FROM unnest(scope)
    WHERE EXISTS (SELECT FROM pg_attribute a
                  WHERE (a.attrelid, a.attname) = (rel, snowflake_internal.scaffold_name(unnest.attname, unnest.attname)))
$$;
COMMENT ON FUNCTION snowflake_internal.find_unfinished_plan(snowflake_internal.holder[]) IS
    'Columns that have a shadow';

-- sql/install/convert/findings/all.sql

-- Every finding for a scope, errors first. It changes nothing, and raises for none of them.
CREATE OR REPLACE FUNCTION snowflake_internal.findings(scope snowflake_internal.holder[], callers_path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    SELECT found.* FROM snowflake_internal.safe_path(scope, callers_path) path, snowflake_internal.preview(),
         array_cat(scope, snowflake_internal.materialized_holders(scope)) stored, LATERAL (
        SELECT (failure).* WHERE next_id IS NULL
        UNION SELECT * FROM snowflake_internal.find_inherited_key(scope)
        UNION SELECT * FROM snowflake_internal.find_borrowed_key(scope)
        UNION SELECT * FROM snowflake_internal.find_custom_default(scope)
        UNION SELECT * FROM snowflake_internal.find_block_sequence(scope)
        UNION SELECT * FROM snowflake_internal.find_sequence_user(scope)
        UNION SELECT * FROM snowflake_internal.find_lastval(scope)
        UNION SELECT * FROM snowflake_internal.find_wrong_type(scope)
        UNION SELECT * FROM snowflake_internal.find_partition_key(scope)
        UNION SELECT * FROM snowflake_internal.find_table_kind(scope)
        UNION SELECT * FROM snowflake_internal.find_two_parents(scope)
        UNION SELECT * FROM snowflake_internal.find_own_not_null(scope)
        UNION SELECT * FROM snowflake_internal.find_stored_row_type(scope)
        UNION SELECT * FROM snowflake_internal.find_operator_class(stored)
        UNION SELECT * FROM snowflake_internal.find_fixed_dependant(scope)
        UNION SELECT * FROM snowflake_internal.find_publication(scope)
        UNION SELECT * FROM snowflake_internal.find_foreign_view(scope)
        UNION SELECT * FROM snowflake_internal.find_refreshed_view(scope)
        UNION SELECT * FROM snowflake_internal.find_unpopulated_source(scope)
        UNION SELECT * FROM snowflake_internal.find_not_owner(scope)
        UNION SELECT * FROM snowflake_internal.find_missing_right(scope)
        UNION SELECT * FROM snowflake_internal.find_stale_function(scope)
        UNION SELECT * FROM snowflake_internal.find_citus_column(scope)
        UNION SELECT * FROM snowflake_internal.find_citus_statistics(scope)
        UNION SELECT * FROM snowflake_internal.find_narrow_code(scope)
        UNION SELECT * FROM snowflake_internal.find_broken_definition(scope, path)
        UNION SELECT * FROM snowflake_internal.find_no_partition(scope, next_id, path)
        UNION SELECT * FROM snowflake_internal.find_rejected_id(stored, next_id, path)
        UNION SELECT * FROM snowflake_internal.find_higher_id(scope, next_id, path)
        UNION SELECT * FROM snowflake_internal.find_unfinished_plan(scope)
    ) found
    -- What an online conversion has made for itself is no obstacle of the user's.
    WHERE snowflake_internal.names_scaffold(object) IS NOT TRUE
    ORDER BY severity, problem COLLATE "C"
$$;
COMMENT ON FUNCTION snowflake_internal.findings(snowflake_internal.holder[], text) IS
    'What blocks a conversion, or stops working after it';

-- sql/install/convert/convert.sql

-- The course of a conversion, of one key or of many.

CREATE OR REPLACE FUNCTION snowflake_internal.is_converted(scope snowflake_internal.holder[]) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow)
       AND NOT EXISTS (SELECT FROM snowflake_internal.sources(scope) WHERE kind <> 'snowflake')
$$;
COMMENT ON FUNCTION snowflake_internal.is_converted(snowflake_internal.holder[]) IS 'Whether nothing is left to do';

CREATE OR REPLACE FUNCTION snowflake_internal.announce_rewrites(scope snowflake_internal.holder[]) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewritten regclass;
BEGIN
    FOR rewritten IN
        SELECT rel FROM unnest(scope) JOIN pg_class c ON c.oid = rel
        WHERE is_narrow AND c.relkind = 'r' GROUP BY rel ORDER BY rel::text
    LOOP
        RAISE NOTICE 'widening rewrites % (%)', rewritten, pg_size_pretty(pg_total_relation_size(rewritten));
    END LOOP;
    IF FOUND THEN
        RAISE WARNING 'widening rewrites tables under an exclusive lock' USING
            DETAIL = 'They can be neither read nor written until the transaction ends. '
                     'Afterwards, PostgreSQL rejects the prepared statements that return a widened column.',
            HINT = 'Recycle the connections that hold such statements.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_rewrites(snowflake_internal.holder[]) IS
    'Tells what widening in place costs';

CREATE OR REPLACE FUNCTION snowflake_internal.announce_unseen() RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE NOTICE 'some things that new IDs can break cannot be checked' USING DETAIL = concat_ws(chr(10),
        'Application models must be 64-bit first: Django''s AutoField must become BigAutoField.',
        'Any logical subscribers must be converted first, or replication stops at the first new ID.',
        'References without a foreign key stay narrow, and clients that call currval or lastval must use RETURNING.',
        'Old IDs decode to the epoch, so retention by time would delete their rows.',
        'Functions are only searched as text, which misses computed SQL and operators on integer[], for example.');
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_unseen() IS 'Tells what no check can see';

-- Converts the keys tbls[i].cols[i]. `subject` names them in a refusal.
CREATE OR REPLACE FUNCTION snowflake_internal.convert(tbls regclass[], cols name[], subject text, dry_run boolean, callers_path text)
    RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
    -- A recreated view or index names its tablespace, unless that is the database's.
    SET default_tablespace = ''
AS $$
DECLARE
    scope snowflake_internal.holder[] := snowflake_internal.scope(tbls, cols);
    needed regclass[];
    path text;
    statement record;
BEGIN
    -- Citus changes a view only in a transaction that has kept to one connection a node.
    IF NOT dry_run AND EXISTS (SELECT FROM unnest(scope) JOIN snowflake_internal.citus_tables() USING (rel)) THEN
        SET LOCAL citus.multi_shard_modify_mode = sequential;
    END IF;
    -- Locks come before the checks, so that those still hold when the statements run. The schema may
    -- change while we wait, so look again, and give the locks back before waiting for more.
    WHILE NOT dry_run AND NOT snowflake_internal.is_converted(scope) LOOP
        needed := snowflake_internal.relations_to_lock(scope);
        BEGIN
            PERFORM snowflake_internal.lock_all(needed, 'ACCESS EXCLUSIVE', callers_path);
            scope := snowflake_internal.scope(tbls, cols);
            EXIT WHEN needed = snowflake_internal.relations_to_lock(scope);
            RAISE SQLSTATE 'SF001';
        EXCEPTION WHEN SQLSTATE 'SF001' THEN
        END;
    END LOOP;
    IF snowflake_internal.is_converted(scope) THEN
        RETURN;
    END IF;

    PERFORM snowflake_internal.announce_rewrites(scope);
    PERFORM snowflake_internal.announce_unseen();
    PERFORM snowflake_internal.report(ARRAY(SELECT snowflake_internal.findings(scope, callers_path))
        || ARRAY(SELECT snowflake_internal.find_old_snapshot(scope) WHERE NOT dry_run), subject);

    path := snowflake_internal.safe_path(scope, callers_path);
    FOR statement IN SELECT * FROM snowflake_internal.statements(scope) ORDER BY step LOOP
        IF NOT dry_run THEN
            PERFORM snowflake_internal.run_in_phase(statement.phase, statement.sql, path);
        END IF;
        RETURN NEXT statement.sql;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.convert(regclass[], name[], text, boolean, text) IS
    'Converts some keys, and returns the statements';

-- The primary-key columns that draw from a sequence. An inherited one stands for the column that
-- it comes from, since only that can be changed.
CREATE OR REPLACE FUNCTION snowflake_internal.keys_of(schema regnamespace, OUT tbls regclass[], OUT cols name[])
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE oid = schema) THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema with OID %s does not exist', schema::oid);
    END IF;
    WITH RECURSIVE key (rel, col, is_root) AS (
        SELECT attrelid, attname, attinhcount = 0
        FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
        WHERE contype = 'p' AND connamespace = schema
          AND (snowflake_internal.source_of(attrelid, attnum)).kind IN ('serial', 'identity')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, conrelid, 'e'))
        UNION
        SELECT attrelid, attname, attinhcount = 0
        FROM key JOIN pg_inherits ON inhrelid = rel JOIN pg_attribute ON (attrelid, attname) = (inhparent, col)
    )
    SELECT coalesce(array_agg(rel), '{}'), coalesce(array_agg(col), '{}') INTO tbls, cols FROM key WHERE is_root;
END
$$;
COMMENT ON FUNCTION snowflake_internal.keys_of(regnamespace) IS 'The keys that converting a schema converts';

-- sql/install/convert/snowflake_convert.sql

-- No SET clause, so that it can hand on the caller's search_path.
CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name, dry_run boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT snowflake_internal.convert(ARRAY[tbl], ARRAY[key], snowflake_internal.label(tbl, key), dry_run,
                                      pg_catalog.current_setting('search_path'))
    FROM snowflake_internal.column_meant(tbl, col) key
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
    SELECT CASE WHEN is_preloaded OR NOT r.rolcanlogin THEN 'warning' ELSE 'error' END,
           format('%s is set for %s', s.name,
                  concat_ws(' in ', 'role ' || quote_ident(r.rolname), 'database ' || quote_ident(d.datname))),
           CASE WHEN is_preloaded THEN 'It is ignored. '
                ELSE 'Sessions that it applies to cannot generate. ' END
           || 'Remove it with ALTER ROLE or ALTER DATABASE ... RESET, and reconnect them.'
    FROM pg_db_role_setting given
    CROSS JOIN (SELECT EXISTS (SELECT FROM pg_settings WHERE name = 'shared_preload_libraries'
                                                         AND setting ~ '\mpg_snowflake\M')) _ (is_preloaded)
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

-- sql/install/convert/snowflake_convert_check.sql

-- No SET clause, so that it can hand on the caller's search_path.
CREATE OR REPLACE FUNCTION snowflake_convert_check(tbl regclass, col name)
    RETURNS TABLE (severity text, object text, problem text, hint text)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT severity, object, problem, hint
    FROM snowflake_internal.findings(
        snowflake_internal.scope(ARRAY[tbl], ARRAY[snowflake_internal.column_meant(tbl, col)]),
        pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION snowflake_convert_check(regclass, name) IS
    'Lists what would block the conversion of a column, or stop working after it';

-- sql/install/convert/snowflake_convert_schema.sql

-- No SET clause, so that it can hand on the caller's search_path.
CREATE OR REPLACE FUNCTION snowflake_convert_schema(schema regnamespace, dry_run boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT snowflake_internal.convert(tbls, cols, pg_catalog.concat('schema ', schema), dry_run,
                                      pg_catalog.current_setting('search_path'))
    FROM snowflake_internal.keys_of(schema)
$$;
COMMENT ON FUNCTION snowflake_convert_schema(regnamespace, boolean) IS
    'Moves the serial and identity primary keys of a schema to snowflake_next(), and returns the statements';

-- sql/install/online/indexes.sql

-- Building each index of a narrow column again, on the shadows.

-- PostgreSQL prints keywords in upper case and names in lower case or quotes. So a name is a column's
-- unless its neighbours make it a function's, a type's, an operator class's or an option's.
CREATE OR REPLACE FUNCTION snowflake_internal.on_shadows(definition text, shadow_of jsonb, tablespace name)
    RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH token AS (
        SELECT place, part[1] AS space, part[2] AS word,
               lag(part[2], 2, '') OVER along || lag(part[2]) OVER along AS two_before,
               lag(part[2]) OVER along AS before,
               concat(lead(part[1] || part[2]) OVER along, lead(part[2], 2) OVER along) AS after,
               bool_or(part[2] = 'USING') OVER along AS is_past_names,
               bool_or(part[2] = 'WHERE') OVER along AS is_predicate
        FROM regexp_matches(definition, '(\s*)((?:''[^'']*'')+|(?:"[^"]*")+|OPERATOR[(](?:"[^"]*"|[^")])+[)]|\w+|\S)', 'g')
            WITH ORDINALITY found (part, place)
        WINDOW along AS (ORDER BY place)
    ),
    renamed AS (
        SELECT place, is_predicate, space || CASE
                   WHEN shadow_of ? word AND before !~ '^([a-z_".:)]|COLLATE$)' AND two_before <> 'EXTRACT('
                        AND after !~ '^([(.=]| =>)'
                   THEN shadow_of ->> word ELSE word END AS text
        FROM token WHERE is_past_names
    )
    SELECT concat(string_agg(text, '' ORDER BY place) FILTER (WHERE NOT is_predicate),
                  ' TABLESPACE ' || quote_ident(tablespace),
                  string_agg(text, '' ORDER BY place) FILTER (WHERE is_predicate))
    FROM renamed
$$;
COMMENT ON FUNCTION snowflake_internal.on_shadows(text, jsonb, name) IS
    'An index''s definition from USING on, with shadows in place of columns';

-- The twin is named after the definition, so that it can't stand in for an index that has changed
-- since. The settings make that text the same in every session.
--
-- CREATE INDEX CONCURRENTLY can't check that the steps before it were done. So an unused sequence
-- holds the twin's name, and makes it fail, until a step that can check frees the name.
-- holder: that sequence, or the twin, which a failed build leaves invalid.
CREATE OR REPLACE FUNCTION snowflake_internal.twin_indexes(scope snowflake_internal.holder[])
    RETURNS TABLE (rel regclass, original regclass, twin name, holder regclass, is_built boolean, build text)
    LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
    SET DateStyle = ISO SET IntervalStyle = postgres SET TimeZone = 'UTC' SET extra_float_digits = 3
    SET bytea_output = hex SET quote_all_identifiers = off SET standard_conforming_strings = on
    -- Each step asks many times, and planning takes longer than answering.
    SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    WITH narrow AS (
        SELECT rel, array_agg(attnum) AS attnums,
               jsonb_object_agg(quote_ident(attname), quote_ident(shadow)) AS shadow_of
        FROM snowflake_internal.shadows(scope) WHERE is_narrow GROUP BY rel
    )
    SELECT n.rel, i.indexrelid::regclass, twin, holder.oid::regclass, built.indisvalid IS TRUE,
           format('CREATE %sINDEX CONCURRENTLY %I ON %s%s', CASE WHEN i.indisunique THEN 'UNIQUE ' END, twin, n.rel,
                  snowflake_internal.on_shadows(definition, n.shadow_of, space.spcname))
    FROM narrow n
    -- OFFSET keeps the conditions below from being tried on every index in the database.
    CROSS JOIN LATERAL (SELECT * FROM pg_index WHERE indrelid = n.rel OFFSET 0) i
    CROSS JOIN LATERAL (SELECT * FROM pg_class WHERE oid = i.indexrelid OFFSET 0) c
    CROSS JOIN pg_get_indexdef(i.indexrelid) definition
    CROSS JOIN snowflake_internal.scaffold_name('index', definition) twin
    LEFT JOIN pg_tablespace space ON space.oid = CASE
        WHEN c.reltablespace <> 0 THEN c.reltablespace
        WHEN current_setting('default_tablespace') <> ''
            THEN (SELECT dattablespace FROM pg_database WHERE datname = current_database()) END
    LEFT JOIN pg_class holder ON (holder.relname, holder.relnamespace) = (twin, c.relnamespace)
    LEFT JOIN pg_index built ON (built.indexrelid, built.indrelid) = (holder.oid, n.rel)
    WHERE NOT snowflake_internal.names_scaffold(c.relname)
      AND (i.indkey::smallint[] && n.attnums OR EXISTS (
          SELECT FROM pg_depend
          WHERE (classid, objid, refclassid, refobjid) = ('pg_class'::regclass, c.oid, 'pg_class'::regclass, n.rel)
            AND refobjsubid = ANY (n.attnums)));
END
$$;
COMMENT ON FUNCTION snowflake_internal.twin_indexes(snowflake_internal.holder[]) IS
    'The indexes that use a narrow column, and their twins on the shadows';

CREATE OR REPLACE FUNCTION snowflake_internal.drop_holder(holder regclass) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('DROP %s %s', CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'INDEX' END, holder)
    FROM pg_class WHERE oid = holder
$$;
COMMENT ON FUNCTION snowflake_internal.drop_holder(regclass) IS
    'The statement that frees the name of a twin index';

-- sql/install/online/constraints.sql

-- Foreign keys and checks get no twins: two foreign keys would each cascade, and fire the users'
-- triggers twice. The swap adds each again as NOT VALID, which is instant and binds every later write.
-- Its comment then says that it is to be validated, which tells it from one that never was valid.

CREATE OR REPLACE FUNCTION snowflake_internal.validation_note() RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'snowflake_convert_plan has yet to validate this constraint. '
$$;
COMMENT ON FUNCTION snowflake_internal.validation_note() IS
    'How the comment of a constraint starts between the swap and its validation';

CREATE OR REPLACE FUNCTION snowflake_internal.remade_constraints(scope snowflake_internal.holder[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid
    FROM snowflake_internal.shadows(scope) s
    JOIN pg_constraint c ON c.conrelid = s.rel AND s.attnum = ANY (c.conkey)
    WHERE s.is_narrow AND c.contype IN ('c', 'f') AND NOT snowflake_internal.names_scaffold(c.conname)
    UNION
    SELECT c.oid
    FROM snowflake_internal.twin_indexes(scope) i JOIN pg_constraint c ON c.conindid = i.original
    WHERE c.contype = 'f'
$$;
COMMENT ON FUNCTION snowflake_internal.remade_constraints(snowflake_internal.holder[]) IS
    'The foreign keys and checks that the swap drops and adds again';

CREATE OR REPLACE FUNCTION snowflake_internal.validations(scope snowflake_internal.holder[])
    RETURNS TABLE (label text, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT label, ARRAY[
               format('ALTER TABLE %s VALIDATE CONSTRAINT %I', c.conrelid::regclass, c.conname),
               format('COMMENT ON CONSTRAINT %s IS %L', label, substr(remark, length(note) + 1))]
    FROM pg_constraint c
    LEFT JOIN pg_description d ON (d.objoid, d.classoid) = (c.oid, 'pg_constraint'::regclass),
    snowflake_internal.validation_note() note,
    LATERAL (SELECT format('%I ON %s', c.conname, c.conrelid::regclass), d.description) parts (label, remark)
    WHERE c.convalidated AND c.oid IN (SELECT snowflake_internal.remade_constraints(scope))
       OR starts_with(remark, note)
          AND ARRAY[c.conrelid, c.confrelid] && ARRAY(SELECT rel::oid FROM unnest(scope))
$$;
COMMENT ON FUNCTION snowflake_internal.validations(snowflake_internal.holder[]) IS
    'The constraints that are, or will be, waiting for validation after the swap';

-- sql/install/online/prepare.sql

-- Adding the shadows, and taking them away again. Each list is run in one transaction, under lock.

-- It adds only what is missing, so it also mends a copier that was disabled or dropped.
CREATE OR REPLACE FUNCTION snowflake_internal.prepare_statements(scope snowflake_internal.holder[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (
        SELECT s.*, c.relnamespace::regnamespace AS schema, c.relowner::regrole AS owner,
               coalesce(s.copier_function::text, format('%s.%I()', c.relnamespace::regnamespace,
                   snowflake_internal.scaffold_name('copy', c.oid || ' ' || s.attname))) AS function,
               format(CASE WHEN s.is_required THEN '%1$I IS NOT NULL AND %1$I OPERATOR(pg_catalog.=) %2$I'
                           ELSE '(%1$I OPERATOR(pg_catalog.=) %2$I) IS TRUE OR %1$I IS NULL AND %2$I IS NULL'
                      END, s.shadow, s.attname) AS equality
        FROM snowflake_internal.shadows(scope) s JOIN pg_class c ON c.oid = s.rel WHERE s.is_narrow
    ),
    publication AS (
        SELECT * FROM (SELECT DISTINCT rel FROM shadow) tables, snowflake_internal.publications(rel)
    ),
    list (stage, statements) AS (
        SELECT 1, ARRAY[remove, hide] FROM publication WHERE NOT has_list
        UNION ALL
        SELECT 2, ARRAY[format('ALTER TABLE %s ADD COLUMN %I bigint', rel, shadow)]
        FROM shadow WHERE shadow_attnum IS NULL
        UNION ALL
        SELECT 3, ARRAY[
            -- %I would leave bare the words that only PL/pgSQL reserves, such as "by".
            format('CREATE FUNCTION %s RETURNS pg_catalog.trigger LANGUAGE plpgsql AS %L', function,
                   format('BEGIN NEW.%I := NEW."%s"; RETURN NEW; END', shadow, replace(attname, '"', '""'))),
            format('ALTER FUNCTION %s OWNER TO %s', function, owner)]
        FROM shadow WHERE copier_function IS NULL
        UNION ALL
        -- ALWAYS, for sessions in the replica role, such as a subscription's.
        SELECT 4, ARRAY[
            format('CREATE OR REPLACE TRIGGER %I BEFORE INSERT OR UPDATE ON %s FOR EACH ROW '
                   'WHEN ((NEW.%I OPERATOR(pg_catalog.=) NEW.%I) IS NOT TRUE) EXECUTE FUNCTION %s(%s)',
                   copier, rel, shadow, attname, left(function, -2),
                   (SELECT string_agg(quote_literal(pubname), ', ') FROM publication p
                    WHERE p.rel = s.rel AND had_no_list)),
            format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', rel, copier)]
        FROM shadow s
        UNION ALL
        -- The proof from before the column's NOT NULL was set or dropped.
        SELECT 5, ARRAY[format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname)]
        FROM shadow JOIN pg_constraint ON conrelid = rel AND shadow_attnum = ANY (conkey)
        WHERE NOT has_proof AND snowflake_internal.names_scaffold(conname)
        UNION ALL
        SELECT 6, ARRAY[format('ALTER TABLE %s ADD CONSTRAINT %I CHECK (%s) NOT VALID', rel, proof, equality)]
        FROM shadow WHERE NOT has_proof
        UNION ALL
        SELECT 7, ARRAY[format('CREATE SEQUENCE %s.%I', schema, twin),
                        format('ALTER SEQUENCE %s.%I OWNER TO %s', schema, twin, owner),
                        format('ALTER SEQUENCE %s.%I OWNED BY %s.%I', schema, twin, rel, shadow)]
        FROM snowflake_internal.twin_indexes(scope)
        JOIN (SELECT DISTINCT ON (rel) * FROM shadow ORDER BY rel, attnum) first_shadow USING (rel)
        WHERE holder IS NULL
    )
    SELECT ARRAY(SELECT sql FROM list, unnest(statements) WITH ORDINALITY one (sql, place)
                 ORDER BY stage, statements, place)
$$;
COMMENT ON FUNCTION snowflake_internal.prepare_statements(snowflake_internal.holder[]) IS
    'The statements that add the shadows and keep them equal';

CREATE OR REPLACE FUNCTION snowflake_internal.drop_copier_statements(scope snowflake_internal.holder[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT unnest(ARRAY[format('DROP TRIGGER %I ON %s', copier, rel), format('DROP FUNCTION %s', copier_function)])
        FROM snowflake_internal.shadows(scope) WHERE copier_function IS NOT NULL)
$$;
COMMENT ON FUNCTION snowflake_internal.drop_copier_statements(snowflake_internal.holder[]) IS
    'The statements that drop the copiers';

-- A shadow takes its proof, the twin indexes and the holders of their names with it.
CREATE OR REPLACE FUNCTION snowflake_internal.undo_statements(scope snowflake_internal.holder[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope) WHERE shadow_attnum IS NOT NULL)
    SELECT ARRAY(
        SELECT unnest(ARRAY[remove, restore])
        FROM (SELECT rel, count(*) AS shadows FROM shadow GROUP BY rel) tables, snowflake_internal.publications(rel)
        -- Unless the table has shadows of another key left to hide.
        WHERE has_list AND had_no_list AND shadows = (
            SELECT count(*) FROM pg_attribute WHERE attrelid = rel AND snowflake_internal.names_scaffold(attname))
    ) || snowflake_internal.drop_copier_statements(scope)
      || ARRAY(SELECT format('ALTER TABLE %s DROP COLUMN %I', rel, shadow) FROM shadow)
$$;
COMMENT ON FUNCTION snowflake_internal.undo_statements(snowflake_internal.holder[]) IS
    'The statements that drop the shadows with all that was built on them';

-- sql/install/online/backfill.sql

-- Filling the shadows of the rows that were there before the copier.

-- The triggers and rules that an UPDATE of a shadow could set off. Those enabled as 'O' are silent
-- in the replica role, those as 'R' outside it, and those as 'A' never. Once a table has a BEFORE
-- UPDATE trigger, such as the copier, every UPDATE counts as one of its generated columns.
CREATE OR REPLACE FUNCTION snowflake_internal.update_reactions(rel regclass) RETURNS TABLE (object text, enabled "char")
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT pg_describe_object(tableoid, oid, 0), tgenabled FROM pg_trigger
    WHERE tgrelid = rel AND tgtype & 16 <> 0 AND tgenabled <> 'D'
      AND (tgattr = '' OR tgattr::smallint[] && ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = rel AND attgenerated <> ''))
      AND NOT tgisinternal AND NOT snowflake_internal.names_scaffold(tgname)
    UNION ALL
    SELECT pg_describe_object(tableoid, oid, 0), ev_enabled FROM pg_rewrite
    WHERE ev_class = rel AND ev_type = '2' AND ev_enabled <> 'D'
$$;
COMMENT ON FUNCTION snowflake_internal.update_reactions(regclass) IS
    'The users'' triggers and rules that a backfill must not fire';

-- Whether these pages are now filled. It skips locked rows, because it would hold up others, or
-- deadlock, if it waited for one while holding the rest.
CREATE OR REPLACE FUNCTION snowflake_internal.fill_pages(rel regclass, columns name[], pages int8range, callers_path text)
    RETURNS boolean
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
    SET row_security = off SET lock_timeout = '50ms' SET enable_seqscan = off SET enable_tidscan = on SET jit = off
AS $$
DECLARE
    assignments text;
    unfilled text;
    modes "char"[];
    role text;
    is_filled boolean;
BEGIN
    SELECT string_agg(format('%I = %I', shadow, attname), ', '),
           format('FROM ONLY %s WHERE ctid OPERATOR(pg_catalog.>=) ''(%s,0)'' AND ctid OPERATOR(pg_catalog.<) ''(%s,0)'' AND (%s)',
                  rel, lower(pages), upper(pages),
                  string_agg(format('%I IS NULL AND %I IS NOT NULL', shadow, attname), ' OR '))
    INTO assignments, unfilled
    FROM unnest(columns) attname, snowflake_internal.scaffold_name(attname, attname) shadow;

    -- Asked in every batch, and under the lock, because a backfill can outlast a deployment.
    EXECUTE snowflake_internal.lock_statement(rel, 'ROW EXCLUSIVE');
    modes := ARRAY(SELECT enabled FROM snowflake_internal.update_reactions(rel));
    IF 'A' = ANY (modes) OR modes @> '{O,R}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot backfill %s without firing its triggers or rules', rel),
            HINT = 'snowflake_convert_plan names them.';
    END IF;
    role := CASE WHEN 'O' = ANY (modes) THEN 'replica' WHEN 'R' = ANY (modes) THEN 'origin' END;
    IF role <> current_setting('session_replication_role') THEN
        PERFORM set_config('session_replication_role', role, true);
    END IF;

    PERFORM snowflake_internal.run(format(
        'UPDATE ONLY %s SET %s WHERE ctid OPERATOR(pg_catalog.=) ANY (ARRAY(SELECT ctid %s FOR NO KEY UPDATE SKIP LOCKED))',
        rel, assignments, unfilled), callers_path);
    EXECUTE format('SELECT NOT EXISTS (SELECT %s)', unfilled) INTO is_filled;
    RETURN is_filled;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION snowflake_internal.fill_pages(regclass, name[], int8range, text) IS
    'Fills the shadows in a range of pages, but for locked rows';

-- It goes through the pages that are left, and round again for those with locked rows.
-- A writer may have to wait for one batch, so their size is adjusted to take under 100 ms.
CREATE OR REPLACE FUNCTION snowflake_internal.fill_batch(
    rel regclass, columns name[], total bigint, callers_path text,
    INOUT pages_left int8multirange, INOUT next_page bigint, INOUT batch_size integer)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    reports CONSTANT integer := CASE WHEN total > 100000 THEN 100 ELSE 10 END;
    batch int8range;
    started timestamptz;
    done bigint;
BEGIN
    IF next_page >= upper(pages_left) THEN
        RAISE NOTICE 'backfill of %: waiting for locked rows', rel;
        PERFORM pg_sleep(1);
        next_page := 0;
    END IF;
    batch := (SELECT min_range FROM unnest(pages_left - int8multirange(int8range(0, next_page))) min_range
              ORDER BY 1 LIMIT 1);
    batch := batch * int8range(NULL, lower(batch) + batch_size);
    next_page := upper(batch);

    started := clock_timestamp();
    IF snowflake_internal.fill_pages(rel, columns, batch, callers_path) THEN
        pages_left := pages_left - int8multirange(batch);
        done := total - (SELECT coalesce(sum(upper(pages) - lower(pages)), 0) FROM unnest(pages_left) pages);
        IF done * reports / total > (done - (upper(batch) - lower(batch))) * reports / total THEN
            RAISE NOTICE 'backfill of %: % of % pages (% %%)', rel, done, total, done * 100 / total;
        END IF;
    END IF;
    batch_size := CASE WHEN clock_timestamp() - started > '100 ms' THEN greatest(batch_size / 2, 1)
                       WHEN clock_timestamp() - started < '40 ms' THEN least(batch_size * 2, 64)
                       ELSE batch_size END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.fill_batch(regclass, name[], bigint, text, int8multirange, bigint, integer) IS
    'Fills the next batch of a backfill, and reports progress';

-- Of the given transactions, or of all if NULL. One whose snapshot is older than the backfill would,
-- after the swap, read the rows from before it and find their keys NULL.
CREATE OR REPLACE FUNCTION snowflake_internal.snapshot_holders(among text[]) RETURNS text[]
    LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(virtualxid) FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE datname = current_database() AND backend_xmin IS NOT NULL AND virtualxid = virtualtransaction
      AND (among IS NULL OR virtualxid = ANY (among))
      AND pid NOT IN (SELECT pg_backend_pid() UNION SELECT pid FROM pg_stat_progress_vacuum
                      UNION SELECT pid FROM pg_stat_progress_analyze UNION SELECT pid FROM pg_stat_replication)
$$;
COMMENT ON FUNCTION snowflake_internal.snapshot_holders(text[]) IS 'The transactions that hold a snapshot';

-- A procedure that commits can have no SET clause. Rows on later pages were written by the copier.
CREATE OR REPLACE PROCEDURE snowflake_internal.backfill(scope snowflake_internal.holder[], target regclass, callers_path text)
    LANGUAGE plpgsql
AS $$
DECLARE
    total CONSTANT bigint := pg_catalog.pg_relation_size(target)
        OPERATOR(pg_catalog./) pg_catalog.current_setting('block_size')::bigint;
    pages_left pg_catalog.int8multirange := pg_catalog.int8multirange(pg_catalog.int8range(0, total));
    next_page bigint := 0;
    batch_size integer := 4;
    columns pg_catalog.name[];
    proofs pg_catalog.text[];
    readers pg_catalog.text[];
    is_told boolean := false;
BEGIN
    SELECT pg_catalog.array_agg(attname),
           pg_catalog.array_agg(pg_catalog.format('ALTER TABLE %s VALIDATE CONSTRAINT %I', rel, proof))
    INTO columns, proofs
    FROM snowflake_internal.shadows(scope) WHERE is_narrow AND rel::pg_catalog.oid OPERATOR(pg_catalog.=) target::pg_catalog.oid;
    WHILE NOT pg_catalog.isempty(pages_left) LOOP
        SELECT * INTO pages_left, next_page, batch_size
        FROM snowflake_internal.fill_batch(target, columns, total, callers_path, pages_left, next_page, batch_size);
        COMMIT AND CHAIN;
    END LOOP;
    LOOP
        readers := snowflake_internal.snapshot_holders(readers);
        EXIT WHEN readers IS NULL;
        IF NOT is_told THEN
            RAISE NOTICE 'backfill of %: waiting for older transactions to end', target;
            is_told := true;
        END IF;
        PERFORM pg_catalog.pg_sleep(0.1);
        COMMIT AND CHAIN;
    END LOOP;
    PERFORM snowflake_internal.run_all(proofs, callers_path);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.backfill(snowflake_internal.holder[], regclass, text) IS
    'Fills a table''s shadows in batches, and proves them equal to their columns';

-- sql/install/online/swap_statements.sql

-- The statements that put the shadows in their columns' place. None of them reads a row.

-- The key's own sequence, and those of identities. As with ALTER COLUMN TYPE, the serial of a
-- referring column keeps its type. Some tools make a bigint sequence with integer's MAXVALUE.
CREATE OR REPLACE FUNCTION snowflake_internal.widened_sequences(scope snowflake_internal.holder[]) RETURNS SETOF regclass
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT seqrelid::regclass FROM pg_sequence
    WHERE (seqtypid <> 'bigint'::regtype OR seqmax IN (32767, 2147483647)) AND seqrelid IN (
        SELECT seq FROM snowflake_internal.sources(scope)
        UNION
        SELECT objid FROM snowflake_internal.shadows(scope) JOIN pg_depend
            ON (classid, refclassid, refobjid, refobjsubid, deptype)
             = ('pg_class'::regclass, 'pg_class'::regclass, rel, attnum, 'i'))
$$;
COMMENT ON FUNCTION snowflake_internal.widened_sequences(snowflake_internal.holder[]) IS 'The sequences that the swap widens';

CREATE OR REPLACE FUNCTION snowflake_internal.remade_statistics(scope snowflake_internal.holder[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT objid FROM unnest(scope) JOIN pg_depend
        ON (classid, refclassid, refobjid, refobjsubid) = ('pg_statistic_ext'::regclass, 'pg_class'::regclass, rel, attnum)
    WHERE is_narrow
$$;
COMMENT ON FUNCTION snowflake_internal.remade_statistics(snowflake_internal.holder[]) IS
    'The extended statistics that go with the old columns';

-- What belongs to a column itself. The stages are those of swap_statements.
CREATE OR REPLACE FUNCTION snowflake_internal.column_swaps(scope snowflake_internal.holder[])
    RETURNS TABLE (stage integer, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH old AS (
        SELECT s.*, a.attidentity, format('ALTER TABLE %s ALTER COLUMN %I', rel, shadow) AS alter_shadow
        FROM snowflake_internal.shadows(scope) s
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (s.rel, s.attnum) WHERE is_narrow
    ),
    owned AS (
        SELECT old.*, q.*, c.relacl, d.deptype = 'i' AS is_identity, c.oid::regclass AS seq,
               c.relnamespace::regnamespace AS schema, snowflake_internal.scaffold_name('old', c.oid::text) AS retired
        FROM old
        JOIN pg_depend d ON (d.classid, d.refclassid, d.refobjid, d.refobjsubid)
                          = ('pg_class'::regclass, 'pg_class'::regclass, rel, attnum)
        JOIN pg_sequence q ON q.seqrelid = d.objid JOIN pg_class c ON c.oid = d.objid
    )
    -- While the proof is there to spare it the scan.
    SELECT 2, CASE WHEN c.oid IS NULL THEN ARRAY[alter_shadow || ' SET NOT NULL'] ELSE ARRAY[
        -- From 18, it is a constraint with a name.
        format('ALTER TABLE %s RENAME CONSTRAINT %I TO %I', rel, conname, snowflake_internal.scaffold_name('old', conname)),
        format('ALTER TABLE %s ADD CONSTRAINT %I NOT NULL %I%s', rel, conname, shadow,
               CASE WHEN connoinherit THEN ' NO INHERIT' END),
        format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, rel, obj_description(c.oid, 'pg_constraint'))] END
    FROM old LEFT JOIN pg_constraint c ON (conrelid, conkey, contype) = (rel, ARRAY[attnum], 'n')
    WHERE is_required
    UNION ALL
    SELECT 3, ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%I', seq, rel, shadow)] FROM owned WHERE NOT is_identity
    UNION ALL
    -- An identity can't move to another column, so it gets a new sequence that carries on from the old.
    SELECT 3, ARRAY[
        format('ALTER SEQUENCE %s RENAME TO %I', seq, retired),
        format('%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %sCYCLE)',
               alter_shadow, CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seq,
               seqstart, seqincrement, seqmin, seqmax, seqcache, CASE WHEN NOT seqcycle THEN 'NO ' END),
        format('SELECT pg_catalog.setval(%L::pg_catalog.regclass, last_value, is_called) FROM %s.%I', seq, schema, retired)]
        || snowflake_internal.comment_statements('pg_class', seq) || snowflake_internal.grant_statements(seq, NULL, relacl)
    FROM owned WHERE is_identity
    UNION ALL
    SELECT 4, ARRAY[
        format('ALTER TABLE %s DROP COLUMN %I', rel, attname),
        format('ALTER TABLE %s RENAME COLUMN %I TO %I', rel, shadow, attname),
        (SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', rel, attname, pg_get_expr(adbin, rel))
         FROM pg_attrdef WHERE (adrelid, adnum) = (rel, attnum))]
    FROM old
    UNION ALL
    SELECT DISTINCT 6, ARRAY(
        SELECT statement
        FROM unnest(snowflake_internal.column_statements(rel) || snowflake_internal.comment_statements('pg_class', rel)) statement
        WHERE NOT snowflake_internal.names_scaffold(statement))
    FROM old
$$;
COMMENT ON FUNCTION snowflake_internal.column_swaps(snowflake_internal.holder[]) IS
    'The statements that replace each column with its shadow';

CREATE OR REPLACE FUNCTION snowflake_internal.index_swaps(scope snowflake_internal.holder[])
    RETURNS TABLE (stage integer, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH twin AS (SELECT * FROM snowflake_internal.twin_indexes(scope))
    -- The twins, and the holders of their names, whose originals have been dropped or changed since.
    SELECT DISTINCT 1, ARRAY[snowflake_internal.drop_holder(c.oid)]
    FROM snowflake_internal.shadows(scope) s
    JOIN pg_depend d ON (d.classid, d.refclassid, d.refobjid, d.refobjsubid)
                      = ('pg_class'::regclass, 'pg_class'::regclass, s.rel, s.shadow_attnum)
    JOIN pg_class c ON c.oid = d.objid
    WHERE snowflake_internal.names_scaffold(c.relname) AND c.relname NOT IN (SELECT twin FROM twin)
    UNION ALL
    SELECT 5,
        ARRAY(SELECT format('ALTER TABLE %s RENAME COLUMN %I TO %I', holder, new.attname, old.attname)
              FROM pg_attribute old JOIN pg_attribute new USING (attnum)
              WHERE (old.attrelid, new.attrelid) = (original, holder) AND old.attname <> new.attname)
        || ARRAY[
            format('ALTER INDEX %s RENAME TO %I', holder, c.relname),
            CASE WHEN k.oid IS NOT NULL THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %I', rel, k.conname,
                CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, c.relname) END]
        || snowflake_internal.index_properties(original) || snowflake_internal.comment_statements('pg_constraint', k.oid)
    FROM twin JOIN pg_class c ON c.oid = original
    LEFT JOIN pg_constraint k ON k.conindid = original AND k.contype IN ('p', 'u')
$$;
COMMENT ON FUNCTION snowflake_internal.index_swaps(snowflake_internal.holder[]) IS
    'The statements that replace each index with its twin';

-- Stages: 1 clears the way, 2 and 3 equip the shadows, 4 exchanges the columns, 5 the indexes,
-- and 6 puts back what went with the old columns.
CREATE OR REPLACE FUNCTION snowflake_internal.swap_statements(scope snowflake_internal.holder[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET extra_float_digits = 3 SET DateStyle = ISO SET IntervalStyle = postgres
AS $$
    WITH remade AS (
        SELECT c.*, c.conrelid::regclass AS rel, obj_description(c.oid, 'pg_constraint') AS remark
        FROM pg_constraint c WHERE c.oid IN (SELECT snowflake_internal.remade_constraints(scope))
    ),
    list (stage, statements) AS (
        SELECT * FROM snowflake_internal.column_swaps(scope)
        UNION ALL
        SELECT * FROM snowflake_internal.index_swaps(scope)
        UNION ALL
        SELECT 1, ARRAY[format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname)] FROM remade
        UNION ALL
        -- Foreign keys act in the order in which they were made, and a DELETE may need one's cascade
        -- to come before another's check.
        SELECT 6, array_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', rel, conname, pg_get_constraintdef(oid),
                                   CASE WHEN convalidated THEN ' NOT VALID' END) ORDER BY oid)
               || array_agg(format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, rel,
                                   concat(CASE WHEN convalidated THEN snowflake_internal.validation_note() END, remark)))
        FROM remade
        UNION ALL
        SELECT 6, pg_get_statisticsobjdef(x) || snowflake_internal.statistics_properties(x)
        FROM snowflake_internal.remade_statistics(scope) x
    )
    SELECT ARRAY(SELECT sql FROM list, unnest(statements) WITH ORDINALITY one (sql, place)
                 WHERE sql IS NOT NULL ORDER BY stage, statements COLLATE "C", place)
$$;
COMMENT ON FUNCTION snowflake_internal.swap_statements(snowflake_internal.holder[]) IS
    'The statements of the swap, but for those on dependants';

-- sql/install/online/swap.sql

-- The swap, which is one transaction.

CREATE OR REPLACE FUNCTION snowflake_internal.swap_locks(scope snowflake_internal.holder[]) RETURNS regclass[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT usual || ARRAY(
        SELECT conrelid::regclass FROM pg_constraint WHERE oid IN (SELECT snowflake_internal.remade_constraints(scope))
        UNION SELECT snowflake_internal.widened_sequences(scope)
        EXCEPT SELECT unnest(usual))
    FROM snowflake_internal.relations_to_lock(scope) usual
$$;
COMMENT ON FUNCTION snowflake_internal.swap_locks(snowflake_internal.holder[]) IS 'The relations that the swap locks';

-- The caller keeps out changes to the tables' schema. `path` comes from safe_path(). It returns the
-- statements that should wait until the locks are gone.
CREATE OR REPLACE FUNCTION snowflake_internal.swap(scope snowflake_internal.holder[], path text) RETURNS text[]
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    tables CONSTANT regclass[] := ARRAY(SELECT DISTINCT rel FROM unnest(scope) WHERE is_narrow);
    afterwards CONSTANT text[] := ARRAY(
        SELECT DISTINCT format('ANALYZE %s', stxrelid::regclass) FROM pg_statistic_ext
        WHERE oid IN (SELECT snowflake_internal.remade_statistics(scope)));
    clearing text[];
    republishing text[];
    dropping text[];
    recreating text[];
BEGIN
    -- The shadows and the twins keep their statistics, so no query is planned without any.
    PERFORM snowflake_internal.run(format('ANALYZE %s', rel), path) FROM unnest(tables) rel;
    SELECT array_agg(remove), array_agg(restore) INTO clearing, republishing
    FROM unnest(tables) rel, snowflake_internal.publications(rel);
    clearing := clearing || snowflake_internal.drop_copier_statements(scope)
        || ARRAY(SELECT format('ALTER SEQUENCE %s AS bigint%s', seq,
                               CASE WHEN seqmax IN (32767, 2147483647) THEN ' MAXVALUE 9223372036854775807' END)
                 FROM snowflake_internal.widened_sequences(scope) seq JOIN pg_sequence ON seqrelid = seq);

    PERFORM snowflake_internal.lock_all(snowflake_internal.swap_locks(scope), 'ACCESS EXCLUSIVE', path);
    -- Writers are waiting now, so failing is better than waiting for something that wasn't foreseen.
    SET LOCAL lock_timeout = '200ms';
    PERFORM snowflake_internal.run_all(clearing, path);
    SELECT array_agg(sql ORDER BY step) FILTER (WHERE phase = 'drop'), array_agg(sql ORDER BY step) FILTER (WHERE phase <> 'drop')
    INTO dropping, recreating FROM snowflake_internal.dependant_statements(scope);
    PERFORM snowflake_internal.run_in_phase('recreate', statement, path)
    FROM unnest(dropping || snowflake_internal.swap_statements(scope) || recreating || republishing) statement;
    RETURN afterwards;
END
$$;
COMMENT ON FUNCTION snowflake_internal.swap(snowflake_internal.holder[], text) IS
    'Puts the shadows in their columns'' place';

-- sql/install/online/findings/tables.sql

-- Tables, columns and indexes that can't be converted online. Each `problem` continues its `object`.

CREATE OR REPLACE FUNCTION snowflake_internal.online_table_obstacles(scope snowflake_internal.holder[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH widened AS (
        SELECT c.*, c.oid::regclass AS rel FROM pg_class c WHERE c.oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow)
    ),
    remade AS (SELECT * FROM pg_constraint WHERE oid IN (SELECT snowflake_internal.remade_constraints(scope)))
    SELECT 'table ' || oid::regclass, 'is partitioned, or is a partition',
           'Use snowflake_convert: its indexes and foreign keys cannot be remade without blocking writers.'
    FROM pg_class WHERE (relkind = 'p' OR relispartition)
      AND oid IN (SELECT rel FROM widened UNION SELECT unnest(ARRAY[conrelid, confrelid]) FROM remade)
    UNION ALL
    SELECT 'table ' || rel, 'inherits or is inherited', 'Use snowflake_convert.'
    FROM widened WHERE relkind = 'r' AND NOT relispartition AND EXISTS (SELECT FROM pg_inherits WHERE rel IN (inhrelid, inhparent))
$$;
COMMENT ON FUNCTION snowflake_internal.online_table_obstacles(snowflake_internal.holder[]) IS
    'Tables of a kind that cannot be converted online';

CREATE OR REPLACE FUNCTION snowflake_internal.online_column_obstacles(scope snowflake_internal.holder[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope) WHERE is_narrow)
    SELECT format('column %s.%I', rel, a.attname), 'is generated', 'Use snowflake_convert.'
    FROM shadow s JOIN pg_attribute a ON (a.attrelid, a.attnum) = (rel, s.attnum) WHERE attgenerated <> ''
    UNION ALL
    SELECT pg_describe_object(c.tableoid, c.oid, 0), 'is not valid, so it could reject the backfill of an old row',
           'Validate or drop it.'
    FROM pg_constraint c
    WHERE conrelid IN (SELECT rel FROM shadow WHERE NOT is_proved) AND contype IN ('c', 'n') AND NOT convalidated
      AND to_jsonb(c) ->> 'conenforced' IS DISTINCT FROM 'false' AND NOT snowflake_internal.names_scaffold(conname)
      AND starts_with(obj_description(c.oid, 'pg_constraint'), snowflake_internal.validation_note()) IS NOT TRUE
    UNION ALL
    SELECT format('column %s.%I', attrelid::regclass, attname), 'is the shadow of another conversion',
           'Take that conversion through its swap, or undo it.'
    FROM pg_attribute
    WHERE attrelid IN (SELECT rel FROM snowflake_internal.shadows(scope)) AND snowflake_internal.names_scaffold(attname)
      AND (attrelid, attname) NOT IN (SELECT rel, shadow FROM shadow)
$$;
COMMENT ON FUNCTION snowflake_internal.online_column_obstacles(snowflake_internal.holder[]) IS
    'Columns and checks that stand in the way of a shadow';

CREATE OR REPLACE FUNCTION snowflake_internal.online_index_obstacles(scope snowflake_internal.holder[], path text)
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'index ' || original,
           CASE WHEN indisexclusion THEN 'belongs to an exclusion constraint, which cannot be built concurrently'
                WHEN NOT indimmediate THEN 'belongs to a deferrable constraint, and its twin could not be deferred'
                ELSE 'is invalid' END,
           CASE WHEN indisvalid THEN 'Use snowflake_convert.' ELSE 'Drop or rebuild it.' END
    FROM snowflake_internal.twin_indexes(scope) JOIN pg_index ON indexrelid = original
    WHERE indisexclusion OR NOT indimmediate OR NOT indisvalid
    UNION ALL
    -- The client runs the build, so we can't choose the path under which its names are resolved.
    SELECT 'index ' || original, 'has an expression that could pick up another role''s function or operator',
           'Take the schemas in which other roles have overloaded built-in names out of your search_path.'
    FROM snowflake_internal.twin_indexes(scope) JOIN pg_index ON indexrelid = original,
         format('SELECT pg_catalog.current_schemas(true)') schemas
    WHERE NOT is_built AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
      AND NOT snowflake_internal.ask(schemas, snowflake_internal.safe_path(scope, path))::name[]
              @> snowflake_internal.ask(schemas, path)::name[]
$$;
COMMENT ON FUNCTION snowflake_internal.online_index_obstacles(snowflake_internal.holder[], text) IS
    'Indexes that can have no twin';

-- sql/install/online/findings/rights.sql

CREATE OR REPLACE FUNCTION snowflake_internal.online_rights_obstacles(scope snowflake_internal.holder[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH widened AS (
        SELECT c.*, c.oid::regclass AS rel FROM pg_class c WHERE c.oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow)
    ),
    remade AS (SELECT * FROM pg_constraint WHERE oid IN (SELECT snowflake_internal.remade_constraints(scope)))
    SELECT 'table ' || rel, 'has row-level security that would hide rows from the backfill',
           'Convert as a role with BYPASSRLS.'
    FROM widened WHERE row_security_active(rel)
    UNION ALL
    -- An owner can revoke its own rights, as on a table that is only ever added to.
    SELECT 'table ' || rel, format('does not grant role %I the right to %s, which the backfill needs', current_user, needed),
           'Grant it for the time of the conversion.'
    FROM widened, unnest('{SELECT,UPDATE}'::text[]) needed
    WHERE pg_has_role(relowner, 'USAGE') AND NOT has_table_privilege(rel, needed)
    UNION ALL
    SELECT 'schema ' || relnamespace::regnamespace, format('does not let role %s create objects', relowner::regrole),
           'Grant CREATE on it for the time of the conversion.'
    FROM widened WHERE NOT has_schema_privilege(relowner, relnamespace, 'CREATE') AND current_setting('is_superuser') = 'off'
    UNION ALL
    SELECT 'table ' || c.oid::regclass, format('has a foreign key to remake, and belongs to role %s', relowner::regrole),
           'Convert as a member of that role.'
    FROM pg_class c WHERE c.oid IN (SELECT unnest(ARRAY[conrelid, confrelid]) FROM remade EXCEPT SELECT rel FROM widened)
      AND NOT pg_has_role(relowner, 'USAGE')
    UNION ALL
    SELECT 'sequence ' || seq, format('must be widened, and belongs to role %s', relowner::regrole),
           'Convert as a member of that role.'
    FROM snowflake_internal.widened_sequences(scope) seq JOIN pg_class c ON c.oid = seq
    WHERE NOT pg_has_role(relowner, 'USAGE')
    UNION ALL
    SELECT label, format('has rights that role %s granted', grantor::regrole), 'Convert as a member of that role.'
    FROM (SELECT DISTINCT rel FROM widened) tables JOIN pg_attribute ON attrelid = rel, aclexplode(attacl),
         snowflake_internal.label(rel, attname) label
    WHERE NOT pg_has_role(session_user, grantor, 'MEMBER')
$$;
COMMENT ON FUNCTION snowflake_internal.online_rights_obstacles(snowflake_internal.holder[]) IS
    'The rights that an online conversion needs and the role lacks';

-- sql/install/online/findings/triggers.sql

CREATE OR REPLACE FUNCTION snowflake_internal.online_trigger_obstacles(scope snowflake_internal.holder[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope) WHERE is_narrow),
    reaction AS (
        SELECT r.*, bool_or(enabled = 'O') OVER (PARTITION BY rel) AS needs_replica_role
        FROM (SELECT DISTINCT rel FROM shadow WHERE NOT is_proved) tables, snowflake_internal.update_reactions(rel) r
    ),
    users_trigger AS (
        SELECT t.*, copier, pg_describe_object(t.tableoid, t.oid, 0) AS object
        FROM shadow JOIN pg_trigger t ON tgrelid = rel
        WHERE tgenabled <> 'D' AND NOT tgisinternal AND NOT snowflake_internal.names_scaffold(tgname)
    )
    SELECT object, 'would fire for the backfill, even in the replica role', 'Disable it, or enable it in the usual way.'
    FROM reaction WHERE enabled = 'A' OR enabled = 'R' AND needs_replica_role
    UNION ALL
    SELECT object, 'would fire for the backfill, because this role may not set session_replication_role',
           format('GRANT SET ON PARAMETER session_replication_role TO %I', current_user)
    FROM reaction WHERE enabled = 'O' AND NOT has_parameter_privilege('session_replication_role', 'SET')
    UNION ALL
    -- The bits are those of ROW and BEFORE, and of INSERT or UPDATE.
    SELECT object, 'could change the key after it has been copied, because its name sorts last', 'Rename it.'
    FROM users_trigger WHERE tgtype & 3 = 3 AND tgtype & 20 <> 0 AND tgname > copier
    UNION ALL
    SELECT object, 'inserts whole rows into a table, and would fail with one more column', 'Make it name the columns.'
    FROM users_trigger JOIN pg_proc p ON p.oid = tgfoid,
         (VALUES ('\minsert\s+into\M[^;]*\m(select|values\s*[(])([^;()]|[(][^;()]*[)])*')) pattern (up_to_value)
    -- NEW.*, or ($1).* in dynamic SQL.
    WHERE prosrc ~* (up_to_value || '(\m(new|old)|[(](new|old|[$]1)[)])[.][*]')
       OR EXISTS (SELECT FROM unnest(ARRAY[tgoldtable, tgnewtable]) transition
                  WHERE prosrc ~* (up_to_value || '[*]\s*from\s+"?' || regexp_replace(transition, '\W', '\\\&', 'g') || '\M'))
$$;
COMMENT ON FUNCTION snowflake_internal.online_trigger_obstacles(snowflake_internal.holder[]) IS
    'The triggers and rules that prevent an online conversion';

-- sql/install/online/findings/replication.sql

CREATE OR REPLACE FUNCTION snowflake_internal.online_replication_obstacles(scope snowflake_internal.holder[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH widened AS (
        SELECT c.oid::regclass AS rel, c.*,
               EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate
                       AND (indisreplident OR indisprimary AND relreplident = 'd')) AS has_identity_index
        FROM pg_class c WHERE c.oid IN (SELECT rel FROM snowflake_internal.shadows(scope) WHERE is_narrow)
    ),
    published AS (
        SELECT w.*, p.*, format('publication %I', pubname) AS object,
               EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid) AS has_schemas
        FROM widened w, pg_publication p
        WHERE relpersistence = 'p' AND (
            puballtables OR EXISTS (SELECT FROM pg_publication_rel WHERE (prpubid, prrelid) = (p.oid, rel))
            OR EXISTS (SELECT FROM pg_publication_namespace WHERE (pnpubid, pnnspid) = (p.oid, relnamespace)))
    )
    SELECT object, format('publishes %s, so it cannot hide the shadows of %s from subscribers',
                          CASE WHEN puballtables THEN 'all tables' ELSE 'a whole schema' END, rel),
           'Publish the tables by name.'
    FROM published WHERE puballtables OR has_schemas
    UNION ALL
    SELECT object, format('belongs to role %s', pubowner::regrole), 'Convert as a member of that role.'
    FROM published WHERE NOT pg_has_role(pubowner, 'USAGE')
    UNION ALL
    -- The backfill needs a replica identity, and FULL allows no column list.
    SELECT object, format('publishes updates or deletes of %s, whose replica identity is not an index', rel),
           'Give the table a primary key as its replica identity, or REPLICA IDENTITY USING INDEX.'
    FROM published WHERE NOT has_identity_index AND (pubupdate OR pubdelete AND relreplident = 'f')
    UNION ALL
    -- It would compare whole rows, shadows included, find none, and skip the change.
    SELECT 'table ' || rel, 'is written by a subscription that has no index to identify its rows by',
           'Give the table a primary key, or REPLICA IDENTITY USING INDEX.'
    FROM widened WHERE rel IN (SELECT srrelid FROM pg_subscription_rel)
      AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = rel AND indimmediate AND (indisprimary OR indisreplident))
$$;
COMMENT ON FUNCTION snowflake_internal.online_replication_obstacles(snowflake_internal.holder[]) IS
    'The publications and subscriptions that prevent an online conversion';

-- sql/install/online/findings/dependants.sql

-- What relies on the columns' order, or can't be recreated in an instant.

CREATE OR REPLACE FUNCTION snowflake_internal.online_dependant_obstacles(scope snowflake_internal.holder[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH dependant AS MATERIALIZED (SELECT * FROM snowflake_internal.dependants(scope)),
    widened AS (
        SELECT oid::regclass AS rel, reltype FROM pg_class WHERE oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow)
    )
    SELECT object, 'could not be refreshed without holding up writers', 'Drop it, and create it again after the swap.'
    FROM dependant WHERE kind = 'materialized view'
    UNION ALL
    -- PostgreSQL prints such a definition with a list of aliases, which would then fall on other columns.
    SELECT object, format('takes the columns of %s by position', w.rel), 'Drop it, and create it again after the swap.'
    FROM dependant d, widened w, LATERAL (
        SELECT ev_action::text, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid = d.objid AND kind NOT IN ('policy', 'trigger')
        UNION ALL
        SELECT concat(polqual, polwithcheck), concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
        FROM pg_policy WHERE oid = d.objid AND kind = 'policy'
    ) stored (tree, definition)
    WHERE tree ~ format(':(funcresulttype|row_typeid) %s ', reltype)
       OR definition ~ (regexp_replace(w.rel::text, '\W', '\\\&', 'g') || ' (\w+|"[^"]+")[(]')
    UNION ALL
    SELECT object, format('uses the shadow column %s.%I', rel, shadow),
           'Create it again without that column.'
    FROM snowflake_internal.shadows(scope)
    JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, rel, shadow_attnum),
         snowflake_internal.describe(d.classid, d.objid) object
    WHERE NOT snowflake_internal.names_scaffold(object)
    UNION ALL
    -- Any conversion refuses this for the key itself.
    SELECT object, format('uses the sequence of %s, which the swap replaces', label), 'Drop it, and create it again after the swap.'
    FROM unnest(scope) JOIN pg_depend own ON (own.classid, own.refclassid, own.refobjid, own.refobjsubid, own.deptype)
                                           = ('pg_class'::regclass, 'pg_class'::regclass, rel, attnum, 'i')
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = (own.classid, own.objid),
         snowflake_internal.describe(d.classid, d.objid) object
    WHERE is_narrow AND NOT is_key
$$;
COMMENT ON FUNCTION snowflake_internal.online_dependant_obstacles(snowflake_internal.holder[]) IS
    'The views and the like that the swap cannot carry across';

CREATE OR REPLACE FUNCTION snowflake_internal.find_positional_function(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT 'positional_function', 'warning', object,
           format('%s may take the columns of %s by position.', object, rel),
           'The table will have more columns until the swap, and another order after it. Make the function name them.'
    FROM unnest(scope) JOIN pg_class c ON c.oid = rel,
         format('(\w+[.])?%s\M', regexp_replace(lower(relname), '\W', '\\\&', 'g')) table_name,
         snowflake_internal.user_functions() JOIN pg_proc p ON p.oid = fn,
         snowflake_internal.describe(p.tableoid, p.oid) object
    WHERE is_narrow AND (prorettype = reltype OR code ~ format(
        '\minto\s+%1$s\s+(values|select)\M|(select\s|[.])\s*[*]\s+(into\s[^;]+)?from\s+%1$s', table_name))
$$;
COMMENT ON FUNCTION snowflake_internal.find_positional_function(snowflake_internal.holder[]) IS
    'Functions that may rely on the number or order of a table''s columns';

-- sql/install/online/findings/all.sql

-- The findings of any conversion, but for those that we deal with in another way, and those of an
-- online one.
CREATE OR REPLACE FUNCTION snowflake_internal.online_findings(scope snowflake_internal.holder[], callers_path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    SELECT * FROM snowflake_internal.findings(scope, callers_path)
    WHERE kind NOT IN ('publication', 'refreshed_view', 'unfinished_plan')
    UNION
    SELECT * FROM snowflake_internal.find_positional_function(scope)
    UNION
    SELECT 'online', 'error', object, format('%s %s.', object, problem), hint FROM (
        SELECT * FROM snowflake_internal.online_table_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_column_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_index_obstacles(scope, callers_path)
        UNION SELECT * FROM snowflake_internal.online_rights_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_trigger_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_replication_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_dependant_obstacles(scope)
    ) obstacles
    ORDER BY severity, problem
$$;
COMMENT ON FUNCTION snowflake_internal.online_findings(snowflake_internal.holder[], text) IS
    'What blocks an online conversion, or stops working during or after it';

-- sql/install/online/notices.sql

-- What a user should know before running the steps that remain.

CREATE OR REPLACE FUNCTION snowflake_internal.announce_online(scope snowflake_internal.holder[]) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    it record;
BEGIN
    -- Each row gets a second version, with entries in every index and 8 more bytes a shadow. A twin is
    -- taken to be half as large again as its original.
    FOR it IN
        SELECT rel, pg_relation_size(rel) + pg_indexes_size(rel) + 8 * count(*) * greatest(min(reltuples), 0)::bigint
                    + (SELECT coalesce(sum(pg_relation_size(original)), 0)::bigint * 3 / 2
                       FROM snowflake_internal.twin_indexes(scope) t WHERE t.rel = s.rel) AS bytes
        FROM snowflake_internal.shadows(scope) s JOIN pg_class c ON c.oid = rel
        WHERE NOT is_proved GROUP BY rel ORDER BY rel::text
    LOOP
        RAISE NOTICE '% needs up to about % more space, and at least as much WAL', it.rel, pg_size_pretty(it.bytes);
    END LOOP;
    FOR it IN SELECT format('%s.%I', rel, attname) AS label FROM snowflake_internal.shadows(scope) ORDER BY 1 LOOP
        RAISE NOTICE '% will become the last column at the swap', it.label;
    END LOOP;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    RAISE WARNING 'statements that take columns by position must name them first' USING
        DETAIL = 'Until the swap, SELECT * and COPY have more columns. After it, an INSERT without a column list '
                 'puts values in the wrong columns.';
    RAISE NOTICE 'recycle connection pools after the phases prepare and swap' USING
        DETAIL = 'PostgreSQL rejects a prepared statement whose result type has changed.';
    RAISE NOTICE 'two kinds of write may need a retry' USING
        DETAIL = 'Under REPEATABLE READ or SERIALIZABLE, an update can collide with the backfill. From the phase '
                 'index until the swap, so can two INSERT ... ON CONFLICT that add the same key at the same instant.',
        HINT = 'If yours race like that, run the phases index and swap together.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_online(snowflake_internal.holder[]) IS 'Tells what an online conversion costs';

-- sql/install/online/steps.sql

-- The steps that remain.

-- build: the statement, for the steps that can't run inside a procedure.
CREATE OR REPLACE FUNCTION snowflake_internal.steps(scope snowflake_internal.holder[], undo boolean)
    RETURNS TABLE (step bigint, phase text, lock text, target text, build text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope)),
    narrow AS (SELECT * FROM shadow WHERE is_narrow),
    unprepared AS (
        SELECT FROM narrow WHERE NOT is_prepared
            OR EXISTS (SELECT FROM snowflake_internal.publications(rel) WHERE NOT has_list)
    ),
    twin AS (
        SELECT t.*, c.relkind, i.indisunique FROM snowflake_internal.twin_indexes(scope) t
        JOIN pg_index i ON i.indexrelid = original LEFT JOIN pg_class c ON c.oid = holder WHERE NOT is_built
    ),
    remaining (stage, phase, lock, target, build) AS (
        SELECT 0, 'undo', 'ACCESS EXCLUSIVE', '', NULL FROM shadow WHERE shadow_attnum IS NOT NULL
        UNION
        SELECT 1, 'prepare', 'ACCESS EXCLUSIVE', '', NULL FROM unprepared
        UNION
        SELECT 2, 'backfill', 'SHARE UPDATE EXCLUSIVE', rel::text, NULL FROM narrow WHERE NOT is_proved
        UNION
        -- Unique twins come last, because they can make racing upserts fail for as long as they exist.
        SELECT 3 + indisunique::integer, 'index', CASE relkind WHEN 'i' THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE UPDATE EXCLUSIVE' END,
               original::text, NULL
        FROM twin WHERE holder IS NOT NULL OR EXISTS (SELECT FROM unprepared)
        UNION
        SELECT 3 + indisunique::integer, 'index', 'SHARE UPDATE EXCLUSIVE', original::text, build FROM twin
        UNION
        SELECT 5, 'swap', 'ACCESS EXCLUSIVE', '', NULL FROM narrow
        UNION
        SELECT 6, 'validate', 'SHARE UPDATE EXCLUSIVE', label, NULL FROM snowflake_internal.validations(scope)
        UNION
        SELECT 7, 'switch', 'ACCESS EXCLUSIVE', '', NULL FROM snowflake_internal.sources(scope) WHERE kind <> 'snowflake'
    )
    SELECT row_number() OVER (ORDER BY stage, target COLLATE "C", build NULLS FIRST), phase, lock, target, build
    FROM remaining WHERE (phase = 'undo') = undo
$$;
COMMENT ON FUNCTION snowflake_internal.steps(snowflake_internal.holder[], boolean) IS 'The steps that an online conversion still needs';

CREATE OR REPLACE FUNCTION snowflake_internal.is_due(scope snowflake_internal.holder[], phase text, target text) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    place bigint;
    earlier text;
BEGIN
    IF phase <> ALL ('{undo,prepare,backfill,index,swap,validate,switch}') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('"%s" is not a phase of a conversion', phase);
    END IF;
    SELECT min(s.step) FILTER (WHERE (s.phase, s.target) = (is_due.phase, is_due.target) AND s.build IS NULL),
           min(rtrim(s.phase || ' ' || s.target)) FILTER (WHERE s.step = 1)
    INTO place, earlier FROM snowflake_internal.steps(scope, phase = 'undo') s;
    IF place > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('step "%s" cannot run before step "%s"', rtrim(phase || ' ' || target), earlier),
            HINT = 'Call snowflake_convert_plan again for the steps that remain.';
    ELSIF place IS NULL AND phase = 'undo' AND NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'the swap cannot be undone';
    ELSIF place IS NULL THEN
        RAISE NOTICE 'step "%" is not needed any more, skipping', rtrim(phase || ' ' || target);
    END IF;
    RETURN place IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_due(snowflake_internal.holder[], text, text) IS
    'Whether a step has yet to be done; an error if an earlier one has too';

CREATE OR REPLACE FUNCTION snowflake_internal.plan(tbl regclass, col name, undo boolean, callers_path text)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    scope CONSTANT snowflake_internal.holder[] := snowflake_internal.scope(ARRAY[tbl], ARRAY[col]);
BEGIN
    RETURN QUERY
        SELECT s.step::integer, s.phase, s.lock, coalesce(s.build, format(
                   'CALL snowflake_internal.run_step(%L, %L, %L%s)', tbl, col, s.phase, ', ' || quote_literal(nullif(s.target, ''))))
        FROM snowflake_internal.steps(scope, undo) s ORDER BY s.step;
    IF FOUND AND NOT undo THEN
        PERFORM snowflake_internal.report(
            ARRAY(SELECT snowflake_internal.online_findings(scope, callers_path)), snowflake_internal.label(tbl, col));
        PERFORM snowflake_internal.announce_online(scope);
        PERFORM snowflake_internal.announce_unseen();
    ELSIF NOT FOUND AND undo AND NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow) THEN
        RAISE WARNING '% is already bigint, and a swap cannot be undone', snowflake_internal.label(tbl, col);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.plan(regclass, name, boolean, text) IS 'The work of snowflake_convert_plan';

-- sql/install/online/run_step.sql

-- Running a step. Its text says only which step it is. What it does is worked out when it runs, so a
-- plan that was made days ago can do no harm.

-- Every step but a backfill is one transaction. It returns what is to be run after that has ended.
CREATE OR REPLACE FUNCTION snowflake_internal.run_whole(tbl regclass, col name, phase text, target text, callers_path text)
    RETURNS text[]
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    scope snowflake_internal.holder[];
    tables regclass[] := '{}';
    locked regclass[];
    path text;
    statements text[];
BEGIN
    -- This lock keeps out other steps and changes to the schema, but not writers. So all that can be
    -- worked out beforehand is worked out under it.
    LOOP
        scope := snowflake_internal.scope(ARRAY[tbl], ARRAY[col]);
        locked := tables;
        tables := ARRAY(SELECT DISTINCT rel FROM unnest(scope) JOIN pg_class c ON c.oid = rel
                        WHERE relkind = 'r' AND pg_has_role(relowner, 'USAGE') ORDER BY 1);
        EXIT WHEN tables = locked;
        PERFORM snowflake_internal.lock_all(tables, 'SHARE UPDATE EXCLUSIVE', callers_path);
    END LOOP;
    IF NOT snowflake_internal.is_due(scope, phase, target) THEN
        RETURN NULL;
    ELSIF phase IN ('prepare', 'swap', 'switch') THEN
        PERFORM snowflake_internal.report(
            ARRAY(SELECT one FROM snowflake_internal.online_findings(scope, callers_path) one WHERE severity = 'error'),
            snowflake_internal.label(tbl, col));
    END IF;

    path := snowflake_internal.safe_path(scope, callers_path);
    tables := ARRAY(SELECT DISTINCT rel FROM snowflake_internal.shadows(scope));
    CASE phase
    WHEN 'swap' THEN
        RETURN snowflake_internal.swap(scope, path);
    WHEN 'prepare' THEN
        statements := snowflake_internal.prepare_statements(scope);
    WHEN 'undo' THEN
        statements := snowflake_internal.undo_statements(scope);
    WHEN 'index' THEN
        SELECT ARRAY[snowflake_internal.drop_holder(holder)], ARRAY(SELECT indrelid FROM pg_index WHERE indexrelid = holder)
        INTO statements, tables FROM snowflake_internal.twin_indexes(scope) WHERE original::text = target;
    WHEN 'validate' THEN
        SELECT v.statements, '{}' INTO statements, tables FROM snowflake_internal.validations(scope) v WHERE label = target;
    WHEN 'switch' THEN
        statements := ARRAY(SELECT sql FROM snowflake_internal.statements(scope) ORDER BY step);
        tables := snowflake_internal.relations_to_lock(scope);
    END CASE;
    PERFORM snowflake_internal.lock_all(tables, 'ACCESS EXCLUSIVE', path);
    IF tables <> '{}' THEN
        -- Writers are waiting now, so failing is better than waiting for something that wasn't foreseen.
        SET LOCAL lock_timeout = '200ms';
    END IF;
    PERFORM snowflake_internal.run_all(statements, path);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.run_whole(regclass, name, text, text, text) IS
    'Runs a step that is one transaction';

-- A procedure that commits can have no SET clause.
CREATE OR REPLACE PROCEDURE snowflake_internal.run_step(tbl regclass, col name, phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
DECLARE
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    scope snowflake_internal.holder[];
    afterwards pg_catalog.text[];
BEGIN
    -- This fails in a transaction block, which would keep the locks. And at a higher isolation level,
    -- we would see the catalog as it was before we had them.
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    col := snowflake_internal.column_meant(tbl, col);
    IF phase OPERATOR(pg_catalog.=) 'backfill' THEN
        scope := snowflake_internal.scope(ARRAY[tbl], ARRAY[col]);
        IF snowflake_internal.is_due(scope, phase, target) THEN
            CALL snowflake_internal.backfill(scope, target::pg_catalog.regclass, callers_path);
        END IF;
    ELSE
        afterwards := snowflake_internal.run_whole(tbl, col, phase, target, callers_path);
        COMMIT;
        PERFORM snowflake_internal.run_all(afterwards, callers_path);
    END IF;
END
$$;
COMMENT ON PROCEDURE snowflake_internal.run_step(regclass, name, text, text) IS
    'Runs one step of snowflake_convert_plan, if it is the next';

-- sql/install/online/snowflake_convert_plan.sql

CREATE OR REPLACE FUNCTION snowflake_convert_plan(tbl regclass, col name, undo boolean DEFAULT false)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
AS $$
BEGIN
    RETURN QUERY SELECT * FROM snowflake_internal.plan(
        tbl, snowflake_internal.column_meant(tbl, col), undo, pg_catalog.current_setting('search_path'));
END
$$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name, boolean) IS
    'The steps that move a column to snowflake_next() while its table is in use';

-- sql/install/retired.sql

-- The names of 0.1.0's helpers. After GRANT or REVOKE ... ON ALL FUNCTIONS, a dump made with 0.1.0
-- names each of them, and could not be restored if they were gone.
DO $$
DECLARE
    helper pg_catalog.text;
BEGIN
    FOREACH helper IN ARRAY ARRAY[
        '_snowflake_announce(regclass, name)', '_snowflake_check_rejects(oid, name, bigint)',
        '_snowflake_column(regclass, name)', '_snowflake_destinations(regclass, name, bigint)',
        '_snowflake_partition_ranges(regclass)', '_snowflake_schema_blockers(regclass, name)',
        '_snowflake_scope(regclass, name)', '_snowflake_slices(text, timestamptz, timestamptz, interval)',
        '_snowflake_sources(regclass, name)', '_snowflake_statements(regclass, name)',
        '_snowflake_value_blockers(regclass, name)']
    LOOP
        EXECUTE pg_catalog.format($create$
            CREATE FUNCTION %1$s RETURNS void LANGUAGE plpgsql AS $body$
                BEGIN RAISE feature_not_supported USING MESSAGE = 'this helper of pg_snowflake 0.1.0 is retired'; END
            $body$;
            COMMENT ON FUNCTION %1$s IS 'Internal: unused, but old dumps may grant rights on it'
        $create$, helper);
    END LOOP;
END
$$;

-- sql/install/helper_rights.sql

-- This file comes last. Whoever may use a public function or view must be able to run its helpers,
-- even where default privileges withhold new functions. They run with the caller's own rights.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA snowflake_internal TO PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_lease_until() TO PUBLIC;
