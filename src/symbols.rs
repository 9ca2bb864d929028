//! The flags that the symbolic commands share.

use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::linear::{MAX_PADE_ORDER, PADE_ORDER, SYMBOLIC_BUDGET, keep_symbols};
use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;

use crate::report::{Outcome, Report};

#[derive(clap::Args)]
pub struct SymbolArguments {
    /// Leave only this parameter as a symbol, and put numbers in for the rest; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    keep: Vec<String>,
    /// Put numbers in for all the parameters
    #[arg(long, conflicts_with = "keep")]
    numbers: bool,
    /// Also give the Routh–Hurwitz conditions for stability, up to the fifth order
    #[arg(long)]
    pub routh: bool,
    /// The order of the Padé approximant for a delay that needs one
    #[arg(long, value_name = "N", default_value_t = PADE_ORDER)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_PADE_ORDER as u64))]
    pub pade: usize,
    /// Write the expressions in LaTeX
    #[arg(long)]
    pub latex: bool,
    /// The most multiplications to spend on a linear result in symbols
    #[arg(long, value_name = "N", default_value_t = SYMBOLIC_BUDGET)]
    pub budget: usize,
}

impl SymbolArguments {
    /// The parameters that are `needed` stay symbols in any case.
    pub fn system(&self, graph: &Graph, system: System, needed: &[String], report: &mut Report) -> Outcome<System> {
        if self.keep.is_empty() && !self.numbers {
            return Ok(system);
        }
        let (system, warnings) = keep_symbols(graph, &system, &[&self.keep, needed].concat())?;
        report.add(warnings);
        Ok(system)
    }

    pub fn notation(&self) -> Notation {
        if self.latex { Notation::Latex } else { Notation::Text }
    }
}
