//! A linear system for small motions about an operating point.

use std::sync::Arc;

use halfarrow_core::derive::power_states;
use halfarrow_core::graph::{Graph, SignalLaw};
use halfarrow_core::system::{At, Dynamics, Parameter, States, System, Update};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_symbolic::{Arena, Evaluator, Expr, Substitution, Symbol};
use rustc_hash::FxHashSet;

use super::blame::law_variables;
use super::pieces::Pieces;
use super::rest::{resting_rates, use_rest};
use super::sampling::{counterpart, has_samples, jumps_at_samples, lost_periods, release_samples};
use super::values::exact_decimal;
use crate::system::{AnalysisSystem, Point, Sampled};

/// In the result, each variable stands for its departure from the point, and the point's own values are parameters
/// such as `tank.q_0`. They take their numbers from `values`, which need not be complete. Events are left out, modes
/// keep their values, time stands still, a sample follows its input at once unless it reads itself, and a digital
/// controller is a continuous one. The stores' energies stay those of the whole values. It comes with any warnings.
pub fn small_signal(
    graph: &Graph,
    derived: &System,
    states: States,
    at: At,
    mut values: Vec<(Symbol, f64)>,
) -> Result<(AnalysisSystem, Vec<Diagnostic>), Diagnostic> {
    let changed = (states == States::Power).then(|| power_states(graph, derived)).transpose()?;
    changed.iter().for_each(|changed| changed.extend(&mut values));
    let system: &Dynamics = changed.as_ref().map_or(derived, |changed| &changed.dynamics);
    let (linear, warnings) = linearise(graph, system, at, &values, InputNames::Marked);
    let sampled = has_samples(derived).then(|| {
        let mut whole = at_point(derived, at, &values);
        let jumps = jumps_at_samples(derived.in_chosen_states(), &mut whole);
        let (linear, point, _) = about(graph, derived, (at, InputNames::Marked), whole, Samples::Kept);
        Arc::new(Sampled { system: AnalysisSystem::small_signal(linear, point), jumps })
    });
    Ok((linear.with_sampled(sampled), warnings))
}

#[derive(Clone, Copy)]
enum Samples<'a> {
    Kept,
    /// With the controllers that are just at a limit, which was left out.
    Released(&'a [String]),
}

/// What an input's value at the point is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InputNames {
    /// As in `u_0`.
    Marked,
    Plain,
}

pub(super) fn linearise(
    graph: &Graph,
    system: &Dynamics,
    at: At,
    values: &[(Symbol, f64)],
    names: InputNames,
) -> (AnalysisSystem, Vec<Diagnostic>) {
    let mut whole = at_point(system, at, values);
    let (linear, mut point, warnings) = match counterpart(graph, system, at, &mut whole) {
        Some(continuous) => {
            let whole = at_point(&continuous.system, at, &continuous.values);
            about(graph, &continuous.system, (at, names), whole, Samples::Released(&continuous.at_corner))
        }
        None => about(graph, system, (at, names), whole.clone(), Samples::Released(&[])),
    };
    point.periods = lost_periods(graph, system, &linear, &mut whole);
    (AnalysisSystem::small_signal(linear, point), warnings)
}

pub(super) fn at_point(system: &Dynamics, at: At, values: &[(Symbol, f64)]) -> Evaluator {
    let mut whole = Evaluator::default();
    values.iter().for_each(|&(symbol, value)| whole.set(symbol, value));
    let time = match at {
        At::Steady => -1e-100,
        At::Initial | At::Periodic => 1e-100,
        // Just after any edge at that time, as in a run's row.
        At::Time(time) => time * (1.0 + 1e-14) + 1e-100,
    };
    whole.set(system.time, time);
    for parameter in &system.parameters {
        if let Some(value) = parameter.value.map(|value| whole.value(&system.arena, value)) {
            whole.set(parameter.symbol, value);
        }
    }
    whole
}

