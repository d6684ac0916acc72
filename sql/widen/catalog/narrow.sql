CREATE OR REPLACE FUNCTION snowflake_internal.is_narrow_integer(type oid) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    RETURN type IN ('smallint'::regtype, 'integer'::regtype);

-- Whether a type is a narrow integer, or a domain or array of one.
CREATE OR REPLACE FUNCTION snowflake_internal.is_narrow(type oid) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.is_narrow_integer(coalesce(nullif(typelem, 0), oid)) FROM pg_type
    WHERE oid = (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = type)
$$;
