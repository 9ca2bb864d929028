//! Chooses the method, the tolerances and the longest step, and reviews them as the run goes on.

use halfarrow_core::diagnostic::{Code, Diagnostic};

use super::delays;
use crate::machine::Machine;
use crate::numeric::{at_time, largest, rounded, spectrum};
use crate::solver::tolerance::Sizes;
use crate::solver::{Leg, Limits, Next, fixed};
use crate::{Failure, Settings, Solver};

pub struct Tuner<'a> {
    pub method: Solver,
    pub stop: f64,
    pub sizes: Sizes<'a>,
    pub peak_rates: Vec<f64>,
    settings: Settings,
    given_atol: Vec<Option<f64>>,
    limits: Limits,
    jacobian: Vec<f64>,
    has_jacobian: bool,
    /// The spectral radius of `jacobian`, once it has been asked for.
    radius: Option<f64>,
    /// The steps since the method was last reviewed: their count, total and longest.
    window: (usize, f64, f64),
    last_step: Option<f64>,
    /// How many reviews in a row have found the steps about as long as the fastest mode's period, and how many it takes.
    held_back: (usize, usize),
    next_review: usize,
    has_warned: bool,
    may_leap: bool,
    /// The states whose rates read a law that is inverted numerically, each with the steepest slope that its rate has had.
    steepest: Vec<(usize, f64)>,
}

impl<'a> Tuner<'a> {
    pub fn new(machine: &mut Machine<'a>, settings: &Settings) -> Self {
        let (program, count) = (machine.program, machine.program.system.order);
        let named =
            |state| settings.state_atol.iter().rfind(|pair| pair.0 == program.state_name(state)).map(|pair| pair.1);
        Self {
            method: if settings.solver == Solver::Auto { Solver::Rk45 } else { settings.solver },
            stop: settings.stop.unwrap_or(1.0),
            sizes: Sizes::new(machine),
            peak_rates: vec![0.0; count],
            settings: settings.clone(),
            given_atol: (0..count).map(|state| named(state).or(settings.atol)).collect(),
            limits: Limits { rtol: settings.rtol, atol: vec![], max_step: f64::INFINITY },
            jacobian: vec![0.0; program.jacobian.pattern.columns.len()],
            has_jacobian: false,
            radius: None,
            window: (0, 0.0, 0.0),
            last_step: None,
            held_back: (0, 6),
            next_review: if settings.solver.fixed_order().is_some() { 1 } else { 4 },
            has_warned: false,
            steepest: program.jacobian.rows_through_loops().map(|state| (state, 0.0)).collect(),
            may_leap: settings.may_leap
                && settings.solver == Solver::Auto
                && settings.max_step.is_none()
                && settings.locate_events
                && program.suits_exact_solution(),
        }
    }

    /// Refuses at once a run that could only end at the limit on steps.
    pub fn plan(&mut self, machine: &mut Machine, stop: f64, sample_periods: &[f64]) -> Result<(), Failure> {
        self.stop = stop;
        let step = sample_periods.iter().fold(self.max_step(machine), |least, &period| least.min(period));
        let can_stop_early = machine.program.graph.events.iter().any(|event| event.stop);
        if stop / step <= self.settings.max_steps as f64 || can_stop_early {
            return Ok(());
        }
        let delay = delays::limiting(machine, step);
        let (count, step, most) = (rounded(stop / step, 3), rounded(step, 3), self.settings.max_steps);
        let message = format!("the run would take {count} steps of {step} s or less, and the limit is {most}");
        let hint = match delay {
            Some(name) => format!("no step can be longer than the delay `{name}`: make it a lag, or shorten the run"),
            None => "shorten the run, or raise `--max-steps`".into(),
        };
        Err(Diagnostic::error(Code::Limit, message).naming(delay).with_hint(hint).into())
    }

