//! Whether a model behaves like a reference between named inputs and outputs, however it is drawn.

mod cause;
mod matching;
mod trials;

use halfarrow_analysis::transfer::{ExactFunction, values_in_numbers};
use halfarrow_core::graph::{Graph, Input, set_values};
use halfarrow_core::system::{self, System};
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text::OptionId;
use halfarrow_model::{Model, text};
use halfarrow_sim::Settings;
use halfarrow_symbolic::{Expr, Residue, normal_name};
use serde::{Deserialize, Serialize};

use self::matching::{Clue, Ends};
use self::trials::Trials;
use crate::jobs::candidates::described;

/// The part of an output's range within which two runs are the same, unless another is given.
const SIMULATION_TOLERANCE: f64 = 1e-4;

pub struct Reference {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The parameters that have no value, and what stands for each in every model.
    symbols: Vec<(String, String)>,
    /// Those of the other parameters and of the sources that are not compared, for a model that has the same name and no value.
    values: Vec<(String, String)>,
    /// The inputs' waveforms, in numbers.
    waveforms: Vec<(String, String)>,
    /// By input and then output, if it is linear.
    functions: Option<Vec<ExactFunction>>,
    trials: Trials,
    tolerance: Option<f64>,
    graph: Graph,
    /// By output.
    clues: Vec<Clue>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub same: bool,
    /// `None` if the model could not be compared.
    pub method: Option<Method>,
    pub reason: String,
    /// Whether it differs only by values that are rounded.
    pub is_rounded: bool,
    /// The reference's inputs and outputs that it lacks, each with what was taken for it.
    pub matched: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Exact,
    Simulation,
}

impl Reference {
    /// With no `inputs` it takes the model's only one, or all but its constant sources, and with no `outputs` those of its `simulation`, or else its
    /// signals, or else its states. With a `tolerance`, that is allowed in coefficients and in runs alike.
    pub fn new(
        model: &Model,
        [inputs, outputs]: [&[String]; 2],
        settings: &Settings,
        tolerance: Option<f64>,
    ) -> Result<Self, Diagnostic> {
        let (graph, system) = solved(model, &[])?;
        let known = || graph.inputs.iter().map(|input| input.name.clone());
        let inputs = if inputs.is_empty() {
            let is_constant = |(input, solved): &(&Input, &system::Input)| {
                let reads_time = |waveform| system.arena.symbols(&[waveform]).contains(&system.time);
                input.source.is_some()
                    && solved.waveform.is_some_and(|waveform| waveform != Expr::ZERO && !reads_time(waveform))
            };
            let varied =
                graph.inputs.iter().zip(&system.inputs).filter(|pair| graph.inputs.len() == 1 || !is_constant(pair));
            varied.map(|pair| pair.0.name.clone()).collect()
        } else {
            Vec::from_iter(inputs.iter().map(|name| normal_name(name).into_owned()))
        };
        if let Some(stranger) = inputs.iter().find(|name| !known().any(|candidate| candidate == **name)) {
            let fault = Diagnostic::error(Code::UnknownName, format!("the reference has no input `{stranger}`"));
            return Err(Diagnostic { hint: known().next().map(|_| text!["it has ", listed(known())]), ..fault });
        }
        let states = system.states().iter().map(|state| system.arena.name(state.symbol).to_owned()).collect();
        let signals = graph.signals.iter().map(|signal| signal.name.clone()).collect();
        let outputs = [outputs.to_vec(), model.simulation.outputs.clone(), signals, states]
            .into_iter()
            .find(|names| !names.is_empty());
        let outputs = outputs.ok_or_else(|| {
            Diagnostic::error(Code::UnknownName, "the reference has no signal and no state to serve as an output")
                .with_hint(text!["name a variable with ", OptionId::Output])
        })?;

        let unvalued = graph.parameters.iter().filter(|parameter| parameter.value.is_none());
        let symbols =
            Vec::from_iter(unvalued.zip(0..).map(|(parameter, index)| (parameter.name.clone(), arbitrary(index))));
        let mut model = model.clone();
        set_values(&mut model, &symbols);
        let (graph, system) = solved(&model, &outputs)?;
        let known = values_in_numbers(&(&system).into()).into_iter().filter_map(|(name, value)| Some((name, value?)));
        let (waveforms, values): (Vec<_>, _) = known.partition(|pair| inputs.contains(&pair.0));
        let functions = functions(&graph, &system, &inputs, &outputs);
        let clues = Clue::of_each(&model, &outputs);
        let trials = Trials::new(&model, [&inputs, &outputs], waveforms.clone(), settings);
        // A linear model needs no run, unless it is to be compared with one that is not.
        match (&functions, trials.fault()) {
            (None, Some(fault)) => Err(fault.clone()),
            _ => Ok(Self { inputs, outputs, symbols, values, waveforms, functions, trials, tolerance, graph, clues }),
        }
    }

