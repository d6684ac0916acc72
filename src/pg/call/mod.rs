//! What every function that SQL calls needs: its symbol, the call itself as an argument, and what
//! it keeps from one row to the next.

mod export;
mod no_sql_type;

pub(crate) use export::export;
pub(crate) use no_sql_type::no_sql_type;

use crate::id::error::check_length;
use crate::id::layout::Layout;
use crate::pg::marks::database;
use crate::pg::sys::externs::GetCurrentStatementStartTimestamp;
use crate::pg::sys::report::OrRaise;
use pgrx::callconv::{Arg, ArgAbi, FcInfo};
use pgrx::pg_sys::{self, FunctionCallInfo, Oid};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};

/// Not for set-returning functions: PostgreSQL keeps their state where this keeps its cache.
pub struct Call<'fcx>(FcInfo<'fcx>);

no_sql_type!(Call<'_>);

// SAFETY: it is virtual, so it reads no Datum.
unsafe impl<'fcx> ArgAbi<'fcx> for Call<'fcx> {
    unsafe fn unbox_arg_unchecked(arg: Arg<'_, 'fcx>) -> Self {
        // SAFETY: pgrx passes the call that is in progress.
        unsafe { Self::from_raw(FunctionCallInfo::unbox_arg_unchecked(arg)) }
    }

    fn is_virtual_arg() -> bool {
        true
    }
}

/// Lives as long as one execution of the expression that holds the call.
#[derive(Default)]
pub struct RowToRowCache {
    layout: RefCell<Option<(Layout, LayoutSource)>>,
    pub row_type: Cell<Option<pg_sys::TupleDesc>>,
}

/// What must stay the same for a cached layout to stay right.
enum LayoutSource {
    Argument(Vec<u8>),
    Statement(pg_sys::TimestampTz),
}

impl Call<'_> {
    /// # Safety
    /// `info` is a call from SQL that is in progress, of a function that returns no set.
    #[inline]
    pub unsafe fn from_raw(info: FunctionCallInfo) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { FcInfo::from_ptr(info) })
    }

    #[inline]
    fn function(&self) -> *mut pg_sys::FmgrInfo {
        // SAFETY: valid for the whole call.
        unsafe { (*self.0.as_mut_ptr()).flinfo }
    }

    pub fn schema(&self) -> Oid {
        // SAFETY: a catalog lookup, inside a transaction.
        unsafe { pg_sys::get_func_namespace((*self.function()).fn_oid) }
    }

    /// Memory that lasts as long as the cache.
    pub fn memory(&self) -> pgrx::PgMemoryContexts {
        // SAFETY: every call from SQL has a function's record.
        pgrx::PgMemoryContexts::For(unsafe { (*self.function()).fn_mcxt })
    }

    #[inline]
    fn existing_cache(&self) -> Option<&RowToRowCache> {
        // SAFETY: only `cache` stores anything there.
        unsafe { (*self.function()).fn_extra.cast::<RowToRowCache>().as_ref() }
    }

    pub fn cache(&self) -> &RowToRowCache {
        self.existing_cache().unwrap_or_else(|| {
            let cache = self.memory().leak_and_drop_on_delete(RowToRowCache::default());
            // SAFETY: the memory context drops the cache along with the function's record.
            unsafe {
                (*self.function()).fn_extra = cache.cast();
                &*cache
            }
        })
    }

    /// Applies `read` to the layout of an earlier row, if that still holds. `text` is the layout
    /// argument, in the forms that have one.
    #[inline]
    pub fn with_cached_layout<T>(
        &self,
        text: Option<&[u8]>,
        read: impl FnOnce(&Layout) -> T,
    ) -> Option<T> {
        let cached = self.existing_cache()?.layout.try_borrow().ok()?;
        let (layout, source) = cached.as_ref()?;
        let is_current = match source {
            LayoutSource::Argument(cached_text) => text == Some(cached_text),
            LayoutSource::Statement(began_at) => *began_at == GetCurrentStatementStartTimestamp(),
        };
        is_current.then(|| read(layout))
    }

    /// None if the call has too few arguments to reach this position.
    pub fn text_at(&self, position: usize) -> Option<&[u8]> {
        // SAFETY: the call is in progress, and sql/native declares text there.
        let read = || unsafe { pgrx::pg_getarg(self.0.as_mut_ptr(), position) };
        (position < self.0.raw_args().len()).then(|| read().expect("a layout must not be null"))
    }

    /// The layout that the argument at this position names or, if there is none, the one in use.
    pub fn layout_at(&self, position: usize) -> Layout {
        let text = self.text_at(position);
        self.with_cached_layout(text, |layout| *layout).unwrap_or_else(|| {
            let (layout, source) = match text {
                Some(text) => {
                    (short_text("layout text", text).parse(), LayoutSource::Argument(text.into()))
                }
                None => (
                    database::layout_in_use(self.schema()),
                    LayoutSource::Statement(GetCurrentStatementStartTimestamp()),
                ),
            };
            let layout = layout.or_raise();
            self.cache().layout.replace(Some((layout, source)));
            layout
        })
    }
}

/// All that we parse is ASCII, so bytes of another encoding can only end in an error.
pub fn short_text<'a>(what: &str, bytes: &'a [u8]) -> Cow<'a, str> {
    check_length(what, bytes.len()).or_raise();
    String::from_utf8_lossy(bytes)
}
