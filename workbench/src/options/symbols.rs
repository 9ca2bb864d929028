//! The options of the analyses in symbols and of the linear ones.

use halfarrow_analysis::AnalysisSystem;
use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::linear::{self, MAX_PADE_ORDER, SYMBOLIC_BUDGET, keep_symbols};
use halfarrow_core::graph::{Graph, LoopFunction};
use halfarrow_core::system::{At, States};
use halfarrow_model::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::job::{Faults, Work, require};

/// The states, the mode and the operating point of an analysis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct View {
    pub states: States,
    /// The point to take small signals about.
    pub at: Option<At>,
    /// That of the ideal switches, as in `S=on,D=off`. A switch that is left out is in its first mode.
    pub mode: Option<String>,
    /// Of the periodic state, in seconds. With `None`, that of the model's waveforms.
    pub period: Option<f64>,
    /// Such as `speed = 100 rad/s`. The point is then the steady state in which they all hold.
    pub want: Vec<String>,
    /// The inputs to find for that, one for each. With none, those that the analysis is from.
    pub free: Vec<String>,
}

/// How a result in symbols is found and written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Symbols {
    /// If given, only these parameters stay symbols, and numbers stand for the rest.
    pub keep: Option<Vec<String>>,
    /// Whether to give the Routh–Hurwitz conditions for stability, up to the fifth order.
    pub routh: bool,
    /// The order of the Padé approximant for a delay that needs one.
    pub pade_order: Option<usize>,
    /// The most multiplications to spend on a linear result.
    pub budget: Option<usize>,
    pub latex: bool,
}

/// Where a transfer function or a frequency response is taken. Other inputs are zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ends {
    /// From an input to a variable, a signal or a linear expression of them.
    One {
        input: String,
        output: String,
    },
    /// A matrix. With no inputs it has all, and with no outputs the signals, or else the states.
    Several {
        inputs: Vec<String>,
        outputs: Vec<String>,
    },
    /// The effort of this source over the flow that it delivers.
    Impedance(String),
    Admittance(String),
    /// A function of the loop that goes through a signal, or through a variable that is measured.
    Loop {
        cut: String,
        function: LoopFunction,
    },
    /// From the initial values to this output, with no input. It has no frequency response.
    Initial(String),
}

impl Symbols {
    /// With numbers for the parameters that are not kept. Those that are `needed` stay symbols in any case.
    pub(crate) fn kept(
        &self,
        graph: &Graph,
        system: AnalysisSystem,
        needed: &[String],
        work: &mut Work,
    ) -> Result<AnalysisSystem, Faults> {
        let system = system.as_shown(graph, &[self.keep.as_deref().unwrap_or_default(), needed].concat());
        let Some(kept) = &self.keep else { return Ok(system) };
        let (system, warnings) = keep_symbols(graph, &system, &[kept, needed].concat())?;
        work.report(warnings);
        Ok(system)
    }

    pub(crate) fn notation(&self) -> Notation {
        if self.latex { Notation::Latex } else { Notation::Text }
    }

    pub(crate) fn checked_pade_order(&self) -> Result<usize, Diagnostic> {
        pade_order(self.pade_order.unwrap_or(linear::PADE_ORDER))
    }
}

pub fn pade_order(order: usize) -> Result<usize, Diagnostic> {
    require("the order of a Padé approximant", [order as f64], 1.0..=MAX_PADE_ORDER as f64).map(|()| order)
}

pub fn budget(given: Option<usize>) -> usize {
    given.unwrap_or(SYMBOLIC_BUDGET)
}

impl Ends {
    /// From `input` to `output`.
    pub fn one(input: &str, output: &str) -> Self {
        Self::One { input: input.into(), output: output.into() }
    }

    /// The gain of the loop that is cut there.
    pub fn loop_gain(cut: &str) -> Self {
        Self::Loop { cut: cut.into(), function: LoopFunction::Gain }
    }

    /// With no choice made, there are none.
    pub fn inputs(&self) -> &[String] {
        match self {
            Self::One { input, .. } | Self::Impedance(input) | Self::Admittance(input) => std::slice::from_ref(input),
            Self::Several { inputs, .. } => inputs,
            Self::Loop { .. } | Self::Initial(_) => &[],
        }
    }

    /// With no choice made, or for an impedance or admittance, there are none.
    pub fn outputs(&self) -> &[String] {
        match self {
            Self::One { output, .. } | Self::Loop { cut: output, .. } | Self::Initial(output) => {
                std::slice::from_ref(output)
            }
            Self::Several { outputs, .. } => outputs,
            Self::Impedance(_) | Self::Admittance(_) => &[],
        }
    }
}

/// The whole transfer matrix.
impl Default for Ends {
    fn default() -> Self {
        Self::Several { inputs: Vec::new(), outputs: Vec::new() }
    }
}
