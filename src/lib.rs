//! Bond-graph models from Rust: build or load one, and ask for its equations, a transfer function, a run or an audit.
//!
//! ```
//! use halfarrow::{Element, Model, RunOptions};
//!
//! let mut model = Model::new();
//! model
//!     .add("V", Element::effort_source("10 V"))
//!     .add("loop", Element::one_junction())
//!     .add("R", Element::resistor("2 kohm"))
//!     .add("C", Element::capacitor("1 mF"))
//!     .bond("V", "loop")
//!     .bond("loop", "R")
//!     .bond("loop", "C");
//!
//! let function = model.transfer_function("V", "C.e")?;
//! assert_eq!(function.denominator, ["R*C", "1"]);
//!
//! let run = model.run(&["C.e"], &RunOptions::new().stop(2.0))?;
//! let last = run.values("C.e").and_then(|values| values.last()).unwrap();
//! assert!((last - 10.0 * (1.0 - f64::exp(-1.0))).abs() < 1e-6);
//! # Ok::<(), halfarrow::Error>(())
//! ```
//!
//! For all else that the command line does, [`Model::compile`] gives a [`CompiledModel`], which answers any of the [`jobs`].
//!
//! Values and expressions are text, in the language of the model file, and all results are in SI. With
//! `default-features = false`, nothing of the editor is built. This is the whole of the supported API: the `halfarrow-*`
//! crates are internal.

#![warn(missing_docs)]

mod api;

pub use api::compiled::{CompiledModel, Reply};
pub use api::element::Element;
pub use api::error::{Diagnostic, Error, ErrorKind};
pub use api::model::Model;
pub use api::run::{Account, Audit, Firing, Run, Series};
pub use api::simulator::Simulator;
pub use api::symbols::{Auxiliary, Equations, TransferFunction};
#[doc(inline)]
pub use halfarrow_workbench::jobs::{records, requests as jobs};
#[doc(inline)]
pub use halfarrow_workbench::options::RunOptions;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
