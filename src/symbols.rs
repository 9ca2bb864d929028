//! The flags that the symbolic commands share.

use halfarrow_analysis::linear::{MAX_PADE_ORDER, PADE_ORDER, SYMBOLIC_BUDGET};
use halfarrow_workbench::options::Symbols;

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
    routh: bool,
    /// The order of the Padé approximant for a delay that needs one
    #[arg(long, value_name = "N", default_value_t = PADE_ORDER)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_PADE_ORDER as u64))]
    pade: usize,
    /// Write the expressions in LaTeX
    #[arg(long)]
    latex: bool,
    /// The most multiplications to spend on a linear result in symbols
    #[arg(long, value_name = "N", default_value_t = SYMBOLIC_BUDGET)]
    budget: usize,
}

impl From<SymbolArguments> for Symbols {
    fn from(SymbolArguments { keep, numbers, routh, pade, latex, budget }: SymbolArguments) -> Self {
        let keep = (numbers || !keep.is_empty()).then_some(keep);
        Self { keep, routh, pade_order: Some(pade), budget: Some(budget), latex }
    }
}
