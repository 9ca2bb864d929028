//! Tolerances and steps for another solver, from what our own run met.

use halfarrow_sim::{Survey, rounded};

/// More edges than this are not listed. The steps are kept shorter than the gaps between them instead.
const MOST_EDGES: usize = 100;

#[derive(Default)]
pub struct Tuning {
    pub stop: f64,
    /// By state.
    pub atol: Vec<String>,
    pub edges: Vec<f64>,
    /// How many steps a solver that chooses its own should take at least.
    pub least_steps: usize,
    /// Whether an explicit method would be held back by stability for most of the run.
    pub is_stiff: bool,
    /// Whether our own run took to an implicit method at all.
    pub needs_implicit: bool,
    /// For the classical Runge–Kutta method.
    pub fixed_step: f64,
}

impl Tuning {
    pub fn new(Survey { stop, steps, switchings, was_implicit, course, .. }: &Survey, periods: &[f64]) -> Self {
        let mut edges = Vec::from_iter(course.edges.iter().copied().filter(|&time| time > 0.0 && time < *stop));
        edges.dedup_by(|later, earlier| *later - *earlier < 1e-10 * *later);
        let gap = edges.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
        let are_listed = edges.len() <= MOST_EDGES;
        let peaks = if course.peaks.is_empty() { &[*stop][..] } else { &course.peaks };
        // A corner within a fixed step costs an error of the step's own order.
        let bounds = [stop / 1000.0, stop / (4 * steps) as f64, 0.2 / course.pace, gap / 200.0];
        let at_edges = (*switchings > 0).then_some(stop / 20_000.0);
        let fixed_step =
            bounds.into_iter().chain(at_edges).chain(periods.iter().copied()).fold(f64::INFINITY, f64::min);
        let decade = fixed_step.log10().floor();
        let round = [5.0, 2.0].into_iter().find(|first| first * 10_f64.powf(decade) <= fixed_step).unwrap_or(1.0);
        Self {
            stop: *stop,
            atol: peaks.iter().map(|&peak| rounded(1e-10 * if peak.is_normal() { peak } else { 1e-3 }, 1)).collect(),
            least_steps: if are_listed { 500 } else { (2.0 * stop / gap).ceil().max(500.0) as usize },
            is_stiff: course.pace * stop > 30_000_f64.max(30.0 * *steps as f64),
            needs_implicit: *was_implicit,
            fixed_step: format!("{round}e{decade}").parse().unwrap_or(fixed_step),
            edges: if are_listed {
                edges.iter().map(|edge| format!("{edge:.13e}").parse().unwrap_or(*edge)).collect()
            } else {
                vec![]
            },
        }
    }
}
