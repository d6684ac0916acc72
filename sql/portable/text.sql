-- IDs as text, as in src/id/text.rs.

CREATE OR REPLACE FUNCTION snowflake_internal.digits_of(format text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    CASE (CASE WHEN format COLLATE "C" IN ('base62', 'base32') THEN format
               ELSE lower(snowflake_internal._as_ascii(snowflake_internal.require_short('format name', format)) COLLATE "C") END)
        WHEN 'base62' THEN RETURN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
        WHEN 'base32' THEN RETURN '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
        ELSE RAISE invalid_parameter_value USING
            MESSAGE = format('unknown snowflake text format "%s"', format), HINT = 'Use base62 or base32.';
    END CASE;
END
$$;
COMMENT ON FUNCTION snowflake_internal.digits_of IS 'The alphabet of a text format';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_text(id bigint, format text DEFAULT 'base62') RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    digits CONSTANT text := snowflake_internal.digits_of(format);
    base CONSTANT integer := length(digits);
    written text := '';
BEGIN
    IF id < 0 THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('snowflake ID %s is negative', id), HINT = 'Check that the value is an ID.';
    END IF;
    FOR place IN 1..CASE base WHEN 62 THEN 11 ELSE 13 END LOOP
        written := substr(digits, (id % base)::integer + 1, 1) || written;
        id := id / base;
    END LOOP;
    RETURN written;
END
$$;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_text(text text, format text DEFAULT 'base62') RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    hint CONSTANT text := 'Pass the format that snowflake_to_text() was given.';
    meant text COLLATE "C" := snowflake_internal._as_ascii(snowflake_internal.require_short('snowflake ID text', text));
    digits CONSTANT text COLLATE "C" := snowflake_internal.digits_of(format);
    base CONSTANT integer := length(digits);
    digit integer;
    id bigint := 0;
BEGIN
    IF base = 32 THEN
        meant := translate(upper(meant), 'OIL-', '011');
    END IF;
    FOR place IN 1..greatest(length(meant), 1) LOOP
        digit := strpos(digits, substr(meant, place, 1)) - 1;
        IF digit < 0 OR meant = '' THEN
            RAISE invalid_text_representation USING MESSAGE = format('invalid base%s snowflake ID "%s"', base, text), HINT = hint,
                DETAIL = CASE substr(meant, place, 1) WHEN '' THEN 'It has no digits.'
                    WHEN chr(92) THEN 'It has a backslash, or a character that is not ASCII.'
                    ELSE format('"%s" is not a digit.', substr(meant, place, 1)) END;
        ELSIF id > (9223372036854775807 - digit) / base THEN
            RAISE numeric_value_out_of_range USING
                MESSAGE = format('base%s snowflake ID "%s" is out of range for type bigint', base, text), HINT = hint;
        END IF;
        id := id * base + digit;
    END LOOP;
    RETURN id;
END
$$;
