-- The procedures that plans print. People save plans as migrations, so these calls are released.

CREATE OR REPLACE PROCEDURE snowflake_internal.convert_step(tbl regclass, col name, phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
BEGIN
    CALL snowflake_internal.take_step(tbl, ARRAY[col], true, phase, target);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.convert_step(regclass, name, text, text) IS 'Runs one step of snowflake_convert_plan';

CREATE OR REPLACE PROCEDURE snowflake_internal.widen_step(tbl regclass, cols name[], phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
BEGIN
    CALL snowflake_internal.take_step(tbl, cols, false, phase, target);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.widen_step(regclass, name[], text, text) IS 'Runs one step of snowflake_widen_plan';
