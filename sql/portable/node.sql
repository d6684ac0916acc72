-- Which node is this database's.
--
-- A schema diff can replace the settings, and a restore of data the sequences. So the node is also in
-- a comment on an array type, which no dump has and a rollback undoes. That comment decides. Where
-- there is none, as in a restored dump, or where the snapshot is too old for it, the sequences do.

-- The node that was configured here, and where that was.
CREATE OR REPLACE FUNCTION snowflake_internal.node_comment(
    OUT node bigint, OUT home text, OUT is_current boolean, OUT may_roll_back boolean) RETURNS SETOF record
    STABLE
BEGIN ATOMIC
    SELECT split_part(description, ' ', 1)::bigint, split_part(description, ' ', 2), xmax = 0, age(xmin) <= 0
    FROM pg_description
    WHERE (objoid, classoid) = ('snowflake_internal.settings[]'::regtype, 'pg_type'::regclass);
END;

-- The database's OID and its timeline. Some managed services don't tell the timeline.
CREATE OR REPLACE FUNCTION snowflake_internal.this_home() RETURNS text
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    database CONSTANT text := (SELECT oid FROM pg_database WHERE datname = current_database());
BEGIN
    RETURN database || '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8);
EXCEPTION WHEN OTHERS THEN
    RETURN database;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.has_node(settings snowflake_internal.settings)
    RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN (settings).worker_id IS NOT NULL;

CREATE OR REPLACE FUNCTION snowflake_internal.node_named_in(settings snowflake_internal.settings)
    RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN coalesce(snowflake_internal.encoded_node(snowflake_internal.node_number(settings), settings), 0);

CREATE OR REPLACE FUNCTION snowflake_internal.own_node() RETURNS bigint
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    settings CONSTANT snowflake_internal.settings := snowflake_internal.settings();
    named CONSTANT bigint := snowflake_internal.node_named_in(settings);
    kept CONSTANT bigint := snowflake_internal.without_margin('snowflake_internal.node');
    comment record;
BEGIN
    SELECT * INTO comment FROM snowflake_internal.node_comment();
    RETURN CASE
        WHEN comment.is_current OR comment.node = named THEN comment.node
        -- Sequences without their settings are another database's data.
        WHEN named = 0 THEN coalesce(comment.node, 0)
        WHEN named IN (kept, snowflake_internal.without_margin('snowflake_internal.new_node')) THEN named
        -- The two disagree. A number is ours if it has generated here, or under these settings.
        WHEN kept > 0 AND (FOUND OR snowflake_internal.is_random(kept)
            OR snowflake_internal.is_of_this_start(snowflake_internal.value_of('snowflake_internal.last_node'))
            OR snowflake_internal.value_of('snowflake_internal.stamp') = settings.stamp) THEN kept
        -- A copy of the schema alone may draw a node, but may not keep a number.
        WHEN settings.worker_id < 0 THEN named ELSE 0 END;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.keep_node() RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM setval('snowflake_internal.node', node) FROM snowflake_internal.own_node() node
    WHERE node <> snowflake_internal.value_of('snowflake_internal.node')
      AND NOT EXISTS (SELECT FROM snowflake_internal.node_comment() WHERE may_roll_back);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.own_settings() RETURNS snowflake_internal.settings
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    node CONSTANT bigint := snowflake_internal.own_node();
    settings snowflake_internal.settings := snowflake_internal.settings();
    number bigint;
    workers bigint;
BEGIN
    IF node = 0 THEN
        settings.worker_id := NULL;
    ELSIF node <> snowflake_internal.node_named_in(settings) THEN
        settings.layout := coalesce(settings.layout, snowflake_internal.layout_in_use());
        settings.stamp := coalesce(settings.stamp, 0);
        number := snowflake_internal.number_in(node, settings);
        workers := (snowflake_internal.layout_in_use()).max_worker + 1;
        settings.datacenter_id := CASE WHEN node >> snowflake_internal.spare_bits() & 2 > 0 OR number >= workers
                                       THEN number / workers END;
        settings.worker_id := CASE WHEN snowflake_internal.is_random(node) THEN -1 ELSE number % workers END;
    END IF;
    RETURN settings;
END
$$;

-- The numbers that the node may have; refuses if none. The last node is never drawn, since backfills
-- use it.
CREATE OR REPLACE FUNCTION snowflake_internal.possible_nodes(settings snowflake_internal.settings)
    RETURNS int8range
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    first CONSTANT bigint := snowflake_internal.node_number(settings);
    count CONSTANT bigint := least(snowflake_internal.node_mask(), ((settings.layout).max_worker + 1)
        * CASE WHEN settings.datacenter_id IS NULL THEN (settings.layout).max_datacenter + 1 ELSE 1 END - 1);
BEGIN
    PERFORM snowflake_internal.fit('worker_id', nullif(settings.worker_id, -1), (settings.layout).max_worker),
            snowflake_internal.fit('datacenter_id', settings.datacenter_id, (settings.layout).max_datacenter);
    IF settings.worker_id < 0 AND count < 3 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('worker_id ''random'' needs 3 nodes to draw from, and the layout leaves %s', count),
            HINT = 'Give worker_id a number, or use a layout with more nodes.';
    END IF;
    RETURN int8range(first, first + CASE WHEN settings.worker_id < 0 THEN count ELSE 1 END);
END
$$;

-- The number that was drawn since the server started, or NULL.
CREATE OR REPLACE FUNCTION snowflake_internal.drawn_node(settings snowflake_internal.settings) RETURNS bigint
    LANGUAGE plpgsql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    last CONSTANT bigint := snowflake_internal.value_of('snowflake_internal.last_node');
BEGIN
    RETURN CASE WHEN snowflake_internal.is_of_this_start(last) AND snowflake_internal.is_random(last)
                THEN snowflake_internal.number_in(last, settings) END;
END
$$;

-- The node of a new tick, encoded. Draws it if need be.
CREATE OR REPLACE FUNCTION snowflake_internal.node_for_tick(settings snowflake_internal.settings) RETURNS bigint
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    nodes CONSTANT int8range := snowflake_internal.possible_nodes(settings);
    inherited CONSTANT bigint := snowflake_internal.number_in(
        nullif(snowflake_internal.without_margin('snowflake_internal.last_node'), 0), settings);
    number bigint := CASE WHEN settings.worker_id < 0 THEN snowflake_internal.drawn_node(settings)
                          ELSE lower(nodes) END;
BEGIN
    WHILE (number <@ nodes) IS NOT TRUE LOOP
        number := nullif(lower(nodes) + abs(uuid_hash_extended(gen_random_uuid(), 0) % (upper(nodes) - lower(nodes))),
                         inherited);
    END LOOP;
    RETURN snowflake_internal.encoded_node(number, settings);
END
$$;
