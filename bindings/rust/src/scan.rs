//! Which of many regular expressions occur in which regions of a text, and where. The syntax is
//! RE2's.
use std::os::raw::{c_char, c_void};
use std::sync::Arc;

use crate::error::{check, string_of, zeros, Result};
use crate::handle::Handle;
use crate::{sys, Buffer, Context};

mod spans;
pub use spans::{Regions, Span};

/// How patterns are compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Patterns and text are characters, as in Go, and not bytes.
    pub utf8: bool,
    /// A pattern that cannot be used never matches, and is no error.
    pub skip_refused: bool,
}

/// Why a pattern cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The pattern's index.
    pub pattern: usize,
    /// The column, which counts bytes from 1.
    pub column: usize,
    /// What is wrong there.
    pub reason: String,
}

/// Returns texts as the C API takes them.
fn texts_and_sizes(texts: &[impl AsRef<[u8]>]) -> (Vec<*const c_char>, Vec<u64>) {
    let slices = texts.iter().map(AsRef::as_ref);
    slices
        .map(|slice| (slice.as_ptr().cast(), slice.len() as u64))
        .unzip()
}

fn batch_of(haystack: &[u8], region_starts: &[u64]) -> sys::kiln_scan_batch {
    sys::kiln_scan_batch {
        haystack: haystack.as_ptr().cast(),
        haystack_size: haystack.len() as u64,
        region_starts: region_starts.as_ptr(),
        region_count: region_starts.len() as u64,
        ..Default::default()
    }
}

/// Compiled patterns, which belong to no device.
#[derive(Debug)]
pub struct Rules {
    handle: Handle<sys::kiln_scan_rules>,
    skipped: Vec<Refusal>,
}

impl Rules {
    /// An error has a line for each pattern that cannot be used.
    pub fn new(patterns: &[impl AsRef<[u8]>]) -> Result<Self> {
        Self::with_options(patterns, Options::default())
    }

    /// Works like [`Self::new`], with options.
    pub fn with_options(patterns: &[impl AsRef<[u8]>], options: Options) -> Result<Self> {
        unsafe extern "C" fn add(
            list: *mut c_void,
            pattern: u64,
            column: u64,
            reason: *const c_char,
        ) {
            (*list.cast::<Vec<Refusal>>()).push(Refusal {
                pattern: pattern as usize,
                column: column as usize,
                reason: string_of(reason),
            });
        }
        let (texts, sizes) = texts_and_sizes(patterns);
        let flag = |is_set: bool, bit: u64| if is_set { bit } else { 0 };
        let mut skipped = Vec::new();
        let raw = sys::kiln_scan_patterns {
            texts: texts.as_ptr(),
            sizes: sizes.as_ptr(),
            count: texts.len() as u64,
            refused: Some(add),
            user_data: (&mut skipped as *mut Vec<Refusal>).cast(),
            flags: flag(options.utf8, sys::KILN_SCAN_UTF8)
                | flag(options.skip_refused, sys::KILN_SCAN_SKIP_REFUSED),
            ..Default::default()
        };
        // SAFETY: all that the struct points to outlives the call, which runs the callback in order.
        let handle = Handle::new(sys::kiln_scan_rules_destroy, |made| unsafe {
            sys::kiln_scan_compile(&raw, made)
        })?;
        Ok(Self { handle, skipped })
    }

    /// The patterns that [`Options::skip_refused`] has left out.
    pub fn skipped(&self) -> &[Refusal] {
        &self.skipped
    }
}

/// A pattern that occurs in a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    /// The region's index.
    pub region: usize,
    /// The pattern's index.
    pub pattern: usize,
}

/// A bitmap with a row for each region, and a bit for each pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Presence {
    words: Vec<u32>,
    row_words: usize,
}

impl Presence {
    /// Pattern `p` is bit `p % 32` of a row's word `p / 32`.
    pub fn rows(&self) -> impl Iterator<Item = &[u32]> {
        self.words.chunks(self.row_words)
    }

