//! Radau IIA with five stages, of order 9. It is L-stable, and its stages satisfy the algebraic equations.
//!
//! The error is the collocation polynomial's defect between two nodes, filtered by the iteration matrix. For a slow
//! variable that is the usual estimate. For a stiff or algebraic one it is the error of the polynomial itself, which
//! the usual estimate does not see.

use std::sync::LazyLock;

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, c64};

use super::implicit::{IterationMatrix, NewtonMonitor};
use super::{Attempt, ErrorEstimate};
use crate::numeric::lu::Lu;
use crate::numeric::polynomial::{Polynomials, lagrange};

const STAGES: usize = 5;
const PAIRS: usize = STAGES / 2;
const NODES: [f64; STAGES] = [0.05710419611451768, 0.2768430136381238, 0.5835904323689168, 0.8602401356562195, 1.0];
/// The fraction of the step at which the defect is taken. The polynomial that vanishes at the start and at every node
/// is greatest there.
const DEFECT_NODE: f64 = 0.43;
/// The factor on the tolerance. It is over 1, since the estimate is of order 6 and the result far more accurate.
const TOLERANCE_FACTOR: f64 = 5.0;

struct Tables {
    /// For each stage, its polynomial within a step, from the first power up.
    dense: [[f64; STAGES]; STAGES],
    /// The inverse of Butcher's matrix: from the stages' changes to their slopes.
    slopes: [[f64; STAGES]; STAGES],
    /// Its real eigenvalue, and then one of each complex pair.
    modes: [Eigenpair; 1 + PAIRS],
}

struct Eigenpair {
    value: c64,
    left: [c64; STAGES],
    /// Doubled for a pair, whose other half is the conjugate.
    right: [c64; STAGES],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let nodes = [&[0.0], &NODES[..]].concat();
    let dense = std::array::from_fn(|stage| lagrange(&nodes, stage + 1)[1..].try_into().expect("one for each stage"));
    // Use the barycentric form, since going through the monomial coefficients would lose three digits.
    let others =
        |stage: usize| nodes.iter().filter(move |&&node| node != NODES[stage]).map(move |node| NODES[stage] - node);
    let slope = |row: usize, column: usize| match row == column {
        true => others(row).map(f64::recip).sum(),
        false => others(row).product::<f64>() / others(column).product::<f64>() / (NODES[row] - NODES[column]),
    };
    let eigen = Mat::from_fn(STAGES, STAGES, slope).eigen().expect("the eigenvalues are distinct");
    let values = eigen.S().column_vector();
    let right = eigen.U();
    let left = right.partial_piv_lu().inverse();
    let mut chosen = Vec::from_iter(0..STAGES);
    chosen.sort_by(|&a, &b| values[a].im.total_cmp(&values[b].im));
    let mode = |at: usize| {
        let column = chosen[PAIRS + at];
        let factor = if at == 0 { right[(0, column)].inv() } else { c64::ONE };
        Eigenpair {
            value: values[column],
            left: std::array::from_fn(|stage| left[(column, stage)] / factor),
            right: std::array::from_fn(|stage| right[(stage, column)] * factor * if at == 0 { 1.0 } else { 2.0 }),
        }
    };
    let slopes = std::array::from_fn(|row| std::array::from_fn(|column| slope(row, column)));
    Tables { dense, slopes, modes: std::array::from_fn(mode) }
});

#[derive(Clone)]
pub struct Radau<'p> {
    pub matrix: IterationMatrix<'p>,
    complex: [Lu<'p, c64>; PAIRS],
    complex_values: Vec<c64>,
    /// Indexed by variable and stage: the change since the start of the step, and the residual or its correction.
    changes: Vec<[f64; STAGES]>,
    residuals: Vec<[f64; STAGES]>,
    point: Vec<f64>,
    real: Vec<f64>,
    pairs: [Vec<c64>; PAIRS],
    /// The last step that was accepted, and its length.
    previous: Option<(Polynomials, f64)>,
}

impl<'p> Radau<'p> {
    pub fn new(matrix: IterationMatrix<'p>) -> Self {
        let pattern = &matrix.jacobian.pattern;
        let count = matrix.jacobian.pattern.size();
        Self {
            complex: std::array::from_fn(|_| Lu::new(pattern)),
            complex_values: vec![c64::ZERO; pattern.columns.len()],
            changes: vec![[0.0; STAGES]; count],
            residuals: vec![[0.0; STAGES]; count],
            point: vec![0.0; count],
            real: vec![0.0; count],
            pairs: std::array::from_fn(|_| vec![c64::ZERO; count]),
            previous: None,
            matrix,
        }
    }

    pub fn restart(&mut self) {
        self.previous = None;
    }

    pub fn accept(&mut self, dense: &Polynomials, length: f64) {
        let previous = self.previous.get_or_insert_default();
        previous.0.width = dense.width;
        previous.0.coefficients.clone_from(&dense.coefficients);
        previous.1 = length;
    }

