-- What lets the planner treat a query on snowflake_time(id) as one on id. See src/pg/planner.

CREATE OR REPLACE FUNCTION @extschema@._snowflake_plan_time(request internal) RETURNS internal
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'snowflake_plan_time_wrapper';
COMMENT ON FUNCTION @extschema@._snowflake_plan_time(internal) IS
    'Internal: tells the planner that a query calls snowflake_time';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_time_stand_in(id bigint) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_time';
COMMENT ON FUNCTION @extschema@._snowflake_time_stand_in(bigint) IS
    'Internal: stands for snowflake_time while min and max are planned. It is not really immutable';

-- One for each type, so that nobody's overload is a better match where a plan is sent on as text, as
-- postgres_fdw does.
CREATE OR REPLACE FUNCTION @extschema@._snowflake_bound(at timestamptz, test text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION @extschema@._snowflake_bound(at timestamptz, test text, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION @extschema@._snowflake_bound(at timestamp, test text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION @extschema@._snowflake_bound(at timestamp, test text, layout text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION @extschema@._snowflake_bound(at date, test text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
CREATE OR REPLACE FUNCTION @extschema@._snowflake_bound(at date, test text, layout text) RETURNS bigint
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_bound';
COMMENT ON FUNCTION @extschema@._snowflake_bound(timestamptz, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION @extschema@._snowflake_bound(timestamptz, text, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION @extschema@._snowflake_bound(timestamp, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION @extschema@._snowflake_bound(timestamp, text, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION @extschema@._snowflake_bound(date, text) IS 'Internal: a time as a bound on IDs';
COMMENT ON FUNCTION @extschema@._snowflake_bound(date, text, text) IS 'Internal: a time as a bound on IDs';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_day_is_unbroken(day date) RETURNS boolean
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_day_is_unbroken';
COMMENT ON FUNCTION @extschema@._snowflake_day_is_unbroken(date) IS
    'Internal: whether a day is one stretch of time in the session''s zone';
