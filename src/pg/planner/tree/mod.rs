//! The planner's trees, for safe Rust. It knows nothing of IDs.
//!
//! A [`Ref`] is a pointer to a node whose tag has been checked, and it can't outlive the call from
//! PostgreSQL that it came from. Fields are read and written by value, and a list is read as a
//! copy. So no Rust reference to a node exists, and PostgreSQL may share and change nodes freely.
//! That the query still makes sense to PostgreSQL is for the rewrites to see to.
//!
//! Each `unsafe` block in this folder relies on the same three facts, which it calls "live":
//! - A `Ref` exists only while a query is being planned or run, and so inside a transaction.
//! - Nodes last until that ends. Paths don't, so none is handed out.
//! - A node that is made here is in the current memory context, which is the planner's.

pub mod catalog;
mod expressions;
mod fields;
pub mod hooks;
mod make;
mod planning;

pub use planning::Order;

use crate::pg::sys::versions;
use fields::{Field, Tagged};
use pgrx::pg_sys::{self, Node, NodeTag};
use std::marker::PhantomData;
use std::ptr::NonNull;

pub struct Ref<'p, T>(NonNull<T>, PhantomData<&'p ()>);

pub type Tree<'p> = Ref<'p, Node>;
/// The planning of one level of a query.
pub type Root<'p> = Ref<'p, pg_sys::PlannerInfo>;
/// A table, or another item of FROM, as the planner sees it.
pub type Rel<'p> = Ref<'p, pg_sys::RelOptInfo>;

impl<T> Clone for Ref<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<'_, T> {}

/// Trees are equal if they mean the same.
impl PartialEq for Tree<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: live.
        unsafe { pg_sys::equal(self.raw().cast(), other.raw().cast()) }
    }
}

impl Tree<'_> {
    pub fn acts_on_rows_without_a_source(self) -> bool {
        // SAFETY: live.
        unsafe { versions::acts_on_rows_without_a_source(self.raw()) }
    }
}

impl<'p, T: Tagged> Ref<'p, T> {
    /// `None` if there is no node, or if it has another type.
    ///
    /// # Safety
    /// `pointer` is null or a node, which is live for as long as the variable is borrowed.
    pub unsafe fn borrowing<R>(pointer: &'p *mut R) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Field::read(*pointer) }
    }

    fn raw(self) -> *mut T {
        self.0.as_ptr()
    }

    pub fn tag(self) -> NodeTag {
        // SAFETY: live, and every node begins with its tag.
        unsafe { (*self.raw().cast::<Node>()).type_ }
    }

    pub fn tree(self) -> Tree<'p> {
        Ref(self.0.cast(), PhantomData)
    }

    pub fn cast<U: Tagged>(self) -> Option<Ref<'p, U>> {
        U::has(self.tag()).then_some(Ref(self.0.cast(), PhantomData))
    }

    pub fn is(self, other: Self) -> bool {
        self.0 == other.0
    }

    pub fn copy(self) -> Self {
        // SAFETY: live.
        unsafe { Field::read(pg_sys::copyObjectImpl(self.raw().cast())) }
    }
}
