use std::any::Any;
use std::os::raw::c_void;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};

use crate::error::{check, Result};
use crate::Control;

/// A callback that gets the labels done and their total, on the calling thread. A call on the same
/// context from within it may wait for ever.
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64);

/// Carries a callback's panic around the C API, which none may cross.
pub(crate) struct Relay<'a> {
    progress: Option<Progress<'a>>,
    pub(crate) control: Control,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Relay<'a> {
    pub(crate) fn new(progress: Option<Progress<'a>>, control: Option<&Control>) -> Result<Self> {
        let control = control.cloned().map_or_else(Control::new, Ok)?;
        Ok(Self {
            progress,
            control,
            panic: None,
        })
    }

    pub(crate) fn as_user_data(&mut self) -> *mut c_void {
        (self as *mut Self).cast()
    }

    /// # Safety
    /// `user_data` is from [`Self::as_user_data`], and the relay is not otherwise in use.
    pub(crate) unsafe fn report(user_data: *mut c_void, done: u64, total: u64) {
        let relay = &mut *user_data.cast::<Self>();
        if let Some(progress) = &mut relay.progress {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| progress(done, total))) {
                relay.progress = None;
                relay.panic = Some(panic);
                relay.control.cancel();
            }
        }
    }

    /// Resumes a callback's panic, or else checks the status of the call that ran the callbacks.
    pub(crate) fn finish(self, status: i32) -> Result<()> {
        match self.panic {
            Some(panic) => resume_unwind(panic),
            None => check(status),
        }
    }
}
