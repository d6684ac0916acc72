//! Tests on real servers, one folder a feature. `make test` runs them.

mod administration;
mod converting;
mod extension;
mod fleets;
mod following;
mod generating;
mod guide;
mod marks;
mod monitoring;
mod online;
mod partitions;
mod reading;

const NEXT: &str = "SELECT snowflake_next()";
const CREATE_ORDERS: &str =
    "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(), item text)";
const INSERT_ORDER: &str = "INSERT INTO orders DEFAULT VALUES RETURNING id";
const INSERT_ORDERS: &str = "
    WITH new AS (INSERT INTO orders (item) SELECT 'tea' FROM generate_series(1, 200) RETURNING id)
    SELECT max(id) FROM new";

// SQLSTATEs.
const NOT_READY: &str = "55000";
const INVALID: &str = "22023";
const OUT_OF_RANGE: &str = "22003";
const DENIED: &str = "42501";
