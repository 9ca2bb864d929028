//! A whole leg in one step, by the matrix exponential, where the rates are linear in the states and in time.

use std::cell::RefCell;

use halfarrow_core::numeric::exponential;

use super::{Leg, Step, Visit};
use crate::machine::Machine;

/// `None` if the states leave the range of numbers. Then a stepping method finds when, and which.
pub fn leap(machine: &RefCell<Machine>, leg: &Leg, visit: Visit) -> Option<()> {
    let (count, length, mut model) = (leg.states.len(), leg.to - leg.from, machine.borrow_mut());
    let jacobian = &model.program.jacobian;
    let (mut first, mut last) = (leg.states.clone(), leg.states.clone());
    if !(model.rates(leg.to, &leg.states, &mut last) && model.rates(leg.from, &leg.states, &mut first)) {
        return None;
    }
    let mut slopes = vec![0.0; jacobian.pattern.columns.len()];
    model.jacobian(jacobian, &mut slopes);
    drop(model);

    // The change in the states is driven by the first rates, and by a ramp that is one more state.
    let order = count + usize::from(first != last);
    let after = |elapsed: f64, states: &mut [f64]| {
        let mut matrix = vec![vec![0.0; order + 1]; order];
        for (at, row) in matrix.iter_mut().enumerate().take(count) {
            jacobian.pattern.row(at).for_each(|(place, column)| row[column] = elapsed * slopes[place]);
            row[count] = elapsed * (last[at] - first[at]);
            row[order] = elapsed * first[at];
        }
        matrix[count..].iter_mut().for_each(|ramp| ramp[order] = elapsed / length);
        let rows = exponential(matrix)?;
        states.iter_mut().zip(&leg.states).zip(rows).for_each(|((state, start), row)| *state = start + row[order]);
        states.iter().all(|state| state.abs() < 1e100).then_some(())
    };
    let mut end = leg.states.clone();
    after(length, &mut end)?;
    let mut interpolate = |time: f64, states: &mut [f64]| match time {
        _ if time <= leg.from => states.copy_from_slice(&leg.states),
        _ if time < leg.to && after(time - leg.from, states).is_some() => {}
        _ => states.copy_from_slice(&end),
    };
    visit(&mut Step { from: leg.from, to: leg.to, length, states: &end, interpolate: &mut interpolate });
    Some(())
}
