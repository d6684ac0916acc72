//! What a process keeps for itself from one call to the next.

use std::cell::Cell;
use std::ops::Deref;

/// A [`Cell`] that can be a static, without the cost of a lock or of thread-local storage. It lends
/// out no reference, so an error or a nested call can't find it borrowed.
pub struct BackendLocal<T>(Cell<T>);

// SAFETY: a backend has one thread, and no signal handler of ours touches one.
unsafe impl<T> Sync for BackendLocal<T> {}

impl<T> BackendLocal<T> {
    pub const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }
}

impl<T> Deref for BackendLocal<T> {
    type Target = Cell<T>;

    #[inline]
    fn deref(&self) -> &Cell<T> {
        &self.0
    }
}
