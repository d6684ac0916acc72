-- This file has text that tools take for placeholders or escapes. One that replaced it would leave
-- functions that install, and then overlook what they search for. The first string has each kind.
IF $sample$? :resno %% \d$sample$ <> concat(chr(63), ' ', chr(58), 'resno %', '% ', chr(92), 'd') THEN
    RAISE data_exception USING MESSAGE = 'a tool has changed the text of pg_snowflake_convert.sql',
        DETAIL = 'It replaced question marks, colons, percent signs or backslashes.',
        HINT = 'Run the file with psql, or send it through the driver with no parameters.';
END IF;

IF to_regclass('@extschema@.snowflake_mark') IS NULL OR to_regproc('snowflake_internal.version') IS NULL THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'pg_snowflake is not installed in the schema @extschema@',
        HINT = 'Run pg_snowflake.sql first, and make both files with the same SCHEMA.';
ELSIF (SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'snowflake_internal') <> current_user THEN
    RAISE insufficient_privilege USING
        MESSAGE = 'only the owner of the schema snowflake_internal can add to pg_snowflake',
        HINT = 'Connect as that role, or use SET ROLE.';
END IF;
IF array_to_string(snowflake_internal.version(), '.') <> '@version@' THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('this file is for version @version@ of pg_snowflake, but %s is installed',
                         array_to_string(snowflake_internal.version(), '.')),
        HINT = 'Run pg_snowflake.sql and then this file, both of the same version.';
END IF;
