-- The layout that a database remembers in two sequences. docs/internals/design.md has their format.

-- The stored layout, or NULL. A preset or the given layout is found even if a script raised both
-- sequences.
CREATE OR REPLACE FUNCTION snowflake_internal.remembered_layout(configured snowflake_internal.layout) RETURNS snowflake_internal.layout
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    remedy CONSTANT text := 'Run snowflake_reset(true), then give the greatest stored ID to snowflake_advance().';
    epoch bigint;
    shape bigint;
    layout snowflake_internal.layout;
    parts record;
BEGIN
    SELECT e.last_value, s.last_value INTO epoch, shape
    FROM @extschema@.snowflake_layout_epoch e, @extschema@.snowflake_layout_shape s
    WHERE (e.is_called OR e.last_value NOT IN (0, 1)) AND (s.is_called OR s.last_value NOT IN (0, 1));
    -- Two small, similar numbers are empty sequences to which a script has added a margin.
    IF NOT FOUND OR (shape >> 59 = 0 AND abs(epoch::numeric - shape) <= 3650 * 86400000.0) THEN
        RETURN NULL;
    ELSIF shape >> 59 > 1 THEN
        RAISE feature_not_supported USING
            MESSAGE = format('this database''s snowflake layout has the newer format %s', shape >> 59),
            HINT = 'Install the version that wrote it, unless a script multiplied every sequence. ' || remedy;
    END IF;
    FOREACH layout IN ARRAY configured || snowflake_internal.presets() LOOP
        IF epoch::numeric - layout.epoch_ms = shape - layout.shape THEN
            RETURN layout;
        END IF;
    END LOOP;
    parts := snowflake_internal.shape_fields(shape);
    layout := snowflake_internal.layout_of(epoch, (shape >> 32) & ((1 << 27) - 1), parts.fields, parts.widths);
    IF layout.shape = shape THEN
        RETURN layout;
    END IF;
    RAISE data_corrupted USING MESSAGE = 'this database''s remembered snowflake layout is damaged', HINT = remedy,
        DETAIL = 'Something other than pg_snowflake changed the sequence snowflake_layout_epoch or snowflake_layout_shape.';
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.look_up_layout() RETURNS snowflake_internal.layout
    STABLE PARALLEL SAFE SECURITY DEFINER COST 10 SET search_path = pg_catalog, pg_temp
    RETURN coalesce(snowflake_internal.remembered_layout((snowflake_internal.settings()).layout),
                    (snowflake_internal.settings()).layout, snowflake_internal.layout_named('twitter'));

-- is_stored_exactly, for any role.
CREATE OR REPLACE FUNCTION snowflake_internal.is_stored(layout snowflake_internal.layout) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SECURITY DEFINER COST 10 SET search_path = pg_catalog, pg_temp
AS $$ BEGIN RETURN snowflake_internal.is_stored_exactly(layout); END $$;

-- The transaction that found a layout stored. This is not really immutable. The label makes the
-- planner call it, once.
CREATE OR REPLACE FUNCTION snowflake_internal.now_if_stored(layout snowflake_internal.layout) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE RETURN CASE WHEN snowflake_internal.is_stored(layout) THEN now() END;

-- True if that is surely the layout in use. A restore can change the sequences, and that invalidates
-- no plan. So what the planner found counts only in its own transaction, and later ones look at the
-- sequences for each row.
CREATE OR REPLACE FUNCTION snowflake_internal.uses_configured_layout() RETURNS boolean STABLE PARALLEL SAFE
    RETURN now() = snowflake_internal.now_if_stored((snowflake_internal.settings()).layout)
        OR snowflake_internal.is_stored((snowflake_internal.settings()).layout);

-- The layout of the functions that take none.
CREATE OR REPLACE FUNCTION snowflake_internal.layout_in_use() RETURNS snowflake_internal.layout STABLE PARALLEL SAFE
    RETURN CASE WHEN snowflake_internal.uses_configured_layout() THEN (snowflake_internal.settings()).layout
                ELSE snowflake_internal.look_up_layout() END;

-- The same, for a plan that outlasts its transaction. Reading the sequences as the caller is faster.
CREATE OR REPLACE FUNCTION snowflake_internal.present_layout() RETURNS snowflake_internal.layout
    VOLATILE PARALLEL SAFE
    RETURN CASE WHEN CASE WHEN has_sequence_privilege('@extschema@.snowflake_layout_shape'::regclass, 'SELECT')
                           AND has_sequence_privilege('@extschema@.snowflake_layout_epoch'::regclass, 'SELECT')
                          THEN snowflake_internal.is_stored_exactly((snowflake_internal.settings()).layout) END
                THEN (snowflake_internal.settings()).layout ELSE snowflake_internal.layout_in_use() END;

CREATE OR REPLACE FUNCTION snowflake_internal.require_layout(layout snowflake_internal.layout) RETURNS void
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    remembered CONSTANT snowflake_internal.layout := snowflake_internal.remembered_layout(layout);
BEGIN
    IF (remembered.epoch_ms, remembered.shape) <> (layout.epoch_ms, layout.shape) THEN
        RAISE object_not_in_prerequisite_state USING DETAIL = 'IDs of two layouts can collide.',
            MESSAGE = format('cannot generate with layout "%s", since this database''s IDs have layout "%s"',
                             snowflake_internal.layout_text(layout), snowflake_internal.layout_text(remembered)),
            HINT = format('Run snowflake_configure(layout => %L). If the database''s IDs no longer matter, '
                          'run snowflake_reset(forget_layout => true).', snowflake_internal.layout_text(remembered));
    END IF;
END
$$;

-- An interruption after any of the writes leaves either this layout or none.
CREATE OR REPLACE FUNCTION snowflake_internal.remember_layout(layout snowflake_internal.layout) RETURNS void
    LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.require_layout(layout);
    SELECT setval('@extschema@.snowflake_layout_shape', 0, false);
    SELECT setval('@extschema@.snowflake_layout_epoch', layout.epoch_ms);
    SELECT setval('@extschema@.snowflake_layout_shape', layout.shape);
$$;
