//! The functions that compute from IDs and layouts. One entry serves both forms of each.

use crate::id::error::{Result, check_length};
use crate::id::layout::{Layout, Node};
use crate::id::text::Format;
use crate::pg::call::{self, Call, LayoutSource, export, timestamptz};
use crate::pg::{database, settings};
use pgrx::IntoDatum;
use pgrx::pg_sys::Datum;
use std::borrow::Cow;

/// The layout of the forms that take none.
pub fn layout_in_use(call: &Call) -> Result<Layout> {
    let remembered = database::remembered_layout(call.schema())?;
    remembered.map_or_else(|| settings::read(|settings| settings.layout.clone()), Ok)
}

#[inline]
fn cached_layout(call: &Call, argument: usize) -> Option<&Layout> {
    let (layout, source) = call.existing_site()?.layout.as_ref()?;
    let is_current = match source {
        LayoutSource::Argument(text) => call.plain_text(argument)? == text,
        LayoutSource::Statement(statement) => *statement == call::statement(),
    };
    is_current.then_some(layout)
}

/// `argument` is the place of the layout, in the form that takes one.
fn layout_for(call: &mut Call, argument: usize) -> Result<Layout> {
    if let Some(layout) = cached_layout(call, argument) {
        return Ok(*layout);
    }
    let (layout, source) = match call.text(argument) {
        Some(text) => {
            (short_text("layout text", text)?.parse()?, LayoutSource::Argument(text.into()))
        }
        None => (layout_in_use(call)?, LayoutSource::Statement(call::statement())),
    };
    call.site().layout = Some((layout, source));
    Ok(layout)
}

/// All that we parse is ASCII, so bytes of another encoding can only end in an error.
fn short_text<'a>(what: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    check_length(what, bytes.len()).map(|()| String::from_utf8_lossy(bytes))
}

export!(time, fast = time_with_cached_layout);

#[inline]
fn time_with_cached_layout(call: &mut Call) -> Option<Datum> {
    let (id, layout) = (call.bigint(0), cached_layout(call, 1)?);
    layout.holds(id).then(|| timestamptz(layout.time_ms_of(id)))
}

fn time(call: &mut Call) -> Result<Datum> {
    Ok(timestamptz(layout_for(call, 1)?.decode(call.bigint(0))?.time_ms))
}

export!(decode);
fn decode(call: &mut Call) -> Result<Datum> {
    let parts = layout_for(call, 1)?.decode(call.bigint(0))?;
    Ok(call.row([
        Some(timestamptz(parts.time_ms)),
        parts.node.datacenter.into_datum(),
        parts.node.worker.into_datum(),
        parts.sequence.into_datum(),
    ]))
}

export!(compose);
fn compose(call: &mut Call) -> Result<Datum> {
    let node = Node { datacenter: call.integer(1), worker: call.integer(2) };
    layout_for(call, 4)?.compose(call.instant(0), node, call.integer(3)).map(Datum::from)
}

export!(min);
fn min(call: &mut Call) -> Result<Datum> {
    Ok(layout_for(call, 1)?.ids_at(call.instant(0)).0.into())
}

export!(max);
fn max(call: &mut Call) -> Result<Datum> {
    Ok(layout_for(call, 1)?.ids_at(call.instant(0)).1.into())
}

export!(period_min);
fn period_min(call: &mut Call) -> Result<Datum> {
    Ok(layout_for(call, 1)?.ids_during(call.period(0)).0.into())
}

export!(period_max);
fn period_max(call: &mut Call) -> Result<Datum> {
    Ok(layout_for(call, 1)?.ids_during(call.period(0)).1.into())
}

export!(layout_info);
fn layout_info(call: &mut Call) -> Result<Datum> {
    let layout = layout_for(call, 0)?;
    Ok(call.row([
        layout.to_string().into_datum(),
        Some(timestamptz(layout.epoch_ms())),
        Some(timestamptz(layout.expires_at_ms())),
        layout.node_count().into_datum(),
        layout.ids_per_second().into_datum(),
    ]))
}

fn format_of(call: &Call) -> Result<Format> {
    short_text("format name", call.text(1).unwrap_or_default())?.parse()
}

export!(to_text);
fn to_text(call: &mut Call) -> Result<Datum> {
    Ok(pgrx::rust_str_to_text_p(&format_of(call)?.encode(call.bigint(0))?).into_pg().into())
}

export!(from_text);
fn from_text(call: &mut Call) -> Result<Datum> {
    let text = short_text("snowflake ID text", call.text(0).unwrap_or_default())?;
    format_of(call)?.decode(&text).map(Datum::from)
}
