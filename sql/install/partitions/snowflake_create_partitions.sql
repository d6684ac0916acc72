CREATE FUNCTION snowflake_create_partitions(
    tbl regclass, start timestamptz, stop timestamptz, step interval) RETURNS SETOF regclass
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET row_security = off SET default_tablespace = ''
AS $$
DECLARE
    parent record;
    slice record;
    qualified text;
    is_in_default boolean;
BEGIN
    SELECT c.relname, c.relnamespace::regnamespace AS schema, c.relowner::regrole AS owner,
           a.attname AS key, nullif(p.partdefid, 0)::regclass AS default_partition,
           (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace
            WHERE oid = c.reltablespace) AS tablespace_clause
    INTO parent
    FROM pg_class c
    JOIN pg_partitioned_table p ON p.partrelid = c.oid
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, p.partattrs[0])
    WHERE c.oid = tbl AND p.partstrat = 'r' AND p.partnatts = 1 AND a.atttypid = 'bigint'::regtype;
    IF NOT FOUND THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not range-partitioned on one bigint column', tbl),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;
    -- The lock that ATTACH needs. It makes two runs take turns, and lets readers and writers by.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);

    FOR slice IN
        WITH existing AS MATERIALIZED (SELECT * FROM snowflake_internal.partition_ranges(tbl))
        SELECT s.*, (SELECT string_agg(part::text, ', ' ORDER BY ids) FROM existing
                     WHERE ids && numrange(low, high)) AS overlapping
        FROM snowflake_internal.slices(parent.relname, start, stop, step) s
        WHERE numrange(low, high) NOT IN (SELECT ids FROM existing)
        ORDER BY low
    LOOP
        qualified := format('%s.%I', parent.schema, slice.slice_name);
        IF slice.overlapping IS NOT NULL THEN
            RAISE invalid_object_definition USING
                MESSAGE = format('partition %s would overlap %s', qualified, slice.overlapping),
                HINT = 'Keep the step of earlier runs, and start on one of their bounds, '
                       'such as date_trunc(''day'', now(), ''UTC'').';
        ELSIF slice.slice_name::name::text <> slice.slice_name THEN
            RAISE name_too_long USING
                MESSAGE = format('partition name %s is too long', qualified),
                HINT = 'Give the table a shorter name.';
        ELSIF to_regclass(qualified) IS NOT NULL OR to_regtype(qualified) IS NOT NULL THEN
            RAISE duplicate_table USING
                MESSAGE = format('partition name %s is taken', qualified),
                HINT = 'Rename or drop what has it. Names go down to seconds, so a step must too.';
        ELSIF parent.default_partition IS NOT NULL THEN
            EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %2$I >= $1 AND %2$I < $2)',
                           parent.default_partition, parent.key)
                INTO is_in_default USING slice.low, slice.high;
            IF is_in_default THEN
                RAISE check_violation USING
                    MESSAGE = format('default partition %s has rows that belong in %s',
                                     parent.default_partition, qualified),
                    HINT = format('Move the rows with %I from %s to below %s out of it first.',
                                  parent.key, slice.low, slice.high);
            END IF;
        END IF;

        -- CREATE TABLE ... PARTITION OF would queue behind every reader of the parent.
        EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS '
                       'INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)%s',
                       qualified, tbl, parent.tablespace_clause);
        EXECUTE format('ALTER TABLE %s OWNER TO %s', qualified, parent.owner);
        EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)',
                       tbl, qualified, slice.low, slice.high);
        RETURN NEXT qualified::regclass;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS
    'Creates the missing time slices of a table that is range-partitioned on its ID';
