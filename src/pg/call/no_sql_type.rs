//! pgrx asks how each type is written in SQL, even where it writes none.

macro_rules! no_sql_type {
    ($type:ty $(, $generic:ident)?) => {
        const _: () = {
            use pgrx::pgrx_sql_entity_graph::metadata::*;
            // SAFETY: no SQL is generated from it.
            unsafe impl$(<$generic>)? SqlTranslatable for $type {
                const TYPE_IDENT: &'static str = stringify!($type);
                const TYPE_ORIGIN: TypeOrigin = TypeOrigin::External;
                const ARGUMENT_SQL: std::result::Result<SqlMappingRef, ArgumentError> =
                    Ok(SqlMappingRef::Skip);
                const RETURN_SQL: std::result::Result<ReturnsRef, ReturnsError> =
                    Ok(ReturnsRef::One(SqlMappingRef::Skip));
            }
        };
    };
}
pub(crate) use no_sql_type;
