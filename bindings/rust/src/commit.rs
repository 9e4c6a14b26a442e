//! SP1's commitment to its traces: an encoding, and a Merkle tree over its rows.
//!
//! Every word is an element of KoalaBear in Montgomery form. Each call waits, and checks a device's result.
//!
//! ```
//! use kiln_compute::commit::{Layout, Stage, Tree};
//! use kiln_compute::trace::Shape;
//!
//! let stage = Stage { log_stacking_height: 4, log_blowup: 2, log_max_rows: 5 };
//! let layout = Layout::new(stage, &[Shape { width: 3, height: 32 }]);
//! let tree = Tree::commit(&kiln_compute::Context::new()?, &layout, &[7; 96][..])?;
//! layout.verify(&tree.commitment(), &tree.open(&[0, 63])?)?;
//! # Ok::<(), kiln_compute::Error>(())
//! ```
use std::ptr::{null, null_mut};

use crate::error::{check, zeros, Result};
use crate::handle::Handle;
use crate::trace::Shape;
use crate::{sys, Buffer, Context};

/// Eight words.
pub type Digest = [u32; 8];

/// Which Poseidon2 hashes the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Permutation {
    /// As SP1 v6 has it.
    Sp1 = sys::KILN_PERMUTATION_SP1,
    /// As Plonky3 has it today.
    Plonky3 = sys::KILN_PERMUTATION_PLONKY3,
}

/// The parameters of a stage of SP1's prover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    /// The cells are cut into columns of 2 to this power.
    pub log_stacking_height: u32,
    /// With the stacking height's, at most 24.
    pub log_blowup: u32,
    /// No table has more rows than 2 to this power.
    pub log_max_rows: u32,
}

impl Stage {
    /// For the shards of a program's run.
    pub const CORE: Self = Self::of(21, 2, 22);
    /// For compressing their proofs.
    pub const RECURSION: Self = Self::of(20, 2, 21);
    /// For shrinking the last proof.
    pub const SHRINK: Self = Self::of(18, 3, 19);

    const fn of(log_stacking_height: u32, log_blowup: u32, log_max_rows: u32) -> Self {
        Self {
            log_stacking_height,
            log_blowup,
            log_max_rows,
        }
    }
}

/// What the prover and the verifier agree on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The sizes of the encoding.
    pub stage: Stage,
    /// The traces, in the order in which their cells follow one another. A height may be 0.
    pub tables: Vec<Shape>,
    /// The hash of the tree.
    pub permutation: Permutation,
}

impl Layout {
    /// Makes a layout with SP1's permutation.
    pub fn new(stage: Stage, tables: &[Shape]) -> Self {
        Self {
            stage,
            tables: tables.to_vec(),
            permutation: Permutation::Sp1,
        }
    }

    /// Fails with [`Mismatch`](crate::ErrorKind::Mismatch) unless every row is what was committed to.
    pub fn verify(&self, commitment: &Digest, opening: &Opening) -> Result<()> {
        let commitment = sys::kiln_commit_digest { words: *commitment };
        // SAFETY: all three are borrowed, and only read.
        self.with_raw(|layout| {
            check(unsafe { sys::kiln_commit_verify(layout, &commitment, &opening.raw()) })
        })
    }

    fn with_raw<T>(&self, work: impl FnOnce(&sys::kiln_commit_layout) -> T) -> T {
        let table = |shape: &Shape| sys::kiln_commit_table {
            height: shape.height as u64,
            width: shape.width as u64,
        };
        let tables: Vec<_> = self.tables.iter().map(table).collect();
        work(&sys::kiln_commit_layout {
            log_stacking_height: self.stage.log_stacking_height,
            log_blowup: self.stage.log_blowup,
            log_max_rows: self.stage.log_max_rows,
            permutation: self.permutation as u32,
            tables: tables.as_ptr(),
            table_count: tables.len() as u64,
            ..Default::default()
        })
    }
}

