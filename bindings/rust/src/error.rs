use std::ffi::CStr;
use std::fmt;
use std::os::raw::c_char;

use crate::sys;

/// The result of a call into Kiln.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument was refused, and nothing was changed.
    InvalidArgument,
    /// No provider has this id.
    UnknownProvider,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// The driver failed, or the device gave wrong results. Another provider may work.
    Device,
    /// A [`Control`](crate::Control) stopped the call.
    Cancelled,
    /// A file could not be read or written.
    Io,
    /// Stored data was made with other parameters, or an opening is not what was committed to.
    Mismatch,
    /// Stored data is wrong, missing or unreadable.
    Damaged,
    /// Another job holds the directory.
    Busy,
    /// Gradients hold a NaN or an infinity.
    NotFinite,
    /// A fault of Kiln's own, or a status of a later release.
    Other,
}

/// A failed call. Its message names the cause and, where there is one, the remedy.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// Why the call failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::InvalidArgument,
            message: message.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn check(status: i32) -> Result<()> {
    let kind = match status {
        sys::KILN_OK => return Ok(()),
        sys::KILN_ERROR_INVALID_ARGUMENT => ErrorKind::InvalidArgument,
        sys::KILN_ERROR_UNKNOWN_PROVIDER => ErrorKind::UnknownProvider,
        sys::KILN_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        sys::KILN_ERROR_BUILD | sys::KILN_ERROR_DEVICE | sys::KILN_ERROR_DRIVER_CRASH => {
            ErrorKind::Device
        }
        sys::KILN_ERROR_CANCELLED => ErrorKind::Cancelled,
        sys::KILN_ERROR_IO => ErrorKind::Io,
        sys::KILN_ERROR_MISMATCH => ErrorKind::Mismatch,
        sys::KILN_ERROR_DAMAGED => ErrorKind::Damaged,
        sys::KILN_ERROR_BUSY => ErrorKind::Busy,
        sys::KILN_ERROR_NOT_FINITE => ErrorKind::NotFinite,
        _ => ErrorKind::Other,
    };
    // SAFETY: the text lasts until this thread's next failed call.
    Err(Error {
        kind,
        message: unsafe { string_of(sys::kiln_last_error()) },
    })
}

/// # Safety
/// The text ends with a NUL.
pub(crate) unsafe fn string_of(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

/// Returns `count` zeros, or an error where `vec!` would end the process.
pub(crate) fn zeros<T: Default + Clone>(count: u128) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    items.try_reserve_exact(count).map_err(|error| Error {
        kind: ErrorKind::OutOfMemory,
        message: error.to_string(),
    })?;
    items.resize(count, T::default());
    Ok(items)
}
