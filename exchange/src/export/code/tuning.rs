//! Tolerances and steps for another solver, from what our own run met.

use halfarrow_sim::{ReferenceRun, rounded};
use halfarrow_symbolic::{Arena, Expr, Function, Node, Symbol};

/// More edges than this are not listed. The steps are kept shorter than the gaps between them instead, but for as many of the shortest.
const MAX_EDGES: usize = 100;
/// A script would take minutes over more.
const MAX_STEPS: f64 = 200_000.0;

#[derive(Default)]
pub struct Tuning {
    pub stop: f64,
    /// By state.
    pub atol: Vec<String>,
    /// Those that are known only as numbers.
    pub edges: Vec<f64>,
    /// How many steps a solver that chooses its own should take at least.
    pub least_steps: usize,
    /// Whether even those could step over a short stretch between two edges.
    pub may_miss: bool,
    /// Whether an explicit method would be held back by stability for most of the run.
    pub is_stiff: bool,
    /// Whether its fastest mode is so fast that a numerical Jacobian may not serve.
    pub is_extreme: bool,
    /// Whether our own run took to an implicit method at all.
    pub needs_implicit: bool,
    /// For the classical Runge–Kutta method.
    pub fixed_step: f64,
    /// When a condition that starts on its threshold is read. By then a body that starts from rest has moved by more
    /// than rounding, no waveform has switched, and one explicit step is still stable.
    pub just_after: f64,
    /// A time by which not even the fastest state has moved by much.
    pub at_once: f64,
}

impl Tuning {
    /// `known` are the times of the edges that are written in terms of the parameters.
    pub fn new(reference: &ReferenceRun, periods: &[f64], known: &[f64]) -> Self {
        let ReferenceRun { stop, steps, switchings, is_stiff, course, .. } = reference;
        let [edges, timed] = [&course.edges, &course.timed_edges].map(|all| {
            let mut edges = Vec::from_iter(all.iter().copied().filter(|&time| time > 1e-12 * stop && time < *stop));
            // Another solver puts a switching point a little to one side, and one that is undone at once is no stretch.
            edges.dedup_by(|later, earlier| *later - *earlier < 1e-9 * *later);
            edges
        });
        let first_edge = timed.first().unwrap_or(stop);
        let just_after = (1e-6 * stop).min(first_edge / 4.0).min(1.0 / course.fastest_rate);
        let mut stretches = Vec::from_iter(edges.windows(2).map(|pair| (pair[1] - pair[0], pair[0].midpoint(pair[1]))));
        stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
        let width = |rank: usize| stretches.get(rank).map_or(f64::INFINITY, |stretch| stretch.0);
        let are_listed = edges.len() <= MAX_EDGES;
        let for_gaps = (2.0 * stop / width(if are_listed { 0 } else { MAX_EDGES })).ceil();
        let least_steps = for_gaps.clamp(500.0, if are_listed { 2000.0 } else { MAX_STEPS });
        // So that some step ends within each short stretch.
        let short = stretches.iter().take(MAX_EDGES).filter(|stretch| stretch.0 < 2.0 * stop / least_steps);
        let mut edges = Vec::from_iter(short.map(|stretch| stretch.1).chain(edges.into_iter().filter(|_| are_listed)));
        edges.retain(|edge| !known.iter().any(|time| (time - edge).abs() < 1e-9 * edge));
        edges.sort_by(f64::total_cmp);

        let peaks = if course.peaks.is_empty() { &[*stop][..] } else { &course.peaks };
        let bounds = [stop / 1000.0, stop / (4 * steps) as f64, 0.2 / course.fastest_rate];
        // A corner within a fixed step costs an error of the step's own order.
        let at_edges = (*switchings > 0).then(|| (width(0) / 1000.0).clamp(stop / 2e6, stop / 20_000.0));
        // No error control would find a pulse that a step has passed over.
        let pulses = timed.windows(2).map(|pair| (pair[1] - pair[0]) / 10.0);
        let others = at_edges
            .into_iter()
            .chain(course.narrowest.map(|width| width.max(stop / 2e6)))
            .chain(periods.iter().copied());
        let fixed_step = bounds.into_iter().chain(others).chain(pulses).fold(f64::INFINITY, f64::min);
        let decade = fixed_step.log10().floor();
        let round = [5.0, 2.0].into_iter().find(|first| first * 10_f64.powf(decade) <= fixed_step).unwrap_or(1.0);
        Self {
            stop: *stop,
            atol: peaks.iter().map(|&peak| rounded(1e-10 * if peak.is_normal() { peak } else { 1e-3 }, 1)).collect(),
            least_steps: least_steps as usize,
            may_miss: !are_listed && for_gaps > MAX_STEPS,
            is_stiff: course.fastest_rate * stop > 30_000_f64.max(30.0 * *steps as f64),
            is_extreme: course.fastest_rate * stop > 1e9,
            needs_implicit: *is_stiff,
            fixed_step: format!("{round}e{decade}").parse().unwrap_or(fixed_step),
            just_after: power_of_ten_below(just_after),
            at_once: power_of_ten_below(just_after.min(1e-4 / course.fastest_rate)),
            edges: edges.iter().map(|edge| format!("{edge:.13e}").parse().unwrap_or(*edge)).collect(),
        }
    }
}

fn power_of_ten_below(time: f64) -> f64 {
    format!("1e{}", time.log10().floor()).parse().unwrap_or(time)
}

/// The times at which the piecewise functions among `nodes` switch, where their arguments are linear in time.
pub fn edges_in_time(arena: &mut Arena, nodes: &[Expr], time: Symbol) -> Vec<Expr> {
    use Function::*;
    let mut edges = Vec::new();
    for &node in nodes {
        let Node::Call(function, arguments) = arena.node(node).clone() else { continue };
        let levels = match function {
            Step | Ramp | Abs | Sign => vec![Expr::ZERO],
            Pulse => vec![Expr::ZERO, arguments[1]],
            Min | Max | Clamp | Less | LessEqual | Greater | GreaterEqual => arguments[1..].to_vec(),
            _ => continue,
        };
        for level in levels {
            let guard = arena.sub(arguments[0], level);
            let has_call = arena
                .pending(&[guard], |expr| !arena.varies(expr))
                .iter()
                .any(|&node| matches!(arena.node(node), Node::Call(..)));
            let slope = arena.derivative(guard, time);
            if !has_call && arena.variables(&[guard]) == [time] && !arena.varies(slope) {
                let offset = arena.substitute(guard, time, Expr::ZERO);
                let ratio = arena.div(offset, slope);
                edges.push(arena.neg(ratio));
            }
        }
    }
    edges.sort();
    edges.dedup();
    edges.retain(|&edge| edge != Expr::ZERO);
    edges
}
