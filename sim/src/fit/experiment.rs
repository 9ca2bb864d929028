//! A model's equations, driven by the inputs of one data file.

use std::sync::Arc;

use halfarrow_core::graph::{Formula, Graph, InputId, ParameterId, SignalLaw, Term, build_graph, set_values};
use halfarrow_core::system::RunSystem;
use halfarrow_core::tuning::{Tunable, tunables};
use halfarrow_core::units::Units;
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::data::{Interpolation, Layout, Sheet, Spline};
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity, excerpt};
use halfarrow_model::text::OptionId;
use halfarrow_model::units::{Quantity, Unit};
use halfarrow_model::{Model, text};
use halfarrow_symbolic::{Rational, Tree};
use num_traits::One;

use super::free::{TURNS_HINT, dimension_of};
use super::record::{self, Channel, Reading, Record};
use super::{columns, slopes};
use crate::numeric::{largest, rounded};

/// Times that differ by under this fraction are one row.
const SAME_TIME: f64 = 1e-13;
/// Data whose standard deviation is under this fraction of their size are constant.
const MIN_SPREAD: f64 = 1e-12;

/// It is derived once, and serves any number of fits.
pub struct Experiment {
    /// Those of the model, and of the way the file was read.
    pub warnings: Vec<Diagnostic>,
    pub(super) file: String,
    /// Here and in the system, each constant input is also a parameter, so that it can be free.
    pub(super) graph: Graph,
    pub(super) system: RunSystem,
    pub(super) units: Units,
    pub(super) tunables: Vec<Tunable>,
    /// The file's time at which the run starts.
    pub(super) start: f64,
    /// The rows of a run, on its own clock: 0, and each later time at which an output was measured.
    pub(super) times: Arc<[f64]>,
    pub(super) inputs: Vec<Channel>,
    /// Indexed by output of the graph.
    pub(super) outputs: Vec<Output>,
}

pub(super) struct Output {
    pub measured: Channel,
    /// For each value: its place in the times.
    pub rows: Vec<usize>,
    /// The measured values' standard deviation, or if they are all the same, their size.
    pub spread: f64,
}

impl Experiment {
    /// `file` is what messages call the `bytes`.
    pub fn new(model: &Model, file: &str, bytes: &[u8], reading: &Reading) -> Result<Self, Vec<Diagnostic>> {
        let (graph, faults) = build_graph(model, &[]);
        if faults.iter().any(Diagnostic::is_error) {
            return Err(analyse(model, &[]).diagnostics);
        }
        let mut warnings = Vec::new();
        let known = columns::known_names(&graph);
        let known = Vec::from_iter(known.iter().map(String::as_str));
        let assign =
            |sheet: &Sheet, warnings: &mut _| columns::assign((model, &graph), (file, sheet), reading, warnings);
        let suits = |sheet: &Sheet| assign(sheet, &mut Vec::new()).is_ok();
        let record = Sheet::open(file, bytes, Layout::Series, &known, suits).and_then(|sheet| {
            let columns = assign(&sheet, &mut warnings)?;
            record::read((file, &sheet), &columns, reading, &mut warnings)
        });
        let Record { start, mut inputs, mut outputs } = record.map_err(|fault| vec![*fault])?;

        // A waveform that the data replace still gives its unit. One with `der()` is removed first, or its impulses
        // would stay in the equations.
        let impulsive = graph.inputs.iter().filter(|input| input.waveform.as_ref().is_some_and(Formula::has_rate));
        let impulsive = impulsive.filter(|input| inputs.iter().any(|entry| entry.0.name == input.name));
        let mut model = model.clone();
        set_values(&mut model, &Vec::from_iter(impulsive.map(|input| (input.name.clone(), "0".into()))));
        let names: Vec<String> = outputs.iter().map(|output| output.0.name.clone()).collect();
        let Analysis { graph, units, system, mut diagnostics, .. } = analyse(&model, &names);
        diagnostics.append(&mut warnings);
        let Some(mut system) = system.map(|system| system.for_runs().clone()) else { return Err(diagnostics) };
        let tunables = tunables(&model, &graph);

        let place = |name: &str| graph.inputs.iter().position(|input| input.name == name);
        let places: Vec<usize> = inputs.iter().map(|input| place(&input.0.name).expect("it is an input")).collect();
        for (input, &place) in inputs.iter_mut().zip(&places) {
            let unit = units.of_term(&graph, &Term::Input(InputId(place)));
            let is_sure = graph.inputs[place].source.is_some();
            diagnostics.extend(label(file, input, unit, is_sure, (&graph, &units)));
        }
        for (index, output) in outputs.iter_mut().enumerate() {
            let is_sure = is_variable(&graph, &graph.outputs[index].formula);
            diagnostics.extend(label(file, output, units.of_output(index), is_sure, (&graph, &units)));
        }
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics);
        }
        if reading.start.is_none() && start != 0.0 && reads_time(&system, &places) {
            let message =
                format!("the model's own `t` counts from the first row of `{file}`, at {} s", rounded(start, 12));
            let hint = text!["if the model and the file have the same clock, give ", OptionId::Start.with(0)];
            diagnostics.push(Diagnostic::warning(Code::OutOfRange, message).with_hint(hint));
        }
        let inputs: Vec<Channel> = inputs.into_iter().map(|input| input.0).collect();
        for (input, place) in inputs.iter().zip(places) {
            system = system.with_measured_input(InputId(place), Arc::new(replay(input, start)));
        }
        let is_constant =
            |id: &InputId| system.inputs[id.0].waveform.is_none_or(|waveform| !system.arena.varies(waveform));
        let constant = Vec::from_iter((0..system.inputs.len()).map(InputId).filter(is_constant));
        let (graph, system) = system.with_inputs_as_parameters(&graph, &constant);
        let (times, outputs) = place_rows(outputs.into_iter().map(|output| output.0).collect(), start);
        Ok(Self {
            warnings: diagnostics,
            file: file.into(),
            graph,
            system,
            units,
            tunables,
            start,
            times,
            inputs,
            outputs,
        })
    }

    /// What can be free: the parameters, and the constant inputs that were not measured.
    pub fn parameters(&self) -> impl Iterator<Item = &str> + Clone {
        self.graph.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    pub(super) fn parameter(&self, name: &str) -> Option<ParameterId> {
        self.parameters().position(|parameter_name| parameter_name == name).map(ParameterId)
    }
}

