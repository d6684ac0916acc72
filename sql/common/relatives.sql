-- A table, its ancestors and its descendants. A statement on any of these can put a row into the
-- table.
CREATE OR REPLACE FUNCTION snowflake_internal.relatives(tbl regclass, OUT tables oid[])
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    WITH RECURSIVE
    above (rel) AS (SELECT tbl::oid UNION SELECT inhparent FROM above JOIN pg_inherits ON inhrelid = rel),
    below (rel) AS (SELECT tbl::oid UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = rel)
    SELECT ARRAY(TABLE above UNION TABLE below) INTO tables;
END
$$;
