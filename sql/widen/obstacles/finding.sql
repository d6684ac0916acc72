-- A guess is a finding that the user may overrule: an error until its object is listed in the setting
-- snowflake_convert.accept, and then a warning.
CREATE OR REPLACE FUNCTION snowflake_internal.judge_guess(guess snowflake_internal.finding) RETURNS snowflake_internal.finding
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    accepted CONSTANT text := btrim(current_setting('snowflake_convert.accept', true), '; ');
BEGIN
    IF guess.severity <> 'guess' THEN
        RETURN guess;
    ELSIF strpos(lower(regexp_replace(';' || accepted || ';', '[[:space:]]', '', 'g') COLLATE "C"),
                 lower(regexp_replace(';' || guess.object || ';', '[[:space:]]', '', 'g') COLLATE "C")) > 0 THEN
        guess.severity := 'warning';
    ELSE
        guess.severity := 'error';
        guess.hint := format('%s To go on anyway, run: SET snowflake_convert.accept = %L',
                             guess.hint, concat_ws('; ', nullif(accepted, ''), guess.object));
    END IF;
    RETURN guess;
END
$$;

-- Raises each warning, and then refuses with all the errors at once, if there are any.
CREATE OR REPLACE FUNCTION snowflake_internal.report_findings(findings snowflake_internal.finding[], refusal text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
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
            MESSAGE = refusal, DETAIL = told.problems, HINT = told.hints;
    END IF;
END
$$;
