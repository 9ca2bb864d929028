//! Chooses the mode of the ideal switches at an instant.
//!
//! Switches that follow a condition change first. The others are a complementarity problem, which is solved by
//! pivoting from the present mode. Each candidate starts from the same values, so those that are tried change nothing.

mod carried;
mod pivots;
mod verdict;

use halfarrow_core::graph::Mode;
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt, listed};
use halfarrow_model::text;
use rustc_hash::FxHashMap;

use self::carried::{Carried, Entry};
use self::pivots::Pivots;
pub use self::pivots::has_no_memory;
use self::verdict::{Occasion, Verdict};
use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::at_time;
use crate::program::Program;

/// If no mode holds, the search is repeated with the errors taken to be this many times larger.
const WIDENINGS: [f64; 4] = [1.0, 1e2, 1e4, 1e6];
/// A rebound under this fraction of the switch's greatest is none, so that bounces which pile up end at rest.
const LEAST_REBOUND: f64 = 1e-7;

#[derive(Clone)]
pub struct ModeSelector<'p> {
    carried: Carried,
    /// The modes that have been tried, as indices into `tried`.
    known: FxHashMap<Mode, usize>,
    /// The first is the model with no mode.
    tried: Vec<TriedMode<'p>>,
    /// The one whose instance the run holds.
    pub present: usize,
    verdict: Verdict,
    /// The verdict on the present mode, while others are tested.
    refusal: Verdict,
    /// Whether the laws alone decide the mode, so that any which holds will do.
    has_no_memory: bool,
    errors: Vec<f64>,
    /// The present mode's rebounds, and for each switch its greatest so far.
    rebounds: Vec<(usize, u8, f64)>,
    peak_rebounds: Vec<f64>,
    /// By how much the errors are enlarged while modes change in quick succession.
    pub widening: f64,
    /// The modes that were left in that succession, which are the last to be chosen again.
    pub shunned: Vec<Mode>,
}

#[derive(Clone)]
struct TriedMode<'p> {
    /// `None` while the run holds it.
    instance: Option<Box<ModelInstance<'p>>>,
    /// Of the values that it carries.
    numbers: Vec<usize>,
    /// What its switches asked for each time that it was left, and the mode that then held.
    successors: Vec<(Vec<(usize, u8)>, usize)>,
}

/// What remains to be done in the mode that was chosen.
#[derive(Clone, Copy)]
pub struct Choice {
    /// Whether an integral jumps by more than its error.
    pub has_jump: bool,
    /// Whether that jump leaves a body moving away from its stop, and so off the mode's constraints.
    pub has_rebound: bool,
    /// Whether a switch's condition calls for yet another mode.
    pub is_passing: bool,
}

impl<'p> ModeSelector<'p> {
    /// The instance is that of the model, with no mode.
    pub fn new(instance: &ModelInstance<'p>) -> Self {
        let mut carried = Carried::default();
        Self {
            tried: vec![TriedMode {
                instance: None,
                numbers: carried.numbers_in(instance.program),
                successors: vec![],
            }],
            carried,
            known: FxHashMap::default(),
            present: 0,
            verdict: Verdict::default(),
            refusal: Verdict::default(),
            has_no_memory: (instance.program.graph.switches())
                .all(|(_, modes)| modes.is_commanded || has_no_memory(modes)),
            errors: vec![],
            rebounds: vec![],
            peak_rebounds: vec![0.0; instance.program.graph.switched.len()],
            widening: 1.0,
            shunned: vec![],
        }
    }

    /// For each integral of the present mode, its index among the model's. It may have a few more than the model.
    pub fn numbers(&self) -> &[usize] {
        &self.tried[self.present].numbers
    }

    /// By those numbers.
    pub fn entries(&mut self) -> &mut [Entry] {
        &mut self.carried.entries
    }

    /// Call it at the end of a segment, before anything changes.
    pub fn note_errors(&mut self, instance: &mut ModelInstance, time_constant: f64, delay: f64) {
        self.carried.note_errors(instance, &self.tried[self.present].numbers, time_constant, delay);
    }

