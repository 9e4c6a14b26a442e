//! Proof-of-space data directories, in the format of Spacemesh's postcli.
use std::ffi::CString;
use std::os::raw::c_void;
use std::path::Path;
use std::ptr::{null, null_mut};

use crate::error::{check, string_of, Error, ErrorKind, Result};
pub use crate::relay::Progress;
use crate::relay::Relay;
use crate::{sys, Context, Control};

/// Whatever is left out, or 0, comes from the directory, and failing that is mainnet's.
#[derive(Default)]
pub struct Options<'a> {
    /// The node's id. Without one, the directory's key is used, or a new one is made.
    pub node_id: Option<[u8; 32]>,
    /// The commitment ATX id, which a new directory needs.
    pub commitment_atx_id: Option<[u8; 32]>,
    /// The number of units. A new directory needs it, and an old one may grow.
    pub units: u64,
    /// The size of a unit.
    pub labels_per_unit: u64,
    /// The size of a full file, in bytes.
    pub max_file_size: u64,
    /// scrypt's N.
    pub n: u64,
    /// The devices that share the work. With none, the default provider does it.
    pub contexts: &'a [Context],
    /// A control that can cancel or pause the call.
    pub control: Option<&'a Control>,
    /// If this callback panics, the call and its `control` are cancelled, and the panic goes on.
    pub progress: Option<Progress<'a>>,
}

/// What a directory holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct State {
    /// The id of the node that the labels belong to.
    pub node_id: [u8; 32],
    /// The labels that are on disk.
    pub stored_labels: u64,
    /// The labels that the complete directory has.
    pub total_labels: u64,
    /// The nonce that the metadata records.
    pub nonce: Option<u64>,
    /// Whether the directory has every file, and a nonce.
    pub is_complete: bool,
}

/// Damage in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The file's name.
    pub file: String,
    /// The offset of the first bad byte that was seen, rounded down to its label.
    pub offset: u64,
    /// What is wrong.
    pub message: String,
}

/// Creates, continues or grows a directory. After any interruption, call it again.
pub fn init(directory: impl AsRef<Path>, options: Options) -> Result<()> {
    // SAFETY: `run` keeps alive all that the options point to.
    run(directory.as_ref(), options, |raw| unsafe {
        sys::kiln_postdata_init(raw)
    })
}

/// Reads a directory's state. This is quick, needs no device, and is allowed while a job runs.
pub fn inspect(directory: impl AsRef<Path>) -> Result<State> {
    let path = c_path(directory.as_ref())?;
    let mut state = sys::kiln_postdata_state::default();
    // SAFETY: the struct has its size, and the callback may be null.
    check(unsafe { sys::kiln_postdata_inspect(path.as_ptr(), &mut state, None, null_mut()) })?;
    Ok(State {
        node_id: state.node_id,
        stored_labels: state.stored_labels,
        total_labels: state.total_labels,
        nonce: (state.has_nonce != 0).then_some(state.nonce),
        is_complete: state.has_nonce != 0 && state.complete_files == state.total_files,
    })
}

/// Checks the files' sizes and the nonce, and computes `percent` of the labels again. The same seed
/// draws the same labels. A sound directory has no findings.
pub fn verify(
    directory: impl AsRef<Path>,
    percent: f64,
    seed: u64,
    options: Options,
) -> Result<Vec<Finding>> {
    unsafe extern "C" fn add(findings: *mut c_void, finding: *const sys::kiln_postdata_finding) {
        let finding = &*finding;
        (*findings.cast::<Vec<Finding>>()).push(Finding {
            file: string_of(finding.name),
            offset: finding.offset,
            message: string_of(finding.message),
        });
    }
    let mut findings = Vec::new();
    let sampling = sys::kiln_postdata_sampling {
        percent,
        seed,
        finding: Some(add),
        user_data: (&mut findings as *mut Vec<Finding>).cast(),
        ..Default::default()
    };
    // SAFETY: as in `init`; and callbacks run on this thread, during the call.
    match run(directory.as_ref(), options, |raw| unsafe {
        sys::kiln_postdata_verify(raw, &sampling, null_mut())
    }) {
        Err(error) if error.kind() != ErrorKind::Damaged || findings.is_empty() => Err(error),
        _ => Ok(findings),
    }
}

fn run(
    directory: &Path,
    options: Options,
    call: impl FnOnce(&sys::kiln_postdata_options) -> i32,
) -> Result<()> {
    unsafe extern "C" fn report(relay: *mut c_void, progress: *const sys::kiln_postdata_progress) {
        Relay::report(relay, (*progress).labels_done, (*progress).labels_total);
    }
    let path = c_path(directory)?;
    let contexts: Vec<_> = options.contexts.iter().map(Context::as_raw).collect();
    let pointer_to = |id: &Option<[u8; 32]>| id.as_ref().map_or(null(), |bytes| bytes.as_ptr());
    let mut relay = Relay::new(options.progress, options.control)?;
    let status = call(&sys::kiln_postdata_options {
        directory: path.as_ptr(),
        node_id: pointer_to(&options.node_id),
        commitment_atx_id: pointer_to(&options.commitment_atx_id),
        units: options.units,
        labels_per_unit: options.labels_per_unit,
        max_file_size: options.max_file_size,
        scrypt_n: options.n,
        contexts: contexts.as_ptr(),
        context_count: contexts.len() as u64,
        control: relay.control.as_raw(),
        progress: Some(report),
        user_data: relay.as_user_data(),
        ..Default::default()
    });
    relay.finish(status)
}

fn c_path(path: &Path) -> Result<CString> {
    #[cfg(unix)]
    let bytes = std::os::unix::ffi::OsStrExt::as_bytes(path.as_os_str());
    #[cfg(not(unix))]
    let bytes = path
        .to_str()
        .ok_or_else(|| Error::invalid("the directory's path is not Unicode"))?;
    CString::new(bytes).map_err(|_| Error::invalid("the directory's path has a NUL"))
}
