//! The flags that open a loop.

use halfarrow_core::graph::LoopFunction;
use halfarrow_workbench::options::Ends;

#[derive(clap::Args)]
pub struct CutArguments {
    /// In place of input and output: open the loop at this signal or measured variable, and give its gain L
    #[arg(long, value_name = "SIGNAL", conflicts_with_all = ["input", "output"])]
    cut: Option<String>,
    /// Which function of that loop [default: gain]
    #[arg(long = "loop", value_name = "FUNCTION", requires = "cut", ignore_case = true)]
    function: Option<Function>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Function {
    /// L
    Gain,
    /// S = 1/(1 + L)
    Sensitivity,
    /// T = L/(1 + L)
    Complementary,
}

impl CutArguments {
    pub fn ends(self) -> Option<Ends> {
        let function = match self.function {
            None | Some(Function::Gain) => LoopFunction::Gain,
            Some(Function::Sensitivity) => LoopFunction::Sensitivity,
            Some(Function::Complementary) => LoopFunction::Complementary,
        };
        Some(Ends::Loop { cut: self.cut?, function })
    }
}
