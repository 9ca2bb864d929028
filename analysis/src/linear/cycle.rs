//! Small signals about a periodic steady state.
//!
//! They come from state-space averaging where that holds. Otherwise they come from the map of one cycle, in numbers, by
//! Tustin's method. That keeps the cycle's stability, and the slopes of its means.

use halfarrow_core::derive::power_states;
use halfarrow_core::graph::Graph;
use halfarrow_core::system::{At, CycleResponse, Dynamics, Integral, Origin, States, System};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Expr, Symbol};
use nalgebra::DMatrix;

use super::average::{Averaged, average};
use super::small_signal::{InputNames, linearise};
use super::values::exact_decimal;
use crate::system::{AnalysisSystem, Point};

/// A slope under this fraction of the peaks' ratio is only the rounding in a difference.
pub(super) const NOISE: f64 = 1e-8;
/// A multiplier this far outside the unit circle makes the cycle unstable, which averaging does not show.
const UNSTABLE: f64 = 1e-5;

/// What is wanted of a cycle's average.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The equations of the means themselves, if there are any in symbols.
    Equations,
    /// Small signals, to be shown beside the inputs.
    Matrices,
    /// Small signals in which the inputs are not shown, so that their names are free for their values at the point.
    Functions,
}

/// `modes` has the equations of each of the cycle's intervals. It comes with any warnings.
pub fn about_cycle(
    graph: &Graph,
    (model, modes): (&System, &[&System]),
    cycle: &CycleResponse,
    (states, purpose): (States, Purpose),
) -> Result<(AnalysisSystem, Vec<Diagnostic>), Diagnostic> {
    let is_stable = cycle.multipliers.iter().all(|&[re, im]| re.hypot(im) <= 1.0 + UNSTABLE);
    let name_of = |system: &Dynamics, state: usize| system.arena.name(system.integrals[state].symbol).to_owned();
    let has_the_states = |system: &Dynamics| {
        system.order == model.order && (0..model.order).all(|state| name_of(system, state) == name_of(model, state))
    };
    let averaged = average(&Vec::from_iter(modes.iter().map(|&mode| &**mode)), cycle)
        .filter(|averaged| is_stable && has_the_states(&averaged.dynamics));
    let averaged = averaged.map(|mut averaged| {
        averaged
            .values
            .extend(averaged.dynamics.states().iter().map(|state| state.symbol).zip(cycle.means.iter().copied()));
        averaged
    });
    let Some(mut averaged) = averaged.filter(|averaged| averaged.agrees_with(cycle)) else {
        let message = "the switching times move with the states, or the ripple is large, so the average is in numbers";
        let hint = "it has the cycle's own stability and DC gain, and holds well below the switching frequency";
        return Ok((in_numbers(model, cycle)?, vec![Diagnostic::warning(Code::Approximate, message).with_hint(hint)]));
    };
    if states == States::Power {
        let changed = modes.iter().map(|mode| power_states(graph, mode)).collect::<Result<Vec<_>, _>>()?;
        if let Some(Averaged { dynamics, .. }) =
            average(&Vec::from_iter(changed.iter().map(|changed| &changed.dynamics)), cycle)
        {
            changed[0].extend(&mut averaged.values);
            averaged.dynamics = dynamics;
        }
    }
    let (system, warnings) = match purpose {
        Purpose::Equations => return Ok((AnalysisSystem::averaged(averaged.dynamics), vec![])),
        Purpose::Matrices => linearise(graph, &averaged.dynamics, At::Periodic, &averaged.values, InputNames::Marked),
        Purpose::Functions => linearise(graph, &averaged.dynamics, At::Periodic, &averaged.values, InputNames::Plain),
    };
    Ok((system.with_cycle(cycle), warnings))
}

fn in_numbers(model: &Dynamics, cycle: &CycleResponse) -> Result<AnalysisSystem, Diagnostic> {
    let count = cycle.variables.len();
    let width = cycle.slopes.len();
    let mut slopes = DMatrix::from_fn(count + cycle.means.len(), width, |row, column| cycle.slopes[column][row]);
    for (row, column) in (0..count).flat_map(|row| (0..count).map(move |column| (row, column))) {
        let unchanged = f64::from(row == column);
        if (slopes[(row, column)] - unchanged).abs() * cycle.peaks[column] <= NOISE * cycle.peaks[row] {
            slopes[(row, column)] = unchanged;
        }
    }
    let identity = DMatrix::<f64>::identity(count, count);
    let Some(inverse) = (slopes.view((0, 0), (count, count)) + &identity).try_inverse() else {
        let message = "the cycle is on the edge of doubling its period, where it has no average";
        return Err(Diagnostic::error(Code::Singular, message));
    };
    let rates = &inverse * (slopes.rows(0, count) - DMatrix::identity(count, width)) * (2.0 / cycle.period);
    let seen = slopes.view((count, 0), (cycle.means.len(), count)) * &inverse;
    let mut means = slopes.rows(count, cycle.means.len()).into_owned();
    let direct = means.columns(count, width - count) - &seen * slopes.view((0, count), (count, width - count));
    means.columns_mut(count, width - count).copy_from(&direct);
    means.columns_mut(0, count).copy_from(&(seen * 2.0));

    let mut system = model.clone();
    let origin = |&symbol: &Symbol| match model.states().iter().find(|state| state.symbol == symbol) {
        Some(state) => Some(state.origin),
        None => model.discretes.iter().find(|held| held.symbol == symbol).map(|held| Origin::Signal(held.signal)),
    };
    let symbols =
        Vec::from_iter(cycle.variables.iter().copied().chain(model.inputs.iter().map(|input| input.symbols[0])));
    let arena = &mut system.arena;
    let mut combination = |matrix: &DMatrix<f64>, row: usize| {
        let terms = symbols.iter().enumerate().filter_map(|(column, symbol)| {
            let coefficient = exact_decimal(arena, format!("{:.7e}", matrix[(row, column)]).parse().ok()?)?;
            Some(arena.mul(coefficient, symbol.expr()))
        });
        let terms = Vec::from_iter(terms);
        arena.sum(&terms)
    };
    let integral = |(row, symbol): (usize, &Symbol)| {
        Some(Integral {
            symbol: *symbol,
            origin: origin(symbol)?,
            value: symbol.expr(),
            rate: combination(&rates, row),
        })
    };
    system.integrals = cycle.variables.iter().enumerate().filter_map(integral).collect();
    let bonds = system.bonds.iter_mut().flat_map(|pair| [&mut pair.effort, &mut pair.flow]);
    let read: Vec<&mut Expr> = bonds.chain(&mut system.signals).chain(&mut system.outputs).collect();
    (model.order..).zip(read).for_each(|(row, expr)| *expr = combination(&means, row));
    let system = Dynamics {
        order: count,
        discretes: vec![],
        implicit: vec![],
        quadratures: vec![],
        events: vec![],
        stores: vec![],
        nonlinear: vec![],
        has_switches: false,
        exits: vec![],
        ..system
    };
    let point = Point::new(At::Periodic);
    Ok(AnalysisSystem::small_signal(system, point).in_numbers().with_cycle(cycle))
}
