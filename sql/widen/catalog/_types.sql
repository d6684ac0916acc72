CREATE TYPE snowflake_internal.scoped_column AS (
    rel regclass,
    attnum smallint,
    attname name,
    type regtype,
    label text,         -- schema.table.column, for messages
    is_key boolean,     -- a column that was asked for, in its table or a descendant
    is_root boolean,    -- not inherited
    is_narrow boolean,  -- smallint or integer, so it must be widened
    key_table regclass  -- of a key, the table that was asked for
);
COMMENT ON TYPE snowflake_internal.scoped_column IS 'A column that holds a key''s values';

CREATE TYPE snowflake_internal.finding AS (
    severity text,  -- error or warning, or guess until judge_guess() has seen it
    object text,
    problem text,   -- one line that names the object too
    hint text
);
COMMENT ON TYPE snowflake_internal.finding IS 'What blocks a conversion, or stops working after it';
