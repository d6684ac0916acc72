-- Gathering the findings of a conversion.

CREATE OR REPLACE FUNCTION snowflake_internal.switch_findings(scope snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT found.* FROM snowflake_internal.preview_next_id(), LATERAL (
        SELECT (failure).* WHERE next_id IS NULL
        UNION SELECT * FROM snowflake_internal.find_unfit_key(scope)
        UNION SELECT * FROM snowflake_internal.find_sequence_user(scope)
        UNION SELECT * FROM snowflake_internal.find_no_partition(scope, next_id, path)
        UNION SELECT * FROM snowflake_internal.find_rejected_id(scope || snowflake_internal.materialized_columns(scope), next_id, path)
        UNION SELECT * FROM snowflake_internal.find_higher_id(scope, next_id, path)
    ) found
$$;
COMMENT ON FUNCTION snowflake_internal.switch_findings(snowflake_internal.scoped_column[], text) IS
    'What blocks the switch to the new default, or stops working after it';

-- Errors come first. It changes nothing, and raises for none of them. Unless `wants_warnings`, it skips
-- the searches that can only warn.
CREATE OR REPLACE FUNCTION snowflake_internal.findings(
    scope snowflake_internal.scoped_column[], is_online boolean, will_switch boolean, callers_path text,
    wants_warnings boolean DEFAULT true)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
    -- Definitions are searched as text, so they must print plainly.
    SET quote_all_identifiers = off
AS $$
    SELECT judged.* FROM snowflake_internal.safe_path(scope, callers_path) path, LATERAL (
        SELECT * FROM snowflake_internal.widening_obstacles(scope, path)
        UNION SELECT * FROM snowflake_internal.find_narrow_trigger(scope)
        UNION SELECT * FROM snowflake_internal.find_narrow_code(scope) WHERE wants_warnings
        UNION SELECT * FROM snowflake_internal.in_place_findings(scope) WHERE NOT is_online
        UNION SELECT * FROM snowflake_internal.find_lock_shortage(scope) WHERE NOT is_online
        UNION SELECT * FROM snowflake_internal.online_findings(scope, callers_path) WHERE is_online
        UNION SELECT * FROM snowflake_internal.switch_findings(scope, path) WHERE will_switch
        UNION SELECT * FROM snowflake_internal.find_django_key(scope) WHERE will_switch AND NOT is_online
        UNION SELECT * FROM snowflake_internal.find_likely_reference(scope) WHERE will_switch AND wants_warnings
        UNION SELECT * FROM snowflake_internal.find_doubtful_key(scope, path) WHERE will_switch AND wants_warnings
    ) found, snowflake_internal.judge_guess(found) judged
    ORDER BY judged.severity, judged.problem COLLATE "C"
$$;
COMMENT ON FUNCTION snowflake_internal.findings(snowflake_internal.scoped_column[], boolean, boolean, text, boolean) IS
    'What blocks a conversion, or stops working after it';

-- The one finding that can't wait until the tables are locked.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_lock_shortage(scope snowflake_internal.scoped_column[], refusal text) RETURNS void
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.report_findings(ARRAY(
        SELECT judged FROM snowflake_internal.find_lock_shortage(scope) found, snowflake_internal.judge_guess(found) judged
        WHERE judged.severity = 'error'), refusal)
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_lock_shortage(snowflake_internal.scoped_column[], text) IS
    'Refuses a conversion that would overflow the lock table';
