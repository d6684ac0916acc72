-- The part of maintenance that needs exclusive locks on existing partitions.

CREATE OR REPLACE FUNCTION snowflake_internal.retire_partition(tbl regclass, part regclass, detach boolean, callers_path text)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    qualified CONSTANT text := snowflake_internal.full_name(part);
    hiding text[];
BEGIN
    -- Once detached, it has no parent to be compared with.
    IF detach THEN
        PERFORM snowflake_internal.run_all(snowflake_internal.closing_statements(relid), callers_path)
        FROM pg_partition_tree(part);
    END IF;
    -- DROP refuses any partition that a foreign key points into.
    IF detach OR EXISTS (SELECT FROM pg_constraint WHERE confrelid = part AND conparentid <> 0) THEN
        -- DETACH looks for referring rows as the caller, and would miss those that a policy hides.
        hiding := ARRAY(SELECT snowflake_internal.full_name(rel)
                        FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) rel
                        WHERE confrelid = part AND conparentid <> 0 AND row_security_active(rel));
        PERFORM snowflake_internal.run_all(
            ARRAY(SELECT format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', unnest(hiding)))
            || format('ALTER TABLE %s DETACH PARTITION %s', snowflake_internal.full_name(tbl), qualified)
            || ARRAY(SELECT format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', unnest(hiding))), callers_path);
    END IF;
    IF NOT detach THEN
        PERFORM snowflake_internal.run(format(
            'DROP %s %s', (pg_identify_object('pg_class'::regclass, part, 0)).type, qualified), callers_path);
    END IF;
    -- DDL goes by name, and renaming does not wait for our lock. Under REPEATABLE READ this also
    -- finds a partition that was attached anew, with bounds that we can't see.
    IF EXISTS (SELECT FROM pg_inherits WHERE inhrelid = part) THEN
        RAISE serialization_failure USING MESSAGE = 'it was renamed or attached anew in the meantime';
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.timeout_used() RETURNS numeric
    LANGUAGE sql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(extract(epoch FROM clock_timestamp() - statement_timestamp())
                    / nullif(extract(epoch FROM current_setting('statement_timeout')::interval), 0), 0)
$$;

-- A failure becomes a row, except that a busy lock is raised if the caller will try again.
CREATE OR REPLACE FUNCTION snowflake_internal.retire_and_secure(
    tbl regclass, step interval, keep interval, planned nummultirange, detach boolean, dry_run boolean,
    will_retry boolean, callers_path text)
    RETURNS TABLE (action text, partition text, ids numrange, detail text)
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- Each keeps its locks until the commit, and a full lock table fails every session's queries.
    max_retired CONSTANT integer := 400;
    retired regclass[] := '{}';
    doubt text;
    -- What stops this partition and all that follow.
    obstacle text;
    part regclass;
    verb text;
    done text;
BEGIN
    -- A script that draws from every sequence marks both words as set. A real shape also has the
    -- version of its format, from bit 59 up.
    IF NOT (SELECT epoch.is_called AND shape.is_called AND shape.last_value >> 59 > 0
            FROM @extschema@.snowflake_layout_epoch epoch, @extschema@.snowflake_layout_shape shape)
    THEN
        doubt := 'this database does not remember a layout until it generates an ID, so the age of rows is unknown';
    END IF;
    FOR part, ids, detail, verb IN
        SELECT old.part, old.ids, coalesce(doubt, held_because), CASE WHEN detach THEN 'detach' ELSE 'drop' END
        FROM snowflake_internal.partitions_past_keep(tbl, step, keep, planned) old
        UNION ALL
        SELECT *, NULL, 'secure' FROM snowflake_internal.unsecured_partitions(tbl)
    LOOP
        -- It may have been retired since the list was made.
        CONTINUE WHEN verb = 'secure' AND (part = ANY (retired) OR snowflake_internal.securing_statements(part) IS NULL);
        partition := snowflake_internal.full_name(part);
        detail := coalesce(obstacle, detail);
        IF detail IS NULL AND NOT dry_run THEN
            BEGIN
                IF verb = 'secure' THEN
                    PERFORM snowflake_internal.run_all(snowflake_internal.securing_statements(part), callers_path);
                ELSE
                    PERFORM snowflake_internal.retire_partition(tbl, part, detach, callers_path);
                END IF;
            EXCEPTION
                WHEN lock_not_available OR deadlock_detected THEN
                    IF will_retry THEN
                        RAISE;
                    END IF;
                    -- Waiting as long again for each of the others would hold up the application.
                    obstacle := 'another transaction holds a lock that is needed; the next run will try again';
                    detail := obstacle;
                WHEN query_canceled THEN
                    -- A cancel request undoes everything, but a slow drop must not undo the creating.
                    IF snowflake_internal.timeout_used() < 1 THEN
                        RAISE;
                    END IF;
                    obstacle := 'statement_timeout ran out';
                    detail := obstacle;
                WHEN OTHERS OR assert_failure THEN
                    detail := SQLERRM;
            END;
        END IF;
        done := CASE verb WHEN 'drop' THEN 'dropped' WHEN 'detach' THEN 'detached' ELSE 'secured' END;
        action := CASE WHEN detail IS NOT NULL THEN 'not ' || done WHEN dry_run THEN 'would ' || verb ELSE done END;
        RETURN NEXT;
        CONTINUE WHEN detail IS NOT NULL OR verb = 'secure';
        retired := retired || part;
        IF cardinality(retired) = max_retired THEN
            obstacle := format('one run removes at most %s partitions; the next run will go on', max_retired);
        END IF;
    END LOOP;
END
$$;
