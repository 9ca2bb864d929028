//! Takes a run from one mode of its ideal switches to the next. Each mode has an integrator of its own.

use halfarrow_core::graph::Mode;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::Driver;
use super::chatter::{ChatterDetector, is_rapid};
use super::locate::RootFinder;
use super::ranges::{self, Excursion};
use crate::Failure;
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::modes::{ModeSelector, has_no_memory};
use crate::numeric::at_time;
use crate::solver::Integrator;

/// Each rapid change of mode, after the first few, widens the errors by this factor.
const WIDENING: f64 = 4.0;
const MAX_WIDENING: f64 = 1e5;
/// This many rapid returns to a mode are chattering.
const MAX_RAPID_RETURNS: i32 = 24;

#[derive(Clone)]
pub struct ModeChanges<'p> {
    pub selector: ModeSelector<'p>,
    /// By the selector's index, for each mode that the run has left.
    parked: Vec<Option<Box<Parked<'p>>>>,
    /// The modes in which the latest instants ended, while they followed each other rapidly.
    recent: Vec<&'p Mode>,
    /// How often in those a mode came again.
    returns: i32,
    last_time: f64,
    /// The last two modes of any length.
    last_modes: [Option<&'p Mode>; 2],
    has_rebounded: bool,
}

/// What a driver has for one program.
#[derive(Clone)]
struct Parked<'p> {
    integrator: Integrator<'p>,
    root_finder: RootFinder,
    chatter: ChatterDetector,
    excursions: Vec<Excursion>,
}

impl<'p> ModeChanges<'p> {
    pub fn new(instance: &ModelInstance<'p>) -> Self {
        Self {
            selector: ModeSelector::new(instance),
            parked: vec![],
            recent: vec![],
            returns: 0,
            last_time: f64::NEG_INFINITY,
            last_modes: [None; 2],
            has_rebounded: false,
        }
    }

    /// Those of the modes that the run has taken steps in, and has left.
    pub fn integrators(&self) -> impl Iterator<Item = &Integrator<'p>> {
        self.parked.iter().flatten().map(|parked| &parked.integrator).filter(|integrator| integrator.has_started())
    }

    pub fn range_warnings(&mut self) -> Vec<Diagnostic> {
        let parked = self.parked.iter().enumerate().filter_map(|(index, parked)| Some((index, parked.as_ref()?)));
        let each = parked.filter_map(|(index, parked)| {
            Some(ranges::warnings(self.selector.instance(index)?.program, &parked.excursions))
        });
        each.flatten().collect()
    }

    /// Whether the energy of the difference between two runs cannot grow, in the modes that were left or between them.
    pub fn contracts(&mut self, present: &ModelInstance) -> bool {
        let is_continuous = |instance: &ModelInstance| {
            let program = instance.program;
            let comparisons = program.exits.comparisons.iter().zip(&program.system.switching().comparisons);
            program.has_only_corners()
                && comparisons
                    .into_iter()
                    .all(|(compiled, written)| !written.is_commanded || compiled.watcher.is_none())
        };
        is_continuous(present)
            && present.program.graph.switches().all(|(_, modes)| modes.is_commanded || has_no_memory(modes))
            && self.parked.iter().enumerate().all(|(index, parked)| {
                match (parked.as_deref(), self.selector.instance(index)) {
                    (Some(Parked { integrator, .. }), Some(instance)) if integrator.has_started() => {
                        is_continuous(instance) && integrator.contracts(instance)
                    }
                    _ => true,
                }
            })
    }
}

impl<'p> Driver<'p> {
    /// Call it at the end of a segment, when the instance holds every integral.
    #[inline]
    pub(super) fn note_errors_for_modes(&mut self) {
        self.share_ranges();
        if let Some(modes) = &mut self.modes {
            let delay = if self.settings.locate_events { 0.0 } else { 2.0 * self.integrator.step.length };
            modes.selector.note_errors(&mut self.instance, self.integrator.fastest_rate().recip(), delay);
        }
    }

    /// Gives the selector the ranges that the present mode's states have covered.
    #[inline]
    pub(super) fn share_ranges(&mut self) {
        let Some(ModeChanges { selector, .. }) = self.modes.as_deref_mut() else { return };
        for (state, &range) in self.integrator.tolerances.ranges[..self.program.system.order].iter().enumerate() {
            let number = selector.numbers()[state];
            selector.entries()[number].include(range);
        }
    }

