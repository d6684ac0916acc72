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
