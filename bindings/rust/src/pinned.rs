use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::slice;

use crate::error::Result;
use crate::handle::Handle;
use crate::{sys, Buffer, Context, Plain};

/// A slice in host memory that a context's calls send and receive without a copy.
///
/// ```
/// use kiln_compute::{Buffer, Context, Pinned};
///
/// let context = Context::new()?;
/// // SAFETY: any error drops it.
/// let mut values = unsafe { Pinned::<u32>::zeros(&context, 1 << 20)? };
/// values[5] = 7;
/// assert_eq!(Buffer::from_slice(&context, &values)?.to_vec()?[5], 7);
/// # Ok::<(), kiln_compute::Error>(())
/// ```
#[derive(Debug)]
pub struct Pinned<T: Plain> {
    handle: Handle<sys::kiln_pinned>,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Plain> Pinned<T> {
    /// Makes `len` zeros. `len` must not be 0.
    ///
    /// # Safety
    /// If a call that writes to it fails, drop it unread: a card that hangs may still write later.
    pub unsafe fn zeros(context: &Context, len: usize) -> Result<Self> {
        let size = Buffer::<T>::bytes(len);
        let handle = Handle::new(sys::kiln_pinned_destroy, |made| {
            sys::kiln_pinned_create(context.as_raw(), size, made)
        })?;
        Ok(Self {
            handle,
            len,
            elements: PhantomData,
        })
    }

    fn data(&self) -> *mut T {
        // SAFETY: the handle is alive.
        unsafe { sys::kiln_pinned_data(self.handle.get()).cast() }
    }
}

impl<T: Plain> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is aligned and zeroed, and any bits are a `T`.
        unsafe { slice::from_raw_parts(self.data(), self.len) }
    }
}

impl<T: Plain> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`; and no call keeps the memory.
        unsafe { slice::from_raw_parts_mut(self.data(), self.len) }
    }
}
