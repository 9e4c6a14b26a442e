//! The device traces of SP1 v6, word for word.
use std::mem::size_of_val;

use crate::error::{check, zeros, Error, Result};
use crate::{sys, Buffer, Context, Plain};

/// SP1's chips. `kiln/trace.h` has their records, which are laid out as SP1 holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Chip {
    Convert = sys::KILN_CHIP_CONVERT,
    BaseAlu = sys::KILN_CHIP_BASE_ALU,
    ExtAlu = sys::KILN_CHIP_EXT_ALU,
    Select = sys::KILN_CHIP_SELECT,
    LinearLayer = sys::KILN_CHIP_LINEAR_LAYER,
    Sbox = sys::KILN_CHIP_SBOX,
    /// This chip has only a main trace.
    PrefixSumChecks = sys::KILN_CHIP_PREFIX_SUM_CHECKS,
    Poseidon2Wide = sys::KILN_CHIP_POSEIDON2_WIDE,
    /// This chip has only a main trace, which comes with a [`Summary`].
    Global = sys::KILN_CHIP_GLOBAL,
}

/// Which of a chip's traces it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Part {
    /// The trace that is made from instructions.
    Preprocessed = sys::KILN_TRACE_PREPROCESSED,
    /// The trace that is made from events.
    Main = sys::KILN_TRACE_MAIN,
}

/// Row `r` of column `c` is word `c * height + r`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of columns.
    pub width: usize,
    /// The number of rows, with the padding.
    pub height: usize,
}

/// A trace in host memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// How the words are laid out.
    pub shape: Shape,
    /// The words, column after column.
    pub words: Vec<u32>,
}

impl Matrix {
    /// Returns a column, and panics if there is none with this index.
    pub fn column(&self, index: usize) -> &[u32] {
        &self.words[index * self.shape.height..][..self.shape.height]
    }
}

/// What the prover needs from the Global chip besides its trace, as plain integers: `digest` is the
/// sum after the last event, and `bins` count the byte lookups.
pub type Summary = sys::kiln_trace_global_summary;

/// Makes one trace of one chip. Records are given as their words, their bytes, or structs.
#[derive(Clone, Debug)]
pub struct Generator {
    /// Where the work is done.
    pub context: Context,
    /// The chip whose trace is made.
    pub chip: Chip,
    /// Which of the chip's traces is made.
    pub part: Part,
    /// Without a fixed height, the count of records is rounded up to a multiple of 32.
    pub fixed_height: Option<usize>,
    /// Whether to refuse a record with a word that is no field element, or a bad opcode or flag.
    pub check: bool,
}

impl Generator {
    /// Makes a generator with no fixed height and no check.
    pub fn new(context: &Context, chip: Chip, part: Part) -> Self {
        Self {
            context: context.clone(),
            chip,
            part,
            fixed_height: None,
            check: false,
        }
    }

    /// The shape of the trace of this many records.
    pub fn shape_for(&self, records: usize) -> Result<Shape> {
        let shape = raw_shape(&self.request(records))?;
        Ok(Shape {
            width: shape.width as usize,
            height: shape.height as usize,
        })
    }

    /// Makes the trace, and waits for it.
    pub fn generate<R: Plain>(&self, records: &[R]) -> Result<Matrix> {
        self.generate_matrix(self.request_for(records)?)
    }

    /// As [`generate`](Self::generate), for the Global chip.
    pub fn generate_with_summary<R: Plain>(&self, records: &[R]) -> Result<(Matrix, Summary)> {
        let mut summary = Summary::default();
        let mut request = self.request_for(records)?;
        request.summary = &mut summary;
        Ok((self.generate_matrix(request)?, summary))
    }

    fn generate_matrix(&self, mut request: sys::kiln_trace_request) -> Result<Matrix> {
        let shape = self.shape_for(request.count as usize)?;
        let mut words = zeros(shape.width as u128 * shape.height as u128)?;
        request.output = words.as_mut_ptr();
        request.output_words = words.len() as u64;
        self.run(&request)?;
        Ok(Matrix { shape, words })
    }

    /// Queues the work, having copied the records. The trace starts at word `offset` of the buffer.
    pub fn generate_into<R: Plain>(
        &self,
        records: &[R],
        output: &Buffer<u32>,
        offset: usize,
    ) -> Result<Shape> {
        self.fill_buffer(self.request_for(records)?, output, offset)
    }

    /// As [`generate_into`](Self::generate_into), for the Global chip. It waits for the summary.
    pub fn generate_into_with_summary<R: Plain>(
        &self,
        records: &[R],
        output: &Buffer<u32>,
        offset: usize,
    ) -> Result<(Shape, Summary)> {
        let mut summary = Summary::default();
        let mut request = self.request_for(records)?;
        request.summary = &mut summary;
        Ok((self.fill_buffer(request, output, offset)?, summary))
    }

    fn fill_buffer(
        &self,
        mut request: sys::kiln_trace_request,
        output: &Buffer<u32>,
        offset: usize,
    ) -> Result<Shape> {
        request.output_buffer = output.as_raw();
        request.output_offset = offset as u64;
        self.run(&request)?;
        self.shape_for(request.count as usize)
    }

    fn request(&self, records: usize) -> sys::kiln_trace_request {
        sys::kiln_trace_request {
            chip: self.chip as u32,
            trace: self.part as u32,
            count: records as u64,
            fixed_height: self.fixed_height.unwrap_or(0) as u64,
            has_fixed_height: self.fixed_height.is_some().into(),
            check: self.check.into(),
            ..Default::default()
        }
    }

    fn request_for<R: Plain>(&self, records: &[R]) -> Result<sys::kiln_trace_request> {
        let record_bytes = raw_shape(&self.request(0))?.record_bytes as usize;
        let is_struct = std::mem::size_of::<R>() > 4;
        if size_of_val(records) % record_bytes != 0
            || (is_struct && std::mem::size_of::<R>() != record_bytes)
        {
            return Err(Error::invalid(format!(
                "these are not this trace's records, which have {record_bytes} bytes each"
            )));
        }
        Ok(sys::kiln_trace_request {
            records: records.as_ptr().cast(),
            ..self.request(size_of_val(records) / record_bytes)
        })
    }

    fn run(&self, request: &sys::kiln_trace_request) -> Result<()> {
        // SAFETY: the caller borrows the records and the outputs, and no pointer is kept.
        check(unsafe {
            sys::kiln_trace_generate(self.context.as_raw(), request, std::ptr::null_mut())
        })
    }
}

fn raw_shape(request: &sys::kiln_trace_request) -> Result<sys::kiln_trace_shape> {
    let mut shape = sys::kiln_trace_shape::default();
    // SAFETY: both structs have their sizes, and no pointer is followed.
    check(unsafe { sys::kiln_trace_get_shape(request, &mut shape) })?;
    Ok(shape)
}
