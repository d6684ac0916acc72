-- The procedures that plans print. People save plans as migrations, so these calls are released.
-- Plans of 0.3.0 have a step for each `target`. The first of a phase now does the work of them all.

CREATE OR REPLACE PROCEDURE snowflake_internal.convert_step(tbl regclass, col name, phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
-- @plpgsql_check_options: extra_warnings = off
BEGIN
    CALL snowflake_internal.take_step(tbl, ARRAY[col], true, phase);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.convert_step IS 'Runs one step of snowflake_convert_plan';

CREATE OR REPLACE PROCEDURE snowflake_internal.widen_step(tbl regclass, cols name[], phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
-- @plpgsql_check_options: extra_warnings = off
BEGIN
    CALL snowflake_internal.take_step(tbl, cols, false, phase);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.widen_step IS 'Runs one step of snowflake_widen_plan';
