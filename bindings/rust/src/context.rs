use std::ffi::CString;
use std::os::raw::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use crate::error::{check, string_of, Error, Result};
use crate::handle::Handle;
use crate::sys;

/// How a provider is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// The library's own reference, which needs no driver.
    Host,
    /// OpenCL, which also serves a card that both APIs reach.
    OpenCl,
    /// A card that only CUDA reaches.
    Cuda,
}

/// A device under one driver, or the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Provider {
    /// The id that [`Context::on_provider`] takes.
    pub id: u32,
    /// The device's name, as its driver gives it.
    pub name: String,
    /// The API that reaches the device.
    pub api: Api,
    /// Whether the device is a GPU, and not a CPU or another kind.
    pub is_gpu: bool,
    /// Whether [`Context::new`] takes it.
    pub is_default: bool,
    /// The size of the device's whole memory.
    pub memory_bytes: u64,
}

/// Lists the GPUs, the other OpenCL devices, and last the host, which is always there.
pub fn providers() -> Result<Vec<Provider>> {
    // SAFETY: it takes no pointer.
    (0..unsafe { sys::kiln_provider_count() })
        .map(provider)
        .collect()
}

fn provider(id: u32) -> Result<Provider> {
    let mut info = sys::kiln_provider_info::default();
    // SAFETY: the struct has its size.
    check(unsafe { sys::kiln_provider_get(id, &mut info) })?;
    Ok(Provider {
        id,
        // SAFETY: the text lives as long as the library.
        name: unsafe { string_of(info.name) },
        api: match info.api {
            sys::KILN_API_HOST => Api::Host,
            sys::KILN_API_CUDA => Api::Cuda,
            _ => Api::OpenCl,
        },
        is_gpu: info.r#type == sys::KILN_TYPE_GPU,
        is_default: info.is_default != 0,
        memory_bytes: info.memory_bytes,
    })
}

/// One provider, with its compiled kernels and its queue of work. Clones share them.
#[derive(Clone, Debug)]
pub struct Context(Arc<Handle<sys::kiln_context>>);

impl Context {
    fn create(create: impl FnOnce(*mut *mut sys::kiln_context) -> i32) -> Result<Self> {
        Ok(Self(Arc::new(Handle::new(
            sys::kiln_context_destroy,
            create,
        )?)))
    }

    /// Takes the best GPU, else an OpenCL CPU, else the host. If that fails, the work goes on with
    /// any other provider, as [`Self::by_name`] explains.
    pub fn new() -> Result<Self> {
        Self::by_name("")
    }

    /// On `"gpu"`, `"cpu"`, `"all"`, `"host"`, or ids such as `"0,2"`. When a provider fails, labels,
    /// and scans and traces in host memory, go on with another that the name allows. A job on a data
    /// directory is shared among the named devices. Buffers stay with the first.
    pub fn by_name(names: &str) -> Result<Self> {
        let names = CString::new(names).map_err(|_| Error::invalid("the name has a NUL"))?;
        // SAFETY: the text ends with a NUL, and the options may be null.
        Self::create(|made| unsafe {
            sys::kiln_context_create_by_name(names.as_ptr(), null(), made)
        })
    }

    /// Works on one of [`providers`], and on no other.
    pub fn on_provider(id: u32) -> Result<Self> {
        // SAFETY: the options may be null.
        Self::create(|made| unsafe { sys::kiln_context_create(id, null(), made) })
    }

    /// Works on the host, and loads no driver.
    pub fn on_host() -> Result<Self> {
        // SAFETY: the threads and the options may be null.
        Self::create(|made| unsafe {
            sys::kiln_context_create_on_host(None, null_mut(), null(), made)
        })
    }

    /// Its work on buffers goes into your own CUDA stream, in order with yours.
    ///
    /// # Safety
    /// `stream` is a `CUstream`, or null for the default stream of this thread's CUDA context. It
    /// must outlive the context and all that is made from it, and not be under capture during a call.
    pub unsafe fn on_cuda_stream(stream: *mut c_void) -> Result<Self> {
        Self::create(|made| sys::kiln_context_create_on_stream(stream.cast(), null(), made))
    }

    /// Returns the provider that the next call will try first; `u32::MAX` after [`Self::on_host`].
    pub fn provider_id(&self) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the handle is alive.
        check(unsafe { sys::kiln_context_get_provider(self.as_raw(), &mut id) })?;
        Ok(id)
    }

    /// Waits for queued work, and reports its failures and the device's faults.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        check(unsafe { sys::kiln_context_finish(self.as_raw()) })
    }

    /// Runs every family's known answers.
    pub fn self_test(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        check(unsafe { sys::kiln_self_test(self.as_raw()) })
    }

    /// Returns the handle, for calls of the C API. It is valid while this context lives.
    pub fn as_raw(&self) -> *mut sys::kiln_context {
        self.0.get()
    }
}

/// Steers, from any thread, the calls that it is given to. Clones steer the same calls.
#[derive(Clone, Debug)]
pub struct Control(Arc<Handle<sys::kiln_control>>);

impl Control {
    /// Makes a control that is neither cancelled nor paused.
    pub fn new() -> Result<Self> {
        // SAFETY: it only stores the handle.
        let handle = Handle::new(sys::kiln_control_destroy, |made| unsafe {
            sys::kiln_control_create(made)
        })?;
        Ok(Self(Arc::new(handle)))
    }

    /// Running and later calls give [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        // SAFETY: the handle is alive.
        unsafe { sys::kiln_control_cancel(self.as_raw()) }
    }

    /// Calls wait after their current batch.
    pub fn pause(&self) {
        // SAFETY: the handle is alive.
        unsafe { sys::kiln_control_pause(self.as_raw()) }
    }

    /// Ends a pause.
    pub fn resume(&self) {
        // SAFETY: the handle is alive.
        unsafe { sys::kiln_control_resume(self.as_raw()) }
    }

    pub(crate) fn as_raw(&self) -> *mut sys::kiln_control {
        self.0.get()
    }
}