    /// Lists the matches in order of region, and then of pattern.
    pub fn matches(&self) -> impl Iterator<Item = Match> + '_ {
        let set_words = self
            .words
            .iter()
            .enumerate()
            .filter(|(_, word)| **word != 0);
        set_words.flat_map(move |(index, word)| {
            (0..32)
                .filter(move |bit| (word >> bit) & 1 != 0)
                .map(move |bit| Match {
                    region: index / self.row_words,
                    pattern: 32 * (index % self.row_words) + bit,
                })
        })
    }
}

/// Rules that are resident on a provider. Its calls wait, and repeat work that the device got wrong.
#[derive(Clone, Debug)]
pub struct Session {
    handle: Arc<Handle<sys::kiln_scan_session>>,
    row_words: usize,
}

impl Session {
    /// Uploads the rules.
    pub fn new(context: &Context, rules: &Rules) -> Result<Self> {
        // SAFETY: both handles are alive.
        unsafe {
            let handle = Handle::new(sys::kiln_scan_session_destroy, |made| {
                sys::kiln_scan_session_create(context.as_raw(), rules.handle.get(), made)
            })?;
            Ok(Self {
                handle: Arc::new(handle),
                row_words: sys::kiln_scan_row_words(rules.handle.get()) as usize,
            })
        }
    }

    /// The starts rise from 0, and a region ends where the next one starts.
    pub fn scan(&self, haystack: &[u8], region_starts: &[u64]) -> Result<Presence> {
        self.run(batch_of(haystack, region_starts))
    }

    /// Scans the first `len` bytes of a buffer, which are on the device already.
    pub fn scan_buffer(
        &self,
        haystack: &Buffer<u8>,
        len: usize,
        region_starts: &[u64],
    ) -> Result<Presence> {
        self.run(sys::kiln_scan_batch {
            haystack: std::ptr::null(),
            haystack_buffer: haystack.as_raw(),
            haystack_size: len as u64,
            ..batch_of(&[], region_starts)
        })
    }

    /// Makes a stream, which scans one region of any length in pieces.
    pub fn stream(&self) -> Result<Stream> {
        // SAFETY: the handle is alive.
        let handle = Handle::new(sys::kiln_scan_stream_destroy, |made| unsafe {
            sys::kiln_scan_stream_create(self.handle.get(), made)
        })?;
        Ok(Stream {
            handle,
            row_words: self.row_words,
        })
    }

    fn run(&self, mut batch: sys::kiln_scan_batch) -> Result<Presence> {
        let mut words = zeros(u128::from(batch.region_count) * self.row_words as u128)?;
        batch.presence = words.as_mut_ptr();
        batch.presence_words = words.len() as u64;
        // SAFETY: the caller borrows what the batch points to, `words` has this size, and the call waits.
        check(unsafe { sys::kiln_scan_run(self.handle.get(), &batch, std::ptr::null_mut()) })?;
        Ok(Presence {
            words,
            row_words: self.row_words,
        })
    }
}

/// One region, in pieces of any size. A failed call leaves it as it was.
#[derive(Debug)]
pub struct Stream {
    handle: Handle<sys::kiln_scan_stream>,
    row_words: usize,
}

impl Stream {
    /// Scans the next piece.
    pub fn write(&mut self, piece: &[u8]) -> Result<()> {
        // SAFETY: the slice has this size, and the call waits.
        check(unsafe {
            sys::kiln_scan_stream_write(
                self.handle.get(),
                piece.as_ptr().cast(),
                piece.len() as u64,
            )
        })
    }

    /// Ends the region, and gives its one row. The stream is then ready for another.
    pub fn finish(&mut self) -> Result<Presence> {
        let mut words = vec![0; self.row_words];
        // SAFETY: the row has this size.
        check(unsafe {
            sys::kiln_scan_stream_finish(self.handle.get(), words.as_mut_ptr(), words.len() as u64)
        })?;
        Ok(Presence {
            words,
            row_words: self.row_words,
        })
    }
}