fn about(
    graph: &Graph,
    system: &Dynamics,
    (at, names): (At, InputNames),
    mut whole: Evaluator,
    samples: Samples,
) -> (Dynamics, Point, Vec<Diagnostic>) {
    let at_corner = if let Samples::Released(at_corner) = samples { at_corner } else { &[] };
    let mut linear =
        Dynamics { events: Vec::new(), exits: Vec::new(), nonlinear: Vec::new(), ..system.without_run_blocks() };
    let mut point = add_point_parameters(graph, &mut linear, (at, names), &mut whole);
    let mut symbols = Vec::from_iter(point.symbols.iter().map(|&(variable, symbol)| (variable, symbol.expr())));
    let time = if let At::Time(time) = at { exact_decimal(&mut linear.arena, time) } else { None };
    symbols.push((system.time, time.unwrap_or(Expr::ZERO)));
    let mut pieces = Pieces::new(&linear.arena, &symbols, &whole, 1.0);
    let laws = law_variables(graph, &linear, &system.nonlinear);
    let resting = (at == At::Steady).then(|| resting_rates(&mut linear, &mut pieces));
    linear.delays.iter_mut().for_each(|delay| delay.time = pieces.freeze(&mut linear.arena, delay.time));
    linear.rewrite(|arena, expr| pieces.change(arena, expr));

    let mut warnings = Vec::from_iter(super::delays::moving_delays(graph, system).filter(|_| at != At::Steady));
    let falling = pieces.met_switching_point.then(|| Pieces::new(&linear.arena, &symbols, &whole, -1.0));
    warnings.extend(unsound_slopes(&mut linear.arena, &laws, &mut pieces, falling, at_corner));
    let limit = limits_that_hold(graph, system, &laws, pieces.limited.clone());
    point.is_limited = limit.is_some();
    warnings.extend(limit);
    warnings.extend(pieces.met_staircase.then(|| {
        let message = "a variable is rounded, and small signals do not pass a staircase, so a loop through it is open";
        Diagnostic::warning(Code::Approximate, message)
            .with_hint("take the rounding out, or set a sensor's `resolution` to 0")
    }));
    let mut followers = Substitution::default();
    for area in linear.quadratures.clone() {
        let arena = &mut linear.arena;
        if arena.variables(&[area.integrand]).iter().all(|&read| read == area.variable) {
            let response = arena.substitute(area.integrand, area.variable, area.upper);
            let response = pieces.freeze(arena, response);
            let change = pieces.change(arena, area.upper);
            let change = arena.mul(response, change);
            followers.insert(arena, area.symbol, change);
        }
    }
    for mode in linear.discretes.extract_if(.., |held| matches!(held.update, Update::Mode { .. })) {
        followers.insert(&linear.arena, mode.symbol, Expr::ZERO);
    }
    match samples {
        Samples::Kept => linear.rewrite(|arena, expr| followers.apply(arena, expr)),
        Samples::Released(_) => release_samples(&mut linear, followers),
    }
    resting.into_iter().for_each(|rates| use_rest(&mut linear, &point, rates));
    (linear, point, warnings)
}

/// Gives each variable a parameter for its value at the point.
fn add_point_parameters(
    graph: &Graph,
    system: &mut Dynamics,
    (at, input_names): (At, InputNames),
    whole: &mut Evaluator,
) -> Point {
    let roots = Vec::from_iter(system.expressions().map(|expr| *expr));
    let mut variables = Vec::from_iter(system.states().iter().map(|state| state.symbol));
    variables.extend(system.arena.variables(&roots));
    let mut seen = FxHashSet::from_iter([system.time]);
    variables.retain(|&variable| seen.insert(variable));
    let names = graph.parameters.iter().map(|known| &known.name).chain(graph.inputs.iter().map(|known| &known.name));
    let mut taken: FxHashSet<String> = names.chain(graph.signals.iter().map(|known| &known.name)).cloned().collect();
    let mut point = Point::new(at);
    for variable in variables {
        let mut name = format!("{}_0", system.arena.name(variable).replace('(', "_").replace(')', ""));
        while !taken.insert(name.clone()) {
            name.push('0');
        }
        if input_names == InputNames::Plain && system.inputs.iter().any(|input| input.symbols[0] == variable) {
            name = system.arena.name(variable).into();
        }
        let symbol = system.arena.parameter(&name);
        let value = whole.value(&system.arena, variable.expr());
        system.parameters.push(Parameter { symbol, value: exact_decimal(&mut system.arena, value), is_plain: true });
        point.symbols.push((variable, symbol));
    }
    point
}

