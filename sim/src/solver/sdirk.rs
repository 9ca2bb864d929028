//! The ESDIRK 3(4) pair of Jørgensen, Kristensen and Thomsen.

use super::implicit::IterationMatrix;
use super::{Attempt, ErrorEstimate};
use crate::numeric::polynomial::lagrange;

const STAGES: usize = 4;
const DIAGONAL: f64 = 0.435866521508459;
const NODES: [f64; STAGES] = [0.0, 0.871733043016918, 0.4682387448518444, 1.0];
const WEIGHTS: [&[f64]; STAGES] = [
    &[],
    &[DIAGONAL],
    &[0.1407377747247062, -0.1083655513813208],
    &[0.102399400619911, -0.3768784522555561, 0.8386125301271861],
];
const ERROR: [f64; STAGES] = [-0.05462549724041394, -0.49420889362599496, 0.22193449973506466, 0.32689989113134427];

#[derive(Clone)]
pub struct Sdirk<'p> {
    pub matrix: IterationMatrix<'p>,
    /// For each stage: its variables, and the states' rates.
    values: [Vec<f64>; STAGES],
    slopes: [Vec<f64>; STAGES],
    known: Vec<f64>,
    /// For each stage, its polynomial through all the nodes.
    polynomials: [Vec<f64>; STAGES],
}

impl<'p> Sdirk<'p> {
    pub fn new(matrix: IterationMatrix<'p>) -> Self {
        let zeros = || vec![0.0; matrix.jacobian.pattern.size()];
        Self {
            values: std::array::from_fn(|_| zeros()),
            slopes: std::array::from_fn(|_| zeros()),
            known: zeros(),
            polynomials: std::array::from_fn(|stage| lagrange(&NODES, stage)),
            matrix,
        }
    }

    pub fn attempt(&mut self, attempt: &mut Attempt) -> Option<ErrorEstimate> {
        let h = attempt.length;
        let order = self.matrix.order;
        let count = attempt.old.len();
        let shift = (DIAGONAL * h).recip();
        self.matrix
            .prepare(attempt.instance, (attempt.time(0.0), attempt.old), shift, attempt.tolerances)
            .then_some(())?;
        self.values[0].copy_from_slice(attempt.old);
        self.slopes[0][..order].copy_from_slice(&attempt.rates[..order]);
        for stage in 1..STAGES {
            self.values[stage].copy_from_slice(attempt.old);
            for state in 0..order {
                let slope: f64 =
                    WEIGHTS[stage].iter().zip(&self.slopes).map(|(weight, slopes)| weight * slopes[state]).sum();
                self.known[state] = attempt.old[state] + h * slope;
            }
            self.matrix.solve_stage(attempt, NODES[stage], &self.known, &mut self.values[stage])?;
            (0..order)
                .for_each(|state| self.slopes[stage][state] = shift * (self.values[stage][state] - self.known[state]));
        }
        attempt.new.copy_from_slice(&self.values[STAGES - 1]);

        // Hermite's cubic for the states, and for the rest the cubic through the stages.
        attempt.dense.reset(attempt.old, 3);
        for variable in 0..count {
            let change = |stage: usize| self.values[stage][variable] - attempt.old[variable];
            let [first, last] = [0, STAGES - 1].map(|stage| h * self.slopes[stage][variable]);
            let whole = change(STAGES - 1);
            let powers = match variable < order {
                true => [first, 3.0 * whole - 2.0 * first - last, first + last - 2.0 * whole],
                false => {
                    [1, 2, 3].map(|power| (1..STAGES).map(|stage| self.polynomials[stage][power] * change(stage)).sum())
                }
            };
            (1..).zip(powers).for_each(|(power, value)| attempt.dense.coefficients[power * count + variable] = value);
            self.known[variable] =
                (0..STAGES).map(|stage| ERROR[stage] * self.slopes[stage][variable]).sum::<f64>() / DIAGONAL;
        }
        self.matrix.lu.solve(&mut self.known).then_some(())?;
        attempt.tolerances.set_allowed_errors(attempt.old, attempt.new, 1.0);
        Some(ErrorEstimate { error: attempt.tolerances.norm(&self.known), order: 4 })
    }

    pub fn last_rates(&self) -> &[f64] {
        &self.slopes[STAGES - 1]
    }
}
