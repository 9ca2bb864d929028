//! The textbook's fixed-step methods. Steps end on multiples of the step, also after one was split at an event.

use faer::c64;

use super::Attempt;
use crate::Solver;
use crate::instance::ModelInstance;
use crate::numeric::are_finite;
use crate::numeric::newton::{Equations, Newton};
use crate::program::Program;

/// A mode whose real part is under this fraction of its magnitude neither grows nor decays.
const UNDAMPED: f64 = 1e-9;

#[derive(Clone)]
pub struct Fixed<'p> {
    method: Solver,
    /// With room for the Jacobian.
    newton: Option<(Newton<'p>, Vec<f64>)>,
    slopes: [Vec<f64>; 4],
    known: Vec<f64>,
}

impl<'p> Fixed<'p> {
    pub fn new(program: &'p Program<'p>, method: Solver) -> Self {
        let pattern = &program.jacobian.pattern;
        let zeros = vec![0.0; program.system.order];
        let newton = matches!(method, Solver::BackwardEuler | Solver::Trapezoid)
            .then(|| (Newton::new(pattern), vec![0.0; pattern.columns.len()]));
        Self { method, newton, slopes: std::array::from_fn(|_| zeros.clone()), known: zeros }
    }

    pub(super) fn attempt(&mut self, attempt: &mut Attempt) -> Option<()> {
        let Attempt { old, length: h, .. } = *attempt;
        let [k1, k2, k3, k4] = &mut self.slopes;
        let known = &mut self.known;
        (self.method == Solver::BackwardEuler || attempt.instance.rates(attempt.time(0.0), old, k1)).then_some(())?;
        if let Some((newton, jacobian)) = &mut self.newton {
            let weight = if self.method == Solver::Trapezoid { 0.5 * h } else { h };
            advance(old, h - weight, k1, known);
            attempt.new.copy_from_slice(old);
            let mut stage = Stage { time: attempt.time(1.0), instance: attempt.instance, known, weight, jacobian };
            let is_solved = newton.solve(&mut stage, attempt.new);
            attempt.instance.stats.newton_iterations += std::mem::take(&mut newton.iterations);
            is_solved.then_some(())?;
        } else if self.method == Solver::Euler {
            advance(old, h, k1, attempt.new);
        } else {
            let mut stage = |fraction: f64, slope: &[f64], rates: &mut [f64]| {
                advance(old, fraction * h, slope, known);
                attempt.instance.rates(attempt.time(fraction), known, rates)
            };
            (stage(0.5, k1, k2) && stage(0.5, k2, k3) && stage(1.0, k3, k4)).then_some(())?;
            for (at, new) in attempt.new.iter_mut().enumerate() {
                *new = old[at] + h / 6.0 * (k1[at] + 2.0 * k2[at] + 2.0 * k3[at] + k4[at]);
            }
        }
        // Each method's natural continuous extension. That of the trapezoid rule would magnify a ringing stiff mode
        // by h times its rate, and the chord is of the same order.
        known.iter_mut().zip(&*attempt.new).zip(old).for_each(|((change, new), old)| *change = new - old);
        if self.method == Solver::Rk4 {
            attempt.dense.reset(old, 3);
            attempt.dense.add(&[0.0, 3.0, -2.0], known);
            attempt.dense.add(&[h, -2.0 * h, h], k1);
            attempt.dense.add(&[0.0, -h, h], k4);
        } else {
            attempt.dense.reset(old, 1);
            attempt.dense.add(&[1.0], known);
        }
        are_finite(attempt.new).then_some(())
    }
}

/// The next multiple of `step`, or `limit` if that comes first or is the same to within rounding.
pub fn next_time(from: f64, step: f64, limit: f64) -> f64 {
    /// The fraction of a step by which times may differ through rounding.
    const SAME: f64 = 1e-7;
    let on_grid = ((from / step + SAME).floor() + 1.0) * step;
    if on_grid > limit - SAME * step { limit } else { on_grid }
}

/// The largest step at which an explicit method lets none of the `modes` grow that do not grow of themselves.
/// It is zero where there is no such step.
pub fn largest_stable_step(method: Solver, modes: &[c64]) -> f64 {
    let limit = |mode: &c64| match method {
        _ if mode.re > UNDAMPED * mode.norm() => f64::INFINITY,
        Solver::Euler if mode.re > -UNDAMPED * mode.norm() => 0.0,
        Solver::Euler => -2.0 * mode.re / mode.norm_sqr(),
        Solver::Rk4 => {
            // In the left half-plane, the edge of the region lies between these distances from the origin.
            let mut stable = 2.0;
            let mut unstable = 3.0;
            for _ in 0..40 {
                let middle = 0.5 * (stable + unstable);
                let z = mode * (middle / mode.norm());
                let gain = 1.0 + z * (1.0 + z / 2.0 * (1.0 + z / 3.0 * (1.0 + z / 4.0)));
                *(if gain.norm() <= 1.0 { &mut stable } else { &mut unstable }) = middle;
            }
            stable / mode.norm()
        }
        _ => f64::INFINITY,
    };
    modes.iter().map(limit).fold(f64::INFINITY, f64::min)
}

fn advance(states: &[f64], step: f64, rates: &[f64], result: &mut [f64]) {
    for ((result, state), rate) in result.iter_mut().zip(states).zip(rates) {
        *result = state + step * rate;
    }
}

/// x = known + weight·f(time, x)
struct Stage<'a, 'b> {
    instance: &'a mut ModelInstance<'b>,
    time: f64,
    known: &'a [f64],
    weight: f64,
    jacobian: &'a mut [f64],
}

impl Equations for Stage<'_, '_> {
    fn evaluate(&mut self, states: &[f64], residuals: &mut [f64], sizes: &mut [f64]) {
        self.instance.rates(self.time, states, residuals);
        for (at, residual) in residuals.iter_mut().enumerate() {
            sizes[at] = self.known[at].abs() + (self.weight * *residual).abs();
            *residual = states[at] - self.known[at] - self.weight * *residual;
        }
    }

    fn slopes(&mut self, values: &mut [f64]) {
        let jacobian = &self.instance.program.jacobian;
        self.instance.jacobian(jacobian, self.jacobian);
        jacobian.pattern.identity_minus(self.weight, self.jacobian, values);
    }
}
