//! The transmission zeros, from the inputs to the outputs.

use std::collections::BTreeMap;

use halfarrow_symbolic::Rational;
use num_complex::Complex64;
use num_traits::{One, Zero};

use super::Plant;
use crate::numeric::roots::Bordered;

/// With several inputs or outputs, the reduction is in long floats.
const MAX_STATES: usize = 400;

/// `None` if finding them is past the limit of work.
pub(super) fn transmission_zeros(plant: &Plant, outputs_are_states: bool) -> Option<Vec<Complex64>> {
    let order = plant.a.len();
    let inputs = plant.b[0].len();
    let highest = plant.b.len() - 1;
    if inputs == 0 || (outputs_are_states && highest == 0) {
        return Some(Vec::new());
    }
    let border = inputs.max(plant.c.len());
    if border > 1 && order > MAX_STATES {
        return None;
    }
    // Where the inputs' rates enter, each input comes through 1/(sⁿ + α). That makes the system proper, and an α that no model
    // has cancels none of its zeros.
    let alpha = Rational::new(1_000_003.into(), 999_983.into());
    let first_lag = |input: usize| border + order + input * highest;
    let mut rows = vec![BTreeMap::<usize, Rational>::new(); first_lag(inputs)];
    let mut drive = |row: usize, input: usize, rate: usize, weight: &Rational| {
        *rows[row].entry(if rate < highest { first_lag(input) + rate } else { input }).or_default() += weight;
        if rate == highest && highest > 0 {
            *rows[row].entry(first_lag(input)).or_default() -= weight * &alpha;
        }
    };
    for (rate, input) in (0..=highest).flat_map(|rate| (0..inputs).map(move |input| (rate, input))) {
        plant.d[rate][input].iter().for_each(|(output, weight)| drive(*output, input, rate, weight));
        plant.b[rate][input].iter().for_each(|(state, weight)| drive(border + state, input, rate, weight));
        if rate > 0 {
            drive(first_lag(input) + rate - 1, input, rate, &Rational::one());
        }
    }
    for (row, of_states) in plant.c.iter().enumerate().chain((border..).zip(&plant.a)) {
        rows[row].extend(of_states.iter().map(|(state, weight)| (border + state, weight.clone())));
    }
    let rows = rows.into_iter().map(|row| row.into_iter().filter(|entry| !entry.1.is_zero()).collect());
    Bordered { border, rows: rows.collect() }.zeros()
}
