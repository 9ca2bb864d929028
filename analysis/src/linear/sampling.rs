//! Sampled blocks as their counterparts in continuous time, and when that is too crude.

use halfarrow_core::derive::{derive_system, power_states};
use halfarrow_core::graph::{Graph, Pid, Role, SignalId, SignalLaw, Term};
use halfarrow_core::system::{At, Dynamics, Origin, RunSystem, Update};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::{Evaluator, Expr, Function, Node, Substitution, Symbol};
use num_complex::Complex64;
use rustc_hash::{FxHashMap, FxHashSet};

use super::carry::NamedValues;
use super::close_linear_loops;
use crate::system::AnalysisSystem;

/// Beyond this |λ|·T, a hold lags the mode by more than 14°.
const LONGEST_PERIOD: f64 = 0.5;

/// A model that was derived again with no periods.
pub(super) struct Counterpart {
    pub system: Dynamics,
    /// The operating point, in that system's symbols.
    pub values: Vec<(Symbol, f64)>,
    /// The controllers that are just at a limit, which was left out.
    pub at_corner: Vec<String>,
}

/// Putting a sample's input in its place is not enough where a digital controller gains states, or a rate is taken of
/// what was held. `None` if there is no such need, or the continuous model has no solution.
pub(super) fn counterpart(graph: &Graph, system: &Dynamics, at: At, whole: &mut Evaluator) -> Option<Counterpart> {
    let mut laws = Vec::new();
    let mut at_corner = Vec::new();
    let mut controllers = Vec::new();
    for (index, signal) in graph.signals.iter().enumerate() {
        let mut law = signal.block.clone();
        if let SignalLaw::Pid(pid) = &mut law
            && pid.period.take().is_some()
        {
            controllers.push(Origin::Signal(SignalId(index)));
            at_corner.extend(settle_derivative(pid, system, SignalId(index), whole).then(|| signal.name.clone()));
            laws.push((SignalId(index), law));
        } else if let Some(sampling) = law.sampling_mut() {
            sampling.is_averaged = true;
            controllers.push(Origin::Signal(SignalId(index)));
            laws.push((SignalId(index), law));
        }
    }
    let samples = plain_samples(graph, system);
    // One that reads itself only through the plant has an algebraic loop as its counterpart.
    let is_sample = |&id: &SignalId| matches!(graph[id].block, SignalLaw::Sample { .. });
    let others = (0..graph.signals.len()).map(SignalId).filter(|id| is_sample(id) && !samples.contains(id));
    let through_plant = Vec::from_iter(others.filter(|&id| !is_recurrence(graph, id)));
    let takes_rates = system.integrals.iter().any(|integral| integral.origin == Origin::Differentiated);
    if controllers.is_empty() && through_plant.is_empty() && (samples.is_empty() || !takes_rates) {
        return None;
    }
    for signal in samples.into_iter().chain(through_plant) {
        if let SignalLaw::Sample { input, .. } = &graph[signal].block {
            laws.push((signal, SignalLaw::Expression(input.clone())));
        }
    }
    let continuous = graph.clone().with_signal_laws(laws);
    let new = derive_system(&continuous, system.mode.as_ref()).ok()?;

    let known = NamedValues::new(system, whole);
    let value_of = |new: &Dynamics, symbol| known.of(new, symbol);
    let mut constants = Evaluator::default();
    new.parameters
        .iter()
        .filter_map(|parameter| value_of(&new, parameter.symbol))
        .for_each(|(symbol, x)| constants.set(symbol, x));
    // A digital controller's memories count from their initial values, and at the start have already taken one step.
    let mut memories = Vec::new();
    for (integral, &given) in new.integrals.iter().zip(&new.in_chosen_states().start().given) {
        if controllers.contains(&integral.origin) {
            let moved =
                if at == At::Steady { value_of(&new, integral.symbol).map_or(f64::NAN, |found| found.1) } else { 0.0 };
            memories.push((integral.symbol, constants.value(&new.arena, given) + moved));
        }
    }
    let is_power =
        |origin| matches!(origin, Origin::Store(variable) if matches!(variable.role, Role::Effort | Role::Flow));
    let mut new = match system.states().iter().any(|state| is_power(state.origin)) {
        true => power_states(&continuous, &new).ok()?.dynamics,
        false => Dynamics::clone(&new),
    };

    let mut values = known.carried(system, whole, &mut new, at);
    values.extend(memories);
    values.retain(|pair| pair.1.is_finite());
    Some(Counterpart { system: new, values, at_corner })
}

