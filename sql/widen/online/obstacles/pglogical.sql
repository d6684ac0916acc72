-- Tables whose replication by pglogical an online widening would stop. pglogical ignores a
-- publication's column list, so the shadows can't be hidden from it.
CREATE OR REPLACE FUNCTION snowflake_internal.find_pglogical(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    widened CONSTANT regclass[] := ARRAY(SELECT rel FROM unnest(scope) WHERE is_narrow);
    remedy CONSTANT text := 'Convert both ends in place: on the provider, pass the statement to pglogical.replicate_ddl_command.';
BEGIN
    IF widened = '{}' OR NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'pglogical') THEN
        RETURN;
    END IF;
    RETURN QUERY
        SELECT 'error', 'table ' || set_reloid,
               format('table %s is replicated by pglogical, whose subscribers would stop at the new bigint column.', set_reloid), remedy
        FROM pglogical.replication_set_table WHERE set_reloid = ANY (widened)
        UNION
        -- A subscriber isn't told which tables it will be sent.
        SELECT 'guess', object,
               format('%s may write one of the tables, and would stop when a column is wider than its provider''s.', object), remedy
        FROM pglogical.subscription, format('pglogical subscription %I', sub_name) object WHERE NOT sub_force_text_transfer;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NEXT ROW('guess', 'extension pglogical',
        format('extension pglogical may replicate one of the tables, and role %I cannot see whether it does.', current_user),
        format('As a superuser, run: GRANT USAGE ON SCHEMA pglogical TO %1$I; '
               'GRANT SELECT ON pglogical.replication_set_table, pglogical.subscription TO %1$I;', current_user)
    )::snowflake_internal.finding;
END
$$;
