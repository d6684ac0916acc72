//! Questions about an expression.

use super::fields::Field;
use super::{Ref, Tree};
use pgrx::pg_sys::{self, Const, Node, Oid, Query};
use std::ffi::c_void;

impl<'p> Tree<'p> {
    pub fn type_(self) -> Oid {
        // SAFETY: live.
        unsafe { pg_sys::exprType(self.raw()) }
    }

    pub fn has_columns(self) -> bool {
        // SAFETY: live.
        unsafe { pg_sys::contain_var_clause(self.raw()) }
    }

    /// Whether it may be evaluated more often, or less often, than it was written.
    pub fn is_repeatable(self) -> bool {
        // SAFETY: live.
        unsafe {
            !pg_sys::contain_volatile_functions(self.raw()) && !pg_sys::contain_subplans(self.raw())
        }
    }

    fn value(self) -> Option<pg_sys::Datum> {
        // SAFETY: live.
        let constant = unsafe { self.cast::<Const>()?.raw().read() };
        (!constant.constisnull).then_some(constant.constvalue)
    }

    /// A constant `date`, `timestamp` or `timestamptz`, as PostgreSQL counts it.
    pub fn time_value(self) -> Option<i64> {
        let value = self.value()?.value() as i64;
        match self.type_() {
            pg_sys::DATEOID => Some((value as i32).into()),
            pg_sys::TIMESTAMPOID | pg_sys::TIMESTAMPTZOID => Some(value),
            _ => None,
        }
    }

    pub fn text_value(self) -> Option<Vec<u8>> {
        let text = self.value().filter(|_| self.type_() == pg_sys::TEXTOID)?.cast_mut_ptr();
        // SAFETY: live, and the constant's type says what it points to.
        Some(unsafe { pgrx::varlena_to_byte_slice(pg_sys::pg_detoast_datum_packed(text)) }.into())
    }

    /// The conditions that this one joins with AND, or else itself.
    pub fn conjuncts(self) -> Vec<Self> {
        // SAFETY: live.
        unsafe { Field::read(pg_sys::make_ands_implicit(self.raw().cast())) }
    }

    /// The nodes just below this one. Asking for them can be cancelled.
    pub fn children(self) -> Vec<Self> {
        #[pgrx::pg_guard]
        unsafe extern "C-unwind" fn add(node: *mut Node, found: *mut c_void) -> bool {
            // SAFETY: the node is part of a live tree, and `found` is the argument below.
            unsafe { (*found.cast::<Vec<Tree>>()).extend(<Option<Tree>>::read(node)) };
            false
        }
        pgrx::check_for_interrupts!();
        let mut children = Vec::<Self>::new();
        let found = (&raw mut children).cast();
        // SAFETY: live.
        unsafe {
            match self.cast::<Query>().map(Ref::raw) {
                Some(query) => pg_sys::query_tree_walker(query, Some(add), found, 0),
                None => pg_sys::expression_tree_walker(self.raw(), Some(add), found),
            }
        };
        children
    }

    /// This node, and those below it that are reached through nodes which `enters` accepts. It
    /// doesn't recurse, because it would run out of stack sooner than PostgreSQL does.
    pub fn nodes_through(self, enters: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            if enters(node) {
                waiting.extend(node.children());
            }
            Some(node)
        })
    }

    pub fn nodes(self) -> impl Iterator<Item = Self> {
        self.nodes_through(|_| true)
    }
}