    /// Enters the mode that holds, and makes its jump. Returns whether the mode must be tested again after that.
    pub(super) fn change_mode(&mut self) -> Result<bool, Failure> {
        let modes = self.modes.as_mut().expect("the model has switches");
        self.recorder.ledger.iter_mut().for_each(|ledger| ledger.note_before_switching(&mut self.instance));
        let left = modes.selector.present;
        let choice = modes.selector.select(&mut self.instance, self.time + time_resolution(self.time), self.span)?;
        modes.has_rebounded |= choice.has_rebound;
        if modes.selector.present != left {
            self.swap_integrators(left);
        }
        if self.program.can_jump() {
            let before = choice.has_jump.then(|| self.instance.integrals().to_vec());
            if choice.has_jump {
                self.check_jump()?;
            }
            let impulses = self.project(false)?;
            if !choice.has_rebound {
                self.update_dependents();
            }
            before.into_iter().try_for_each(|before| self.note_jump(&before, &impulses, None))?;
        }
        self.modes.iter_mut().for_each(|modes| modes.selector.watch(&mut self.instance));
        Ok(choice.has_jump || choice.is_passing)
    }

    fn swap_integrators(&mut self, left: usize) {
        let modes = self.modes.as_mut().expect("the model has switches");
        let program = self.instance.program;
        let entered = modes.selector.present;
        modes.parked.resize_with(modes.parked.len().max(left.max(entered) + 1), || None);
        let mut parked = modes.parked[entered].take().unwrap_or_else(|| {
            Box::new(Parked {
                integrator: Integrator::new(program, &self.settings, self.integrator.options),
                root_finder: RootFinder::new(program),
                chatter: ChatterDetector::new(program, self.span),
                excursions: vec![Excursion::default(); program.system.ranges().len()],
            })
        });
        parked.integrator.options = self.integrator.options;
        parked.integrator.step = self.integrator.step;
        parked.chatter.span = self.span;
        for (state, range) in parked.integrator.tolerances.ranges[..program.system.order].iter_mut().enumerate() {
            let number = modes.selector.numbers()[state];
            *range = modes.selector.entries()[number].range;
        }
        std::mem::swap(&mut parked.integrator, &mut self.integrator);
        std::mem::swap(&mut parked.root_finder, &mut self.root_finder);
        std::mem::swap(&mut parked.chatter, &mut self.chatter);
        std::mem::swap(&mut parked.excursions, &mut self.recorder.excursions);
        modes.parked[left] = Some(parked);
        modes.last_modes = [modes.last_modes[1], program.system.mode.as_ref()];
        self.program = program;
        self.failed_point = None;
    }

    /// At the end of an instant in which the mode changed.
    pub(super) fn note_new_mode(&mut self) -> Result<(), Failure> {
        let modes = self.modes.as_mut().expect("the model has switches");
        let mode = self.program.system.mode.as_ref().expect("it has just been chosen");
        let is_rapid = is_rapid(std::mem::replace(&mut modes.last_time, self.time), self.time, self.span);
        // Bounces may be as quick as they like, since they die away.
        if !is_rapid | std::mem::take(&mut modes.has_rebounded) {
            modes.recent.clear();
            modes.selector.shunned.clear();
            (modes.returns, modes.selector.widening) = (0, 1.0);
        }
        if modes.recent.contains(&mode) {
            modes.returns += 1;
            modes.selector.widening = WIDENING.powi(modes.returns).min(MAX_WIDENING);
            // Between two modes that hand over to each other, there may be a third that lasts.
            modes.selector.shunned = modes.recent.iter().map(|&mode| mode.clone()).collect();
        } else {
            modes.recent.push(mode);
        }
        if modes.returns >= MAX_RAPID_RETURNS {
            return Err(self.mode_chatter_error());
        }
        if self.settings.points > 1 {
            self.recorder.run.modes.note(self.time, mode, is_rapid);
        }
        self.count_located(true)
    }

    pub(super) fn mode_chatter_error(&self) -> Failure {
        let graph = self.program.graph;
        let [earlier, later] = self.modes.as_ref().map_or([None; 2], |modes| modes.last_modes);
        let differs = |&switch: &usize| earlier.map(|mode| mode.0[switch]) != later.map(|mode| mode.0[switch]);
        let names = Vec::from_iter((0..graph.switched.len()).filter(differs).map(|switch| graph.switch_name(switch)));
        let verb = if names.len() == 1 { "switches" } else { "switch" };
        let message = format!("{} {verb} back and forth without end at {}", listed(&names), at_time(self.time));
        let hint = "each mode calls for the other at once. Give the condition hysteresis, as a `relay` has";
        Diagnostic::error(Code::Chatter, message).naming(names).with_hint(hint).into()
    }
}
