//! Every stage from a model to its equations, in one call.

use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic};

use crate::causality::{Causality, assign_causality};
use crate::derive::{derive_system, set_outputs};
use crate::graph::{Graph, Mode, build_graph, skeleton};
use crate::stack::on_deep_stack;
use crate::system::{RunSystem, System};
use crate::units::{Units, check_units, infer_units};

#[derive(Clone, Debug)]
pub struct Analysis {
    pub graph: Graph,
    pub units: Units,
    pub causality: Causality,
    /// `None` exactly when there is an error among the diagnostics.
    pub system: Option<System>,
    pub diagnostics: Vec<Diagnostic>,
}

/// `outputs` are expressions whose values the system must also give, as in [`with_outputs`]. Each stage goes as far as it can, so that one
/// fault does not hide another, and a half-drawn graph has its strokes.
pub fn analyse(model: &Model, outputs: &[String]) -> Analysis {
    on_deep_stack(|| run_stages(model, outputs))
}

fn run_stages(model: &Model, outputs: &[String]) -> Analysis {
    let (mut graph, mut diagnostics) = build_graph(model, &[]);
    let is_complete = !diagnostics.iter().any(Diagnostic::is_error);
    let (mut units, mut unit_faults) = infer_units(&mut graph);
    if !outputs.is_empty() {
        diagnostics.extend(graph.read_outputs(outputs));
        (units, unit_faults) = check_units(&graph);
    }
    diagnostics.extend(unit_faults);
    let mut derived = is_complete.then(|| derive_system(&graph, None));
    // A jump cannot be inverted, but each of its modes can.
    if matches!(derived, Some(Err(_)))
        && let Some(sticking) = graph.with_sticking_laws()
        && let Ok(system) = derive_system(&sticking, None)
    {
        graph = sticking;
        derived = Some(Ok(system));
    }
    let system = derived.and_then(|derived| derived.map_err(|faults| diagnostics.extend(faults)).ok());
    let is_structural = |diagnostic: &Diagnostic| matches!(diagnostic.code, Code::CausalConflict | Code::Singular);
    let is_judged =
        |diagnostic: &Diagnostic| diagnostic.code == Code::Limit || (is_complete && is_structural(diagnostic));
    if system.is_none()
        && !diagnostics.iter().any(is_judged)
        // A schematic's fault would come again in the words of junctions that the user never drew.
        && model.schematic_faults().is_empty()
        && let Some(skeleton) = skeleton(model, &graph)
    {
        diagnostics.extend(derive_system(&skeleton, None).err().into_iter().flatten().filter(is_structural));
    }
    if let Some(expansion) = &graph.expansion {
        diagnostics.iter_mut().for_each(|diagnostic| expansion.relocate(diagnostic));
    }
    let causality = assign_causality(&graph, system.as_ref());
    let system = system.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
    Analysis { graph, units, causality, system, diagnostics }
}

/// A derived model with other outputs.
#[derive(Clone, Debug)]
pub struct Observed<S> {
    pub graph: Graph,
    pub units: Units,
    pub system: S,
}

/// The graph and system with `outputs` in place of those that they have. Nothing is derived again, and no equation
/// changes.
///
/// A junction's `q` or `p` that only an output reads becomes one more state, after all others. The argument of a `der()`
/// becomes one more dependent integral, and may bring in the rates of inputs and delays.
pub fn with_outputs(graph: &Graph, system: &System, outputs: &[String]) -> Result<Observed<System>, Vec<Diagnostic>> {
    observe(graph, system, outputs, |graph, system| system.forms_mut().try_for_each(|form| set_outputs(graph, form)))
}

/// The same for a system that is being run.
pub fn with_run_outputs(
    graph: &Graph,
    system: &RunSystem,
    outputs: &[String],
) -> Result<Observed<RunSystem>, Vec<Diagnostic>> {
    observe(graph, system, outputs, set_outputs)
}

fn observe<S: Clone>(
    graph: &Graph,
    system: &S,
    outputs: &[String],
    set_outputs: fn(&Graph, &mut S) -> Result<(), Vec<Diagnostic>>,
) -> Result<Observed<S>, Vec<Diagnostic>> {
    on_deep_stack(|| {
        let mut graph = graph.clone();
        let mut system = system.clone();
        let mut faults = graph.read_outputs(outputs);
        let (units, unit_faults) = check_units(&graph);
        // The warnings are the model's own, and were given when it was analysed.
        faults.extend(unit_faults.into_iter().filter(Diagnostic::is_error));
        faults.extend(set_outputs(&graph, &mut system).err().into_iter().flatten());
        if let Some(expansion) = &graph.expansion {
            faults.iter_mut().for_each(|fault| expansion.relocate(fault));
        }
        if faults.is_empty() { Ok(Observed { graph, units, system }) } else { Err(faults) }
    })
}

/// The equations that a run needs of another mode, or of the same model with other values or laws, in the form that
/// `like` has.
pub fn derive_like(like: &RunSystem, graph: &Graph, mode: Option<&Mode>) -> Result<RunSystem, Vec<Diagnostic>> {
    let derived = on_deep_stack(|| derive_system(graph, mode))?;
    Ok(like.repeat_changes(graph, derived.into_runs()))
}

/// The equations of a graph that was made from another.
pub fn derive_graph(graph: &Graph, mode: Option<&Mode>) -> Result<System, Vec<Diagnostic>> {
    on_deep_stack(|| derive_system(graph, mode))
}

pub fn derive_mode(graph: &Graph, mode: &Mode) -> Result<System, Vec<Diagnostic>> {
    derive_graph(graph, Some(mode))
}

impl Analysis {
    /// The equations and causality of one mode.
    pub fn in_mode(&self, mode: &Mode) -> Result<Self, Vec<Diagnostic>> {
        let system = derive_mode(&self.graph, mode)?;
        Ok(Self {
            graph: self.graph.clone(),
            units: self.units.clone(),
            causality: assign_causality(&self.graph, Some(&system)),
            system: Some(system),
            diagnostics: self.diagnostics.clone(),
        })
    }

    /// The same with other outputs, and with nothing derived again. `None` if the model or an output has an error.
    pub fn with_outputs(&self, outputs: &[String]) -> Option<Self> {
        let Observed { graph, units, system } = with_outputs(&self.graph, self.system.as_ref()?, outputs).ok()?;
        let diagnostics = self.diagnostics.clone();
        Some(Self { graph, units, causality: self.causality.clone(), system: Some(system), diagnostics })
    }
}
