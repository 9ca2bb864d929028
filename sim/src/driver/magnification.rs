//! Finds the outputs that magnify the solver's error until it shows, as a huge gain on a difference of states does.

use halfarrow_core::diagnostic::{Code, Diagnostic, excerpt};

use crate::Run;
use crate::machine::Machine;
use crate::numeric::{at_time, largest, rounded};

#[derive(Default)]
pub struct Magnification {
    /// By output: the most that the states' tolerance has moved it, and when.
    worst: Vec<(f64, f64)>,
    /// By output: its greatest size at those points, which may lie between the rows.
    sizes: Vec<f64>,
    /// The count of steps at which to look again.
    next: usize,
}

impl Magnification {
    /// The machine holds a point at which the outputs are read. It looks ever less often as the run goes on.
    pub fn watch(&mut self, machine: &mut Machine) {
        let (count, program) = (machine.stats.accepted_steps, machine.program);
        // A stiff step's states are mended, and a fixed step has no tolerance.
        if count < self.next || program.has_plain_outputs || machine.is_step_stiff || machine.negligible.is_empty() {
            return;
        }
        self.next = count + (count / 2).clamp(6, 50);
        let (time, states) = (machine.time(), machine.states().to_vec());
        let mut outputs_at = |part: f64| {
            // Irregular weights, so that the errors of two states do not cancel.
            let errors =
                machine.negligible.iter().enumerate().map(|(at, own)| own * (0.1 - 0.2 * (0.618 * at as f64).fract()));
            let moved = Vec::from_iter(states.iter().zip(errors).map(|(state, error)| state + part * error));
            machine.load(time, &moved);
            machine.values(&program.outputs)
        };
        let [far, near, own] = [1.0, 0.5, 0.0].map(&mut outputs_at);
        self.sizes.resize(own.len(), 0.0);
        self.sizes.iter_mut().zip(&own).for_each(|(size, value)| *size = size.max(value.abs()));
        self.worst.resize(own.len(), (0.0, 0.0));
        for (at, worst) in self.worst.iter_mut().enumerate() {
            let (whole, half) = (far[at] - own[at], near[at] - own[at]);
            // A step or a corner that happens to be near is no slope.
            if (whole - 2.0 * half).abs() < 0.1 * whole.abs() && whole.abs() > worst.0 {
                *worst = (whole.abs(), time);
            }
        }
    }

    pub fn warnings(&self, run: &Run) -> Vec<Diagnostic> {
        let doubts =
            run.outputs.iter().zip(&self.worst).zip(&self.sizes).filter_map(|((series, &(error, time)), &size)| {
                let size = largest(series.values.iter().copied()).max(size);
                // Far below the error, an output is zero by symmetry, and its errors cancel too.
                (0.02 * size < error && error < 1e4 * size).then(|| {
                    let (name, error, when) = (excerpt(&series.name), rounded(error, 1), at_time(time));
                    let message =
                        format!("`{name}` magnifies the solver's error, and may be off by {error} near {when}");
                    Diagnostic::warning(Code::IllConditioned, message)
                        .with_hint("tighten the tolerance, or lower the gain that it comes through")
                })
            });
        doubts.take(3).collect()
    }
}
