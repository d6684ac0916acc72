-- Raises each warning, and then refuses with all the errors at once, if there are any.
CREATE FUNCTION snowflake_internal.report(findings snowflake_internal.finding[], subject text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    told record;
BEGIN
    FOR told IN SELECT * FROM unnest(findings) WHERE severity = 'warning' LOOP
        RAISE WARNING USING MESSAGE = told.problem, HINT = told.hint;
    END LOOP;
    SELECT string_agg(problem, chr(10)) AS problems, string_agg(DISTINCT hint, chr(10)) AS hints
    INTO told FROM unnest(findings) WHERE severity = 'error';
    IF told.problems IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot convert %s to snowflake IDs', subject), DETAIL = told.problems, HINT = told.hints;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.report(snowflake_internal.finding[], text) IS
    'Reports warnings, and refuses on errors';
