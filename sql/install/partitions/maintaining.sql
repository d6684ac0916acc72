-- One attempt at maintenance, and its two halves.

CREATE FUNCTION snowflake_internal.extend_partitions(
    tbl regclass, schema regnamespace, base_name text, step interval, ahead interval, keep interval,
    dry_run boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    usual_name text;
    slice_name text;
    namesakes integer;
BEGIN
    FOR usual_name, ids IN SELECT * FROM snowflake_internal.missing_slices(tbl, base_name, step, ahead, keep) LOOP
        -- Nobody watches a scheduled call, so a name that is taken must not stop it.
        slice_name := usual_name;
        namesakes := 1;
        WHILE NOT snowflake_internal.is_name_free(schema, slice_name) LOOP
            namesakes := namesakes + 1;
            slice_name := usual_name || '_' || namesakes;
        END LOOP;
        partition := format('%s.%I', schema, slice_name);
        detail := 'default partition '
            || snowflake_internal.default_holding(tbl, lower(ids)::bigint, upper(ids)::bigint, callers_path)::text
            || ' has rows that belong in it';
        action := CASE WHEN detail IS NOT NULL THEN 'not created' WHEN dry_run THEN 'would create' ELSE 'created' END;
        IF action = 'created' THEN
            PERFORM snowflake_internal.attach_slice(tbl, partition, lower(ids)::bigint, upper(ids)::bigint, callers_path);
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.extend_partitions(
    regclass, regnamespace, text, interval, interval, interval, boolean, text) IS
    'Creates the slices that a table lacks';

CREATE FUNCTION snowflake_internal.retire_partition(tbl regclass, part regclass, detach boolean, callers_path text)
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
END
$$;
COMMENT ON FUNCTION snowflake_internal.retire_partition(regclass, regclass, boolean, text) IS
    'Drops or detaches one partition';

-- A failure becomes a row, except that a busy lock is raised if the caller will try again.
CREATE FUNCTION snowflake_internal.retire_partitions(
    tbl regclass, keep interval, detach boolean, dry_run boolean, will_retry boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    done CONSTANT text := CASE WHEN detach THEN 'detached' ELSE 'dropped' END;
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
                WHEN OTHERS OR assert_failure THEN
                    detail := SQLERRM;
            END;
        END IF;
        action := CASE WHEN detail IS NOT NULL THEN 'not ' || done WHEN NOT dry_run THEN done
                       WHEN detach THEN 'would detach' ELSE 'would drop' END;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.retire_partitions(regclass, interval, boolean, boolean, boolean, text) IS
    'Drops or detaches the partitions that have expired';

-- One function, so that its caller gets no row until both halves have finished. The
-- lock_timeout is the longest that the application can queue behind one of their requests.
CREATE FUNCTION snowflake_internal.maintain_once(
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