    pub fn compare(&self, model: &Model) -> Comparison {
        self.try_to_compare(model).unwrap_or_else(Comparison::failed)
    }

    fn try_to_compare(&self, model: &Model) -> Result<Comparison, String> {
        let (graph, _) = solved(model, &[]).map_err(|fault| described(&fault))?;
        let unvalued = Vec::from_iter(
            graph.parameters.iter().filter(|parameter| parameter.value.is_none()).map(|parameter| &parameter.name),
        );
        let is_idle = |name: &String| graph.inputs.iter().any(|input| input.name == *name && input.waveform.is_none());
        let borrowed = self.values.iter().filter(|pair| unvalued.contains(&&pair.0) || is_idle(&pair.0));
        let given = Vec::from_iter(borrowed.chain(&self.symbols).cloned());
        if let Some(name) = unvalued.iter().find(|name| given.iter().all(|pair| pair.0 != ***name)) {
            return Err(format!("`{name}` has no value, and the reference has no parameter of that name"));
        }
        let mut model = model.clone();
        set_values(&mut model, &given);
        let ends = self.ends_in(&model)?;
        let mut comparison = self.judge(&model, &ends, self.tolerance)?;
        if !comparison.same {
            let is_linear = comparison.method == Some(Method::Exact);
            let agrees = |model: &Model, least: f64| {
                let usual = self.tolerance.unwrap_or(if is_linear { 0.0 } else { SIMULATION_TOLERANCE });
                let is_same = |ends: &Ends| self.judge(model, ends, Some(usual.max(least))).is_ok_and(|it| it.same);
                // What came nearest in a wrong model need not be what is meant.
                is_same(&ends) || (ends.outputs != self.outputs && self.ends_in(model).is_ok_and(|ends| is_same(&ends)))
            };
            match cause::find(&self.graph, &model, is_linear, &agrees) {
                Some(cause::Cause::Rounding(words)) => (comparison.is_rounded, comparison.reason) = (true, words),
                Some(cause::Cause::Slip(words)) => comparison.reason += &format!("; {words}"),
                None => {}
            }
        }
        let pairs = self.inputs.iter().chain(&self.outputs).zip(ends.inputs.iter().chain(&ends.outputs));
        comparison.matched = pairs.filter(|(own, taken)| own != taken).map(|(a, b)| (a.clone(), b.clone())).collect();
        let taken = Vec::from_iter(comparison.matched.iter().map(|(own, taken)| format!("`{taken}` for `{own}`")));
        if !taken.is_empty() {
            comparison.reason = format!("taking {}: {}", taken.join(", "), comparison.reason);
        }
        Ok(comparison)
    }

