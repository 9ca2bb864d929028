use std::io::Write;

use halfarrow_analysis::equations::{Extras, Notation, equations_as_asked};
use halfarrow_analysis::printing::Line;
use halfarrow_core::graph::Graph;
use halfarrow_workbench::teaching::{Derivation, DerivationStep, derivations};
use serde_json::json;

use crate::load::{ModelArgument, Solved, solve};
use crate::report::{Outcome, Report};
use crate::symbols::SymbolArguments;
use crate::viewing::ViewArguments;

/// Print the state equations in symbols
#[derive(clap::Args)]
#[command(after_help = "Examples:
  halfarrow equations dc-motor --states power
  halfarrow equations dc-motor --matrices --output shaft.f --latex
  halfarrow equations geared-inertias --explain
  halfarrow equations pendulum --at steady --routh")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// Also give a variable, a signal or an expression of them; may be repeated
    #[arg(long, value_name = "Y", allow_hyphen_values = true)]
    output: Vec<String>,
    #[command(flatten)]
    view: ViewArguments,
    /// Also give A, B, C and D, and up to the sixth order their characteristic polynomial
    #[arg(long)]
    matrices: bool,
    /// Also give the characteristic polynomial, of any order
    #[arg(long)]
    characteristic: bool,
    /// Also give the stored energy H, and its rate as the power supplied less the losses
    #[arg(long, conflicts_with = "at")]
    energy: bool,
    /// First derive each state equation, one law at a time, in momenta and displacements
    #[arg(long, conflicts_with = "at")]
    explain: bool,
    #[command(flatten)]
    symbols: SymbolArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let Arguments { model, output, view, matrices, characteristic, energy, explain, symbols } = arguments;
    let model = model.load(report)?;
    let Solved { graph, system, .. } = solve(&model, &output, report)?;
    let system = view.system(&graph, system, report)?;
    let system = symbols.system(&graph, system, &[], report)?;
    let extras = Extras { matrices, characteristic, routh: symbols.routh, energy };
    let (equations, warning) = equations_as_asked(&graph, &system, extras, symbols.pade, symbols.budget)?;
    report.add(warning);
    if explain {
        print_derivations(&graph, symbols.notation(), report)?;
    }
    if report.is_json() {
        let fields = equations.json(symbols.notation())?;
        return Ok(fields.iter().try_for_each(|(key, value)| report.field(key, value))?);
    }
    Ok(write!(report, "{}", if symbols.latex { equations.latex() } else { equations.text() })?)
}

fn print_derivations(graph: &Graph, notation: Notation, report: &mut Report) -> Outcome {
    let all = derivations(graph);
    if !report.is_json() {
        return Ok(all.iter().try_for_each(|derivation| writeln!(report, "{}", derivation.printed(notation)))?);
    }
    let step = |step: &DerivationStep| {
        json!({
            "text": step.text,
            "laws": Vec::from_iter(step.laws(notation).iter().map(Line::to_string)),
            "equation": step.so_far(notation).map(Line::to_string),
            "elements": Vec::from_iter(step.elements.iter().map(|&id| &graph[id].name)),
            "bonds": Vec::from_iter(step.bonds.iter().map(|&id| graph[id].number)),
        })
    };
    let object = |derivation: &Derivation| json!({"state": derivation.state, "steps": Vec::from_iter(derivation.steps.iter().map(step))});
    Ok(report.field("derivations", Vec::from_iter(all.iter().map(object)))?)
}
