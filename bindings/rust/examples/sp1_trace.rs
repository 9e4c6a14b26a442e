//! The calls that would replace SP1's `generate_trace_device`, for the base ALU chip.
//!
//! SP1 owns a CUDA stream and the memory of its traces. With `--cuda` this program plays that part,
//! and otherwise Kiln's default provider owns them.
use std::os::raw::c_void;

use kiln_compute::trace::{Chip, Generator, Part, Shape};
use kiln_compute::{Buffer, Context, Plain, Result};

#[path = "support/cuda.rs"]
mod cuda;

/// As SP1's `BaseAluEvent<KoalaBear>`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct BaseAluEvent {
    out: u32,
    in1: u32,
    in2: u32,
}

// SAFETY: it is three numbers.
unsafe impl Plain for BaseAluEvent {}

/// Queues the trace, with its padding, and returns without waiting.
fn generate_trace_device(
    alu: &Generator,
    events: &[BaseAluEvent],
    trace: &Buffer<u32>,
) -> Result<Shape> {
    alu.generate_into(events, trace, 0)
}

fn main() -> Result<()> {
    let events = [(5, 2, 3), (30, 10, 20)].map(|(out, in1, in2)| BaseAluEvent { out, in1, in2 });
    let card = std::env::args()
        .any(|argument| argument == "--cuda")
        .then(cuda::Card::open);
    let context = match &card {
        // SAFETY: the stream is never destroyed.
        Some(card) => unsafe { Context::on_cuda_stream(card.stream) }?,
        None => Context::new()?,
    };

    let alu = Generator::new(&context, Chip::BaseAlu, Part::Main);
    let Shape { width, height } = alu.shape_for(events.len())?;
    let trace = match &card {
        Some(card) => {
            let memory: *mut c_void = card.allocate(4 * width * height);
            // SAFETY: it has that many words, and is never freed.
            unsafe { Buffer::from_cuda(&context, memory.cast(), width * height) }?
        }
        None => Buffer::zeros(&context, width * height)?,
    };
    generate_trace_device(&alu, &events, &trace)?;

    for column in trace.to_vec()?.chunks(height) {
        println!("{:?} of {height}", &column[..3]);
    }
    Ok(())
}
