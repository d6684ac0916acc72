-- Another version's conversion would call helpers that have changed. Its routines stay, with the
-- rights that users gave on them, and refuse to run until their own file replaces them.
DO $$
DECLARE
    refusal CONSTANT text := $body$BEGIN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the installed conversion functions are older than pg_snowflake @version@',
            HINT = 'Run pg_snowflake_convert.sql of version @version@, or remove them with snowflake_internal.drop_conversion().';
    END$body$;
    heading text;
BEGIN
    FOR heading IN
        SELECT split_part(pg_get_functiondef(routine), E'\n LANGUAGE ', 1)
        FROM snowflake_internal.conversion_routines() routine
        WHERE snowflake_internal.version() <> string_to_array('@version@', '.')::integer[]
    LOOP
        EXECUTE format('%s LANGUAGE plpgsql AS %L', heading, refusal);
    END LOOP;
END
$$;

-- Where conversion is installed, its own file drops the helpers that this version lacks.
IF NOT EXISTS (SELECT FROM snowflake_internal.conversion_routines()) THEN
    PERFORM snowflake_internal.drop_helpers_except(snowflake_internal.core_helpers());
END IF;
