//! The start of a run.

use std::cell::RefCell;

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};
use halfarrow_core::system::{Check, Origin};

use super::chatter::Watch;
use super::instant::Calendar;
use super::locate::Locator;
use super::record::Recorder;
use super::tuning::Tuner;
use super::{Driver, delays};
use crate::machine::Machine;
use crate::machine::blame::Suspect;
use crate::machine::latch::resolution;
use crate::numeric::{are_finite, largest};
use crate::{Course, Failure, Run, Settings, StartFrom, horizon, steady};

impl<'a, 'p> Driver<'a, 'p> {
    pub(super) fn start(
        cell: &'a RefCell<Machine<'p>>,
        settings: &'a Settings,
        run: &'a mut Run,
    ) -> Result<Self, Failure> {
        let mut machine = cell.borrow_mut();
        set_initial_values(&mut machine, &mut run.diagnostics)?;
        if settings.from == StartFrom::Steady {
            steady::settle(&mut machine, &mut run.diagnostics)?;
        }
        let stop =
            settings.stop.unwrap_or_else(|| horizon::choose_stop(&machine, settings.must_settle, &mut run.diagnostics));
        drop(machine);
        let mut driver = Self::from_loaded(cell, settings, run)?;
        driver.stop = stop;
        driver.recorder.run.stop = stop;
        driver.recorder.run.course =
            settings.record_course.then(|| Course { start: driver.states.clone(), ..Course::default() });
        driver.tuner.plan(&mut cell.borrow_mut(), stop, &driver.calendar.periods())?;
        Ok(driver)
    }

    /// The machine holds the values from just before t = 0.
    pub(super) fn from_loaded(
        cell: &'a RefCell<Machine<'p>>,
        settings: &'a Settings,
        run: &'a mut Run,
    ) -> Result<Self, Failure> {
        let mut machine = cell.borrow_mut();
        let program = machine.program;
        delays::plan(&mut machine, settings)?;
        let mut driver = Self {
            machine: cell,
            program,
            settings,
            recorder: Recorder::new(&mut machine, settings, run)?,
            tuner: Tuner::new(&mut machine, settings),
            locator: Locator::new(program),
            calendar: Calendar::new(&mut machine)?,
            watch: Watch::new(program),
            stop: settings.stop.unwrap_or(1.0),
            time: 0.0,
            states: vec![],
            is_over: false,
            located_count: 0,
            trouble: None,
            milestone: 0.0,
            viewer: None,
            defect: Default::default(),
        };
        driver.settle_instant(&mut machine, true)?;
        Ok(driver)
    }
}

/// The machine as a run's first row finds it, and the warnings so far.
pub fn after_start(machine: Machine) -> Result<(Machine, Vec<Diagnostic>), Failure> {
    let (machine, mut run) = (RefCell::new(machine), Run::default());
    Driver::start(&machine, &Settings { stop: Some(1.0), max_steps: usize::MAX, ..Settings::default() }, &mut run)?;
    Ok((machine.into_inner(), run.diagnostics))
}

/// Loads every integral and held value as it is just before t = 0.
pub fn set_initial_values(machine: &mut Machine, warnings: &mut Vec<Diagnostic>) -> Result<(), Failure> {
    let (program, before) = (machine.program, -resolution(0.0));
    let (system, discrete) = (program.system, &program.discrete);
    machine.load(0.0, &vec![0.0; system.integrals.len()]);
    delays::start(machine)?;
    discrete.samples.iter().flat_map(|group| &group.update.targets).for_each(|&held| machine.set(held, 0.0));
    let modes = machine.values(&discrete.modes.values);
    discrete.modes.targets.iter().zip(modes).for_each(|(&mode, value)| machine.set(mode, value));
    machine.latch(before);

    let given = machine.while_live(program.timed_count, |machine| machine.values(&discrete.given));
    if !are_finite(&given) {
        let suspects = system.start.given.iter().enumerate().map(|(index, &value)| Suspect {
            value,
            owner: program.owner(index),
            title: format!("the initial `{}`", program.state_name(index)),
        });
        return Err(machine.blame(&discrete.given, suspects.collect()));
    }
    machine.load(0.0, &given);
    let mut values = machine.while_live(program.timed_count, |machine| machine.values(&discrete.ties)).into_iter();
    for tie in &system.start.ties {
        let is_consistent =
            misfits(&tie.checks, &mut values).iter().all(|&(sum, size)| sum.is_nan() || sum.abs() <= 1e-9 * size);
        for (&(index, _), value) in tie.followers.iter().zip(&mut values) {
            // What is not a store only guesses here: the jump that follows finds it.
            let is_store = matches!(system.integrals[index].origin, Origin::Store(_));
            if (is_store && is_consistent) || (!is_store && value.is_finite()) {
                machine.set_integral(index, value);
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
    machine.latch(before);
    Ok(())
}

/// For each check, the sum of its terms, which are the next of `values`, and the largest of them.
pub fn misfits(checks: &[Check], values: &mut impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
    let terms = checks.iter().map(|check| values.take(check.terms.len()).collect::<Vec<f64>>());
    terms.map(|terms| (terms.iter().sum(), largest(terms))).collect()
}
