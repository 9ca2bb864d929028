//! Notices switching points that pile up. They end the run, unless they change nothing.

use std::collections::BTreeSet;

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};
use halfarrow_core::graph::Kind;
use halfarrow_symbolic::Expr;

use super::tuning::Tuner;
use crate::Failure;
use crate::machine::Machine;
use crate::numeric::{at_time, largest};
use crate::program::{Program, Switch};

/// For this many steps a switch that changes nothing is left to the solver's error control.
const RELEASE_STEPS: usize = 200;

pub struct Watch {
    /// By switch.
    flips: Vec<Flips>,
    rebounds: Vec<Rebound>,
    rearm_at: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Flips {
    time: f64,
    step: usize,
    /// How many in a row came in next to no time.
    sudden: usize,
    /// How many in a row came so, or within a few steps in which the guard moved by no more than the solver's error.
    crowded: usize,
}

/// An event that stopped or turned round the motion that set it off, as a floor does. Its guard must not go on.
pub struct Rebound {
    switch: usize,
    event: usize,
    time: f64,
    held: f64,
    /// A short time, and how much deeper the guard was going in it.
    moment: f64,
    advance: f64,
    depth: f64,
    steps_left: usize,
}

impl Watch {
    pub fn new(program: &Program) -> Self {
        Self { flips: vec![Flips::default(); program.switches.len()], rebounds: vec![], rearm_at: None }
    }

    pub fn rates_before(&self, machine: &mut Machine, is_start: bool) -> Option<Vec<f64>> {
        let program = machine.program;
        (!is_start && program.timed_count < program.switches.len()).then(|| machine.values(&program.rates))
    }

    pub fn note_flips(
        &mut self,
        machine: &mut Machine,
        flipped: &BTreeSet<usize>,
        rates_before: Option<Vec<f64>>,
        reaches: &mut [f64],
        tuner: &Tuner,
    ) -> Result<(), Failure> {
        let (program, time, step) = (machine.program, machine.time(), machine.stats.accepted_steps);
        self.rebounds.retain(|own| own.time == time && machine.get(program.switches[own.switch].held) == own.held);
        for &index in flipped.range(program.timed_count..) {
            let flips = &mut self.flips[index];
            flips.sudden = if time - flips.time < 1e-9 * time + 1e-13 * tuner.stop { flips.sudden + 1 } else { 0 };
            let reach = std::mem::take(&mut reaches[index - program.timed_count]);
            let is_noise = flips.sudden > 0 || (step - flips.step <= 12 && reach <= uncertainty(machine, index, tuner));
            flips.crowded = if is_noise { flips.crowded + 1 } else { 0 };
            (flips.time, flips.step) = (time, step);
            let Switch { events, only_bends, .. } = &program.switches[index];
            if flips.crowded >= 4
                && events.is_empty()
                && (*only_bends || rates_before.as_ref().is_some_and(|rates| is_smooth(machine, rates, tuner)))
            {
                flips.sudden = 0;
                machine.is_released[index] = true;
                machine.apply_releases();
                self.rearm_at = Some(step + RELEASE_STEPS);
            } else if flips.sudden >= 12 {
                return Err(pile_up(machine, Some(index), events.first().copied()));
            }
        }
        Ok(())
    }

    /// Locates the released switches again when their time is up.
    pub fn rearm(&mut self, machine: &mut Machine) {
        if self.rearm_at.take_if(|step| *step <= machine.stats.accepted_steps).is_none() {
            return;
        }
        machine.run(&machine.program.guards);
        for (index, switch) in machine.program.switches.iter().enumerate() {
            if std::mem::take(&mut machine.is_released[index]) {
                machine.set(switch.held, switch.test.value(machine.get(switch.guard)));
            }
        }
        machine.apply_releases();
    }

    /// How the guard that sets an event off is moving, just before the event.
    pub fn approach(
        &self,
        machine: &mut Machine,
        event: usize,
        flipped: &BTreeSet<usize>,
        tuner: &Tuner,
    ) -> Option<Rebound> {
        let program = machine.program;
        let switch = *flipped.range(program.timed_count..).find(|&&at| program.switches[at].events.contains(&event))?;
        let rates = machine.values(&program.rates);
        let haste =
            largest(rates.iter().zip(&tuner.sizes.peaks).map(|(rate, peak)| rate / peak).filter(|x| x.is_finite()));
        let moment = 1e-5 / haste.max(1.0 / tuner.stop);
        let (depth, advance) = motion(machine, switch, moment);
        let held = machine.get(program.switches[switch].held);
        Some(Rebound { switch, event, time: machine.time(), held, moment, advance, depth, steps_left: 30 })
    }

