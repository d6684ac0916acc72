//! The C symbols that the SQL of released versions names. None may ever be removed: a database runs
//! its old SQL on this library until it is updated, and `pg_upgrade` looks each one up.

use super::{marks::*, next::*, read::*, status::*, text::*};
use crate::pg::call::export;

export! {
    // An update asks for its version's symbol, to learn that the session has the new library.
    pg_snowflake_0_4_0 => snowflake_current_wrapper;

    pg_snowflake_next => snowflake_next_wrapper, first trying next_with_permit;
    pg_snowflake_next_batch => next_of_batch;
    pg_snowflake_current => snowflake_current_wrapper;
    pg_snowflake_preview => snowflake_preview_wrapper;
    pg_snowflake_advance => snowflake_advance_wrapper;
    pg_snowflake_reset => snowflake_reset_wrapper;
    pg_snowflake_status => snowflake_status_wrapper;
    pg_snowflake_to_text => snowflake_to_text_wrapper;
    pg_snowflake_from_text => snowflake_from_text_wrapper;
    pg_snowflake_time => snowflake_time_wrapper,
        first trying time_with_cached_layout;
    pg_snowflake_decode => snowflake_decode_wrapper;
    pg_snowflake_compose => snowflake_compose_wrapper;
    pg_snowflake_min => snowflake_min_wrapper;
    pg_snowflake_max => snowflake_max_wrapper;
    pg_snowflake_period_min => snowflake_period_min_wrapper;
    pg_snowflake_period_max => snowflake_period_max_wrapper;
    pg_snowflake_layout_info => snowflake_layout_info_wrapper;
}
