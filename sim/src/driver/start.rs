//! The start of a run.

use halfarrow_core::system::{Check, Origin};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::chatter::ChatterDetector;
use super::checkpoints::Checkpoints;
use super::instant::EventSchedule;
use super::locate::RootFinder;
use super::modes::ModeChanges;
use super::record::Recorder;
use super::{Driver, delays};
use crate::instance::ModelInstance;
use crate::instance::diagnose::Suspect;
use crate::instance::switching::time_resolution;
use crate::modes::ModeSelector;
use crate::numeric::{are_finite, at_time, largest};
use crate::solver::{Integrator, Options};
use crate::{Course, Failure, Progress, Run, Settings};

/// Initial values satisfy a constraint if its sum is under this fraction of its largest term.
const CONSISTENT: f64 = 1e-9;

/// What every run from the same values begins with.
pub struct Start<'p> {
    /// It holds the values from just before t = 0.
    pub instance: ModelInstance<'p>,
    /// The stop time that was given or chosen.
    pub stop: f64,
    pub warnings: Vec<Diagnostic>,
}

/// The result of one run, which may have to be repeated at a tighter tolerance or with more rows.
#[derive(Default)]
pub struct RunAttempt {
    pub run: Run,
    /// Present if the run needs checking.
    pub checkpoints: Option<Checkpoints>,
    pub is_exact: bool,
    /// Whether a state decayed beyond its error control, and then mattered again.
    pub needs_deep_decays: bool,
    /// The times of the rows that it should have had, if it needs more.
    pub rows: Option<Vec<f64>>,
}

impl RunAttempt {
    pub fn has_succeeded(&self) -> bool {
        !self.run.has_failed() && !self.run.is_cancelled
    }
}

impl Start<'_> {
    /// With `checked_rows`, it keeps what a comparison needs.
    pub fn run(&self, settings: &Settings, checked_rows: Option<&[f64]>, progress: Progress) -> RunAttempt {
        let run = Run { stop: self.stop, diagnostics: self.warnings.clone(), ..Run::default() };
        match Driver::new(self.instance.clone(), settings, run) {
            Ok(mut driver) => {
                driver.checkpoints = checked_rows.map(|rows| Checkpoints::new(self.instance.program, self.stop, rows));
                let run = driver.complete(progress);
                let integrators =
                    || driver.modes.iter().flat_map(|modes| modes.integrators()).chain([&driver.integrator]);
                let is_exact = integrators().all(Integrator::is_exact);
                let needs_deep_decays =
                    driver.recorder.output_reads_decay || integrators().any(Integrator::has_regrowth);
                let checkpoints = driver.checkpoints.take().filter(|_| !is_exact || driver.may_be_chaotic());
                let rows = driver.recorder.row_refiner.and_then(|row_refiner| row_refiner.times(&run));
                RunAttempt { run, checkpoints, is_exact, needs_deep_decays, rows }
            }
            Err(failure) => {
                let diagnostics = self.warnings.iter().cloned().chain([*failure]).collect();
                RunAttempt { run: Run { stop: self.stop, diagnostics, ..Run::default() }, ..RunAttempt::default() }
            }
        }
    }
}

impl<'p> Driver<'p> {
    /// Goes through the first instant. On entry the instance holds the values from just before it, and `run` has the
    /// stop time.
    pub fn new(mut instance: ModelInstance<'p>, settings: &Settings, run: Run) -> Result<Self, Failure> {
        let program = instance.program;
        let span = run.stop;
        delays::plan(&mut instance, settings)?;
        let longest = match settings.step {
            Some(step) if settings.solver.fixed_order().is_some() => step,
            _ => delays::longest_step(&instance).min(settings.max_step.unwrap_or(f64::INFINITY)),
        };
        let modes = program.system.has_switches.then(|| Box::new(ModeChanges::new(&instance)));
        let mut recorder = match modes {
            Some(_) if settings.audit || !program.measures.is_empty() => {
                Recorder::new(&mut just_before(&instance, span), settings, run)?
            }
            _ => Recorder::new(&mut instance, settings, run)?,
        };
        recorder.run.modes.graph = modes.is_some().then(|| program.graph.clone());
        recorder.excursions.resize(program.system.ranges().len(), Default::default());
        let is_sampled = recorder.samples_waveform() || recorder.row_refiner.is_some() || settings.record_course;
        let mut driver = Self {
            time: 0.0,
            is_over: false,
            recorder,
            program,
            settings: settings.clone(),
            integrator: Integrator::new(
                program,
                settings,
                Options { solver: settings.solver, longest, span, is_sampled },
            ),
            root_finder: RootFinder::new(program),
            schedule: EventSchedule::new(&mut instance)?,
            chatter: ChatterDetector::new(program, span),
            modes,
            checkpoints: None,
            stability: Default::default(),
            progress_check: Default::default(),
            span,
            edge: None,
            segment_start: 0.0,
            guard_holdoff: 0.0,
            last_holdoff: 0.0,
            has_new_inputs: false,
            located_count: 0,
            jump_count: 0,
            failed_point: None,
            failures: (f64::NEG_INFINITY, 0),
            scratch: Default::default(),
            instance,
        };
        driver.iterate_events(true)?;
        let start = driver.instance.states();
        driver.recorder.run.course =
            settings.record_course.then(|| Course { start: start.to_vec(), ..Course::default() });
        driver.plan(longest)?;
        Ok(driver)
    }