    pub fn attempt(&mut self, attempt: &mut Attempt) -> Option<ErrorEstimate> {
        let tables = &*TABLES;
        let h = attempt.length;
        self.predict(attempt);
        self.load_stage(attempt.old, PAIRS);
        let middle = (attempt.time(NODES[PAIRS]), &self.point[..]);
        self.matrix.prepare(attempt.instance, middle, tables.modes[0].value.re / h, attempt.tolerances).then_some(())?;
        for (lu, mode) in self.complex.iter_mut().zip(&tables.modes[1..]) {
            self.matrix.write(mode.value / h, &mut self.complex_values);
            lu.factor(&self.complex_values).then_some(())?;
        }
        let mut monitor = NewtonMonitor::default();
        while !monitor.has_converged(self.iterate(attempt)?)? {}

        attempt.dense.reset(attempt.old, STAGES);
        let count = attempt.old.len();
        for (variable, changes) in self.changes.iter().enumerate() {
            for power in 0..STAGES {
                let terms = (0..STAGES).map(|stage| tables.dense[stage][power] * changes[stage]);
                attempt.dense.coefficients[(power + 1) * count + variable] = terms.sum();
            }
        }
        attempt.dense.evaluate(DEFECT_NODE, &mut self.point);
        attempt.instance.rates(attempt.time(DEFECT_NODE), &self.point, &mut self.real).then_some(())?;
        attempt.dense.slopes(DEFECT_NODE, &mut self.point);
        (0..self.matrix.order).for_each(|state| self.real[state] -= self.point[state] / h);
        self.matrix.lu.solve(&mut self.real).then_some(())?;
        attempt.tolerances.set_allowed_errors(attempt.old, attempt.new, TOLERANCE_FACTOR);
        // A step on which Newton's method converges slowly should not grow.
        let strain = (monitor.iterations as f64 / 7.0).powi(STAGES as i32 + 1).min(0.9);
        let error = attempt.tolerances.norm(&self.real);
        Some(ErrorEstimate {
            error: if monitor.iterations > 4 { error.max(strain) } else { error },
            order: STAGES as i32 + 1,
        })
    }

    /// Predicts the stages by extrapolating the last step's polynomial. A variable that is mostly noise is kept
    /// constant instead, since extrapolation would magnify the noise. After failures it alternates between constant
    /// stages and stages whose algebraic variables are solved for from the predicted states.
    fn predict(&mut self, attempt: &mut Attempt) {
        const NOISY: f64 = 1e-6;
        const MAX_EXTRAPOLATION: f64 = 5.0;
        self.changes.fill([0.0; STAGES]);
        if attempt.failures > 0 && attempt.failures.is_multiple_of(2) {
            return;
        }
        let order = self.matrix.order;
        let dae = attempt.instance.program.dae.as_ref().filter(|_| attempt.failures > 2);
        for (stage, &node) in NODES.iter().enumerate() {
            self.point.copy_from_slice(attempt.old);
            match &self.previous {
                Some((polynomials, length)) if attempt.length < MAX_EXTRAPOLATION * length => {
                    polynomials.evaluate(1.0 + node * attempt.length / length, &mut self.point);
                }
                None if dae.is_some() => {
                    (0..order).for_each(|state| self.point[state] += node * attempt.length * attempt.rates[state])
                }
                _ => {}
            }
            for (variable, &old) in attempt.old.iter().enumerate() {
                if attempt.tolerances.noise[variable] > NOISY * attempt.tolerances.natural_size(variable, old) {
                    self.point[variable] = old;
                }
            }
            if let Some(dae) = dae {
                attempt.instance.load_variables(attempt.time(node), &self.point);
                attempt.instance.solve_algebraic();
                if attempt.instance.evaluate(&dae.values, &mut self.real[order..]) {
                    self.point[order..].copy_from_slice(&self.real[order..]);
                }
            }
            for ((changes, value), old) in self.changes.iter_mut().zip(&self.point).zip(attempt.old) {
                changes[stage] = value - old;
            }
        }
    }

    fn load_stage(&mut self, old: &[f64], stage: usize) {
        for ((value, old), changes) in self.point.iter_mut().zip(old).zip(&self.changes) {
            *value = old + changes[stage];
        }
    }

    /// One simplified Newton iteration, which decouples into one real system and two complex ones. Returns the norm of
    /// the correction.
    fn iterate(&mut self, attempt: &mut Attempt) -> Option<f64> {
        let tables = &*TABLES;
        let per_length = attempt.length.recip();
        attempt.instance.stats.newton_iterations += 1;
        for (stage, &node) in NODES.iter().enumerate() {
            self.load_stage(attempt.old, stage);
            attempt.instance.rates(attempt.time(node), &self.point, &mut self.real).then_some(())?;
            self.residuals.iter_mut().zip(&self.real).for_each(|(residuals, &rate)| residuals[stage] = rate);
        }
        for (variable, (residuals, changes)) in self.residuals.iter_mut().zip(&self.changes).enumerate() {
            if variable < self.matrix.order {
                for (residual, slopes) in residuals.iter_mut().zip(&tables.slopes) {
                    *residual -= per_length * (0..STAGES).map(|stage| slopes[stage] * changes[stage]).sum::<f64>();
                }
            }
            self.real[variable] = (0..STAGES).map(|stage| tables.modes[0].left[stage].re * residuals[stage]).sum();
            for (pair, mode) in self.pairs.iter_mut().zip(&tables.modes[1..]) {
                pair[variable] = (0..STAGES).map(|stage| mode.left[stage] * residuals[stage]).sum();
            }
        }
        self.matrix.lu.solve(&mut self.real).then_some(())?;
        self.complex.iter_mut().zip(&mut self.pairs).all(|(lu, pair)| lu.solve(pair)).then_some(())?;
        for (variable, changes) in self.changes.iter_mut().enumerate() {
            let mut largest = 0_f64;
            for (stage, change) in changes.iter_mut().enumerate() {
                let pairs = self
                    .pairs
                    .iter()
                    .zip(&tables.modes[1..])
                    .map(|(pair, mode)| (mode.right[stage] * pair[variable]).re);
                let correction = tables.modes[0].right[stage].re * self.real[variable] + pairs.sum::<f64>();
                *change += correction;
                largest = largest.max(correction.abs());
            }
            self.real[variable] = largest;
            attempt.new[variable] = attempt.old[variable] + changes[STAGES - 1];
        }
        attempt.tolerances.set_allowed_errors(attempt.old, attempt.new, 1.0);
        Some(attempt.tolerances.norm(&self.real))
    }
}
