//! Transfer functions in symbols.

use std::sync::Arc;

use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::linear::{Purpose, sampling_warning};
use halfarrow_analysis::transfer::{
    Form, Options, TransferFunction, TransferMatrix, admittance, impedance, transfer_function_with, transfer_matrix,
    with_initial_impulse, with_usual_outputs,
};
use halfarrow_analysis::{AnalysisSystem, records};
use halfarrow_core::graph::{Graph, LoopFunction, Role};
use halfarrow_draw::chart::{Chart, TransferPanel, end_units, source_units, transfer_chart};
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_symbolic::normal_name;
use serde::{Deserialize, Serialize};

use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Drawable, Faults, Job, Readable, Work};
use crate::options::{Ends, Symbols, View, budget};

/// Gives a transfer function or a matrix of them in symbols, with poles, zeros and DC gain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transfer {
    pub ends: Ends,
    pub view: View,
    /// With `None`, collected, but for a loop gain, which reads best as the factors that it passes through.
    pub form: Option<Form>,
    /// The parameters k to give (k/G)·dG/dk for.
    pub sensitivities: Vec<String>,
    pub symbols: Symbols,
    /// What the picture shows. With `None`, both.
    pub chart: Option<TransferPanel>,
}

pub struct TransferAnswer {
    pub found: Found,
    pub derived: Arc<Derived>,
    /// Those of what is below the line, and above.
    pub(super) units: [Option<String>; 2],
    panel: Option<TransferPanel>,
    notation: Notation,
}

pub enum Found {
    Function(Box<TransferFunction>),
    Matrix(TransferMatrix),
}

/// A matrix for [`Ends::Several`], and otherwise a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TransferRecord {
    Function(Box<records::TransferFunction>),
    Matrix(records::TransferMatrix),
}

impl Job for Transfer {
    type Answer = TransferAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<TransferAnswer, Faults> {
        let Self { ends, symbols, sensitivities, .. } = self;
        let derived = work.solve(model, ends.outputs())?;
        let (graph, system) = self.system(&derived, work)?;
        let graph = &graph;
        let system = symbols.kept(graph, system, sensitivities, work)?;
        let options = Options {
            form: self.form.unwrap_or(match ends {
                Ends::Loop { function: LoopFunction::Gain, .. } => Form::Factored,
                _ => Form::Collected,
            }),
            budget: budget(symbols.budget),
            pade_order: symbols.checked_pade_order()?,
            routh: symbols.routh,
            sensitivities: sensitivities.clone(),
        };
        let from_last_input = || {
            transfer_function_with(
                graph,
                &system,
                &graph.inputs[graph.inputs.len() - 1].name,
                &graph.outputs[0].name,
                &options,
            )
        };
        let inputs = Vec::from_iter(ends.inputs().iter().map(|name| normal_name(name.trim()).into_owned()));
        let one = |function| Found::Function(Box::new(function));
        let of_source = |roles| source_units(graph, &derived.analysis.units, &inputs[0], roles);
        let (found, units) = match ends {
            Ends::One { output, .. } => (
                one(transfer_function_with(graph, &system, &inputs[0], output, &options)?),
                end_units(graph, &derived.analysis.units, &inputs[0]),
            ),
            Ends::Impedance(_) => {
                (one(impedance(graph, &system, &inputs[0], &options)?), of_source([Role::Flow, Role::Effort]))
            }
            Ends::Admittance(_) => {
                (one(admittance(graph, &system, &inputs[0], &options)?), of_source([Role::Effort, Role::Flow]))
            }
            Ends::Loop { cut, function } => (one(from_last_input()?.of_loop(*function, cut.trim())), [None, None]),
            Ends::Initial(_) => {
                let hint = "the transform is that of a linear model, and `simulate` gives the response of any";
                let reworded =
                    |fault: Diagnostic| if fault.code == Code::Nonlinear { fault.with_hint(hint) } else { fault };
                (
                    one(from_last_input().map_err(reworded)?.of_initial_values()),
                    [None, derived.analysis.units.of_output(0)],
                )
            }
            Ends::Several { outputs, .. } if outputs.is_empty() => {
                let (graph, system) = with_usual_outputs(graph, &system);
                (Found::Matrix(transfer_matrix(&graph, &system, &inputs, &options)?), [None, None])
            }
            Ends::Several { .. } => (Found::Matrix(transfer_matrix(graph, &system, &inputs, &options)?), [None, None]),
        };
        work.report(match &found {
            Found::Function(function) => function.warnings.clone(),
            Found::Matrix(matrix) => matrix.warnings(),
        });
        Ok(TransferAnswer { found, derived: derived.clone(), units, panel: self.chart, notation: symbols.notation() })
    }
}