    /// Called after an exact run. Chaos needs repeated switching that depends on the states, and a mode in which
    /// solutions diverge.
    fn may_be_chaotic(&mut self) -> bool {
        const FEW_DECISIONS: usize = 4;
        let program = self.program;
        !program.discrete.samples.is_empty()
            || (self.located_count > FEW_DECISIONS
                && !(program.has_only_corners()
                    && self.modes.as_mut().is_none_or(|modes| modes.contracts(&self.instance))
                    && self.integrator.contracts(&mut self.instance)))
    }
}

/// A copy in the mode that the switches have just before the start, if they have one then.
fn just_before<'p>(instance: &ModelInstance<'p>, span: f64) -> ModelInstance<'p> {
    let mut copy = instance.clone();
    _ = ModeSelector::new(instance).select(&mut copy, -time_resolution(0.0), span);
    copy
}

/// The instance as a run's row at `time` finds it. On entry it holds the values from just before the start.
pub fn run_to<'p>(
    instance: ModelInstance<'p>,
    time: f64,
    warnings: &mut Vec<Diagnostic>,
) -> Result<ModelInstance<'p>, Failure> {
    /// Tight, since no second run checks it.
    const RTOL: f64 = 1e-10;
    let usual = Settings { points: 1, rtol: RTOL, ..Settings::default() };
    let (stop, max_steps) = if time > 0.0 { (time, usual.max_steps) } else { (1.0, usize::MAX) };
    let mut driver = Driver::new(instance, &Settings { max_steps, ..usual }, Run { stop, ..Run::default() })?;
    driver.advance(time, &mut |_| true)?;
    if driver.time < time {
        let message = format!("an event ends the run at {}, before {}", at_time(driver.time), at_time(time));
        return Err(Diagnostic::error(Code::OutOfRange, message).into());
    }
    driver.instance.solve_algebraic();
    warnings.append(&mut driver.recorder.run.diagnostics);
    Ok(driver.instance)
}

/// Loads every integral and held value as it is just before t = 0.
pub fn set_initial_values(instance: &mut ModelInstance, warnings: &mut Vec<Diagnostic>) -> Result<(), Failure> {
    let program = instance.program;
    let before = -time_resolution(0.0);
    let system = program.system;
    let discrete = &program.discrete;
    instance.load(0.0, &vec![0.0; system.integrals.len()]);
    delays::start(instance)?;
    discrete.samples.iter().flat_map(|group| &group.update.targets).for_each(|&held| instance.set(held, 0.0));
    let modes = instance.values(&discrete.modes.values);
    discrete.modes.targets.iter().zip(modes).for_each(|(&mode, value)| instance.set(mode, value));
    instance.update_switches(before);

    let given = instance.values(&discrete.given);
    if !are_finite(&given) {
        let suspects = system.start().given.iter().enumerate().map(|(index, &value)| Suspect {
            value,
            owner: program.owner(index),
            title: format!("the initial `{}`", program.state_name(index)),
        });
        return Err(instance.diagnose(&discrete.given, suspects.collect()));
    }
    instance.load(0.0, &given);
    instance.update_switches(before);
    let mut values = instance.values(&discrete.ties).into_iter();
    for tie in &system.start().ties {
        let is_consistent =
            misfits(&tie.checks, &mut values).iter().all(|&(sum, size)| sum.is_nan() || sum.abs() <= CONSISTENT * size);
        for (&(index, _), value) in tie.followers.iter().zip(&mut values) {
            // For an integral that is not a store this is only a guess. The jump that follows finds its value.
            let is_store = matches!(system.integrals[index].origin, Origin::Store(_));
            if (is_store && is_consistent) || (!is_store && value.is_finite()) {
                instance.set_integral(index, value);
            }
        }
        if !is_consistent {
            let names: Vec<&String> = tie.leaders.iter().map(|&leader| &program.graph[leader].name).collect();
            let values = if names.len() == 1 { "value" } else { "values" };
            let message = format!(
                "the graph does not allow the initial {values} of {}, so the run starts with a jump that conserves \
                 charge and momentum",
                listed(&names)
            );
            let hint = "stores that are tied together need one initial value, and those that a source sets need none";
            warnings.push(Diagnostic::warning(Code::InitialJump, message).naming(names).with_hint(hint));
        }
    }
    instance.update_switches(before);
    Ok(())
}

/// For each check, the sum of its terms, which are the next of `values`, and the largest of them.
pub fn misfits(checks: &[Check], values: &mut impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
    let terms = checks.iter().map(|check| values.take(check.terms.len()).collect::<Vec<f64>>());
    terms.map(|terms| (terms.iter().sum(), largest(terms))).collect()
}
