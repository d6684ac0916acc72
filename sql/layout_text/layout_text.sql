-- Layout text, read as src/id/layout/parse reads it. The registry and the portable edition each have
-- these functions, under the prefix that their other helpers have.

-- The library takes bytes as UTF-8 in any encoding, and knows all of Unicode's spaces.
CREATE OR REPLACE FUNCTION @helpers@as_ascii(typed text) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE
    RETURN btrim(regexp_replace(encode(convert_to(typed, 'SQL_ASCII'), 'escape') COLLATE "C",
        $re$([\t-\r ]|\\302\\(205|240)|\\341\\232\\200|\\342\\200\\(20[0-7]|21[0-2]|25[017])|\\342\\201\\237|\\343\\200\\200)+$re$,
        ' ', 'g'));
COMMENT ON FUNCTION @helpers@as_ascii IS 'Internal: text with plain, single spaces, and other bytes escaped';

CREATE OR REPLACE FUNCTION @helpers@plain_layout(layout text) RETURNS text
    IMMUTABLE PARALLEL SAFE
    RETURN btrim(regexp_replace(regexp_replace(
        lower(@helpers@as_ascii(layout) COLLATE "C"), ' *([=/]) *', $re$\1$re$, 'g'), '[ ,]+', ' ', 'g'));
COMMENT ON FUNCTION @helpers@plain_layout IS
    'Internal: layout text in lower case, with one space between words';

CREATE OR REPLACE FUNCTION @helpers@layout_presets()
    RETURNS TABLE (name text, epoch text, tick text, fields text[], widths integer[])
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    VALUES ('twitter', '1288834974657', '1ms', '{time,datacenter,worker,sequence}'::text[], '{41,5,5,12}'::integer[]),
           ('discord', '1420070400000', '1ms', '{time,worker,datacenter,sequence}', '{41,5,5,12}'),
           ('instagram', '1314220021721', '1ms', '{time,worker,sequence}', '{40,13,10}'),
           ('mastodon', '0', '1ms', '{time,sequence}', '{47,16}'),
           ('sonyflake', '1409529600000', '10ms', '{time,sequence,worker}', '{39,8,16}'),
           ('sonyflake2', '1735689600000', '10ms', '{time,sequence,worker}', '{39,8,16}'),
           ('tsid', '1577836800000', '1ms', '{time,worker,sequence}', '{41,10,12}'),
           ('pgedge', '1672531200000', '1ms', '{time,worker,sequence}', '{41,10,12}'),
           ('js53', '1735689600000', '1ms', '{time,worker,sequence}', '{41,4,8}')
$$;
COMMENT ON FUNCTION @helpers@layout_presets IS 'Internal: the layouts that have names';

-- The epoch and the tick stay text, since the registry must take every spelling that a holder does.
CREATE OR REPLACE FUNCTION @helpers@layout_parts(layout text,
    OUT epoch text, OUT tick text, OUT fields text[], OUT widths integer[])
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    words CONSTANT text[] := string_to_array(@helpers@plain_layout(layout), ' ');
    preset record;
    word text;
    key text;  -- whose value a word without a key continues, as in "tick=1 s"
    value text;
    keys text[] := '{}';
    slashed integer[];
BEGIN
    SELECT * INTO preset FROM @helpers@layout_presets() p
    WHERE p.name IN (words[1], 'twitter') ORDER BY p.name = 'twitter' LIMIT 1;
    epoch := preset.epoch;
    tick := preset.tick;
    FOREACH word IN ARRAY CASE WHEN preset.name = words[1] THEN words[2:] ELSE words END LOOP
        IF strpos(word, '=') > 0 THEN
            key := split_part(word, '=', 1);
            value := substr(word, length(key) + 2);
            IF key = ANY (keys) OR key <> ALL ('{epoch,tick,time,datacenter,worker,sequence}') THEN
                RAISE invalid_parameter_value USING MESSAGE = format('layout key "%s" is unknown or repeated', key),
                    HINT = 'The keys are epoch, tick, time, datacenter, worker and sequence.';
            END IF;
            keys := keys || key;
        ELSIF word ~ '^[0-9].*/' THEN
            IF slashed IS NOT NULL OR word !~ '^(([1-5]|)[0-9]|6[0-3])(/(([1-5]|)[0-9]|6[0-3]))+$' THEN
                RAISE invalid_parameter_value USING MESSAGE = format('invalid layout widths "%s"', word),
                    HINT = 'Give them once, as in 41/5/5/12. Write a date as in epoch=2025-01-31.';
            END IF;
            slashed := string_to_array(word, '/');
            key := NULL;
        ELSIF key IN ('epoch', 'tick') THEN
            value := value || ' ' || word;
        ELSE
            RAISE invalid_parameter_value USING MESSAGE = format('unknown layout preset "%s"', word), HINT = (
                SELECT format('Use one of %s, then key=value pairs or widths such as 41/5/5/12.', string_agg(name, ', '))
                FROM @helpers@layout_presets());
        END IF;
        IF key = 'epoch' THEN
            epoch := value;
        ELSIF key = 'tick' THEN
            tick := value;
        ELSIF key IS NOT NULL THEN
            IF value !~ '^([+]|)0*[0-9]{1,2}$' THEN
                RAISE invalid_parameter_value USING MESSAGE = format('invalid layout width "%s" for %s', value, key),
                    HINT = 'Give a whole number of bits.';
            END IF;
            fields := fields || key;
            widths := widths || value::integer;
        END IF;
    END LOOP;

    IF slashed IS NOT NULL THEN
        -- A leading 1 in 64 bits is the sign.
        IF slashed[1] = 1 AND (SELECT sum(bits) FROM unnest(slashed) bits) = 64 THEN
            slashed := slashed[2:];
        END IF;
        IF fields IS NOT NULL OR cardinality(slashed) NOT BETWEEN 2 AND 4 THEN
            RAISE invalid_parameter_value USING MESSAGE = 'layout widths must be given once, for 2 to 4 fields',
                HINT = 'Write them as in 41/10/12, or as in time=41 worker=10 sequence=12.';
        END IF;
        widths := slashed;
        fields := CASE cardinality(widths)
            WHEN cardinality(preset.fields) THEN preset.fields
            WHEN 2 THEN '{time,sequence}' WHEN 3 THEN '{time,worker,sequence}' ELSE '{time,datacenter,worker,sequence}' END;
    ELSIF fields IS NULL THEN
        fields := preset.fields;
        widths := preset.widths;
    END IF;
    -- Widths that make 64 count the sign as the top bit of the time.
    IF widths[1] + coalesce(widths[2], 0) + coalesce(widths[3], 0) + coalesce(widths[4], 0) = 64 THEN
        widths[1] := widths[1] - 1;
    END IF;
END
$$;
COMMENT ON FUNCTION @helpers@layout_parts IS
    'Internal: layout text taken apart, with its fields from high to low';