/// With no filter, a backward difference becomes an ideal derivative. That cannot be limited, so the controller keeps
/// either the limit that holds at the point or the derivative. Says whether it is just at a limit that it lost.
fn settle_derivative(pid: &mut Pid, system: &Dynamics, signal: SignalId, whole: &mut Evaluator) -> bool {
    let updates = Vec::from_iter(system.discretes.iter().filter_map(|held| match held.update {
        Update::Sample { input, .. } if held.signal == signal => Some((held.symbol, input)),
        _ => None,
    }));
    let (Some(_), &[(output, limited), .., (lagged, next)]) = (&pid.kd, &updates[..]) else { return false };
    let mut arena = system.arena.clone();
    let remembered = arena.derivative(next, lagged);
    pid.filter.take_if(|_| whole.clone().value(&arena, remembered).abs() < 1e-12);
    if pid.filter.is_some() || (pid.min.is_none() && pid.max.is_none()) {
        return false;
    }
    let Node::Call(Function::Clamp | Function::Min | Function::Max, operands) = system.arena.node(limited) else {
        return false;
    };
    let mut value = |expr| whole.value(&system.arena, expr);
    let held = value(output.expr());
    let wanted = value(operands[0]);
    let is_near = |other: f64| (held - other).abs() <= 1e-9 * held.abs().max(other.abs());
    let limits = [pid.min.take(), pid.max.take()].into_iter().flatten().zip(operands[1..].iter());
    let Some((limit, _)) = limits.into_iter().find(|&(_, &limit)| is_near(value(limit))) else { return false };
    if !is_near(wanted) {
        (pid.min, pid.max, pid.kd) = (Some(limit.clone()), Some(limit), None);
    }
    is_near(wanted)
}

/// Whether a sample reads itself by way of expressions and other samples alone, as a counter does.
fn is_recurrence(graph: &Graph, sample: SignalId) -> bool {
    let mut seen = FxHashSet::default();
    let mut waiting = vec![sample];
    while let Some(signal) = waiting.pop() {
        if let SignalLaw::Expression(input) | SignalLaw::Sample { input, .. } = &graph[signal].block {
            let read = input.leaves().filter_map(|term| if let Term::Signal(id) = term { Some(*id) } else { None });
            waiting.extend(read.filter(|&id| seen.insert(id)));
        }
    }
    seen.contains(&sample)
}

/// The `sample` blocks that cannot come to read themselves.
fn plain_samples(graph: &Graph, system: &Dynamics) -> Vec<SignalId> {
    let sampled = system.discretes.iter().filter(|held| matches!(held.update, Update::Sample { .. }));
    let mut waiting: FxHashSet<Symbol> = sampled.map(|held| held.symbol).collect();
    let mut found = Vec::new();
    while !waiting.is_empty() {
        let mut tied = waiting.clone();
        for block in &system.implicit {
            if system.arena.variables(&block.residuals).iter().any(|read| tied.contains(read)) {
                tied.extend(&block.unknowns);
            }
        }
        let count = found.len();
        for held in &system.discretes {
            if let (Update::Sample { input, .. }, SignalLaw::Sample { .. }) = (&held.update, &graph[held.signal].block)
                && system.arena.variables(&[*input]).iter().all(|read| !tied.contains(read))
                && waiting.remove(&held.symbol)
            {
                found.push(held.signal);
            }
        }
        if found.len() == count {
            break;
        }
    }
    found
}

