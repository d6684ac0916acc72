IF to_regnamespace('@extschema@') IS NULL THEN
    CREATE SCHEMA @extschema@;
    GRANT USAGE ON SCHEMA @extschema@ TO PUBLIC;
END IF;