    /// The instance of a mode that the run has been in, and has left.
    pub fn instance(&mut self, index: usize) -> Option<&mut ModelInstance<'p>> {
        self.tried[index].instance.as_deref_mut()
    }

    /// Replaces the instance by that of the mode which holds. On entry and on return it has every integral as it is
    /// before the jump. `span` is the length of the run.
    pub fn select(&mut self, instance: &mut ModelInstance<'p>, clock: f64, span: f64) -> Result<Choice, Failure> {
        let graph = instance.program.graph;
        self.carried.take_from(instance, &self.tried[self.present].numbers);
        self.fill_errors(self.present, instance, self.widening, Entry::error);
        self.verdict.test(instance, &mut self.errors, clock, Occasion::Present);
        let Verdict { wanted, misfit, has_jump, undefined, .. } = &self.verdict;
        if let Some(name) = undefined.map(|switch| graph.switch_name(switch)) {
            let message = format!("the condition of `{name}` has no value at {}", at_time(instance.time()));
            return Err(Diagnostic::error(Code::NotFinite, message).naming([name]).into());
        }
        let present = instance.program.system.mode.as_ref();
        if present.is_some() && wanted.is_empty() && misfit.is_none() {
            return Ok(Choice { has_jump: *has_jump, has_rebound: false, is_passing: false });
        }
        std::mem::swap(&mut self.verdict, &mut self.refusal);
        self.note_rebounds(instance);
        if let Some(choice) = self.repeat_a_change(instance, clock) {
            return Ok(choice);
        }
        let left = self.present;
        let choice = self.search(instance, clock, span)?;
        if self.has_no_memory && self.present != left && !choice.is_passing {
            let successors = &mut self.tried[left].successors;
            successors.retain(|pair| pair.0 != self.refusal.wanted);
            successors.push((self.refusal.wanted.clone(), self.present));
        }
        Ok(choice)
    }

    /// Enters the mode that followed the same refusal last time, if it holds. In a converter it nearly always does.
    fn repeat_a_change(&mut self, instance: &mut ModelInstance<'p>, clock: f64) -> Option<Choice> {
        let successors = &self.tried[self.present].successors;
        let &(_, index) = successors.iter().find(|pair| self.shunned.is_empty() && pair.0 == self.refusal.wanted)?;
        let (_, has_rebound) = self.test(index, instance, [clock, 1.0], Occasion::Candidate);
        let Verdict { wanted, misfit, has_jump, is_finite, .. } = &self.verdict;
        // A jump may be allowed without being needed.
        if !wanted.is_empty() || misfit.is_some() || *has_jump || !is_finite {
            return None;
        }
        self.enter(index, instance);
        Some(Choice { has_jump: false, has_rebound, is_passing: false })
    }

    fn search(&mut self, instance: &mut ModelInstance<'p>, clock: f64, span: f64) -> Result<Choice, Failure> {
        let graph = instance.program.graph;
        let is_commanded = |switch: usize| graph.modes(graph.switched[switch]).is_some_and(|modes| modes.is_commanded);
        let present = instance.program.system.mode.as_ref();
        let Verdict { wanted, misfit, .. } = &self.refusal;
        let mut first = present.or(instance.earlier_mode.as_ref()).cloned().unwrap_or_else(|| graph.first_mode());
        let commands = wanted.iter().filter(|(switch, _)| is_commanded(*switch));
        commands.for_each(|&(switch, to)| first.0[switch] = to);
        let refusal = (present == Some(&first)).then(|| (wanted.clone(), *misfit));

        let occasion = if present.is_none() { Occasion::Start(span) } else { Occasion::Candidate };
        let mut obstacle = None;
        let shunned = self.shunned.clone();
        let attempts = (!shunned.is_empty()).then_some((1.0, &shunned[..])).into_iter();
        for (widening, shunned_now) in attempts.chain(WIDENINGS.map(|widening| (widening, &[][..]))) {
            let mut pivots = Pivots::new(graph, first.clone());
            while let Some(mode) = pivots.next() {
                let (program, wanted, misfit) = match &refusal {
                    Some((wanted, misfit)) if mode == first => (instance.program, wanted, *misfit),
                    _ => {
                        let index = match self.prepare(&mode, instance) {
                            Ok(index) if !shunned_now.contains(&mode) => index,
                            Ok(_) => {
                                pivots.pass_over(&mode);
                                continue;
                            }
                            Err(fault) if matches!(fault.code, Code::Limit | Code::MissingValue) => return Err(fault),
                            Err(fault) => {
                                obstacle.get_or_insert_with(|| unsolvable(fault, instance, &mode));
                                pivots.pass_over(&mode);
                                continue;
                            }
                        };
                        let (program, has_rebound) = self.test(index, instance, [clock, widening], occasion);
                        let Verdict { wanted, misfit, has_jump, is_finite, .. } = &self.verdict;
                        if misfit.is_none() && wanted.iter().all(|(switch, _)| is_commanded(*switch)) {
                            // If no other will do, it is taken, and the run then says which law has no value.
                            if !is_finite && widening == WIDENINGS[0] {
                                pivots.pass_over(&mode);
                                continue;
                            }
                            let choice = Choice { has_jump: *has_jump, has_rebound, is_passing: !wanted.is_empty() };
                            self.enter(index, instance);
                            return Ok(choice);
                        }
                        (program, wanted, *misfit)
                    }
                };
                let wanted = Vec::from_iter(wanted.iter().copied().filter(|(switch, _)| !is_commanded(*switch)));
                if let Some(misfit) = misfit.filter(|_| wanted.is_empty()) {
                    obstacle = Some(conflict(instance, &mode, &program.system.switching().misfits[misfit].switches));
                }
                pivots.follow(&mode, &wanted);
            }
            obstacle.get_or_insert_with(|| no_mode(instance, &pivots.flipped()));
        }
        Err(obstacle.expect("each attempt leaves one"))
    }

    /// Sets the guards of the mode that was chosen, after its jump.
    pub fn watch(&mut self, instance: &mut ModelInstance) {
        for &(_, symbol) in &instance.program.system.switching().rebound_symbols {
            instance.set_symbol(symbol, 0.0);
        }
        self.fill_errors(self.present, instance, self.widening, Entry::least_error);
        self.verdict.watch(instance, &self.errors);
    }

    fn fill_errors(&mut self, index: usize, instance: &ModelInstance, widening: f64, error: fn(&Entry) -> f64) {
        let numbers = &self.tried[index].numbers[..instance.integrals().len()];
        self.errors.clear();
        self.errors.extend(numbers.iter().map(|&number| widening * error(&self.carried.entries[number])));
    }

    fn note_rebounds(&mut self, instance: &mut ModelInstance) {
        let program = instance.program;
        instance.run(&program.exits.rebounds);
        let rebounds = program.system.switching().rebounds.iter().zip(instance.results(&program.exits.rebounds));
        self.rebounds.clear();
        self.rebounds.extend(rebounds.map(|(rebound, value)| (rebound.switch, rebound.to, value)));
    }

    /// The index of a mode, which is derived if it is new.
    fn prepare(&mut self, mode: &Mode, present: &ModelInstance<'p>) -> Result<usize, Failure> {
        if let Some(&index) = self.known.get(mode) {
            return Ok(index);
        }
        let program = present.model.in_mode(mode)?;
        let instance = Some(Box::new(present.sibling(program)?));
        self.tried.push(TriedMode { instance, numbers: self.carried.numbers_in(program), successors: vec![] });
        self.known.insert(mode.clone(), self.tried.len() - 1);
        Ok(self.tried.len() - 1)
    }

    /// Fills the verdict on a mode other than the present one. Also returns whether it has a rebound.
    fn test(
        &mut self,
        index: usize,
        present: &ModelInstance<'p>,
        [clock, widening]: [f64; 2],
        occasion: Occasion,
    ) -> (&'p Program<'p>, bool) {
        let mut candidate = self.tried[index].instance.take().expect("only the present mode's instance is away");
        let program = candidate.program;
        self.carried.give_to(&mut candidate, &self.tried[index].numbers, present);
        candidate.update_switches(clock);
        let mut has_rebound = false;
        for &(switch, symbol) in &program.system.switching().rebound_symbols {
            let to = program.system.mode.as_ref().map(|mode| mode.0[switch]);
            let rebound = self.rebounds.iter().find(|rebound| rebound.0 == switch && Some(rebound.1) == to);
            let rebound = rebound
                .map(|rebound| rebound.2)
                .filter(|value| value.abs() > LEAST_REBOUND * self.peak_rebounds[switch]);
            has_rebound |= rebound.is_some();
            candidate.set_symbol(symbol, rebound.unwrap_or(0.0));
        }
        self.fill_errors(index, &candidate, widening.max(self.widening), Entry::error);
        self.verdict.test(&mut candidate, &mut self.errors, clock, occasion);
        self.tried[index].instance = Some(candidate);
        (program, has_rebound)
    }

    fn enter(&mut self, index: usize, instance: &mut ModelInstance<'p>) {
        let mut chosen = self.tried[index].instance.take().expect("it has just been tested");
        for &(switch, symbol) in &chosen.program.system.switching().rebound_symbols {
            self.peak_rebounds[switch] = self.peak_rebounds[switch].max(chosen.symbol(symbol).abs());
        }
        std::mem::swap(&mut chosen.stats, &mut instance.stats);
        std::mem::swap(&mut chosen.histories, &mut instance.histories);
        std::mem::swap(instance, &mut chosen);
        self.tried[self.present].instance = Some(chosen);
        self.present = index;
    }
}

