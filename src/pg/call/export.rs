//! C symbols under names of our own choosing. pgrx would add `_wrapper` to each.

/// `first trying` names a fast path, which gives `None` to leave the call to the function.
macro_rules! export {
    ($($symbol:ident => $function:path $(, first trying $fast:path)?;)*) => {$(
        const _: () = {
            use pgrx::pg_sys::{Datum, FunctionCallInfo, Pg_finfo_record};

            #[unsafe(export_name = concat!("pg_finfo_", stringify!($symbol)))]
            extern "C" fn version() -> &'static Pg_finfo_record {
                &Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = stringify!($symbol))]
            unsafe extern "C-unwind" fn entry(info: FunctionCallInfo) -> Datum {
                // SAFETY: PostgreSQL calls this as sql/native declares it.
                unsafe {
                    $(if let Some(result) = $fast(info) {
                        return result;
                    })?
                    $function(info)
                }
            }
        };
    )*};
}
pub(crate) use export;
