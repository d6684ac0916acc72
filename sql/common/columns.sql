-- A name in another case, or with spaces around it, is taken if it can mean only one column.
CREATE OR REPLACE FUNCTION snowflake_internal.column_meant(tbl regclass, col name) RETURNS name
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    matches name[];
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    END IF;
    SELECT array_agg(attname ORDER BY attnum) INTO matches FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped
      -- Both ways, since a Turkish locale doesn't pair I with i.
      AND (lower(btrim(attname) COLLATE "default") = lower(btrim(col) COLLATE "default")
           OR lower(btrim(attname) COLLATE "C") = lower(btrim(col) COLLATE "C"));
    IF col = ANY (matches) THEN
        RETURN col;
    ELSIF matches IS NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
            HINT = 'Give the name itself, without SQL''s double quotes.';
    ELSIF cardinality(matches) > 1 THEN
        RAISE ambiguous_column USING
            MESSAGE = format('column "%s" of table %s is ambiguous', col, tbl),
            HINT = format('Give one of %s exactly.', matches);
    END IF;
    RETURN matches[1];
END
$$;
