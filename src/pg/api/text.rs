//! IDs as text. Text arrives as bytes, because the server's encoding need not be UTF-8.

use crate::id::text::Format;
use crate::pg::call::short_text;
use crate::pg::sys::report::OrRaise;
use pgrx::pg_extern;

fn format_named(name: &[u8]) -> Format {
    short_text("format name", name).parse().or_raise()
}

#[pg_extern(sql = false)]
fn snowflake_to_text(id: i64, format: &[u8]) -> String {
    format_named(format).encode(id).or_raise()
}

#[pg_extern(sql = false)]
fn snowflake_from_text(text: &[u8], format: &[u8]) -> i64 {
    let text = short_text("snowflake ID text", text);
    format_named(format).decode(&text).or_raise()
}