impl Transfer {
    /// With the graph that names its ends.
    fn system(&self, derived: &Derived, work: &mut Work) -> Result<(Graph, AnalysisSystem), Faults> {
        match &self.ends {
            Ends::Loop { function, .. } => {
                let (graph, system) = self.view.cut_system(derived, *function, work)?;
                work.report(sampling_warning(&system));
                Ok((graph, system))
            }
            Ends::Initial(_) if self.view.point().is_some() => {
                let message =
                    "the response from the initial values is that of a linear model, and has no operating point";
                Err(Diagnostic::error(Code::Unsupported, message).with_hint("`simulate` gives it for any model").into())
            }
            Ends::Initial(_) => {
                let in_mode = self.view.one_mode(derived)?.map(|mode| derived.in_mode(&mode, work)).transpose()?;
                let system = in_mode.as_deref().unwrap_or(derived).system();
                Ok(with_initial_impulse(derived.graph(), system.in_chosen_states())?)
            }
            ends => {
                Ok((derived.graph().clone(), self.view.system(derived, (ends.inputs(), Purpose::Functions), work)?))
            }
        }
    }
}

impl TransferAnswer {
    /// Also that of a matrix with one entry.
    pub fn function(&self) -> Option<&TransferFunction> {
        match &self.found {
            Found::Function(function) => Some(function),
            Found::Matrix(matrix) => {
                matrix.rows.first()?.first().filter(|_| matrix.inputs.len() * matrix.outputs.len() == 1)
            }
        }
    }

    pub fn chart(&self, title: &str) -> Result<Chart, Diagnostic> {
        let function = self.function().ok_or_else(|| {
            Diagnostic::error(
                Code::Unsupported,
                text![
                    OptionId::Plot.either(OptionId::Plot, "a plot"),
                    " draws one function, and not a transfer matrix"
                ],
            )
            .with_hint(text!["give one ", OptionId::Input, " and one ", OptionId::Output])
        })?;
        transfer_chart(title, function, self.panel, self.units.clone())
    }

    /// The times and the values of the response to a unit step, or from the initial values, where the function has its numbers.
    pub fn step_response(&self) -> Option<[Vec<f64>; 2]> {
        let function = self.function()?;
        let step = function.time_response()?;
        Some([step.time.iter().map(|time| time + function.delay).collect(), step.values])
    }

    pub fn printed(&self, notation: Notation) -> String {
        match (&self.found, notation) {
            (Found::Function(function), Notation::Text) => function.text(),
            (Found::Function(function), Notation::Latex) => function.latex(),
            (Found::Matrix(matrix), Notation::Text) => matrix.text(),
            (Found::Matrix(matrix), Notation::Latex) => matrix.latex(),
        }
    }
}

impl Answer for TransferAnswer {
    type Record = TransferRecord;

    fn into_record(self, _: Spelling) -> Result<TransferRecord, Diagnostic> {
        Ok(match &self.found {
            Found::Function(function) => TransferRecord::Function(Box::new(function.record(self.notation))),
            Found::Matrix(matrix) => TransferRecord::Matrix(matrix.record(self.notation)),
        })
    }
}

impl Readable for TransferAnswer {
    fn text(&self, _: Spelling) -> String {
        self.printed(self.notation)
    }
}

impl Drawable for TransferAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        Ok(self.chart(title)?.picture(Theme::Light))
    }
}
