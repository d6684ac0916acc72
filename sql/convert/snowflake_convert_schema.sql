-- The primary-key columns that draw from a sequence. An inherited one stands for the column that
-- it comes from, since only that can be changed. So leaving out a partition leaves out its parent.
CREATE OR REPLACE FUNCTION snowflake_internal.keys_of(
    schema regnamespace, leave_out regclass[], OUT tbls regclass[], OUT cols name[], OUT subject text)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE oid = schema) THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema with OID %s does not exist', schema::oid);
    END IF;
    subject := 'schema ' || schema;
    WITH RECURSIVE key (rel, col, is_root) AS (
        SELECT attrelid, attname, attinhcount = 0
        FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
        WHERE contype = 'p' AND connamespace = schema
          AND (snowflake_internal.source_of(attrelid, attnum)).kind IN ('serial', 'identity')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, conrelid, 'e'))
        UNION
        SELECT attrelid, attname, attinhcount = 0
        FROM key JOIN pg_inherits ON inhrelid = rel JOIN pg_attribute ON (attrelid, attname) = (inhparent, col)
    ),
    kept (rel) AS (
        SELECT unnest(leave_out)::oid UNION SELECT inhparent FROM kept JOIN pg_inherits ON inhrelid = rel
    )
    SELECT coalesce(array_agg(rel), '{}'), coalesce(array_agg(col), '{}') INTO tbls, cols
    FROM key WHERE is_root AND NOT EXISTS (SELECT FROM kept WHERE kept.rel = key.rel);
END
$$;

-- No SET clause, so that it can hand on the caller's search_path. With a default for dry_run, calls
-- of the function below would be ambiguous.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_schema(
    schema regnamespace, dry_run boolean, leave_out regclass[]) RETURNS SETOF text
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT snowflake_internal.convert_in_place(tbls, cols, subject, dry_run, pg_catalog.current_setting('search_path'))
    FROM snowflake_internal.keys_of(schema, leave_out)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(regnamespace, boolean, regclass[]) IS
    'Converts the primary keys of a schema, except those of some tables';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_schema(schema regnamespace, dry_run boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    -- Not through the function above, which a role that may call this one may not be granted.
    SELECT snowflake_internal.convert_in_place(tbls, cols, subject, dry_run, pg_catalog.current_setting('search_path'))
    FROM snowflake_internal.keys_of(schema, '{}')
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(regnamespace, boolean) IS
    'Converts the serial and identity primary keys of a schema, and returns the statements';
