-- One attempt, which creates, retires and secures. Its caller gets no row until it has finished. The
-- lock_timeout is the longest that the application can queue behind it.
CREATE OR REPLACE FUNCTION snowflake_internal.maintain_once(
    tbl regclass, step interval, ahead interval, keep interval,
    detach boolean, dry_run boolean, will_retry boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms'
AS $$
DECLARE
    suffix text;
    planned nummultirange := '{}';
BEGIN
    FOR suffix, ids IN SELECT * FROM snowflake_internal.coming_partitions(tbl, step, ahead) LOOP
        partition := snowflake_internal.new_partition_name(tbl, suffix);
        detail := 'default partition ' || snowflake_internal.default_holding(tbl, ids, callers_path)::text
                  || ' has rows that belong in it';
        IF detail IS NULL AND dry_run THEN
            planned := planned + multirange(ids);
        ELSIF detail IS NULL THEN
            BEGIN
                PERFORM snowflake_internal.attach_partition(tbl, partition, ids, callers_path);
            EXCEPTION WHEN check_violation THEN
                -- The default partition has a row that we could not see, or that came after we had looked.
                detail := SQLERRM;
            END;
        END IF;
        action := CASE WHEN detail IS NOT NULL THEN 'not created' WHEN dry_run THEN 'would create' ELSE 'created' END;
        RETURN NEXT;
    END LOOP;
    RETURN QUERY SELECT * FROM snowflake_internal.retire_and_secure(
        tbl, step, keep, planned, detach, dry_run, will_retry, callers_path);
END
$$;
