-- Reading IDs. The form with a layout is IMMUTABLE; the other uses the database's, and is STABLE.

CREATE FUNCTION snowflake_decode(id bigint,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_decode';
CREATE FUNCTION snowflake_decode(id bigint, layout text,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_decode';
COMMENT ON FUNCTION snowflake_decode(bigint) IS 'The fields of an ID';
COMMENT ON FUNCTION snowflake_decode(bigint, text) IS 'The fields of an ID, in the given layout';

CREATE FUNCTION snowflake_time(id bigint) RETURNS timestamptz
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_plan_time
    AS 'MODULE_PATHNAME', 'pg_snowflake_time';
CREATE FUNCTION snowflake_time(id bigint, layout text) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT _snowflake_plan_time
    AS 'MODULE_PATHNAME', 'pg_snowflake_time';
COMMENT ON FUNCTION snowflake_time(bigint) IS 'The time of an ID';
COMMENT ON FUNCTION snowflake_time(bigint, text) IS 'The time of an ID, in the given layout';

CREATE FUNCTION snowflake_compose(
    created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer)
    RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_compose';
CREATE FUNCTION snowflake_compose(
    created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer, layout text)
    RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_compose';
COMMENT ON FUNCTION snowflake_compose(timestamptz, integer, integer, integer) IS
    'The ID with these fields';
COMMENT ON FUNCTION snowflake_compose(timestamptz, integer, integer, integer, text) IS
    'The ID with these fields, in the given layout';

CREATE FUNCTION _snowflake_fold(request internal) RETURNS internal
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_fold';
COMMENT ON FUNCTION _snowflake_fold(internal) IS 'Internal: works out constant IDs for the planner';

CREATE FUNCTION snowflake_min(at timestamptz) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_min';
CREATE FUNCTION snowflake_min(at timestamptz, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_min';
COMMENT ON FUNCTION snowflake_min(timestamptz) IS 'The first ID of the tick that holds this time';
COMMENT ON FUNCTION snowflake_min(timestamptz, text) IS
    'The first ID of the tick that holds this time, in the given layout';

CREATE FUNCTION snowflake_max(at timestamptz) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_max';
CREATE FUNCTION snowflake_max(at timestamptz, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_max';
COMMENT ON FUNCTION snowflake_max(timestamptz) IS 'The last ID of the tick that holds this time';
COMMENT ON FUNCTION snowflake_max(timestamptz, text) IS
    'The last ID of the tick that holds this time, in the given layout';

CREATE FUNCTION _snowflake_period_min(period tstzrange) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_period_min';
CREATE FUNCTION _snowflake_period_min(period tstzrange, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_period_min';
COMMENT ON FUNCTION _snowflake_period_min(tstzrange) IS 'Internal: the first ID of a period';
COMMENT ON FUNCTION _snowflake_period_min(tstzrange, text) IS
    'Internal: the first ID of a period, in the given layout';

CREATE FUNCTION _snowflake_period_max(period tstzrange) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT _snowflake_fold
    AS 'MODULE_PATHNAME', 'pg_snowflake_period_max';
CREATE FUNCTION _snowflake_period_max(period tstzrange, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_period_max';
COMMENT ON FUNCTION _snowflake_period_max(tstzrange) IS 'Internal: the last ID of a period';
COMMENT ON FUNCTION _snowflake_period_max(tstzrange, text) IS
    'Internal: the last ID of a period, in the given layout';

CREATE FUNCTION snowflake_layout_info(
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint,
    OUT ids_per_second double precision)
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_layout_info';
CREATE FUNCTION snowflake_layout_info(layout text,
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint,
    OUT ids_per_second double precision)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_layout_info';
COMMENT ON FUNCTION snowflake_layout_info() IS 'Canonical text, lifetime and capacity';
COMMENT ON FUNCTION snowflake_layout_info(text) IS
    'Canonical text, lifetime and capacity, in the given layout';

-- These must be inlined to reach indexes and partitions, which STRICT or a SET clause would prevent.
-- A RETURN body binds its names now, so the caller's search_path doesn't matter.
CREATE FUNCTION snowflake_during(id bigint, period tstzrange) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN id >= _snowflake_period_min(period) AND id <= _snowflake_period_max(period);
CREATE FUNCTION snowflake_during(id bigint, period tstzrange, layout text) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN id >= _snowflake_period_min(period, layout) AND id <= _snowflake_period_max(period, layout);
COMMENT ON FUNCTION snowflake_during(bigint, tstzrange) IS 'Whether an ID''s time is in a period';
COMMENT ON FUNCTION snowflake_during(bigint, tstzrange, text) IS
    'Whether an ID''s time is in a period, in the given layout';
