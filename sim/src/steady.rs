//! Operating points: the start, and the steady state.
//!
//! The steady state is found by pseudo-transient continuation: linearly implicit Euler steps of growing length. They
//! keep every conserved sum, follow the model where Newton's method would be lost, and end as Newton's method.

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};
use halfarrow_core::system::Origin;
use halfarrow_symbolic::{Slot, Symbol};

use crate::driver::set_initial_values;
use crate::machine::Machine;
use crate::machine::history::History;
use crate::numeric::lu::Lu;
use crate::numeric::{Pattern, largest, spectrum};
use crate::program::Program;
use crate::{Failure, Settings, StartFrom};

/// A point at which a system's expressions can be evaluated.
#[derive(Clone, Debug)]
pub struct OperatingPoint {
    /// By state.
    pub states: Vec<f64>,
    /// Time, and the parameters, inputs, integrals, held values, delays and implicit unknowns that have a value.
    pub values: Vec<(Symbol, f64)>,
    pub warnings: Vec<Diagnostic>,
}

impl Program<'_> {
    /// The steady state, with the inputs held as they are just before t = 0, or the first row of a run from the initial
    /// values. Only `from` and `parameters` are read from the settings.
    pub fn operating_point(&self, settings: &Settings) -> Result<OperatingPoint, Box<Diagnostic>> {
        let (mut machine, mut warnings) = (Machine::new(self, &settings.parameters)?, Vec::new());
        if settings.from == StartFrom::Steady {
            set_initial_values(&mut machine, &mut warnings)?;
            let upright = settle(&mut machine)?;
            if !upright.is_empty() {
                let names = listed(upright.iter().map(|&row| self.state_name(row)));
                let message = format!("at the steady state, the rate of {names} has an infinite slope");
                let hint = "a square-root law has no linearisation at no flow: give the model a steady flow";
                let owners = upright.iter().filter_map(|&row| self.owner(row));
                return Err(Diagnostic::error(Code::NotFinite, message).naming(owners).with_hint(hint).into());
            }
            machine.set(self.moving, 0.0);
        } else {
            (machine, warnings) = crate::driver::after_start(machine)?;
        }
        for routine in [&self.rates, &self.bonds, &self.outputs, &self.inputs] {
            machine.run(routine);
        }
        let mut values = machine.symbols();
        values.extend(self.input_symbols().zip(machine.results(&self.inputs)));
        values.retain(|pair| pair.1.is_finite());
        Ok(OperatingPoint { states: machine.states().to_vec(), values, warnings })
    }
}

/// Takes a machine from its initial values to the steady state. Gives the states that rest where a law is vertical.
pub fn settle(machine: &mut Machine) -> Result<Vec<usize>, Failure> {
    let program = machine.program;
    machine.set(program.moving, 0.0);
    let upright = machine.while_live(program.timed_count, |machine| {
        // Tied stores that were given different values first share their charge or momentum.
        let after = machine.values(&program.discrete.jump);
        program.system.jump.after.iter().zip(after).for_each(|(&(index, _), value)| machine.set_integral(index, value));
        let start = machine.memory.clone();
        let upright = continue_to_rest(machine, !program.jacobian.is_constant).or_else(|failure| {
            if program.jacobian.is_constant {
                return Err(failure);
            }
            machine.memory = start;
            continue_to_rest(machine, false)
        })?;
        machine.follow_states();
        Ok::<_, Failure>(upright)
    })?;
    for (index, slots) in program.delays.slots.iter().enumerate() {
        machine.histories[index] = History::new(machine.histories[index].time, machine.get(slots[0]));
    }
    machine.latch(-crate::machine::latch::resolution(0.0));
    machine.set(program.moving, 1.0);
    Ok(upright)
}

