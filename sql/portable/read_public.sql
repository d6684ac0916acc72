-- The public functions that read IDs. Each is one expression, so that the planner inlines it, and
-- works out the layout only once. It doesn't inline a STRICT function that leads to a CASE.

-- A function that returns a record is never inlined. So this one repeats fields_of, since a second
-- call would double its cost.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    layout CONSTANT snowflake_internal.layout := snowflake_internal.present_layout();
BEGIN
    created_at := snowflake_internal.any_time(id, layout);
    datacenter_id := pg_catalog.int8and(pg_catalog.int8shr(id, layout.datacenter_shift), layout.max_datacenter);
    worker_id := pg_catalog.int8and(pg_catalog.int8shr(id, layout.worker_shift), layout.max_worker);
    sequence := pg_catalog.int8and(pg_catalog.int8shr(id, layout.sequence_shift), layout.max_sequence);
END
$$;
CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint, layout text,
    OUT created_at timestamptz, OUT datacenter_id integer, OUT worker_id integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.fields_of(id, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_time(id bigint) RETURNS timestamptz
    STABLE PARALLEL SAFE
    RETURN coalesce(CASE WHEN snowflake_internal.uses_configured_layout()
                         THEN snowflake_internal.quick_time(id, (snowflake_internal.settings()).layout) END,
                    snowflake_internal.time_of(id, snowflake_internal.look_up_layout()));
CREATE OR REPLACE FUNCTION @extschema@.snowflake_time(id bigint, layout text) RETURNS timestamptz
    IMMUTABLE PARALLEL SAFE RETURN snowflake_internal.any_time(id, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer)
    RETURNS bigint STABLE PARALLEL SAFE
    RETURN snowflake_internal.id_of(created_at, datacenter_id, worker_id, sequence, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(created_at timestamptz, datacenter_id integer, worker_id integer, sequence integer, layout text)
    RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
    RETURN snowflake_internal.id_of(created_at, datacenter_id, worker_id, sequence, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_min(at timestamptz) RETURNS bigint
    STABLE PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, false, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_min(at timestamptz, layout text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, false, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_max(at timestamptz) RETURNS bigint
    STABLE PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, true, snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_max(at timestamptz, layout text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.tick_bound(at, true, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_info(
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint, OUT ids_per_second double precision)
    STABLE PARALLEL SAFE RETURN snowflake_internal.layout_facts(snowflake_internal.layout_in_use());
CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_info(layout text,
    OUT layout text, OUT epoch timestamptz, OUT expires_at timestamptz, OUT nodes bigint, OUT ids_per_second double precision)
    IMMUTABLE STRICT PARALLEL SAFE RETURN snowflake_internal.layout_facts(snowflake_internal.layout_named(layout));

-- The CASE is outside, so that a constant period gives a constant bound.
CREATE OR REPLACE FUNCTION snowflake_internal.bound_in_use(period tstzrange, is_last boolean) RETURNS bigint
    STABLE PARALLEL SAFE
    RETURN CASE WHEN snowflake_internal.uses_configured_layout()
        THEN snowflake_internal.period_bound(period, is_last, (snowflake_internal.settings()).layout)
        ELSE snowflake_internal.period_bound(period, is_last, snowflake_internal.look_up_layout()) END;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_during(id bigint, period tstzrange) RETURNS boolean STABLE PARALLEL SAFE
    RETURN id >= snowflake_internal.bound_in_use(period, false)
       AND id <= snowflake_internal.bound_in_use(period, true);
CREATE OR REPLACE FUNCTION @extschema@.snowflake_during(id bigint, period tstzrange, layout text) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN id >= snowflake_internal.period_bound(period, false, snowflake_internal.layout_named(layout))
       AND id <= snowflake_internal.period_bound(period, true, snowflake_internal.layout_named(layout));

CREATE OR REPLACE FUNCTION @extschema@._snowflake_period_max(period tstzrange) RETURNS bigint
    STABLE PARALLEL SAFE RETURN snowflake_internal.bound_in_use(period, true);
COMMENT ON FUNCTION @extschema@._snowflake_period_max(tstzrange) IS 'Internal: the last ID of a period';
