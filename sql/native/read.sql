-- Reading IDs. The form with a layout is IMMUTABLE; the other uses the database's, and is STABLE.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_decode';
CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint, layout text,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_decode';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_time(id bigint) RETURNS timestamptz
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT @extschema@._snowflake_plan_time
    AS 'MODULE_PATHNAME', 'pg_snowflake_time';
CREATE OR REPLACE FUNCTION @extschema@.snowflake_time(id bigint, layout text) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@._snowflake_plan_time
    AS 'MODULE_PATHNAME', 'pg_snowflake_time';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(
    created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer)
    RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_compose';
CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(
    created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer, layout text)
    RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_compose';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_fold(request internal) RETURNS internal
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_fold';
COMMENT ON FUNCTION @extschema@._snowflake_fold(internal) IS 'Internal: works out constant IDs for the planner';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_min(at timestamptz) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT @extschema@._snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_min';
CREATE OR REPLACE FUNCTION @extschema@.snowflake_min(at timestamptz, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_min';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_max(at timestamptz) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT @extschema@._snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_max';
CREATE OR REPLACE FUNCTION @extschema@.snowflake_max(at timestamptz, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_max';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_period_min(period tstzrange) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT @extschema@._snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_period_min';
CREATE OR REPLACE FUNCTION @extschema@._snowflake_period_min(period tstzrange, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_period_min';
COMMENT ON FUNCTION @extschema@._snowflake_period_min(tstzrange) IS 'Internal: the first ID of a period';
COMMENT ON FUNCTION @extschema@._snowflake_period_min(tstzrange, text) IS
    'Internal: the first ID of a period, in the given layout';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_period_max(period tstzrange) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT @extschema@._snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_period_max';
CREATE OR REPLACE FUNCTION @extschema@._snowflake_period_max(period tstzrange, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_period_max';
COMMENT ON FUNCTION @extschema@._snowflake_period_max(tstzrange) IS 'Internal: the last ID of a period';
COMMENT ON FUNCTION @extschema@._snowflake_period_max(tstzrange, text) IS
    'Internal: the last ID of a period, in the given layout';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_info(
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint,
    OUT ids_per_second double precision)
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_layout_info';
CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_info(layout text,
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint,
    OUT ids_per_second double precision)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_layout_info';

-- These must be inlined to reach indexes and partitions, which STRICT or a SET clause would prevent.
-- A RETURN body binds its names now, so the caller's search_path doesn't matter.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_during(id bigint, period tstzrange) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN id >= @extschema@._snowflake_period_min(period) AND id <= @extschema@._snowflake_period_max(period);
CREATE OR REPLACE FUNCTION @extschema@.snowflake_during(id bigint, period tstzrange, layout text) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN id >= @extschema@._snowflake_period_min(period, layout) AND id <= @extschema@._snowflake_period_max(period, layout);
