-- The procedures that plans print. People save plans as migrations, so these calls are released.

CREATE OR REPLACE PROCEDURE snowflake_internal.convert_step(tbl regclass, col name, phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
BEGIN
    CALL snowflake_internal.take_step(tbl, ARRAY[col], true, NULL, phase, target);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.convert_step(regclass, name, text, text) IS 'Runs one step of snowflake_convert_plan';

CREATE OR REPLACE PROCEDURE snowflake_internal.widen_step(tbl regclass, cols name[], phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
BEGIN
    CALL snowflake_internal.take_step(tbl, cols, false, NULL, phase, target);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.widen_step(regclass, name[], text, text) IS 'Runs one step of snowflake_widen_plan';

-- Only the guesses that 0.2.0 made can stop one of its plans.
CREATE OR REPLACE PROCEDURE snowflake_internal.run_step(tbl regclass, col name, phase text, target text DEFAULT '')
    LANGUAGE plpgsql
AS $$
BEGIN
    CALL snowflake_internal.take_step(
        tbl, ARRAY[col], true, '{broken_definition,rejected_id,sequence_user,whole_row_trigger}', phase, target);
END
$$;
COMMENT ON PROCEDURE snowflake_internal.run_step(regclass, name, text, text) IS 'Runs one step of a plan that 0.2.0 printed';
