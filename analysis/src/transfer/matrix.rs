//! The transfer functions from several inputs to several outputs.

use halfarrow_core::graph::{Graph, Named, SignalId, Term};
use halfarrow_core::system::{Dynamics, Origin};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_symbolic::{Notation, Tree};

use super::{Options, TransferFunction, no_inputs, transfer_function_with};
use crate::linear::Rows;
use crate::printing::{Line, Section, latex_text};
use crate::system::AnalysisSystem;

const MAX_ENTRIES: usize = 400;
/// With more rows or columns, LaTeX lists the entries.
const MAX_SHOWN: usize = 6;

#[derive(Clone, Debug)]
pub struct TransferMatrix {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// By output, and then by input.
    pub rows: Vec<Vec<TransferFunction>>,
}

/// From these inputs, or from all if there are none, to all the graph's outputs. The entries share the budget.
pub fn transfer_matrix(
    graph: &Graph,
    system: &AnalysisSystem,
    inputs: &[String],
    options: &Options,
) -> Result<TransferMatrix, Diagnostic> {
    let all = || graph.inputs.iter().map(|input| input.name.clone()).collect();
    let inputs: Vec<String> = if inputs.is_empty() { all() } else { inputs.to_vec() };
    let outputs = Vec::from_iter(graph.outputs.iter().map(|output| output.name.clone()));
    if inputs.is_empty() {
        return Err(no_inputs());
    }
    if outputs.is_empty() {
        return Err(Diagnostic::error(Code::UnknownName, "the model has no signal and no state to serve as an output")
            .with_hint(text!["name a variable with ", OptionId::Output]));
    }
    let count = inputs.len() * outputs.len();
    if count > MAX_ENTRIES {
        let message = format!("the transfer matrix has {count} entries, and the limit is {MAX_ENTRIES}");
        return Err(Diagnostic::error(Code::Limit, message).with_hint(text![
            "choose some with ",
            OptionId::Input,
            " and ",
            OptionId::Output
        ]));
    }
    let options = Options { budget: options.budget / count, ..options.clone() };
    let entry = |input: &String, output: &String| {
        transfer_function_with(graph, system, input, output, &options).map_err(|mut fault| {
            if let (Code::Limit, Some(hint), 2..) = (fault.code, &mut fault.hint, count) {
                hint.push(format!(". The {count} entries share the budget; "));
                hint.push(text![OptionId::Input, " and ", OptionId::Output, " choose fewer"]);
            }
            fault
        })
    };
    let row = |output| inputs.iter().map(|input| entry(input, output)).collect();
    Ok(TransferMatrix { rows: outputs.iter().map(row).collect::<Result<_, _>>()?, inputs, outputs })
}

/// With the outputs that are most likely wanted: the signals that are linear in the states and inputs, or else the states.
pub fn with_usual_outputs(graph: &Graph, system: &AnalysisSystem) -> (Graph, AnalysisSystem) {
    let mut arena = system.arena.clone();
    let mut rows = Rows::new(&mut arena, system, crate::linear::SYMBOLIC_BUDGET);
    let delayed = Vec::from_iter(system.delays.iter().map(|delay| delay.symbol.expr()));
    let mut usual = Vec::new();
    for (id, &value) in system.signals.iter().enumerate().filter(|pair| !system.is_left_out(graph, SignalId(pair.0))) {
        if rows.split(&mut arena, value).1.iter().all(|term| delayed.contains(term)) {
            usual.push((graph.signals[id].name.clone(), Term::Signal(SignalId(id)), value));
        }
    }
    if usual.is_empty() {
        usual.extend(system.states().iter().filter_map(|state| match state.origin {
            Origin::Store(variable) | Origin::Junction(variable) => {
                Some((graph.variable_name(variable), Term::Variable(variable), state.value))
            }
            Origin::Signal(_) | Origin::Differentiated => None,
        }));
    }
    let mut observed = Dynamics::clone(system);
    observed.outputs.extend(usual.iter().map(|&(_, _, value)| value));
    let outputs = usual.into_iter().map(|(name, term, _)| Named { name, formula: Tree::Leaf(term) }).collect();
    (graph.clone().with_ends(Vec::new(), outputs), system.with_dynamics(observed))
}

impl TransferMatrix {
    /// Each once.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        for warning in self.rows.iter().flatten().flat_map(|entry| &entry.warnings) {
            all.extend((!all.contains(warning)).then(|| warning.clone()));
        }
        all
    }

    pub fn text(&self) -> String {
        Vec::from_iter(self.rows.iter().flatten().map(TransferFunction::text)).join("\n\n")
    }

    /// One matrix, where its entries are few and short and nothing else was asked of them.
    pub fn latex(&self) -> String {
        let cells =
            |row: &Vec<TransferFunction>| row.iter().map(TransferFunction::latex_cell).collect::<Option<Vec<_>>>();
        let is_small = self.inputs.len().max(self.outputs.len()) <= MAX_SHOWN;
        let Some(rows) = self.rows.iter().map(cells).collect::<Option<Vec<_>>>().filter(|_| is_small) else {
            return self.rows.iter().flatten().map(TransferFunction::latex).collect();
        };
        let matrix = |rows: Vec<String>| format!("\\begin{{bmatrix}}{}\\end{{bmatrix}}", rows.join(" \\\\[1.5ex] "));
        let left = matrix(self.rows.iter().map(|row| row[0].labels(Notation::Latex)[0].clone()).collect());
        let inputs = matrix(self.rows[0].iter().map(|entry| entry.labels(Notation::Latex)[1].clone()).collect());
        let right = matrix(rows.iter().map(|row| row.join(" & ")).collect()) + &inputs;
        latex_text(&[Section::new("Transfer matrix", vec![Line { left, right: vec![right] }])])
    }
}
