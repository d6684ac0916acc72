-- The plans of online conversions. Unless `will_switch`, a plan widens columns and keeps their defaults.

CREATE OR REPLACE FUNCTION snowflake_internal.scope_in_table(tbl regclass, cols name[]) RETURNS snowflake_internal.scoped_column[]
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF cardinality(cols) = 0 OR num_nulls(VARIADIC cols) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'cols must name at least one column, and hold no null';
    END IF;
    RETURN snowflake_internal.scope_of(array_agg(tbl), array_agg(snowflake_internal.column_meant(tbl, col))) FROM unnest(cols) col;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.refusal(scope snowflake_internal.scoped_column[], will_switch boolean) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE WHEN will_switch THEN 'cannot convert %s to snowflake IDs' ELSE 'cannot widen %s' END, string_agg(label, ', '))
    FROM unnest(scope) WHERE rel = key_table
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.online_plan(tbl regclass, cols name[], will_switch boolean, undo boolean, callers_path text)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
    SET quote_all_identifiers = off
AS $$
DECLARE
    scope CONSTANT snowflake_internal.scoped_column[] := snowflake_internal.scope_in_table(tbl, cols);
    meant CONSTANT name[] := ARRAY(SELECT attname FROM unnest(scope) WHERE rel = key_table ORDER BY 1);
    opening CONSTANT text := CASE WHEN will_switch THEN format('convert_step(%L, %L', tbl, meant[1])
                                  ELSE format('widen_step(%L, %L', tbl, meant) END;
BEGIN
    RETURN QUERY
        SELECT row_number() OVER (ORDER BY s.step, part)::integer, s.phase, s.lock, statement
        FROM snowflake_internal.remaining_steps(scope, will_switch, undo) s, unnest(coalesce(
            snowflake_internal.with_text_settings(s.build),
            ARRAY[format('CALL snowflake_internal.%s, %L)', opening, s.phase)]
        )) WITH ORDINALITY statements (statement, part) ORDER BY 1;
    IF FOUND AND NOT undo THEN
        PERFORM snowflake_internal.report_findings(ARRAY(SELECT snowflake_internal.findings(scope, true, will_switch, callers_path)),
                                                   snowflake_internal.refusal(scope, will_switch));
        PERFORM snowflake_internal.announce_online(scope);
    ELSIF NOT undo AND NOT will_switch THEN
        -- No steps would pass for success.
        PERFORM snowflake_internal.report_findings(ARRAY(SELECT snowflake_internal.find_wrong_type(scope)),
                                                   snowflake_internal.refusal(scope, will_switch));
    ELSIF NOT FOUND AND undo AND NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow) THEN
        RAISE WARNING 'the columns are already bigint, and a swap cannot be undone';
    END IF;
END
$$;
