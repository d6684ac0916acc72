-- A regclass prints bare if our search_path finds it, as it does a temporary table.
CREATE OR REPLACE FUNCTION snowflake_internal.full_name(rel regclass) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT identity FROM pg_identify_object('pg_class'::regclass, rel, 0)
$$;

-- Checks that a table is partitioned on an ID, and keeps others from changing its partitions.
CREATE OR REPLACE FUNCTION snowflake_internal.begin_partitioning(tbl regclass, dry_run boolean) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF snowflake_internal.partition_key(tbl) IS NULL THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not range-partitioned on one bigint column', tbl),
            HINT = 'Create the table with PARTITION BY RANGE (id).';
    END IF;
    IF NOT dry_run THEN
        -- The lock that ATTACH needs. It makes two runs take turns, and lets readers and writers by.
        EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
    END IF;
END
$$;

-- Nobody watches a scheduled call, so a name that is taken or too long must not stop it.
CREATE OR REPLACE FUNCTION snowflake_internal.new_partition_name(tbl regclass, suffix text) RETURNS text
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    schema regnamespace;
    base_name text;
    namesakes integer := 0;
    bare text;
    qualified text;
BEGIN
    SELECT relnamespace, relname INTO STRICT schema, base_name FROM pg_class WHERE oid = tbl;
    LOOP
        bare := base_name || suffix || coalesce('_' || nullif(namesakes + 1, 1), '');
        qualified := format('%s.%I', schema, bare);
        IF bare::name::text <> bare THEN
            base_name := left(base_name, -1);
        ELSIF to_regclass(qualified) IS NULL AND to_regtype(qualified) IS NULL THEN
            RETURN qualified;
        ELSE
            namesakes := namesakes + 1;
        END IF;
    END LOOP;
END
$$;

-- The table's default partition, if the caller sees that it has rows in this range of IDs. ATTACH
-- would find such rows too, but only after it has locked everyone out of the partition.
CREATE OR REPLACE FUNCTION snowflake_internal.default_holding(tbl regclass, ids numrange, callers_path text)
    RETURNS regclass
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    default_partition CONSTANT regclass :=
        (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = tbl);
    query CONSTANT text := format(
        'SELECT EXISTS (SELECT FROM %s WHERE %2$I OPERATOR(pg_catalog.>=) %s AND %2$I OPERATOR(pg_catalog.<) %4$s)',
        snowflake_internal.full_name(default_partition), snowflake_internal.partition_key(tbl), lower(ids), upper(ids));
BEGIN
    -- Planning inlines the user's functions in index expressions and CHECKs.
    RETURN CASE WHEN default_partition IS NOT NULL AND snowflake_internal.query_value(query, callers_path)::boolean
                THEN default_partition END;
EXCEPTION WHEN insufficient_privilege THEN
    -- The caller may not read it, or row-level security applies. Neither stops ATTACH.
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.attach_partition(
    tbl regclass, qualified text, ids numrange, callers_path text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT
    SET search_path = pg_catalog, pg_temp SET default_tablespace = ''
AS $$
DECLARE
    parent CONSTANT text := snowflake_internal.full_name(tbl);
    owner regrole;
    storage_clauses text;
    replica_identity text;
BEGIN
    SELECT relowner, concat(' USING ' || quote_ident(amname), ' TABLESPACE ' || quote_ident(spcname))
    INTO owner, storage_clauses
    FROM pg_class c LEFT JOIN pg_am am ON am.oid = c.relam LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
    WHERE c.oid = tbl;
    -- CREATE TABLE ... PARTITION OF would queue behind every reader of the parent.
    PERFORM snowflake_internal.run_all(ARRAY[
        format('CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS '
               'INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)%s', qualified, parent, storage_clauses),
        format('ALTER TABLE %s OWNER TO %s', qualified, owner),
        format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)',
               parent, qualified, lower(ids), upper(ids))], callers_path);
    PERFORM snowflake_internal.run_all(snowflake_internal.closing_statements(qualified::regclass), callers_path);
    -- PostgreSQL does not pass this on, and refuses updates of a published partition that lacks it.
    SELECT 'FULL' INTO replica_identity FROM pg_class WHERE oid = tbl AND relreplident = 'f'
    UNION ALL
    SELECT format('USING INDEX %I', c.relname)
    FROM pg_index own JOIN pg_class c ON c.oid = own.indexrelid JOIN pg_inherits i ON i.inhrelid = c.oid
         JOIN pg_index parents ON parents.indexrelid = i.inhparent
    WHERE own.indrelid = qualified::regclass AND parents.indisreplident;
    IF FOUND THEN
        PERFORM snowflake_internal.run(
            format('ALTER TABLE %s REPLICA IDENTITY %s', qualified, replica_identity), callers_path);
    END IF;
END
$$;
