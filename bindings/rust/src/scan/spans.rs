//! Where matches are, and replacing them.
use std::ops::Range;
use std::os::raw::{c_char, c_void};

use super::{batch_of, texts_and_sizes, Session};
use crate::error::{check, Result};
use crate::sys;

/// A match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The region's index.
    pub region: usize,
    /// The pattern's index.
    pub pattern: usize,
    /// Its bytes, counted from the region's start.
    pub range: Range<usize>,
}

/// Regions that lie one after another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Regions {
    /// All their bytes.
    pub haystack: Vec<u8>,
    /// Each region runs from its start to the next one's.
    pub starts: Vec<u64>,
}

impl Regions {
    /// Lists each region's bytes.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = self.starts.iter().map(|start| *start as usize);
        let ends = starts.clone().skip(1).chain([self.haystack.len()]);
        starts
            .zip(ends)
            .map(|(start, end)| &self.haystack[start..end])
    }
}

impl Session {
    /// Returns each pattern's matches as RE2 finds them one after another, by region and start.
    pub fn find(&self, haystack: &[u8], region_starts: &[u64]) -> Result<Vec<Span>> {
        unsafe extern "C" fn add(
            list: *mut c_void,
            spans: *const sys::kiln_scan_span,
            count: u64,
        ) -> i32 {
            let spans = std::slice::from_raw_parts(spans, count as usize);
            (*list.cast::<Vec<Span>>()).extend(spans.iter().map(|span| Span {
                region: span.region as usize,
                pattern: span.pattern as usize,
                range: span.start as usize..span.end as usize,
            }));
            0
        }
        let batch = batch_of(haystack, region_starts);
        let mut spans = Vec::new();
        let list = (&mut spans as *mut Vec<Span>).cast();
        // SAFETY: the slices have these sizes, and the call waits and runs the callback on this thread.
        check(unsafe { sys::kiln_scan_find(self.handle.get(), &batch, Some(add), list) })?;
        Ok(spans)
    }

    /// Puts one text, or one for each pattern, in place of the matches. Those that overlap are
    /// replaced as one, by the text of the first.
    pub fn replace(
        &self,
        haystack: &[u8],
        region_starts: &[u64],
        with: &[impl AsRef<[u8]>],
    ) -> Result<Regions> {
        unsafe extern "C" fn add(output: *mut c_void, text: *const c_char, size: u64) -> i32 {
            let bytes = std::slice::from_raw_parts(text.cast(), size as usize);
            (*output.cast::<Vec<u8>>()).extend_from_slice(bytes);
            0
        }
        let (texts, sizes) = texts_and_sizes(with);
        let mut output = Vec::with_capacity(haystack.len());
        let mut starts = vec![0; region_starts.len()];
        let replacement = sys::kiln_scan_replacement {
            texts: texts.as_ptr(),
            sizes: sizes.as_ptr(),
            count: texts.len() as u64,
            write: Some(add),
            user_data: (&mut output as *mut Vec<u8>).cast(),
            ..Default::default()
        };
        let batch = batch_of(haystack, region_starts);
        // SAFETY: as in `find`, and `starts` has room for each region.
        check(unsafe {
            sys::kiln_scan_replace(self.handle.get(), &batch, &replacement, starts.as_mut_ptr())
        })?;
        Ok(Regions {
            haystack: output,
            starts,
        })
    }
}
