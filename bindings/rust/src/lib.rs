//! Kiln's compute kernels, on any OpenCL or CUDA device, or on the host.
//!
//! [`post`] makes proof-of-space labels, and [`postdata`] directories of them. [`optim`] has AdamW
//! with clipping, and [`scan`] tells which regexes occur in which texts. [`trace`] makes SP1's traces,
//! and [`commit`] commits to them.
//!
//! ```
//! use kiln_compute::scan::{Match, Rules, Session};
//!
//! let context = kiln_compute::Context::new()?; // The best GPU, or else the CPU.
//! let session = Session::new(&context, &Rules::new(&["a+b", "key"])?)?;
//! let found = session.scan(b"aab, a key", &[0, 4])?;
//! assert!(found.matches().eq([Match { region: 0, pattern: 0 }, Match { region: 1, pattern: 1 }]));
//! # Ok::<(), kiln_compute::Error>(())
//! ```
//!
//! Each owner keeps alive what it was made from, so they may be dropped in any order.
#![warn(missing_docs)]

mod buffer;
pub mod commit;
mod context;
mod error;
mod handle;
pub mod optim;
mod pinned;
pub mod post;
pub mod postdata;
mod relay;
pub mod scan;
#[macro_use]
mod sized;
pub mod sys;
pub mod trace;

pub use buffer::{Buffer, Plain};
pub use context::{providers, Api, Context, Control, Provider};
pub use error::{Error, ErrorKind, Result};
pub use pinned::Pinned;
