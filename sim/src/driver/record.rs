//! Writes the rows of a run, and keeps its ledger.

use halfarrow_core::power::Powers;

use super::magnification::Magnification;
use super::ranges::{self, Excursion};
use crate::audit::Ledger;
use crate::machine::Machine;
use crate::machine::latch::resolution;
use crate::measure::Follower;
use crate::solver::Step;
use crate::solver::defect::Defect;
use crate::{BondSeries, Failure, Run, Series, Settings};

pub struct Recorder<'a, 'p> {
    pub run: &'a mut Run,
    pub ledger: Option<Ledger<'p>>,
    pub follower: Option<Follower<'p>>,
    powers: Option<Powers>,
    excursions: Vec<Excursion>,
    points: usize,
    times: Option<std::sync::Arc<[f64]>>,
    next_row: f64,
    defect: Defect<'p>,
    magnification: Magnification,
    outputs: Vec<f64>,
    bonds: Vec<f64>,
}

impl<'a, 'p> Recorder<'a, 'p> {
    /// The machine holds the integrals from before any jump at the start.
    pub fn new(machine: &mut Machine<'p>, settings: &Settings, run: &'a mut Run) -> Result<Self, Failure> {
        let program = machine.program;
        let powers = settings.record_bonds.then(|| Powers::new(program.graph));
        run.outputs = program.output_names.iter().map(|name| Series { name: name.clone(), values: vec![] }).collect();
        let series = |has_power: bool| BondSeries { power: has_power.then(Vec::new), ..BondSeries::default() };
        if let Some(powers) = &powers {
            run.bonds = program.graph.bond_ids().map(|bond| series(powers.is_audited(bond))).collect();
        }
        Ok(Self {
            ledger: settings.audit.then(|| Ledger::new(machine)).transpose()?,
            follower: (!program.measures.is_empty()).then(|| Follower::new(program, settings.rtol)),
            excursions: vec![Excursion::default(); program.system.ranges.len()],
            points: settings.points,
            times: settings.times.clone(),
            next_row: 0.0,
            defect: Defect::default(),
            magnification: Magnification::default(),
            outputs: vec![0.0; run.outputs.len()],
            bonds: vec![0.0; 2 * run.bonds.len()],
            powers,
            run,
        })
    }

    /// Follows a step as far as `until`. A row at that very time waits, since it shows the values after any jump.
    pub fn record(&mut self, machine: &mut Machine<'p>, step: &mut Step, until: f64) -> Result<(), Failure> {
        let mut reached = step.from;
        loop {
            let time = self.next_row;
            let is_due = self.run.time.len() + 1 < self.points && time < until - resolution(until);
            let next = if is_due { time.max(reached) } else { until };
            if let Some(ledger) = &mut self.ledger {
                ledger.advance(machine, step, reached, next)?;
            }
            if !is_due && !self.excursions.is_empty() {
                self.defect.load(machine, step, until);
                ranges::watch(machine, &mut self.excursions);
            }
            if !is_due {
                if self.follower.as_ref().is_some_and(Follower::is_following) {
                    machine.load(step.to, step.states);
                    self.magnification.watch(machine);
                }
                let stop = self.run.stop;
                return self.follower.iter_mut().try_for_each(|follower| follower.advance(machine, step, until, stop));
            }
            reached = next;
            self.defect.load(machine, step, reached);
            self.row(machine, time)?;
            if time > 0.0 {
                self.magnification.watch(machine);
            }
        }
    }

    /// Writes a row that is waiting at `time`, before a transient too quick for the clock can move the states.
    pub fn catch_up(&mut self, machine: &mut Machine<'p>, time: f64, states: &[f64]) -> Result<(), Failure> {
        if self.run.time.len() + 1 >= self.points || self.next_row > time + resolution(time) {
            return Ok(());
        }
        machine.load(time, states);
        self.row(machine, self.next_row)
    }

    /// The machine holds every integral after a discontinuity.
    pub fn note_instant(&mut self, machine: &mut Machine<'p>) -> Result<(), Failure> {
        ranges::watch(machine, &mut self.excursions);
        self.ledger.iter_mut().try_for_each(|ledger| ledger.note_instant(machine))
    }

    /// The machine holds the end of the run.
    pub fn finish(&mut self, machine: &mut Machine<'p>, settings: &Settings) -> Result<(), Failure> {
        self.row(machine, machine.time())?;
        self.run.diagnostics.extend(ranges::warnings(machine.program, &self.excursions));
        self.run.diagnostics.extend(self.magnification.warnings(self.run));
        self.run.audit = self.ledger.take().map(|ledger| ledger.close(settings));
        if let Some(follower) = self.follower.take() {
            follower.close(machine, self.run);
        }
        Ok(())
    }

    /// Rounded to 15 figures, so that the times read 0.3 and not 0.30000000000000004.
    fn row_time(&self, row: usize) -> f64 {
        if let Some(times) = &self.times {
            return times.get(row).copied().unwrap_or(self.run.stop);
        }
        let time = self.run.stop * row as f64 / (self.points - 1) as f64;
        let scale = 10_f64.powi(14 - time.log10().floor() as i32);
        if (1.0..=1e22).contains(&scale) { (time * scale).round() / scale } else { time }
    }

    fn row(&mut self, machine: &mut Machine<'p>, time: f64) -> Result<(), Failure> {
        let program = machine.program;
        machine.evaluate_outputs(&mut self.outputs)?;
        if let Some(powers) = &self.powers {
            machine.evaluate_bonds(&mut self.bonds)?;
            for (bond, series) in program.graph.bond_ids().zip(&mut self.run.bonds) {
                series.effort.push(self.bonds[2 * bond.0]);
                series.flow.push(self.bonds[2 * bond.0 + 1]);
                series.power.iter_mut().for_each(|power| power.push(powers.of(bond, &self.bonds)));
            }
        }
        ranges::watch(machine, &mut self.excursions);
        self.ledger.iter_mut().for_each(Ledger::note_row);
        self.run.time.push(time);
        self.next_row = self.row_time(self.run.time.len());
        // Adding zero turns −0 into 0.
        self.run.outputs.iter_mut().zip(&self.outputs).for_each(|(series, value)| series.values.push(value + 0.0));
        Ok(())
    }
}
