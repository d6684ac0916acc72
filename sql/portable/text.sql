-- IDs as text, as in src/id/text.rs. A SET clause would double the cost of the public functions, so
-- they have no name that the search_path could change.

CREATE OR REPLACE FUNCTION snowflake_internal.digits_of(format text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    CASE lower(snowflake_internal.as_ascii(snowflake_internal.require_short('format name', format)) COLLATE "C")
        WHEN 'base62' THEN RETURN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
        WHEN 'base32' THEN RETURN '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
        ELSE RAISE invalid_parameter_value USING HINT = 'Use base62 or base32.',
            MESSAGE = format('unknown snowflake text format "%s"', format);
    END CASE;
END
$$;

-- A digit of an ID. Place 0 is the last.
CREATE OR REPLACE FUNCTION snowflake_internal.digit(id bigint, place integer, digits text) RETURNS text
    IMMUTABLE PARALLEL SAFE
    RETURN chr(get_byte(digits::bytea, (id / (length(digits)::numeric ^ place)::bigint % length(digits))::integer));

CREATE OR REPLACE FUNCTION snowflake_internal.to_digits(id bigint, digits text) RETURNS text
    IMMUTABLE PARALLEL SAFE
    RETURN CASE length(digits) WHEN 62 THEN '' ELSE
           snowflake_internal.digit(id, 12, digits) || snowflake_internal.digit(id, 11, digits) END
        || snowflake_internal.digit(id, 10, digits) || snowflake_internal.digit(id, 9, digits)
        || snowflake_internal.digit(id, 8, digits) || snowflake_internal.digit(id, 7, digits)
        || snowflake_internal.digit(id, 6, digits) || snowflake_internal.digit(id, 5, digits)
        || snowflake_internal.digit(id, 4, digits) || snowflake_internal.digit(id, 3, digits)
        || snowflake_internal.digit(id, 2, digits) || snowflake_internal.digit(id, 1, digits)
        || snowflake_internal.digit(id, 0, digits);

CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_text(id bigint, format text DEFAULT 'base62') RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
BEGIN
    IF (pg_catalog.texteq(format, 'base62') OR pg_catalog.textne(format, 'base32')
            AND pg_catalog.texteq(snowflake_internal.digits_of(format), snowflake_internal.digits_of('base62')))
       AND pg_catalog.int8ge(id, 0) THEN
        RETURN snowflake_internal.to_digits(id, snowflake_internal.digits_of('base62'));
    ELSIF pg_catalog.int8ge(id, 0) THEN
        RETURN snowflake_internal.to_digits(id, snowflake_internal.digits_of('base32'));
    END IF;
    RAISE numeric_value_out_of_range USING HINT = 'Check that the value is an ID.',
        MESSAGE = pg_catalog.format('snowflake ID %s is negative', id);
END
$$;

-- Reads every spelling of an ID, or refuses it.
CREATE OR REPLACE FUNCTION snowflake_internal.from_any_text(text text, format text) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    hint CONSTANT text := 'Pass the format that snowflake_to_text() was given.';
    meant text COLLATE "C" := snowflake_internal.as_ascii(snowflake_internal.require_short('snowflake ID text', text));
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

-- Gives NULL if it is no digit, or may overflow.
CREATE OR REPLACE FUNCTION snowflake_internal.append_digit(id bigint, digit bytea, digits bytea) RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN id < 9223372036854775807 / length(digits)
                THEN id * length(digits) - 1 + nullif(position(digit IN digits), 0) END;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_text(text text, format text DEFAULT 'base62') RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    bytes CONSTANT pg_catalog.bytea := pg_catalog.convert_to(text, 'SQL_ASCII');
    digits CONSTANT pg_catalog.bytea := CASE
        WHEN pg_catalog.texteq(format, 'base62') THEN snowflake_internal.digits_of('base62')::pg_catalog.bytea
        WHEN pg_catalog.texteq(format, 'base32') THEN snowflake_internal.digits_of('base32')::pg_catalog.bytea END;
    id bigint := CASE WHEN pg_catalog.length(bytes) OPERATOR(pg_catalog.<@) pg_catalog.int4range(1, 14) THEN 0 END;
BEGIN
    FOR place IN 1..least(pg_catalog.length(bytes), 13) LOOP
        id := snowflake_internal.append_digit(id, pg_catalog.substr(bytes, place, 1), digits);
    END LOOP;
    RETURN coalesce(id, snowflake_internal.from_any_text(text, format));
END
$$;