impl<'p> ModelInstance<'p> {
    /// A copy of the model's own program, with every integral, from which another run can start.
    pub fn without_mode(&self) -> Result<Self, Failure> {
        let mut present = self.clone();
        present.solve_algebraic();
        present.update_dependents();
        if self.program.system.mode.is_none() {
            return Ok(present);
        }
        let mut model = present.carried_to(self.model)?;
        model.earlier_mode.clone_from(&self.program.system.mode);
        Ok(model)
    }

    /// An instance of another mode's program at the same point. This one holds every integral.
    pub fn carried_to(&self, program: &'p Program<'p>) -> Result<Self, Failure> {
        let mut carried = Carried::default();
        let mut other = self.sibling(program)?;
        let [from, to] = [self.program, program].map(|program| carried.numbers_in(program));
        carried.take_from(self, &from);
        carried.give_to(&mut other, &to, self);
        other.histories.clone_from(&self.histories);
        Ok(other)
    }
}

fn switch_names<'p>(instance: &ModelInstance<'p>, switches: &[usize]) -> Vec<&'p str> {
    switches.iter().map(|&switch| instance.program.graph.switch_name(switch)).collect()
}

fn conflict(instance: &ModelInstance, mode: &Mode, switches: &[usize]) -> Failure {
    let modes = Vec::from_iter(instance.program.graph.mode_names(mode));
    let states = Vec::from_iter(switches.iter().map(|&switch| format!("`{}` {}", modes[switch].0, modes[switch].1)));
    let when = at_time(instance.time());
    let message = format!("at {when}, a source is shorted or blocked, with {}", states.join(" and "));
    let hint = "closed switches cannot hold an effort, and open ones cannot pass a flow. Give them a dead time, or give the source a resistance";
    Diagnostic::error(Code::CausalConflict, message).naming(switch_names(instance, switches)).with_hint(hint).into()
}

fn unsolvable(mut fault: Failure, instance: &ModelInstance, mode: &Mode) -> Failure {
    let graph = instance.program.graph;
    let place = format!("at {}, in the mode `{}`: ", at_time(instance.time()), excerpt(&graph.mode_text(mode)));
    fault.message = text![place, &fault.message];
    fault
}

fn no_mode(instance: &ModelInstance, switches: &[usize]) -> Failure {
    let names = switch_names(instance, switches);
    let message =
        format!("at {}, there is no mode in which the laws of {} hold", at_time(instance.time()), listed(&names));
    let hint = "each mode calls for another. Look for a negative resistance, or for conditions that leave a gap";
    Diagnostic::error(Code::CausalConflict, message).naming(names).with_hint(hint).into()
}