/// Samples change with their inputs. One that reads itself stays held.
pub(super) fn release_samples(system: &mut Dynamics, mut released: Substitution) {
    let mut waiting = FxHashMap::from_iter(system.discretes.iter().filter_map(|held| match held.update {
        Update::Sample { input, .. } => Some((held.symbol, input)),
        Update::Mode { .. } => None,
    }));
    // A block cannot come to read the unknowns of a later one.
    let reads_sample = |roots: &[Expr]| system.arena.variables(roots).iter().any(|read| waiting.contains_key(read));
    let later = system.implicit.iter().skip_while(|block| !reads_sample(&block.residuals));
    let later: FxHashSet<Symbol> = later.flat_map(|block| block.unknowns.iter().copied()).collect();
    while let Some(held) = system.discretes.iter().find(|held| {
        let is_free = |read: &Symbol| !waiting.contains_key(read) && !later.contains(read);
        // The values that one block holds read each other from a sample ago, as in a digital derivative.
        let is_alone = || system.discretes.iter().filter(|other| other.signal == held.signal).count() == 1;
        waiting
            .get(&held.symbol)
            .filter(|_| is_alone())
            .is_some_and(|&input| system.arena.variables(&[input]).iter().all(is_free))
    }) {
        let Some(input) = waiting.remove(&held.symbol) else { break };
        let input = released.apply(&mut system.arena, input);
        released.insert(&system.arena, held.symbol, input);
    }
    system.discretes.retain(|held| waiting.contains_key(&held.symbol));
    system.rewrite(|arena, expr| released.apply(arena, expr));
}

/// The blocks that `whole` samples and `linear` does not, each with its period in seconds.
pub(super) fn lost_periods(
    graph: &Graph,
    whole: &Dynamics,
    linear: &Dynamics,
    at: &mut Evaluator,
) -> Vec<(String, f64)> {
    let mut lost = Vec::from_iter(whole.discretes.iter().filter_map(|held| match held.update {
        Update::Sample { period, .. } if linear.discretes.iter().all(|kept| kept.signal != held.signal) => {
            Some((graph[held.signal].name.clone(), at.value(&whole.arena, period)))
        }
        _ => None,
    }));
    lost.dedup_by(|a, b| a.0 == b.0);
    lost
}

pub(crate) fn has_samples(system: &Dynamics) -> bool {
    system.discretes.iter().any(|held| matches!(held.update, Update::Sample { .. }))
}

/// Where a held value drives a dependent store, the states jump with it. Their rates do not show that.
pub(super) fn jumps_at_samples(system: &RunSystem, at: &mut Evaluator) -> Vec<(usize, Symbol, f64)> {
    let mut jumps = Vec::new();
    if system.jump().after.is_empty() {
        return jumps;
    }
    let mut arena = system.arena.clone();
    let mut solved = close_linear_loops(&mut arena, system).0;
    let mut at = at.clone();
    for &(state, after) in system.jump().after.iter().filter(|jump| jump.0 < system.order) {
        let after = solved.apply(&mut arena, after);
        for held in &system.discretes {
            let slope = arena.derivative(after, held.symbol);
            jumps.extend((slope != Expr::ZERO).then(|| (state, held.symbol, at.value(&arena, slope))));
        }
    }
    jumps
}

/// For any result that comes from the continuous counterpart.
pub fn sampling_warning(system: &AnalysisSystem) -> Option<Diagnostic> {
    let names = Vec::from_iter(system.point()?.periods.iter().map(|period| &period.0));
    (!names.is_empty()).then(|| {
        let message = format!("the small-signal model leaves out the sampling in {}", listed(&names));
        Diagnostic::warning(Code::Approximate, message).naming(names).with_hint(
            "a hold lags by about half a period, so its matrices, poles and responses hold well below the sampling rate",
        )
    })
}

/// The warning for periods that were left out of `system`, and are not short beside the fastest of its `poles`.
pub(crate) fn slow_sampling(system: &AnalysisSystem, poles: &[Complex64]) -> Option<Diagnostic> {
    let fastest = poles.iter().map(|pole| pole.norm()).fold(0.0, f64::max);
    let slow = Vec::from_iter(system.point()?.periods.iter().filter(|period| period.1 * fastest > LONGEST_PERIOD));
    let product = fastest * slow.iter().map(|period| period.1).reduce(f64::max)?;
    let names = Vec::from_iter(slow.iter().map(|period| &period.0));
    let message = format!(
        "the period of {} is not short beside the fastest mode (|λ|·T = {}), so the verdict on stability may not hold",
        listed(&names),
        halfarrow_model::words::figure(product)
    );
    let hint = "the sampled loop may diverge where the continuous one decays: `simulate` it, or shorten the period";
    Some(Diagnostic::warning(Code::Approximate, message).naming(names).with_hint(hint))
}