    pub fn note_rebound(&mut self, machine: &mut Machine, approach: Option<Rebound>) {
        let Some(approach) = approach.filter(|approach| approach.advance > 0.0) else { return };
        let (depth, advance) = motion(machine, approach.switch, approach.moment);
        if advance <= 1e-6 * approach.advance {
            self.rebounds.push(Rebound { depth, ..approach });
        }
    }

    pub fn is_expecting_return(&self) -> bool {
        !self.rebounds.is_empty()
    }

    /// The machine holds the guards at the end of a step in which none crossed.
    pub fn check_return(&mut self, machine: &mut Machine) -> Result<(), Failure> {
        for rebound in &mut self.rebounds {
            if machine.margin(&machine.program.switches[rebound.switch]) > rebound.depth + rebound.advance {
                machine.set(machine.program.time, rebound.time);
                return Err(pile_up(machine, None, Some(rebound.event)));
            }
            rebound.steps_left -= 1;
        }
        self.rebounds.retain(|rebound| rebound.steps_left > 0);
        Ok(())
    }
}

/// How far the solver's error in the states can move a guard, with room to spare.
fn uncertainty(machine: &mut Machine, switch: usize, tuner: &Tuner) -> f64 {
    let program = machine.program;
    let error = |state: usize| 100.0 * tuner.rtol() * tuner.sizes.peaks[state];
    machine.spreads(&program.guards, error)[switch - program.timed_count]
}

/// Whether the rates are what they were before the switches changed, as with `sign(e)*sqrt(abs(e))`.
fn is_smooth(machine: &mut Machine, before: &[f64], tuner: &Tuner) -> bool {
    let after = machine.values(&machine.program.rates);
    (0..after.len()).all(|state| {
        (after[state] - before[state]).abs()
            <= 1e-4 * tuner.peak_rates[state] + 1e-6 * tuner.sizes.peaks[state] / tuner.stop
    })
}

/// A guard's margin, and what the present rates add to it in a `moment`.
fn motion(machine: &mut Machine, switch: usize, moment: f64) -> (f64, f64) {
    let (program, time, states) = (machine.program, machine.time(), machine.states().to_vec());
    let ahead: Vec<f64> =
        states.iter().zip(machine.values(&program.rates)).map(|(x, rate)| x + moment * rate).collect();
    let [later, now] = [(time + moment, &ahead), (time, &states)].map(|(time, states)| {
        machine.load(time, states);
        machine.run(&program.guards);
        machine.margin(&program.switches[switch])
    });
    (now, later - now)
}

pub fn pile_up(machine: &Machine, switch: Option<usize>, event: Option<usize>) -> Failure {
    let (program, when) = (machine.program, at_time(machine.time()));
    if let Some(event) = event {
        let name = &program.graph.events[event].name;
        let message = format!("the event `{name}` would have to fire without end at {when}");
        let hint = "a body that comes to rest on a stop needs a force to hold it: use a stiff contact spring and \
                    damper, or a mode. A relay needs hysteresis or a `dwell`";
        return Diagnostic::error(Code::Chatter, message).naming([name]).at(["events", name]).with_hint(hint).into();
    }
    let owners = switch.map_or(vec![], |switch| owners(program, program.switches[switch].origin));
    let place = if owners.is_empty() { "a piecewise function".into() } else { listed(&owners) };
    let message = format!("{place} switches back and forth without end at {when}");
    let hint = "both sides of the switch push towards it. Give it hysteresis, or smooth it: for friction that sticks, \
                write `tanh(f/1e-5)` for `sign(f)`, where 1e-5 is a speed of creep too small to matter";
    Diagnostic::error(Code::Chatter, message).naming(owners).with_hint(hint).into()
}

/// The signal or element that is nearest to a function in the system's expressions.
fn owners<'a>(program: &Program<'a>, function: Expr) -> Vec<&'a str> {
    let (graph, system) = (program.graph, program.system);
    let mut candidates: Vec<(Expr, &str)> =
        system.signals.iter().zip(&graph.signals).map(|(&x, own)| (x, &own.name[..])).collect();
    for element in graph.elements.iter().filter(|element| system.nonlinear.contains(&element.name)) {
        for pair in element.ports.iter().map(|bond| system.bonds[bond.0]) {
            candidates.extend((element.kind != Kind::Sf).then_some((pair.effort, &element.name[..])));
            candidates.extend((element.kind != Kind::Se).then_some((pair.flow, &element.name[..])));
        }
    }
    candidates.sort_by_key(|candidate| candidate.0);
    let reads = |value: Expr| system.arena.pending(&[value], |expr| expr < function).first() == Some(&function);
    candidates.into_iter().find(|candidate| reads(candidate.0)).map(|candidate| candidate.1).into_iter().collect()
}
