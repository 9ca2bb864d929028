//! Tsitouras's explicit 5(4) pair.

use super::tolerance::{NOISE_MARGIN, find_roundings};
use super::{Attempt, ErrorEstimate};

/// The rounding error of the rates is estimated again after this many steps, and whenever a step fails the error test.
const STEPS_PER_ROUNDING: usize = 32;
const STAGES: usize = 7;
const NODES: [f64; STAGES] = [0.0, 0.161, 0.327, 0.9, 0.9800255409045097, 1.0, 1.0];
/// For each stage, the weights of the earlier ones. The last stage is at the step's result.
const WEIGHTS: [&[f64]; STAGES] = [
    &[],
    &[0.161],
    &[0.327 - 0.335480655492357, 0.335480655492357],
    &[0.9 + 6.359448489975075 - 4.362295432869581, -6.359448489975075, 4.362295432869581],
    &[
        0.9800255409045097 + 11.74888356406283 - 7.495539342889836 + 0.09249506636175525,
        -11.74888356406283,
        7.495539342889836,
        -0.09249506636175525,
    ],
    &[
        1.0 + 12.92096931784711 - 8.159367898576159 + 0.071584973281401 + 0.02826905039406838,
        -12.92096931784711,
        8.159367898576159,
        -0.071584973281401,
        -0.02826905039406838,
    ],
    &[0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081, 2.324710524099774],
];
const ERROR: [f64; STAGES] = [
    -0.001780011052225777,
    -0.0008164344596567469,
    0.007880878010261995,
    -0.1447110071732629,
    0.5823571654525552,
    -0.45808210592918697,
    0.015151515151515152,
];
/// The dense output: for each power of θ from the second up, the weights of the stages. The first power uses only the
/// first stage.
const DENSE: [[f64; STAGES]; 3] = [
    [-2.763706197274826, 0.1317, 3.9302962368947516, -12.411077166933676, 37.50931341651104, -27.896526289197286, 1.5],
    [2.9132554618219126, -0.2234, -5.941033872131505, 30.33818863028232, -88.1789048947664, 65.09189467479366, -4.0],
    [-1.0530884977290216, 0.1017, 2.490627285651253, -16.548102889244902, 47.37952196281928, -34.87065786149661, 2.5],
];

#[derive(Clone)]
pub struct Tsitouras {
    /// The rates at each stage, one stage after another.
    slopes: Vec<f64>,
    errors: Vec<f64>,
    /// The rounding error of each rate.
    roundings: Vec<f64>,
}

impl Tsitouras {
    pub fn new(count: usize) -> Self {
        Self { slopes: vec![0.0; STAGES * count], errors: vec![0.0; count], roundings: vec![0.0; count] }
    }

    pub fn attempt(&mut self, attempt: &mut Attempt) -> Option<ErrorEstimate> {
        let count = attempt.old.len();
        let h = attempt.length;
        self.slopes[..count].copy_from_slice(attempt.rates);
        for stage in 1..STAGES {
            let (known, next) = self.slopes.split_at_mut(stage * count);
            combine(h, WEIGHTS[stage], known, attempt.new);
            attempt.new.iter_mut().zip(attempt.old).for_each(|(new, old)| *new += old);
            attempt.instance.rates(attempt.time(NODES[stage]), attempt.new, &mut next[..count]).then_some(())?;
        }
        combine(h, &ERROR, &self.slopes, &mut self.errors);
        let mut error = self.error_norm(attempt);
        if error > 1.0 || attempt.instance.stats.accepted_steps.is_multiple_of(STEPS_PER_ROUNDING) {
            find_roundings(attempt.instance, &attempt.instance.program.rates, &mut self.roundings);
            error = self.error_norm(attempt);
        }
        if error > 1.0 {
            // The rounding errors of a step that has blown up are huge, and would hide any error in the next.
            self.forget_roundings();
        }
        if error <= 1.0 || attempt.is_shortest {
            attempt.dense.reset(attempt.old, 4);
            attempt.dense.add(&[h], attempt.rates);
            for (power, weights) in (2..).zip(&DENSE) {
                combine(h, weights, &self.slopes, &mut attempt.dense.coefficients[power * count..][..count]);
            }
        }
        Some(ErrorEstimate { error, order: 5 })
    }

    pub fn forget_roundings(&mut self) {
        self.roundings.fill(0.0);
    }

    #[inline]
    fn error_norm(&self, attempt: &mut Attempt) -> f64 {
        let noise = attempt.tolerances.noise.iter_mut().zip(&self.roundings);
        noise.for_each(|(noise, rounding)| *noise = NOISE_MARGIN * attempt.length * rounding);
        attempt.tolerances.set_allowed_errors(attempt.old, attempt.new, 1.0);
        attempt.tolerances.norm(&self.errors)
    }

    /// The rates at the end of the last attempt.
    pub fn last_rates(&self) -> &[f64] {
        &self.slopes[(STAGES - 1) * self.errors.len()..]
    }
}

#[inline]
fn combine(h: f64, weights: &[f64], slopes: &[f64], result: &mut [f64]) {
    /// Stage by stage the loops become vector code, which only pays where they are this long.
    const LONG: usize = 16;
    let count = result.len();
    if count >= LONG {
        result.fill(0.0);
        for (weight, stage) in weights.iter().zip(slopes.chunks_exact(count)) {
            result.iter_mut().zip(stage).for_each(|(sum, slope)| *sum += h * weight * slope);
        }
        return;
    }
    for (at, result) in result.iter_mut().enumerate() {
        *result =
            h * weights.iter().enumerate().map(|(stage, weight)| weight * slopes[stage * count + at]).sum::<f64>();
    }
}
