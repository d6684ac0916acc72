-- Errors come first. It changes nothing, and raises for none of them. Unless `wants_warnings`, it skips
-- the searches that can only warn.
CREATE OR REPLACE FUNCTION snowflake_internal.findings(
    scope snowflake_internal.scoped_column[], is_online boolean, will_switch boolean, callers_path text,
    wants_warnings boolean DEFAULT true)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
    -- Definitions are searched as text, so they must print plainly.
    SET quote_all_identifiers = off
AS $$
    SELECT judged.* FROM snowflake_internal.safe_path(scope, callers_path) path,
         array_cat(scope, snowflake_internal.materialized_columns(scope)) indexed, LATERAL (
        SELECT * FROM snowflake_internal.find_wrong_type(scope)
        UNION SELECT * FROM snowflake_internal.find_fixed_column(scope)
        UNION SELECT * FROM snowflake_internal.find_operator_class(indexed)
        UNION SELECT * FROM snowflake_internal.find_fixed_dependant(scope)
        UNION SELECT * FROM snowflake_internal.find_half_done(scope)
        UNION SELECT * FROM snowflake_internal.find_missing_right(scope)
        UNION SELECT * FROM snowflake_internal.find_citus_limit(scope)
        UNION SELECT * FROM snowflake_internal.find_broken_definition(scope, path)
        UNION SELECT * FROM snowflake_internal.find_broken_expression(indexed, path)
        UNION SELECT * FROM snowflake_internal.find_narrow_trigger(scope)
        UNION SELECT * FROM snowflake_internal.find_narrow_code(scope) WHERE wants_warnings
        UNION SELECT * FROM snowflake_internal.in_place_findings(scope) WHERE NOT is_online
        UNION SELECT * FROM snowflake_internal.find_django_key(scope, false, path) WHERE NOT is_online
        UNION SELECT * FROM snowflake_internal.find_lock_shortage(scope) WHERE NOT is_online
        UNION SELECT * FROM snowflake_internal.online_findings(scope, callers_path) WHERE is_online
        UNION SELECT * FROM snowflake_internal.find_unfit_key(scope) WHERE will_switch
        UNION SELECT * FROM snowflake_internal.find_sequence_user(scope) WHERE will_switch
        UNION SELECT * FROM snowflake_internal.next_id_findings(scope, indexed, path) WHERE will_switch
        UNION SELECT * FROM snowflake_internal.find_likely_reference(scope) WHERE will_switch AND wants_warnings
        UNION SELECT * FROM snowflake_internal.find_doubtful_key(scope, path) WHERE will_switch AND wants_warnings
    ) found, snowflake_internal.judge_guess(found) judged
    ORDER BY judged.severity, judged.problem COLLATE "C"
$$;
