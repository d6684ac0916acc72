//! A query that calls `snowflake_time`, and how such a call is recognised.
//!
//! Only a superuser can give a function a support function, so a function that has ours is ours,
//! whatever other functions are called.

use super::tree::{Ref, Root, Tree};
use crate::id::layout::Layout;
use crate::pg::marks::database;
use crate::pg::sys::BackendLocal;
use crate::pg::sys::report::OrRaise;
use pgrx::pg_sys::{FuncExpr, Index, Oid, RelabelType, Var};
use std::cell::OnceCell;
use std::ffi::CStr;

/// A query is flagged by making its plan depend on the support function.
#[derive(Clone, Copy)]
struct Flag {
    support: Oid,
    schema: Oid,
    dependency: u32,
}

/// The extension may have been made again since any earlier one.
static LAST_FLAG: BackendLocal<Option<Flag>> = BackendLocal::new(None);

/// One level of a flagged query.
pub struct Flagged<'p> {
    pub root: Root<'p>,
    flag: Flag,
    remembered_layout: OnceCell<Option<Layout>>,
}

/// `snowflake_time` of a column.
#[derive(Clone, Copy)]
pub struct TimeCall<'p> {
    pub node: Ref<'p, FuncExpr>,
    /// The column as a `bigint`, which differs from `column` if its type is a domain.
    pub id: Tree<'p>,
    pub column: Ref<'p, Var>,
    pub layout: Option<Tree<'p>>,
}

impl TimeCall<'_> {
    pub fn table(self) -> Index {
        self.column.varno() as Index
    }

    /// Times rise with IDs only under one layout.
    pub fn has_one_layout(self) -> bool {
        self.layout.is_none_or(|layout| layout.is_repeatable() && !layout.has_columns())
    }
}

impl<'p> Flagged<'p> {
    pub fn flag(root: Root<'p>, support: Oid, schema: Oid) -> Self {
        let flag = Flag { support, schema, dependency: root.depend_on_function(support) };
        LAST_FLAG.set(Some(flag));
        Self { root, flag, remembered_layout: OnceCell::new() }
    }

    /// This is all that a query pays if it doesn't call `snowflake_time`.
    #[inline]
    pub fn of(root: Root<'p>) -> Option<Self> {
        let flag = LAST_FLAG.get().filter(|flag| root.depends_on_function(flag.dependency))?;
        Some(Self { root, flag, remembered_layout: OnceCell::new() })
    }

    pub fn time_call(&self, node: Tree<'p>) -> Option<TimeCall<'p>> {
        let node = node.cast::<FuncExpr>()?;
        let arguments = node.args();
        let (id, layout) = (*arguments.first()?, arguments.get(1).copied());
        let column = id.cast::<RelabelType>().map_or(id, |it| it.arg()).cast::<Var>()?;
        let is_column = column.varlevelsup() == 0 && column.varattno() > 0;
        (is_column && self.root.support_of(node.funcid())? == self.flag.support)
            .then_some(TimeCall { node, id, column, layout })
    }

    /// One of the extension's functions. Nobody else can have one of the same name and arguments
    /// in its schema.
    pub fn function(&self, name: &CStr, arguments: &[Tree<'p>]) -> Option<Oid> {
        let types = Vec::from_iter(arguments.iter().map(|it| it.type_()));
        self.root.function_named(self.flag.schema, name, &types)
    }

    /// A call of one of them, if the query's user may make it.
    pub fn call(&self, name: &CStr, arguments: &[Tree<'p>]) -> Option<Tree<'p>> {
        let function = self.function(name, arguments).filter(|&it| self.root.may_call(it))?;
        Some(self.root.call(function, arguments))
    }

    pub fn is_call_of(&self, name: &CStr, node: Tree<'p>) -> bool {
        node.cast::<FuncExpr>()
            .is_some_and(|it| self.function(name, &it.args()) == Some(it.funcid()))
    }

    pub fn remembered_layout(&self) -> Option<Layout> {
        *self.remembered_layout.get_or_init(|| layout_to_plan_with(self.root, self.flag.schema))
    }
}

/// The remembered layout, on which the plan then depends. A reload can change any other.
pub fn layout_to_plan_with(root: Root, schema: Oid) -> Option<Layout> {
    let layout = database::remembered_layout(schema).or_raise()?;
    root.depend_on_relation(database::layout_relation(schema));
    Some(layout)
}