    pub fn leg(&mut self, machine: &mut Machine, from: f64, states: &[f64], to: f64) -> Result<Leg, Failure> {
        let (mut rates, mut ahead) = (states.to_vec(), states.to_vec());
        if !machine.rates(from, states, &mut rates) {
            return Err(machine.blame_rates());
        }
        self.note_rates(&rates);
        self.sizes.observe(states);
        self.limits.max_step = self.max_step(machine);
        let mut step = self.limits.max_step;
        if self.method.fixed_order().is_none() {
            self.refresh_jacobian(machine);
            let moment = 1e-3 * self.limits.max_step.min(to - from);
            machine.rates(from + moment, states, &mut ahead);
            self.temper(machine, (from, states, &rates), &mut ahead, moment);
            let pushes: Vec<f64> = rates
                .iter()
                .zip(ahead)
                .map(|(&now, ahead)| largest([now, ahead].into_iter().filter(|x| x.is_finite())))
                .collect();
            self.sizes.sow(&self.jacobian, &pushes, moment);
            machine.load(from, states);
            self.limits = self.wanted_limits(machine, states);
            self.note_negligible(machine);
            let usual = self.last_step.unwrap_or_else(|| moment.min(0.01 / self.pace()));
            let usual = usual.min(delays::first_step(machine, from));
            // A leg between two rows of a log is tried whole. Split, its short remainder would split the next one too.
            let growth = if to - from <= 3.0 * usual { 3.0 } else { 1.5 };
            step = step.min(to - from).min(if self.method == Solver::Bdf { 0.01 * usual } else { growth * usual });
        }
        machine.trouble = None;
        // Rounding in the exact solution grows with the number of the fastest time constants that a leg spans.
        let may_leap = self.may_leap && self.pace() * (to - from) < 1e6;
        Ok(Leg { method: self.method, from, to, states: states.to_vec(), step, limits: self.limits.clone(), may_leap })
    }

    /// A diode's current a `moment` ahead may be astronomical, but the state moves only until that has died down. So each
    /// rate in `ahead` is cut until a hundredth of its step leaves some of it.
    fn temper(
        &self,
        machine: &mut Machine,
        (from, states, rates): (f64, &[f64], &[f64]),
        ahead: &mut [f64],
        moment: f64,
    ) {
        let has_grown = |state: &usize| ahead[*state].is_finite() && ahead[*state].abs() > 10.0 * rates[*state].abs();
        let mut doubtful =
            Vec::from_iter((0..states.len()).filter(|_| machine.program.jacobian.can_be_steep).filter(has_grown));
        if doubtful.is_empty() {
            return;
        }
        let (first, mut found) = (ahead.to_vec(), ahead.to_vec());
        for _ in 0..160 {
            let mut moved = states.to_vec();
            doubtful.iter().for_each(|&state| moved[state] += 0.01 * moment * ahead[state]);
            machine.rates(from + moment, &moved, &mut found);
            doubtful.retain(|&state| found[state] / first[state] < 1e-3);
            doubtful.iter().for_each(|&state| ahead[state] *= 0.01);
            if doubtful.is_empty() {
                break;
            }
        }
    }

    /// The inverse of the shortest time in which any state answers.
    pub fn pace(&self) -> f64 {
        largest((0..self.peak_rates.len()).map(|state| self.sizes.pace(&self.jacobian, state)))
    }

    pub fn last_step(&self) -> f64 {
        self.last_step.unwrap_or(0.0)
    }

    pub fn rtol(&self) -> f64 {
        self.settings.rtol
    }

    pub fn observe(&mut self, length: f64, states: &[f64]) {
        self.sizes.observe(states);
        self.window = (self.window.0 + 1, self.window.1 + length, self.window.2.max(length));
        // A step that was cut short by an edge says little about the next.
        self.last_step = Some(self.last_step.map_or(length, |last| length.max(0.5 * last)));
    }

