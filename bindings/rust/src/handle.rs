use std::ptr::null_mut;

use crate::error::{check, Result};

/// Owns one of the C API's handles.
#[derive(Debug)]
pub(crate) struct Handle<T> {
    pointer: *mut T,
    destroy: unsafe extern "C" fn(*mut T),
}

// SAFETY: every function of Kiln's may be called from any thread, and calls take turns. The one
// exception, a scan's stream, is used only through `&mut`.
unsafe impl<T> Send for Handle<T> {}
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// `create` is a call that stores a new handle, and returns a status.
    pub(crate) fn new(
        destroy: unsafe extern "C" fn(*mut T),
        create: impl FnOnce(*mut *mut T) -> i32,
    ) -> Result<Self> {
        let mut pointer = null_mut();
        check(create(&mut pointer))?;
        Ok(Self { pointer, destroy })
    }

    pub(crate) fn get(&self) -> *mut T {
        self.pointer
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it, so no call on it is running.
        unsafe { (self.destroy)(self.pointer) }
    }
}
