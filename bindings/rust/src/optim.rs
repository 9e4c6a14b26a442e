//! AdamW and gradient clipping, with PyTorch's results. Calls queue their work and return, unless
//! they give a value.
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::null;

use crate::error::{check, Result};
use crate::handle::Handle;
use crate::{sys, Buffer, Context, Plain};

/// The bits of an IEEE half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Float16(pub u16);

/// The upper half of a float's bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bfloat16(pub u16);

// SAFETY: each is one number.
unsafe impl Plain for Float16 {}
unsafe impl Plain for Bfloat16 {}

/// A type of gradients.
pub trait Element: Plain {
    /// The C API's number for this type.
    const TYPE: u32;
}

impl Element for f32 {
    const TYPE: u32 = sys::KILN_FLOAT32;
}

impl Element for Float16 {
    const TYPE: u32 = sys::KILN_FLOAT16;
}

impl Element for Bfloat16 {
    const TYPE: u32 = sys::KILN_BFLOAT16;
}

/// Consecutive elements of a buffer. `(&buffer).into()` is all of it.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a>(sys::kiln_optim_array, PhantomData<&'a ()>);

impl<'a> Array<'a> {
    /// Takes a range of the buffer. The call that is given the array checks that range.
    pub fn part<T: Element>(buffer: &'a Buffer<T>, range: Range<usize>) -> Self {
        let raw = sys::kiln_optim_array {
            buffer: buffer.as_raw(),
            offset: range.start as u64,
            count: range
                .end
                .checked_sub(range.start)
                .map_or(u64::MAX, |count| count as u64),
            r#type: T::TYPE,
            reserved: 0,
        };
        Self(raw, PhantomData)
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for Array<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::part(buffer, 0..buffer.len())
    }
}

fn raw_or_absent(array: Option<Array>) -> sys::kiln_optim_array {
    array.map_or_else(Default::default, |array| array.0)
}

/// Arrays of one length, of which no two overlap. The moments start as zeros.
#[derive(Clone, Copy, Debug)]
pub struct Tensor<'a> {
    /// The parameters, in `f32`.
    pub p: Array<'a>,
    /// The first moment, in `f32`.
    pub m: Array<'a>,
    /// The second moment, in `f32`.
    pub v: Array<'a>,
    /// The largest second moment so far, in `f32`. Giving it turns amsgrad on.
    pub max_v: Option<Array<'a>>,
    /// An array that receives the new parameters in 16 bits.
    pub p_copy: Option<Array<'a>>,
    /// The index of its hyperparameters in [`Optimizer::step`].
    pub group: usize,
}

impl<'a> Tensor<'a> {
    /// Makes a tensor in the first group, with neither amsgrad nor a copy.
    pub fn new(p: impl Into<Array<'a>>, m: impl Into<Array<'a>>, v: impl Into<Array<'a>>) -> Self {
        Self {
            p: p.into(),
            m: m.into(),
            v: v.into(),
            max_v: None,
            p_copy: None,
            group: 0,
        }
    }

    fn raw(&self) -> sys::kiln_optim_tensor {
        sys::kiln_optim_tensor {
            p: self.p.0,
            m: self.m.0,
            v: self.v.0,
            max_v: raw_or_absent(self.max_v),
            p_copy: raw_or_absent(self.p_copy),
            group: self.group as u64,
            ..Default::default()
        }
    }
}

/// Hyperparameters, with PyTorch's names and defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Group {
    pub lr: f64,
    pub betas: (f64, f64),
    pub eps: f64,
    pub weight_decay: f64,
    pub maximize: bool,
}

impl Default for Group {
    fn default() -> Self {
        Self {
            lr: 1e-3,
            betas: (0.9, 0.999),
            eps: 1e-8,
            weight_decay: 0.01,
            maximize: false,
        }
    }
}

impl Group {
    fn raw(&self) -> sys::kiln_optim_group {
        sys::kiln_optim_group {
            lr: self.lr,
            beta1: self.betas.0,
            beta2: self.betas.1,
            eps: self.eps,
            weight_decay: self.weight_decay,
            maximize: self.maximize.into(),
            ..Default::default()
        }
    }
}

/// The order of a norm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Norm {
    /// The root of the sum of the squares.
    L2 = sys::KILN_NORM_L2,
    /// The sum of the magnitudes.
    L1 = sys::KILN_NORM_L1,
    /// The largest magnitude.
    Infinity = sys::KILN_NORM_INFINITY,
}

/// What happens when a gradient is a NaN or an infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum OnNonfinite {
    /// The work carries on, as PyTorch's does.
    Propagate = sys::KILN_NONFINITE_PROPAGATE,
    /// Nothing is written. The call waits, and gives an error.
    Fail = sys::KILN_NONFINITE_ERROR,
    /// Nothing is written, and the step is not counted.
    Skip = sys::KILN_NONFINITE_SKIP,
}