/// A step that is long beside an unstable mode turns it round. That finds an unstable steady state, and is ruled out
/// by `follows_growth`, which finds the one that a run would reach.
fn continue_to_rest(machine: &mut Machine, follows_growth: bool) -> Result<Vec<usize>, Failure> {
    let (program, order) = (machine.program, machine.program.system.order);
    let (routine, jacobian) =
        program.discrete.sampled_rest.as_ref().map_or((&program.rates, &program.jacobian), |own| (&own.0, &own.1));
    let states = program.system.states().iter().filter_map(|state| program.compiler.find(state.symbol.expr()));
    let samples = program.discrete.samples.iter().flat_map(|group| group.update.targets.clone());
    let slots: Vec<Slot> = states.chain(samples).chain(program.delays.slots.iter().map(|slots| slots[0])).collect();
    let (pattern, count) = (&jacobian.pattern, slots.len());
    let is_idle = idle_integrals(program, pattern);
    let rates_at = |machine: &mut Machine, point: &[f64]| {
        slots.iter().zip(point).for_each(|(&slot, &value)| machine.set(slot, value));
        let rates = machine.values(routine).into_iter().zip(&is_idle);
        rates.map(|(rate, &is_idle)| if is_idle { 0.0 } else { rate }).collect::<Vec<f64>>()
    };

    let mut point: Vec<f64> = slots.iter().map(|&slot| machine.get(slot)).collect();
    let (mut slopes, mut matrix) = (vec![0.0; pattern.columns.len()], vec![0.0; pattern.columns.len()]);
    let (mut lu, mut sizes, mut terms) = (Lu::new(pattern), vec![0.0_f64; count], vec![0.0_f64; count]);
    let (mut first_length, mut step, mut elapsed, mut restless) = (None, None, 0.0_f64, Vec::new());
    // How many steps in a row have gone nowhere.
    let mut calm = 0;
    let (start, mut last_growth) = (point.clone(), 0.0);
    for _ in 0..1000 {
        let rates = rates_at(machine, &point);
        if !crate::numeric::are_finite(&rates) {
            return Err(machine.blame_rates());
        }
        machine.jacobian(jacobian, &mut slopes);
        for row in 0..count {
            pattern.row(row).filter(|_| is_idle[row]).for_each(|(place, _)| slopes[place] = 0.0);
            let present = largest(pattern.row(row).map(|(place, column)| slopes[place] * point[column]));
            // Past sizes let a decay to zero end, but must not excuse what a nonlinear law leaves over.
            terms[row] = (0.5 * terms[row]).max(present).max(rates[row].abs());
            sizes[row] = sizes[row].max(point[row].abs());
        }
        let moment = *first_length.get_or_insert_with(|| {
            Some(0.1 / spectrum::radius(pattern, &slopes)).filter(|length| length.is_finite()).unwrap_or(1e-6)
        });
        let length = step.get_or_insert(moment);
        if follows_growth {
            let modes = spectrum::modes(pattern, &slopes);
            let growth = modes.iter().filter(|mode| mode.re > 1e-6 * mode.norm()).map(|mode| mode.re / mode.norm_sqr());
            *length = growth.fold(*length, |length, limit| length.min(0.5 * limit));
        }
        pattern.identity_less(*length, &slopes, &mut matrix);
        let mut change: Vec<f64> = rates.iter().map(|rate| *length * rate).collect();
        let is_solved = lu.factor(&matrix) && lu.solve(&mut change);
        let is_restless = |&row: &usize| {
            // What drifts for ever also ends with rates that are small beside their terms, but it does not stay put.
            let drift = change[row].abs() * (elapsed / *length).max(1.0);
            let is_still = is_solved && drift <= 1e-9 * sizes[row].max(terms[row] * moment);
            rates[row].abs() > 1e-12 * terms[row] || !is_still
        };
        restless = (0..count).filter(is_restless).collect();
        if restless.is_empty() && last_growth > 1e13 * moment {
            // A drift ends by itself once its cause is lost in rounding, but no law then holds the states there.
            let mut rest: Vec<f64> = point.iter().zip(&start).map(|(value, start)| value - start).collect();
            let is_held = lu.solve(&mut rest);
            restless = (0..count).filter(|&row| !is_held || rest[row].abs() > 1e-3 * sizes[row]).collect();
            if !restless.is_empty() {
                calm = 0;
                break;
            }
        }
        if restless.is_empty() {
            let at_zero = rates_at(machine, &cleaned(&point, &sizes));
            let is_no_worse = |row: usize| at_zero[row].abs() <= rates[row].abs().max(1e-15 * terms[row]);
            if !(0..count).all(is_no_worse) {
                rates_at(machine, &point);
            }
            return Ok(Vec::new());
        }
        let trial: Vec<f64> = point.iter().zip(&change).map(|(value, change)| value + change).collect();
        // A second Newton correction shows whether the step stayed where the linearisation holds.
        let mut correction: Vec<f64> =
            rates_at(machine, &trial).iter().zip(&change).map(|(rate, x)| *length * rate - x).collect();
        let floor = 1e-12 * largest(trial.iter().copied()) + f64::MIN_POSITIVE;
        let pace = |at: usize| pattern.place(at, at).map_or(0.0, |place| slopes[place].abs()).max(1.0 / moment);
        // A state that is zero because its terms cancel, as a balanced amplifier's is, has their rounding.
        let scale = |at: usize| sizes[at].max(terms[at] / pace(at)) + change[at].abs() + floor;
        let size = |vector: &[f64]| largest((0..count).map(|at| vector[at] / scale(at)));
        if is_solved && lu.solve(&mut correction) && size(&correction) <= 0.5 * size(&change) + 1e-12 {
            calm = if size(&change) <= 1e-11 { calm + 1 } else { 0 };
            last_growth = if size(&change) > 0.1 { elapsed } else { last_growth };
            (point, elapsed, *length) = (trial, elapsed + *length, 4.0 * *length);
        } else {
            *length /= 3.0;
        }
        if largest(point.iter().copied()) > 1e100 || !(1e-100..1e100).contains(length) {
            break;
        }
    }
    // A square-root law comes to rest in a finite time, at a slope so steep that its rate never looks like zero.
    let rates = rates_at(machine, &point);
    let reach = |row: usize| largest(pattern.row(row).map(|(place, column)| slopes[place] * sizes[column]));
    let is_level = calm >= 20 && (0..count).all(|row| rates[row].abs() <= 1e-11 * reach(row));
    restless.retain(|&row| row < order);
    if is_level {
        rates_at(machine, &cleaned(&point, &sizes));
        return Ok(restless);
    }
    let names = if restless.is_empty() {
        "a sample or delay".into()
    } else {
        listed(restless.iter().map(|&row| program.state_name(row)))
    };
    let message = format!("with the inputs held at their values before t = 0, no steady state was found for {names}");
    let hint = "a constant effort or flow that nothing resists has none. Write a load as `F*step(t)` to apply it from \
                t = 0, or start from the initial values";
    let owners = restless.iter().filter_map(|&row| program.owner(row));
    Err(Diagnostic::error(Code::NoSteadyState, message).naming(owners).with_hint(hint).into())
}