/// Whether a formula is just one variable, so that its unit is certain. Any other may contain a bare number, which can
/// stand for any unit.
fn is_variable(graph: &Graph, formula: &Formula) -> bool {
    let is_plain = |formula: &Formula| matches!(formula, Tree::Leaf(Term::Variable(_) | Term::Bond(..)));
    match formula {
        Tree::Leaf(Term::Signal(id)) => {
            matches!(&graph[*id].block, SignalLaw::Expression(expression) if is_plain(expression))
        }
        _ => is_plain(formula),
    }
}

/// Gives a channel the model's unit or else its title's, and says if the two differ.
fn label(
    file: &str,
    (channel, titled): &mut (Channel, Option<Unit>),
    expected: Option<String>,
    is_sure: bool,
    (graph, units): (&Graph, &Units),
) -> Option<Diagnostic> {
    let one = Term::Quantity(Quantity { value: Rational::one(), pi_power: 0, unit: titled.clone() });
    let given = units.of_term(graph, &one);
    channel.unit = expected.clone().or(given.clone());
    let (expected, given) = (expected?, given?);
    if titled.as_ref()?.mistakes_turns_for(&expected) {
        let name = excerpt(&channel.name);
        let message = format!("`{name}` is in {expected}, and its column in `{file}` may count turns or radians");
        return Some(Diagnostic::error(Code::UnitMismatch, message).with_hint(TURNS_HINT));
    }
    if dimension_of(&expected)? == titled.as_ref()?.dimension {
        return None;
    }
    let message = format!("`{}` is in {expected}, but its column in `{file}` measures {given}", excerpt(&channel.name));
    let hint = "correct the unit in the title, or compare the column with a signal that converts to it";
    let severity = if is_sure { Severity::Error } else { Severity::Warning };
    channel.unit = Some(given);
    Some(Diagnostic { severity, ..Diagnostic::error(Code::UnitMismatch, message).with_hint(hint) })
}

/// The waveforms of the `measured` inputs do not count, since the data replace them.
fn reads_time(system: &RunSystem, measured: &[usize]) -> bool {
    let unmeasured = system.inputs.iter().enumerate().filter(|(index, _)| !measured.contains(index));
    let mut roots = Vec::from_iter(unmeasured.filter_map(|(_, input)| input.waveform));
    roots.extend(system.bonds.iter().flat_map(|pair| [pair.effort, pair.flow]));
    roots.extend(system.integrals.iter().map(|integral| integral.rate));
    roots.extend(system.implicit.iter().flat_map(|block| &block.residuals));
    roots.extend(system.events.iter().map(|event| event.when));
    roots.extend(system.signals.iter().chain(&system.outputs));
    system.arena.symbols(&roots).contains(&system.time)
}

/// Outside its rows an input keeps its first or last value.
fn replay(input: &Channel, start: f64) -> Spline {
    let mut time = Vec::from_iter(input.time.iter().map(|time| time - start));
    let mut values = input.values.clone();
    if time[0] == time[time.len() - 1] {
        time.push(2.0 * time[0].abs() + 1.0);
        values.push(values[values.len() - 1]);
    }
    Spline::new(&input.name, time, values, Interpolation::Linear)
}

fn place_rows(channels: Vec<Channel>, start: f64) -> (Arc<[f64]>, Vec<Output>) {
    let mut times: Vec<f64> =
        channels.iter().flat_map(|channel| &channel.time).map(|time| time - start).chain([0.0]).collect();
    times.sort_by(f64::total_cmp);
    // A run cannot tell such times apart.
    times.dedup_by(|later, earlier| *later - *earlier <= SAME_TIME * *later);
    let output = |measured: Channel| {
        let rows = measured
            .time
            .iter()
            .map(|time| times.partition_point(|&other_time| other_time <= time - start) - 1)
            .collect();
        let size = largest(measured.values.iter().copied());
        let spread = [slopes::deviation(&measured.values), size].into_iter().find(|&scale| scale > MIN_SPREAD * size);
        Output { measured, rows, spread: spread.unwrap_or(1.0) }
    };
    let outputs = channels.into_iter().map(output).collect();
    (times.into(), outputs)
}