/// Gradients are divided by `grad_scale`, and then scaled so that their norm is at most `max_norm`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clipping {
    /// Infinity measures without clipping.
    pub max_norm: f64,
    /// The loss scale.
    pub grad_scale: f64,
    /// The norm that is measured.
    pub norm: Norm,
    /// What happens if the gradients have no finite norm.
    pub on_nonfinite: OnNonfinite,
}

impl Clipping {
    /// Clips by the L2 norm, with no loss scale.
    pub fn to(max_norm: f64) -> Self {
        Self {
            max_norm,
            grad_scale: 1.0,
            norm: Norm::L2,
            on_nonfinite: OnNonfinite::Propagate,
        }
    }

    fn raw(&self) -> sys::kiln_optim_clipping {
        sys::kiln_optim_clipping {
            max_norm: self.max_norm,
            grad_scale: self.grad_scale,
            norm: self.norm as u32,
            on_nonfinite: self.on_nonfinite as u32,
            ..Default::default()
        }
    }
}

/// Clips in place, and returns the norm from before.
pub fn clip(context: &Context, gradients: &[Array], clipping: Clipping) -> Result<f64> {
    let arrays: Vec<_> = gradients.iter().map(|array| array.0).collect();
    let mut norm = 0.0;
    // SAFETY: the arrays borrow their buffers.
    check(unsafe {
        sys::kiln_optim_clip(
            context.as_raw(),
            arrays.as_ptr(),
            arrays.len() as u64,
            &clipping.raw(),
            &mut norm,
        )
    })?;
    Ok(norm)
}

/// The fused optimizer. It keeps its tensors' memory alive.
#[derive(Debug)]
pub struct Optimizer {
    handle: Handle<sys::kiln_optimizer>,
    tensor_count: usize,
}

impl Optimizer {
    /// Every tensor's count of steps starts at 0.
    pub fn new(context: &Context, tensors: &[Tensor]) -> Result<Self> {
        let raw: Vec<_> = tensors.iter().map(Tensor::raw).collect();
        // SAFETY: the arrays borrow their buffers.
        let handle = Handle::new(sys::kiln_optim_destroy, |made| unsafe {
            sys::kiln_optim_create_resting(context.as_raw(), raw.as_ptr(), raw.len() as u64, made)
        })?;
        Ok(Self {
            handle,
            tensor_count: tensors.len(),
        })
    }

    /// Clips and updates. `gradients` has an entry for each tensor; `None` skips that tensor.
    pub fn step(
        &mut self,
        gradients: &[Option<Array>],
        groups: &[Group],
        clipping: Option<Clipping>,
    ) -> Result<()> {
        let arrays: Vec<_> = gradients.iter().copied().map(raw_or_absent).collect();
        let groups: Vec<_> = groups.iter().map(Group::raw).collect();
        let clipping = clipping.as_ref().map(Clipping::raw);
        let clipping = clipping.as_ref().map_or(null(), |raw| raw);
        // SAFETY: the lists have the sizes that are passed, and the library keeps the buffers alive.
        unsafe {
            check(sys::kiln_optim_set_gradients(
                self.handle.get(),
                arrays.as_ptr(),
                arrays.len() as u64,
            ))?;
            check(sys::kiln_optim_step(
                self.handle.get(),
                groups.as_ptr(),
                groups.len() as u64,
                clipping,
            ))
        }
    }

    /// Waits for the last step, and returns its norm from before clipping, or 0 if it had none.
    pub fn last_norm(&self) -> Result<f64> {
        let mut state = sys::kiln_optim_state::default();
        // SAFETY: the struct has its size.
        check(unsafe { sys::kiln_optim_get_state(self.handle.get(), &mut state) })?;
        Ok(state.norm)
    }

    /// Returns how many updates each tensor has had. A checkpoint needs these and the tensors.
    pub fn steps(&self) -> Result<Vec<u64>> {
        let mut steps = vec![0; self.tensor_count];
        // SAFETY: the list has the size that is passed.
        check(unsafe {
            sys::kiln_optim_get_tensor_steps(
                self.handle.get(),
                steps.as_mut_ptr(),
                steps.len() as u64,
            )
        })?;
        Ok(steps)
    }

    /// Restores what [`Self::steps`] gave.
    pub fn set_steps(&mut self, steps: &[u64]) -> Result<()> {
        // SAFETY: the list has the size that is passed.
        check(unsafe {
            sys::kiln_optim_set_tensor_steps(self.handle.get(), steps.as_ptr(), steps.len() as u64)
        })
    }
}
