//! Questions about an expression.

use super::fields::Field;
use super::{Ref, Tree};
use pgrx::pg_sys::{self, Const, Node, Oid, Query};
use std::ffi::c_void;

type Visitor<'a, 'p> = &'a mut dyn FnMut(Tree<'p>) -> bool;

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

    /// Whether `visit` says yes to a child. It has to recurse by itself. The walk can be cancelled.
    pub fn any_child(self, mut visit: Visitor<'_, 'p>) -> bool {
        #[pgrx::pg_guard]
        unsafe extern "C-unwind" fn walker(node: *mut Node, visit: *mut c_void) -> bool {
            pgrx::check_for_interrupts!();
            // SAFETY: the node is part of a live tree, and `visit` is the argument below.
            unsafe { <Option<Tree>>::read(node).is_some_and(&mut *visit.cast::<Visitor>()) }
        }
        let visit = (&raw mut visit).cast();
        // SAFETY: live.
        unsafe {
            match self.cast::<Query>().map(Ref::raw) {
                Some(query) => pg_sys::query_tree_walker(query, Some(walker), visit, 0),
                None => pg_sys::expression_tree_walker(self.raw(), Some(walker), visit),
            }
        }
    }

    /// Whether `visit` says yes to this node, or to any below it.
    pub fn any_node(self, visit: Visitor<'_, 'p>) -> bool {
        visit(self) || self.any_child(&mut |child| child.any_node(visit))
    }

    /// All that `find` gives for this node and those below it.
    pub fn find_all<T>(self, mut find: impl FnMut(Self) -> Option<T>) -> Vec<T> {
        let mut found = Vec::new();
        self.any_node(&mut |node| {
            found.extend(find(node));
            false
        });
        found
    }
}
