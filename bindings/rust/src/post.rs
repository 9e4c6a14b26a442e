//! Proof-of-space labels: scrypt-jane of an id, a position and a salt.
use std::ops::RangeInclusive;

use crate::error::{check, zeros, Error, Result};
use crate::{sys, Context, Control};

/// A position whose hash is below the difficulty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The position that was found.
    pub position: u64,
    /// All 32 bytes of its hash.
    pub hash: [u8; 32],
}

/// Which solution a search gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The earliest. The search ends there.
    First,
    /// The one with the smallest hash.
    Smallest,
}

/// Makes the labels of one id.
#[derive(Clone, Debug)]
pub struct Generator {
    /// Where the work is done.
    pub context: Context,
    /// The id that the labels belong to.
    pub id: [u8; 32],
    /// The salt, which is zeros for Spacemesh.
    pub salt: [u8; 32],
    /// scrypt's N, a power of two.
    pub n: u64,
    /// From 1 to 256. Labels are packed without gaps, the lowest bit first.
    pub label_bits: u32,
    /// A control that can cancel or pause the calls.
    pub control: Option<Control>,
}

impl Generator {
    /// Makes a generator with Spacemesh's salt, N and width.
    pub fn new(context: &Context, id: [u8; 32]) -> Self {
        Self {
            context: context.clone(),
            id,
            salt: [0; 32],
            n: 8192,
            label_bits: 128,
            control: None,
        }
    }

    /// Returns the bytes of a range's labels.
    pub fn labels(&self, positions: RangeInclusive<u64>) -> Result<Vec<u8>> {
        let count =
            (u128::from(*positions.end()) + 1).saturating_sub(u128::from(*positions.start()));
        let mut labels = self.room_for(count)?;
        self.write_labels(positions, &mut labels)?;
        Ok(labels)
    }

    /// Writes a range's labels into memory of your own.
    pub fn write_labels(&self, positions: RangeInclusive<u64>, labels: &mut [u8]) -> Result<()> {
        if positions.is_empty() {
            return Ok(());
        }
        self.run(&self.request_for(labels), positions).map(drop)
    }

    /// Returns the bytes of the labels at any positions, in their order.
    pub fn labels_at(&self, positions: &[u64]) -> Result<Vec<u8>> {
        let mut labels = self.room_for(positions.len() as u128)?;
        let request = self.request_for(&mut labels);
        let mut result = sys::kiln_post_result::default();
        // SAFETY: both slices have the sizes that are passed, and the call waits.
        check(unsafe {
            sys::kiln_post_list(
                self.context.as_raw(),
                &request,
                positions.as_ptr(),
                positions.len() as u64,
                &mut result,
            )
        })?;
        Ok(labels)
    }

    /// Hashes are compared with the difficulty byte by byte.
    pub fn search(
        &self,
        positions: RangeInclusive<u64>,
        difficulty: [u8; 32],
        wanted: Wanted,
    ) -> Result<Option<Solution>> {
        if positions.is_empty() {
            return Ok(None);
        }
        let search = match wanted {
            Wanted::First => sys::KILN_POST_SEARCH_FIRST,
            Wanted::Smallest => sys::KILN_POST_SEARCH_SMALLEST,
        };
        let result = self.run(
            &sys::kiln_post_request {
                search,
                difficulty,
                ..self.request()
            },
            positions,
        )?;
        Ok((result.found != 0).then_some(Solution {
            position: result.position,
            hash: result.hash,
        }))
    }

    fn room_for(&self, count: u128) -> Result<Vec<u8>> {
        if !(1..=256).contains(&self.label_bits) {
            return Err(Error::invalid(format!(
                "label_bits is {}; it must be from 1 to 256",
                self.label_bits
            )));
        }
        zeros((count * u128::from(self.label_bits) + 7) / 8)
    }

    fn request(&self) -> sys::kiln_post_request {
        sys::kiln_post_request {
            id: self.id,
            salt: self.salt,
            n: self.n,
            label_bits: self.label_bits,
            control: self
                .control
                .as_ref()
                .map_or(std::ptr::null_mut(), Control::as_raw),
            ..Default::default()
        }
    }

    fn request_for(&self, labels: &mut [u8]) -> sys::kiln_post_request {
        sys::kiln_post_request {
            labels: labels.as_mut_ptr(),
            labels_size: labels.len() as u64,
            ..self.request()
        }
    }

    fn run(
        &self,
        request: &sys::kiln_post_request,
        positions: RangeInclusive<u64>,
    ) -> Result<sys::kiln_post_result> {
        let mut result = sys::kiln_post_result::default();
        // SAFETY: the request's labels are borrowed by the caller, and the call waits.
        check(unsafe {
            sys::kiln_post_range(
                self.context.as_raw(),
                request,
                *positions.start(),
                *positions.end(),
                &mut result,
            )
        })?;
        Ok(result)
    }
}