    /// `Next::Leave` asks for a new leg with another method. The machine holds the end of the last step.
    pub fn review(&mut self, machine: &mut Machine, states: &[f64], warnings: &mut Vec<Diagnostic>) -> Next {
        let count = machine.stats.accepted_steps;
        let is_long = !self.steepest.is_empty() && self.method != Solver::Rk45 && self.last_step() > self.stop / 1000.0;
        if count < self.next_review && !(is_long && self.method.fixed_order().is_none()) {
            return Next::Continue;
        }
        if self.method.fixed_order().is_some() {
            self.next_review = 2 * count;
            warnings.extend(self.check_stability(machine));
            return Next::Continue;
        }
        self.next_review = count + (count / 2).clamp(4, 50);
        self.refresh_jacobian(machine);
        self.note_negligible(machine);
        self.note_rates(&machine.values(&machine.program.rates));
        if self.settings.solver == Solver::Auto && self.window.0 >= 15 && self.change_method(machine) {
            return Next::Leave;
        }
        let limits = self.wanted_limits(machine, states);
        let differs = |(new, old): (&f64, &f64)| !(0.1..4.0).contains(&(new / old));
        if limits.atol.iter().zip(&self.limits.atol).chain([(&limits.rtol, &self.limits.rtol)]).any(differs)
            || limits.rtol < 0.6 * self.limits.rtol
            || (limits.max_step / self.limits.max_step - 1.0).abs() > 0.3
        {
            self.limits = limits.clone();
            return Next::Retune(limits);
        }
        Next::Continue
    }

    /// After a stall, says whether to try again. What the tolerance cannot tell from zero becomes zero, which lets a
    /// tank with a square-root outflow run empty.
    pub fn recover(&mut self, states: &mut [f64]) -> bool {
        if self.method.fixed_order().is_some() {
            return false;
        }
        for ((state, atol), peak) in states.iter_mut().zip(&self.limits.atol).zip(&self.sizes.peaks) {
            if state.abs() <= atol.min(1e-6 * peak) {
                *state = 0.0;
            }
        }
        if self.settings.solver == Solver::Auto {
            self.method = if self.method == Solver::Rk45 { Solver::Bdf } else { Solver::Rk45 };
        }
        (self.last_step, self.window) = (None, (0, 0.0, 0.0));
        true
    }

    pub fn note_stiffness(&mut self, machine: &mut Machine) {
        self.refresh_jacobian(machine);
        let modes = spectrum::modes(&machine.program.jacobian.pattern, &self.jacobian);
        let fastest = largest(modes.iter().map(|mode| mode.norm()));
        let ratio = fastest * largest(modes.iter().map(|mode| 1.0 / mode.norm()));
        machine.stats.fastest_rate = fastest.is_normal().then_some(fastest);
        machine.stats.stiffness_ratio = ratio.is_normal().then_some(ratio.max(1.0));
    }

    /// The explicit pair is stable while step × radius is under about 3.5. Steps that stay near that are held down by
    /// stability, and implicit ones that stay far below it gain nothing for their cost. A fast mode that rings holds
    /// the explicit pair and the higher orders of BDF down sooner, long after it has died; only ESDIRK gets past it.
    fn change_method(&mut self, machine: &Machine) -> bool {
        let (count, total, longest) = std::mem::take(&mut self.window);
        let radius =
            *self.radius.get_or_insert_with(|| spectrum::radius(&machine.program.jacobian.pattern, &self.jacobian));
        let mean = total / count as f64;
        let is_long = self.stop - machine.time() > 3000.0 * mean;
        let band = if self.method == Solver::Rk45 { 0.8..1.8 } else { 0.3..6.0 };
        let is_held_back = is_long && self.method != Solver::Sdirk && band.contains(&(mean * radius));
        self.held_back.0 = if is_held_back { self.held_back.0 + 1 } else { 0 };
        self.method = match self.method {
            _ if self.held_back.0 >= self.held_back.1 => {
                self.held_back = (0, 4 * self.held_back.1);
                Solver::Sdirk
            }
            Solver::Rk45 if mean * radius > 1.8 && self.stop - machine.time() > 300.0 * mean => Solver::Bdf,
            Solver::Bdf | Solver::Sdirk if longest * radius < 0.5 && count >= 40 => Solver::Rk45,
            _ => return false,
        };
        true
    }

