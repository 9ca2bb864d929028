//! The states at t = 0, as expressions of the parameters where that can be done.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::{RunSystem, Update};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{Progress, ReferenceRun, Settings, reference_run};
use halfarrow_symbolic::{Arena, Definitions, Evaluator, Expr, Rational, Substitution, decimal};

use super::plan::Named;

/// The code fires the events at t = 0 for itself, so its start is that from before them.
pub fn reference_run_for_code(
    graph: &Graph,
    system: &RunSystem,
    settings: &Settings,
    progress: Progress,
) -> Result<ReferenceRun, Vec<Diagnostic>> {
    let mut whole = reference_run(graph, system, settings, progress)?;
    if whole.firings.first().is_some_and(|firing| firing.time == 0.0) {
        let uneventful = system.clone().without_events();
        let instant = Settings { stop: Some(1e-12 * whole.stop), ..settings.clone() };
        let start = reference_run(graph, &uneventful, &instant, progress)?.course.start;
        whole.course.peaks.resize(start.len(), 0.0);
        whole.course.peaks.iter_mut().zip(&start).for_each(|(peak, value)| *peak = peak.max(value.abs()));
        whole.course.start = start;
    }
    Ok(whole)
}

/// By state. A run's own start is the judge: where the expression gives anything else, as after a steady state, its
/// number stands in, with a note that says so.
pub fn starting_values(
    arena: &mut Arena,
    system: &RunSystem,
    inputs: &[Named],
    numbers: &mut Evaluator,
    reference: &ReferenceRun,
) -> Vec<(Expr, Option<&'static str>)> {
    let just_before = arena.number(Rational::new((-1).into(), Rational::from_integer(10.into()).pow(100).to_integer()));
    let at = |arena: &mut Arena, time: Expr, integrals: &[Expr]| {
        let mut known =
            Vec::from_iter(inputs.iter().map(|input| (input.symbol, arena.substitute(input.value, system.time, time))));
        known.extend(system.integrals.iter().map(|integral| integral.symbol).zip(integrals.iter().copied()));
        known.extend(system.discretes.iter().filter_map(|discrete| match discrete.update {
            Update::Mode { initial } => Some((discrete.symbol, initial)),
            Update::Sample { .. } => None,
        }));
        Substitution::new(arena, known.into_iter().chain([(system.time, time)]))
    };
    let mut before = at(arena, just_before, &[]);
    let mut values = Vec::from_iter(system.start().given.iter().map(|&value| before.apply(arena, value)));
    let followers = Vec::from_iter(system.start().ties.iter().flat_map(|tie| tie.followers.iter().copied()));
    for (time, changes) in [(just_before, &followers), (Expr::ZERO, &system.jump().after)] {
        let mut known = at(arena, time, &values);
        changes.iter().for_each(|&(index, value)| values[index] = known.apply(arena, value));
    }
    let judged =
        values.into_iter().zip(&reference.course.start).zip(&reference.course.peaks).map(|((value, &real), peak)| {
            if (numbers.value(arena, value) - real).abs() <= 1e-10 * peak && !Definitions::are_needed(arena, &[value]) {
                return (value, None);
            }
            let rounded = arena.number(decimal(&format!("{real:.14e}")).unwrap_or_default());
            (rounded, Some("It was worked out at the parameters' first values, and does not follow them"))
        });
    judged.collect()
}