/// What is left of a decay to zero would pass for a slope in a linearisation.
fn cleaned(point: &[f64], sizes: &[f64]) -> Vec<f64> {
    point.iter().zip(sizes).map(|(&value, size)| if value.abs() <= 1e-11 * size { 0.0 } else { value }).collect()
}

/// The integrals that are not stores and feed nothing back, such as a turning shaft's angle.
fn idle_integrals(program: &Program, pattern: &Pattern) -> Vec<bool> {
    let mut feedback = petgraph::graph::DiGraph::<(), ()>::new();
    let nodes: Vec<_> = (0..pattern.size()).map(|_| feedback.add_node(())).collect();
    for (row, &node) in nodes.iter().enumerate() {
        pattern.row(row).for_each(|(_, column)| _ = feedback.add_edge(node, nodes[column], ()));
    }
    let origin = |row: usize| program.system.states().get(row).map(|state| state.origin);
    let reads_itself = |row: usize| program.jacobian.reads_itself(row);
    let must_rest = |row: usize| matches!(origin(row), None | Some(Origin::Store(_))) || reads_itself(row);
    let mut is_idle = vec![true; nodes.len()];
    // A group comes after those that it reads, so in reverse each is settled before what it reads.
    for group in petgraph::algo::kosaraju_scc(&feedback).iter().rev() {
        let first = group[0].index();
        if group.len() > 1 || must_rest(first) || !is_idle[first] {
            group.iter().flat_map(|node| pattern.row(node.index())).for_each(|(_, column)| is_idle[column] = false);
        }
    }
    is_idle
}