/// Where a call's words are. A slice or a buffer converts into this.
#[derive(Clone, Copy, Debug)]
pub enum Cells<'a> {
    /// Exactly these words. A tree keeps a copy.
    Host(&'a [u32]),
    /// The buffer's words from this offset on. A tree shares them, and unless it keeps its codeword,
    /// it refuses to open a row that they no longer give.
    Buffer(&'a Buffer<u32>, usize),
}

impl<'a> From<&'a [u32]> for Cells<'a> {
    fn from(words: &'a [u32]) -> Self {
        Self::Host(words)
    }
}

impl<'a> From<&'a Vec<u32>> for Cells<'a> {
    fn from(words: &'a Vec<u32>) -> Self {
        Self::Host(words)
    }
}

impl<'a> From<&'a Buffer<u32>> for Cells<'a> {
    fn from(buffer: &'a Buffer<u32>) -> Self {
        Self::Buffer(buffer, 0)
    }
}

/// Fills a request that has the four fields of its cells, and these others.
macro_rules! request {
    ($name:ident, $cells:expr, { $($field:ident: $value:expr),* }) => {{
        let (cells, cell_count, cells_buffer, cells_offset) = match $cells.into() {
            Cells::Host(words) => (words.as_ptr(), words.len() as u64, null_mut(), 0),
            Cells::Buffer(buffer, offset) => (null(), 0, buffer.as_raw(), offset as u64),
        };
        sys::$name { cells, cell_count, cells_buffer, cells_offset, $($field: $value,)* ..Default::default() }
    }};
}

/// Columns of equal height, one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    /// Each has 2 to this power of words.
    pub log_height: u32,
    /// How many there are.
    pub width: usize,
}

/// Some rows of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opening {
    /// Their numbers.
    pub rows: Vec<u64>,
    /// Row after row.
    pub values: Vec<u32>,
    /// Row after row, each from its leaf up.
    pub siblings: Vec<Digest>,
}

impl Opening {
    /// As [`Layout::verify`], for a bare root. That does not bind the tree's sizes, so you must know them.
    pub fn verify_root(
        &self,
        columns: Columns,
        permutation: Permutation,
        root: &Digest,
    ) -> Result<()> {
        let info = sys::kiln_commit_info {
            permutation: permutation as u32,
            log_height: columns.log_height,
            width: columns.width as u64,
            root: sys::kiln_commit_digest { words: *root },
            ..Default::default()
        };
        // SAFETY: both are borrowed, and only read.
        check(unsafe { sys::kiln_commit_verify_root(&info, &self.raw()) })
    }

    /// The result must not be written through.
    fn raw(&self) -> sys::kiln_commit_opening {
        sys::kiln_commit_opening {
            rows: self.rows.as_ptr(),
            row_count: self.rows.len() as u64,
            values: self.values.as_ptr() as *mut _,
            value_count: self.values.len() as u64,
            siblings: self.siblings.as_ptr() as *mut _,
            sibling_count: self.siblings.len() as u64,
            ..Default::default()
        }
    }
}

/// A Merkle tree on a context's provider.
#[derive(Debug)]
pub struct Tree {
    handle: Handle<sys::kiln_commit_tree>,
    info: sys::kiln_commit_info,
}