    fn judge(&self, model: &Model, ends: &Ends, allowed: Option<f64>) -> Result<Comparison, String> {
        let (graph, system) = solved(model, &ends.outputs).map_err(|fault| described(&fault))?;
        let tolerance = allowed.unwrap_or(0.0).max(if self.tolerance.is_some() { 0.0 } else { SIMULATION_TOLERANCE });
        let values_here = values_in_numbers(&(&system).into());
        let is_other = |(name, expected): &&(String, String)| {
            values_here
                .iter()
                .any(|(given_name, value)| given_name == name && value.as_ref().is_some_and(|value| value != expected))
        };
        let replaced = listed(self.waveforms.iter().filter(is_other).map(|pair| &pair.0));
        let verdict = |method, same: bool, mut reason: String| {
            if same && !replaced.is_empty() {
                reason += &format!("; its own value for {replaced} is another, and was not used");
            }
            // Equal functions are so for any values. All else is said of those that were tried.
            if !(self.symbols.is_empty() || same && method == Method::Exact) {
                let tried = self.symbols.iter().take(4).map(|(name, value)| format!("`{name}` = {}", &value[..7]));
                let rest = if self.symbols.len() > 4 { ", …" } else { "" };
                reason += &format!(" (tried at {}{rest})", Vec::from_iter(tried).join(", "));
            }
            Ok(Comparison { same, method: Some(method), ..Comparison::failed(reason) })
        };
        let candidate_functions =
            self.functions.as_ref().and_then(|_| functions(&graph, &system, &ends.inputs, &ends.outputs));
        let Some((candidate_functions, expected)) = candidate_functions.as_ref().zip(self.functions.as_ref()) else {
            if let Some(fault) = self.trials.fault() {
                return Err(format!(
                    "it takes a simulation, and that of the reference fails: {}",
                    fault.message.plain()
                ));
            }
            return match self.trials.driven_difference(model, ends, tolerance) {
                Ok(agreement) => verdict(Method::Simulation, true, agreement),
                Err(difference) => verdict(Method::Simulation, false, difference),
            };
        };
        let paths = self.inputs.iter().flat_map(|input| self.outputs.iter().map(move |output| (input, output)));
        let difference =
            paths.zip(candidate_functions.iter().zip(expected)).find_map(|((input, output), (actual, expected))| {
                Some(format!("from `{input}` to `{output}`, {}", actual.difference(expected, allowed.unwrap_or(0.0))?))
            });
        if let Some(difference) = difference {
            return verdict(Method::Exact, false, difference);
        }
        let count = if candidate_functions.len() == 1 {
            "transfer function".into()
        } else {
            format!("{} transfer functions", candidate_functions.len())
        };
        let within = self.tolerance.map(|tolerance| format!(", within {tolerance}")).unwrap_or_default();
        match self.trials.free_difference(model, ends, tolerance) {
            Some(Ok(())) => verdict(Method::Exact, true, format!("the same {count}{within}")),
            Some(Err(why)) => verdict(Method::Simulation, false, format!("the transfer functions agree, but {why}")),
            None => {
                let lack = "the reference cannot be run, so initial values and constant sources are not checked";
                verdict(Method::Exact, true, format!("the same {count}{within}; {lack}"))
            }
        }
    }
}

impl Comparison {
    pub fn failed(reason: String) -> Self {
        Self { same: false, method: None, reason, is_rounded: false, matched: Vec::new() }
    }
}

fn solved(model: &Model, outputs: &[String]) -> Result<(Graph, System), Diagnostic> {
    let Analysis { graph, system, diagnostics, .. } = analyse(model, outputs);
    let fault = || diagnostics.into_iter().find(Diagnostic::is_error).expect("an analysis with no system has an error");
    system.map(|system| (graph, system)).ok_or_else(fault)
}

/// `None` where they would not tell all: an event can end the run of a linear model.
fn functions(graph: &Graph, system: &System, inputs: &[String], outputs: &[String]) -> Option<Vec<ExactFunction>> {
    (!system.has_switches).then_some(())?;
    if inputs.is_empty() || !graph.events.is_empty() {
        return None;
    }
    let from = |input| outputs.iter().map(move |output| ExactFunction::find(graph, &system.into(), input, output));
    inputs.iter().map(String::as_str).flat_map(from).collect()
}

/// Two different expressions in symbols are as good as certain to differ at twelve arbitrary digits.
fn arbitrary(index: u64) -> String {
    format!("1.{:012}", Residue::new(index).scramble(1).value() % 1_000_000_000_000)
}
