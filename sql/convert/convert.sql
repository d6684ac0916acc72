-- The course of a conversion, of one key or of many.

CREATE FUNCTION snowflake_internal.is_converted(scope snowflake_internal.holder[]) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow)
       AND NOT EXISTS (SELECT FROM snowflake_internal.sources(scope) WHERE kind <> 'snowflake')
$$;
COMMENT ON FUNCTION snowflake_internal.is_converted(snowflake_internal.holder[]) IS 'Whether nothing is left to do';

CREATE FUNCTION snowflake_internal.announce_rewrites(scope snowflake_internal.holder[]) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewritten regclass;
BEGIN
    FOR rewritten IN
        SELECT rel FROM unnest(scope) JOIN pg_class c ON c.oid = rel
        WHERE is_narrow AND c.relkind = 'r' GROUP BY rel ORDER BY rel::text
    LOOP
        RAISE NOTICE 'widening rewrites % (%)', rewritten, pg_size_pretty(pg_total_relation_size(rewritten));
    END LOOP;
    IF FOUND THEN
        RAISE WARNING 'widening rewrites tables under an exclusive lock' USING
            DETAIL = 'They can be neither read nor written until the transaction ends. '
                     'Afterwards, PostgreSQL rejects the prepared statements that return a widened column.',
            HINT = 'Recycle the connections that hold such statements.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_rewrites(snowflake_internal.holder[]) IS
    'Tells what widening in place costs';

CREATE FUNCTION snowflake_internal.announce_unseen() RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE NOTICE 'some things that new IDs can break cannot be checked' USING DETAIL = concat_ws(chr(10),
        'Application models must be 64-bit first: Django''s AutoField must become BigAutoField.',
        'Any logical subscribers must be converted first, or replication stops at the first new ID.',
        'References without a foreign key stay narrow, and clients that call currval or lastval must use RETURNING.',
        'Old IDs decode to the epoch, so retention by time would delete their rows.',
        'Functions are only searched as text, which misses computed SQL and operators on integer[], for example.');
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_unseen() IS 'Tells what no check can see';

-- Converts the keys tbls[i].cols[i]. `subject` names them in a refusal.
CREATE FUNCTION snowflake_internal.convert(tbls regclass[], cols name[], subject text, dry_run boolean, callers_path text)
    RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
    -- A recreated view or index names its tablespace, unless that is the database's.
    SET default_tablespace = ''
AS $$
DECLARE
    scope snowflake_internal.holder[] := snowflake_internal.scope(tbls, cols);
    needed regclass[];
    path text;
    statement record;
BEGIN
    -- Citus changes a view only in a transaction that has kept to one connection a node.
    IF NOT dry_run AND EXISTS (SELECT FROM unnest(scope) JOIN snowflake_internal.citus_tables() USING (rel)) THEN
        SET LOCAL citus.multi_shard_modify_mode = sequential;
    END IF;
    -- Locks come before the checks, so that those still hold when the statements run. The schema may
    -- change while we wait, so look again, and give the locks back before waiting for more.
    WHILE NOT dry_run AND NOT snowflake_internal.is_converted(scope) LOOP
        needed := snowflake_internal.relations_to_lock(scope);
        BEGIN
            PERFORM snowflake_internal.lock_all(needed, 'ACCESS EXCLUSIVE', callers_path);
            scope := snowflake_internal.scope(tbls, cols);
            EXIT WHEN needed = snowflake_internal.relations_to_lock(scope);
            RAISE SQLSTATE 'SF001';
        EXCEPTION WHEN SQLSTATE 'SF001' THEN
        END;
    END LOOP;
    IF snowflake_internal.is_converted(scope) THEN
        RETURN;
    END IF;

    PERFORM snowflake_internal.announce_rewrites(scope);
    PERFORM snowflake_internal.announce_unseen();
    PERFORM snowflake_internal.report(ARRAY(SELECT snowflake_internal.findings(scope, callers_path))
        || ARRAY(SELECT snowflake_internal.find_old_snapshot(scope) WHERE NOT dry_run), subject);

    path := snowflake_internal.safe_path(scope, callers_path);
    FOR statement IN SELECT * FROM snowflake_internal.statements(scope) ORDER BY step LOOP
        IF NOT dry_run THEN
            PERFORM snowflake_internal.run_in_phase(statement.phase, statement.sql, path);
        END IF;
        RETURN NEXT statement.sql;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.convert(regclass[], name[], text, boolean, text) IS
    'Converts some keys, and returns the statements';

-- The primary-key columns that draw from a sequence. An inherited one stands for the column that
-- it comes from, since only that can be changed.
CREATE FUNCTION snowflake_internal.keys_of(schema regnamespace, OUT tbls regclass[], OUT cols name[])
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE oid = schema) THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema with OID %s does not exist', schema::oid);
    END IF;
    WITH RECURSIVE key (rel, col, is_root) AS (
        SELECT attrelid, attname, attinhcount = 0
        FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
        WHERE contype = 'p' AND connamespace = schema
          AND (snowflake_internal.source_of(attrelid, attnum)).kind IN ('serial', 'identity')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, conrelid, 'e'))
        UNION
        SELECT attrelid, attname, attinhcount = 0
        FROM key JOIN pg_inherits ON inhrelid = rel JOIN pg_attribute ON (attrelid, attname) = (inhparent, col)
    )
    SELECT coalesce(array_agg(rel), '{}'), coalesce(array_agg(col), '{}') INTO tbls, cols FROM key WHERE is_root;
END
$$;
COMMENT ON FUNCTION snowflake_internal.keys_of(regnamespace) IS 'The keys that converting a schema converts';
