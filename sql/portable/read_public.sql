-- The public functions that read IDs. Each is one expression, so that the planner inlines it, and
-- parses a layout that is a literal only once.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    STABLE STRICT PARALLEL SAFE RETURN snowflake_internal.fields_of(id, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint, layout text,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.fields_of(id, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_time(id bigint) RETURNS timestamptz
    STABLE STRICT PARALLEL SAFE RETURN snowflake_internal.time_of(id, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_time(id bigint, layout text) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.time_of(id, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer)
    RETURNS bigint STABLE STRICT PARALLEL SAFE
    RETURN snowflake_internal.id_of(created_at, datacenter_id, worker_id, sequence, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer, layout text)
    RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN snowflake_internal.id_of(created_at, datacenter_id, worker_id, sequence, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_min(at timestamptz) RETURNS bigint
    STABLE STRICT PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, false, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_min(at timestamptz, layout text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, false, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_max(at timestamptz) RETURNS bigint
    STABLE STRICT PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, true, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_max(at timestamptz, layout text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, true, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_info(
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint, OUT ids_per_second double precision)
    STABLE STRICT PARALLEL SAFE RETURN snowflake_internal.layout_facts(snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_info(layout text,
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint, OUT ids_per_second double precision)
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.layout_facts(snowflake_internal.layout_named(layout));

-- STRICT would keep these from being inlined.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_during(id bigint, period tstzrange) RETURNS boolean STABLE PARALLEL SAFE
    RETURN id >= snowflake_internal.period_bound(period, false, snowflake_internal.layout_in_use())
       AND id <= snowflake_internal.period_bound(period, true, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_during(id bigint, period tstzrange, layout text) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN id >= snowflake_internal.period_bound(period, false, snowflake_internal.layout_named(layout))
       AND id <= snowflake_internal.period_bound(period, true, snowflake_internal.layout_named(layout));