/// Names the laws that have no one finite slope at the point.
fn unsound_slopes(
    arena: &mut Arena,
    laws: &[(String, Vec<Expr>)],
    rising: &mut Pieces,
    mut falling: Option<Pieces>,
    at_corner: &[String],
) -> Vec<Diagnostic> {
    let mut steep = Vec::new();
    let mut jumping = Vec::new();
    let mut bent = Vec::from_iter(at_corner);
    let differ = |a: f64, b: f64| (a - b).abs() > 1e-9 * a.abs().max(b.abs());
    for (name, variables) in laws {
        let worst = variables.iter().filter_map(|&variable| {
            let [value, slope] = rising.value_and_slope(arena, variable);
            let [other, back] = falling.as_mut().map_or([value, -slope], |side| side.value_and_slope(arena, variable));
            let faults = [slope.is_infinite() || back.is_infinite(), differ(value, other), differ(slope, -back)];
            faults.iter().position(|&is_at_fault| is_at_fault)
        });
        if let Some(kind) = worst.min() {
            [&mut steep, &mut jumping, &mut bent][kind].push(name);
        }
    }
    let faults = [
        (steep, Code::NotFinite, "the slope is infinite"),
        (jumping, Code::Approximate, "there is a jump, which the small-signal model leaves out"),
        (bent, Code::Approximate, "there is a corner, and the small-signal model has the slope of one side"),
    ];
    let warning = |(names, code, fault): (Vec<&String>, _, _)| {
        Diagnostic::warning(code, format!("in {} at the operating point, {fault}", listed(&names)))
            .naming(names)
            .with_hint(text![
                "move the point with an `initial` value or ",
                OptionId::Set.either(OptionId::Set, "a parameter"),
                ", or smooth the law there"
            ])
    };
    faults.into_iter().filter(|fault| !fault.0.is_empty()).map(warning).collect()
}

/// Names the signals and laws that are cut off by one of the `limited` calls.
fn limits_that_hold(
    graph: &Graph,
    system: &Dynamics,
    laws: &[(String, Vec<Expr>)],
    mut limited: FxHashSet<Expr>,
) -> Option<Diagnostic> {
    let arena = &system.arena;
    let signals = graph.signals.iter().zip(&system.signals);
    let (controllers, others): (Vec<_>, Vec<_>) =
        signals.partition(|signal| matches!(signal.0.block, SignalLaw::Pid(_)));
    // What reads a limited value has the same call in it, so the likeliest owners claim theirs first.
    let mut owners = Vec::from_iter(
        controllers.into_iter().chain(others).map(|entry| (&entry.0.name, std::slice::from_ref(entry.1))),
    );
    owners.sort_by_key(|entry| !limited.contains(&entry.1[0]));
    owners.extend(laws.iter().map(|(name, variables)| (name, &variables[..])));
    let mut names = Vec::new();
    for (name, variables) in owners {
        let terms = variables.iter().flat_map(|variable| arena.terms_of(variable));
        let claimed = terms.flat_map(|term| arena.split_term(term).1).filter(|factor| limited.remove(factor)).count();
        if claimed > 0 && !names.contains(&name) {
            names.push(name);
        }
    }
    (!names.is_empty()).then(|| {
        let subject = if names.len() == 1 { "is at its limit" } else { "are at their limits" };
        let message =
            format!("{} {subject} at the operating point, and small signals do not pass a limit", listed(&names));
        Diagnostic::warning(Code::Approximate, message).naming(names).with_hint(text![
            "for the response within the limits, move the point with ",
            OptionId::OperatingPoint,
            ", ",
            OptionId::Set.either(OptionId::Set, "a parameter"),
            " or an `initial` value"
        ])
    })
}
