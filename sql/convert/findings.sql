-- Every finding for a scope, errors first. It changes nothing, and raises for none of them.
CREATE FUNCTION snowflake_internal.findings(scope snowflake_internal.holder[], callers_path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    SELECT found.* FROM snowflake_internal.safe_path(scope, callers_path) path, snowflake_internal.preview(),
         array_cat(scope, snowflake_internal.materialized_holders(scope)) stored, LATERAL (
        SELECT (failure).* WHERE next_id IS NULL
        UNION SELECT * FROM snowflake_internal.find_inherited_key(scope)
        UNION SELECT * FROM snowflake_internal.find_borrowed_key(scope)
        UNION SELECT * FROM snowflake_internal.find_custom_default(scope)
        UNION SELECT * FROM snowflake_internal.find_block_sequence(scope)
        UNION SELECT * FROM snowflake_internal.find_sequence_user(scope)
        UNION SELECT * FROM snowflake_internal.find_lastval(scope)
        UNION SELECT * FROM snowflake_internal.find_wrong_type(scope)
        UNION SELECT * FROM snowflake_internal.find_partition_key(scope)
        UNION SELECT * FROM snowflake_internal.find_table_kind(scope)
        UNION SELECT * FROM snowflake_internal.find_two_parents(scope)
        UNION SELECT * FROM snowflake_internal.find_own_not_null(scope)
        UNION SELECT * FROM snowflake_internal.find_stored_row_type(scope)
        UNION SELECT * FROM snowflake_internal.find_operator_class(stored)
        UNION SELECT * FROM snowflake_internal.find_fixed_dependant(scope)
        UNION SELECT * FROM snowflake_internal.find_publication(scope)
        UNION SELECT * FROM snowflake_internal.find_foreign_view(scope)
        UNION SELECT * FROM snowflake_internal.find_refreshed_view(scope)
        UNION SELECT * FROM snowflake_internal.find_unpopulated_source(scope)
        UNION SELECT * FROM snowflake_internal.find_not_owner(scope)
        UNION SELECT * FROM snowflake_internal.find_missing_right(scope)
        UNION SELECT * FROM snowflake_internal.find_stale_function(scope)
        UNION SELECT * FROM snowflake_internal.find_citus_column(scope)
        UNION SELECT * FROM snowflake_internal.find_citus_statistics(scope)
        UNION SELECT * FROM snowflake_internal.find_narrow_code(scope)
        UNION SELECT * FROM snowflake_internal.find_broken_definition(scope, path)
        UNION SELECT * FROM snowflake_internal.find_no_partition(scope, next_id, path)
        UNION SELECT * FROM snowflake_internal.find_rejected_id(stored, next_id, path)
        UNION SELECT * FROM snowflake_internal.find_higher_id(scope, next_id, path)
        UNION SELECT * FROM snowflake_internal.find_unfinished_plan(scope)
    ) found
    -- What an online conversion has made for itself is no obstacle of the user's.
    WHERE snowflake_internal.names_scaffold(object) IS NOT TRUE
    ORDER BY severity, problem COLLATE "C"
$$;
COMMENT ON FUNCTION snowflake_internal.findings(snowflake_internal.holder[], text) IS
    'What blocks a conversion, or stops working after it';