    fn check_stability(&mut self, machine: &mut Machine) -> Option<Diagnostic> {
        let is_known = self.has_warned || (self.has_jacobian && machine.program.jacobian.is_constant);
        if is_known || !matches!(self.method, Solver::Euler | Solver::Rk4) {
            return None;
        }
        self.refresh_jacobian(machine);
        let modes = spectrum::modes(&machine.program.jacobian.pattern, &self.jacobian);
        let (most, step) = (fixed::largest_stable_step(self.method, &modes), self.limits.max_step);
        self.has_warned = step > most * (1.0 + 1e-9);
        let (name, step) = (self.method.name(), rounded(step, 4));
        let when = if machine.program.jacobian.is_constant {
            String::new()
        } else {
            format!(" at {}", at_time(machine.time()))
        };
        let limit = match most {
            0.0 => "an undamped oscillation grows at any step".into(),
            _ => format!("the largest stable step is {} s", rounded(most, 4)),
        };
        let warning = Diagnostic::warning(
            Code::UnstableStep,
            format!("`{name}` is unstable with a step of {step} s{when}: {limit}"),
        );
        self.has_warned.then(|| warning.with_hint("`trapezoid` and `backward-euler` are stable at any step"))
    }

    fn max_step(&self, machine: &mut Machine) -> f64 {
        match self.settings.step {
            Some(step) if self.method.fixed_order().is_some() => step,
            _ => {
                // Error control sees nothing of what happens between the stages of a model at rest.
                let span = if machine.program.is_driven { self.stop / 100.0 } else { self.stop };
                let span = span.min(delays::longest_step(machine));
                span.min(1.0 / machine.top_frequency()).min(self.settings.max_step.unwrap_or(f64::INFINITY))
            }
        }
    }

    /// The machine holds the states. The solver has one `rtol`, which must suit the state that needs the finest; the
    /// others get the difference back in their `atol`.
    fn wanted_limits(&self, machine: &mut Machine, states: &[f64]) -> Limits {
        // The errors of an oscillation add up over its cycles, so the tolerance tightens as a run grows long.
        let share = if self.method == Solver::Rk45 { 500.0 / machine.stats.accepted_steps as f64 } else { 1.0 };
        let asked = (self.settings.rtol * share.clamp(0.02, 1.0)).max(self.settings.rtol.min(1e-12));
        let own =
            |state: usize| asked * self.given_atol[state].map_or_else(|| self.sizes.fineness(state, asked), |_| 1.0);
        let rtol = (0..states.len()).map(own).fold(asked, f64::min);
        let mut atol = self.sizes.tolerances(&self.jacobian, states, asked, self.stop);
        // A diode that is off turns the least error in a coil's current into a large voltage, and Newton's method would
        // take the step that keeps it off for converged.
        for &(state, slope) in self.steepest.iter().filter(|own| own.1 > 0.0 && self.peak_rates[own.0] > 0.0) {
            atol[state] = atol[state].min((1e-4 * self.peak_rates[state] / slope).max(1e-12 * atol[state]));
        }
        for (state, atol) in atol.iter_mut().enumerate() {
            *atol = self.given_atol[state].unwrap_or(*atol) + 0.5 * (own(state) - rtol) * states[state].abs();
        }
        machine.forgive_roots(|state| atol[state] + rtol * states[state].abs());
        Limits { rtol, atol, max_step: self.max_step(machine) }
    }

    fn refresh_jacobian(&mut self, machine: &mut Machine) {
        if !(self.has_jacobian && machine.program.jacobian.is_constant) {
            machine.jacobian(&machine.program.jacobian, &mut self.jacobian);
            (self.has_jacobian, self.radius) = (true, None);
            for (state, steepest) in &mut self.steepest {
                let slope =
                    machine.program.jacobian.pattern.place(*state, *state).map(|place| self.jacobian[place].abs());
                *steepest = steepest.max(slope.filter(|slope| slope.is_finite()).unwrap_or(0.0));
            }
        }
    }

    fn note_negligible(&self, machine: &mut Machine) {
        machine.negligible.clear();
        machine.negligible.extend(self.sizes.peaks.iter().map(|peak| 10.0 * self.settings.rtol * peak));
    }

    fn note_rates(&mut self, rates: &[f64]) {
        self.peak_rates.iter_mut().zip(rates).for_each(|(peak, rate)| *peak = peak.max(rate.abs()));
    }
}