impl Tree {
    /// Commits to the layout's tables. Each call of [`open`](Self::open) then encodes them again.
    pub fn commit<'a>(
        context: &Context,
        layout: &Layout,
        cells: impl Into<Cells<'a>>,
    ) -> Result<Self> {
        Self::commit_to(context, layout, cells.into(), false)
    }

    /// The same, but openings are cheap. The codeword is 2 to the `log_blowup` times the cells' size.
    pub fn commit_keeping_codeword<'a>(
        context: &Context,
        layout: &Layout,
        cells: impl Into<Cells<'a>>,
    ) -> Result<Self> {
        Self::commit_to(context, layout, cells.into(), true)
    }

    fn commit_to(context: &Context, layout: &Layout, cells: Cells, keeps: bool) -> Result<Self> {
        layout.with_raw(|layout| {
            let request = request!(kiln_commit_request, cells, { layout: layout, keep_codeword: keeps.into() });
            // SAFETY: the library checks the sizes, and keeps no pointer to the host's memory.
            Self::create(|made| unsafe { sys::kiln_commit(context.as_raw(), &request, made) })
        })
    }

    /// Makes the tree over the rows as they are. Its `inner` and `commitment` are zeros.
    pub fn build<'a>(
        context: &Context,
        columns: Columns,
        permutation: Permutation,
        cells: impl Into<Cells<'a>>,
    ) -> Result<Self> {
        let request = request!(kiln_commit_tree_request, cells, {
            log_height: columns.log_height,
            width: columns.width as u64,
            permutation: permutation as u32
        });
        // SAFETY: as in `commit_to`.
        Self::create(|made| unsafe {
            sys::kiln_commit_build_tree(context.as_raw(), &request, made)
        })
    }

    fn create(create: impl FnOnce(*mut *mut sys::kiln_commit_tree) -> i32) -> Result<Self> {
        let handle = Handle::new(sys::kiln_commit_destroy, create)?;
        let mut info = sys::kiln_commit_info::default();
        // SAFETY: the tree is alive, and the struct has its size.
        check(unsafe { sys::kiln_commit_get_info(handle.get(), &mut info) })?;
        Ok(Self { handle, info })
    }

    /// Returns the top of the tree.
    pub fn root(&self) -> Digest {
        self.info.root.words
    }

    /// Returns the root, bound to the tree's sizes.
    pub fn inner(&self) -> Digest {
        self.info.inner.words
    }

    /// Returns [`inner`](Self::inner), bound to the tables' sizes. This is what the prover observes.
    pub fn commitment(&self) -> Digest {
        self.info.commitment.words
    }

    /// Returns the sizes of the matrix whose rows are the leaves.
    pub fn columns(&self) -> Columns {
        Columns {
            log_height: self.info.log_height,
            width: self.info.width as usize,
        }
    }

    /// Returns these rows, in their order, once they verify.
    pub fn open(&self, rows: &[u64]) -> Result<Opening> {
        let count = rows.len() as u128;
        let mut opening = Opening {
            rows: rows.to_vec(),
            values: zeros(count * u128::from(self.info.width))?,
            siblings: zeros(count * u128::from(self.info.log_height))?,
        };
        let mut raw = opening.raw();
        raw.values = opening.values.as_mut_ptr();
        raw.siblings = opening.siblings.as_mut_ptr().cast();
        // SAFETY: the vectors have the sizes that `raw` gives.
        check(unsafe { sys::kiln_commit_open(self.handle.get(), &raw, null_mut()) })?;
        Ok(opening)
    }
}

/// Turns each column of coefficients into more values, in bit-reversed order.
#[derive(Clone, Debug)]
pub struct Encoder {
    /// Where the work is done.
    pub context: Context,
    /// The sizes of the input.
    pub columns: Columns,
    /// A column grows by 2 to this power.
    pub log_blowup: u32,
}

impl Encoder {
    /// Returns the codeword, column after column.
    pub fn encode<'a>(&self, cells: impl Into<Cells<'a>>) -> Result<Vec<u32>> {
        let mut request = self.request(cells.into());
        let mut words = 0;
        // SAFETY: no pointer of the request's is followed.
        check(unsafe { sys::kiln_commit_get_codeword_words(&request, &mut words) })?;
        let mut codeword = zeros(words.into())?;
        request.output = codeword.as_mut_ptr();
        request.output_words = words;
        self.run(&request)?;
        Ok(codeword)
    }

    /// The codeword starts at word `offset` of the buffer.
    pub fn encode_into<'a>(
        &self,
        cells: impl Into<Cells<'a>>,
        output: &Buffer<u32>,
        offset: usize,
    ) -> Result<()> {
        let mut request = self.request(cells.into());
        request.output_buffer = output.as_raw();
        request.output_offset = offset as u64;
        self.run(&request)
    }

    fn request(&self, cells: Cells) -> sys::kiln_commit_encode_request {
        request!(kiln_commit_encode_request, cells, {
            log_height: self.columns.log_height,
            width: self.columns.width as u64,
            log_blowup: self.log_blowup
        })
    }

    fn run(&self, request: &sys::kiln_commit_encode_request) -> Result<()> {
        // SAFETY: the caller borrows the cells and the output, and no pointer is kept.
        check(unsafe { sys::kiln_commit_encode(self.context.as_raw(), request) })
    }
}
