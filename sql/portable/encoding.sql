-- How a sequence holds a node. From the top, its value has these bits:
--
--    1  always set, so that an empty sequence holds no node
--   20  the low bits of the node's number
--    1  the node is random
--    1  datacenter_id is set
--    1  the last bit of the settings' stamp
--   39  spare, since people run scripts that add a margin to every sequence

CREATE OR REPLACE FUNCTION snowflake_internal.spare_bits() RETURNS integer
    IMMUTABLE PARALLEL SAFE RETURN 39;

CREATE OR REPLACE FUNCTION snowflake_internal.node_mask() RETURNS bigint
    IMMUTABLE PARALLEL SAFE RETURN (1 << 20) - 1;

CREATE OR REPLACE FUNCTION snowflake_internal.spare_mask() RETURNS bigint
    IMMUTABLE PARALLEL SAFE RETURN (1::bigint << snowflake_internal.spare_bits()) - 1;

-- The datacenter and the worker as one number. In the settings, a worker_id of -1 stands for random.
CREATE OR REPLACE FUNCTION snowflake_internal.node_number(settings snowflake_internal.settings)
    RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN greatest((settings).datacenter_id, 0) * ((settings).layout.max_worker + 1)
         + greatest((settings).worker_id, 0);

-- A node's part of an ID.
CREATE OR REPLACE FUNCTION snowflake_internal.node_bits(number bigint, layout snowflake_internal.layout)
    RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN (number / ((layout).max_worker + 1) << (layout).datacenter_shift)
         | ((number & (layout).max_worker) << (layout).worker_shift);

CREATE OR REPLACE FUNCTION snowflake_internal.encoded_node(
    number bigint, settings snowflake_internal.settings) RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN (8 * (snowflake_internal.node_mask() + 1 + (number & snowflake_internal.node_mask()))
            + 4 * ((settings).worker_id < 0)::integer + 2 * ((settings).datacenter_id IS NOT NULL)::integer
            + ((settings).stamp & 1)) << snowflake_internal.spare_bits();

CREATE OR REPLACE FUNCTION snowflake_internal.is_random(encoded bigint) RETURNS boolean
    IMMUTABLE PARALLEL SAFE RETURN encoded >> snowflake_internal.spare_bits() & 4 > 0;

-- A node of over 20 bits takes its high bits from the settings.
CREATE OR REPLACE FUNCTION snowflake_internal.number_in(encoded bigint, settings snowflake_internal.settings)
    RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN ((encoded >> (snowflake_internal.spare_bits() + 3)) & snowflake_internal.node_mask())
         | (snowflake_internal.node_number(settings) & ~snowflake_internal.node_mask());

-- Replaces the settings' node in an ID by an encoded one.
CREATE OR REPLACE FUNCTION snowflake_internal.with_node(
    id bigint, encoded bigint, settings snowflake_internal.settings) RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN id # snowflake_internal.node_bits(snowflake_internal.node_number(settings), (settings).layout)
              | snowflake_internal.node_bits(snowflake_internal.number_in(encoded, settings), (settings).layout);

-- A hash that differs after a restart, and in any copy. It is the same for as long as a plan can last,
-- so it may be IMMUTABLE, and then costs nothing.
CREATE OR REPLACE FUNCTION snowflake_internal.this_start() RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN (SELECT hashint8extended((extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint, oid::bigint)
                   & snowflake_internal.spare_mask()
            FROM pg_database WHERE datname = current_database());

CREATE OR REPLACE FUNCTION snowflake_internal.is_of_this_start(last_node bigint) RETURNS boolean
    IMMUTABLE PARALLEL SAFE
    RETURN last_node & snowflake_internal.spare_mask() = snowflake_internal.this_start();
