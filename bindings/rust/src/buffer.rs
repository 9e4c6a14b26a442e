use std::marker::PhantomData;
use std::mem::{size_of, size_of_val};
use std::os::raw::c_void;
use std::ptr::null_mut;

use crate::error::{check, zeros, Result};
use crate::handle::Handle;
use crate::{sys, Context};

/// A type that a [`Buffer`] can hold.
///
/// # Safety
/// It has no padding, and any bits are a value of it.
pub unsafe trait Plain: Copy + Default {}

// SAFETY: these are numbers.
unsafe impl Plain for u8 {}
unsafe impl Plain for u32 {}
unsafe impl Plain for f32 {}

/// Elements on a context's provider. Counts and offsets are in elements.
///
/// A transfer follows the work that was queued before it, and has ended when the call returns. The
/// library locks the memory itself, so writing needs no `&mut`.
#[derive(Debug)]
pub struct Buffer<T: Plain> {
    handle: Handle<sys::kiln_buffer>,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Plain> Buffer<T> {
    /// The result saturates, so that the library refuses a count that would overflow.
    pub(crate) fn bytes(count: usize) -> u64 {
        (count as u64).saturating_mul(size_of::<T>() as u64)
    }

    fn create(len: usize, create: impl FnOnce(*mut *mut sys::kiln_buffer) -> i32) -> Result<Self> {
        Ok(Self {
            handle: Handle::new(sys::kiln_buffer_destroy, create)?,
            len,
            elements: PhantomData,
        })
    }

    /// Makes a buffer of `len` zeros. `len` must not be 0.
    pub fn zeros(context: &Context, len: usize) -> Result<Self> {
        // SAFETY: the context is alive.
        Self::create(len, |made| unsafe {
            sys::kiln_buffer_create(context.as_raw(), Self::bytes(len), made)
        })
    }

    /// Makes a buffer with a copy of the values.
    pub fn from_slice(context: &Context, values: &[T]) -> Result<Self> {
        let buffer = Self::zeros(context, values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    /// Your own CUDA memory, in place. The context must work through CUDA.
    ///
    /// # Safety
    /// `pointer` leads to `len` elements on the context's card. They must stay allocated until this
    /// buffer and all that was made from it are dropped, and the stream has passed their work.
    pub unsafe fn from_cuda(context: &Context, pointer: *mut T, len: usize) -> Result<Self> {
        // With no callback, dropping the buffer would wait for the stream.
        extern "C" fn ignore(_: *mut c_void) {}
        Self::create(len, |made| {
            sys::kiln_buffer_wrap_cuda(
                context.as_raw(),
                pointer.cast(),
                Self::bytes(len),
                0,
                Some(ignore),
                null_mut(),
                made,
            )
        })
    }

    /// Returns the count of elements, which is never 0.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Copies the values in, from `offset` on.
    pub fn write(&self, offset: usize, values: &[T]) -> Result<()> {
        let source: *const c_void = values.as_ptr().cast();
        // SAFETY: the slice has these bytes, and the library checks the buffer's.
        check(unsafe {
            sys::kiln_buffer_write(
                self.as_raw(),
                Self::bytes(offset),
                source,
                size_of_val(values) as u64,
            )
        })
    }

    /// Fills the slice, from `offset` on.
    pub fn read(&self, offset: usize, values: &mut [T]) -> Result<()> {
        let size = size_of_val(values) as u64;
        // SAFETY: as in `write`; and any bits are a `T`.
        check(unsafe {
            sys::kiln_buffer_read(
                self.as_raw(),
                Self::bytes(offset),
                values.as_mut_ptr().cast(),
                size,
            )
        })
    }

    /// Reads the whole buffer.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = zeros(self.len as u128)?;
        self.read(0, &mut values)?;
        Ok(values)
    }

    /// Returns the handle, for calls of the C API. It is valid while this buffer lives.
    pub fn as_raw(&self) -> *mut sys::kiln_buffer {
        self.handle.get()
    }
}
