//! Writes the rows of a run, and keeps its ledger.

use halfarrow_core::power::Powers;
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};

use super::ranges::{self, Excursion};
use super::row_refiner::RowRefiner;
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::ledger::Ledger;
use crate::numeric::{at_time, largest};
use crate::solver::{Integrator, Interpolant};
use crate::tracker::MeasureTracker;
use crate::{BondSeries, Failure, Run, Series, Settings};

pub const FLAT_HINT: &str = "a law is nearly flat there, as that of a diode which is off is. Give it the leak that the real part has, \
                             such as `+ e/Roff`";

/// A step under this fraction of the run is too short to show whether the laws determine an unknown.
const BRIEF: f64 = 1e-6;

#[derive(Clone)]
pub struct Recorder<'p> {
    pub run: Run,
    pub ledger: Option<Ledger<'p>>,
    pub tracker: Option<MeasureTracker>,
    pub row_refiner: Option<RowRefiner>,
    /// Whether an output has depended on a state that had decayed below the level down to which its error is
    /// controlled.
    pub output_reads_decay: bool,
    powers: Option<Powers>,
    /// For each range of the program that is running.
    pub excursions: Vec<Excursion>,
    points: usize,
    times: Option<std::sync::Arc<[f64]>>,
    next_row: f64,
    /// The number of the segment's first step.
    first_step: usize,
    /// For each output, the largest error due to the poorly determined unknowns of a flat law, and its time.
    uncertainties: Vec<(f64, f64)>,
    /// For each output: its largest magnitude at those times.
    sizes: Vec<f64>,
    outputs: Vec<f64>,
    bonds: Vec<f64>,
}

impl<'p> Recorder<'p> {
    /// On entry the instance holds the integrals from before any jump at the start. With one point, nothing is
    /// recorded.
    pub fn new(instance: &mut ModelInstance<'p>, settings: &Settings, mut run: Run) -> Result<Self, Failure> {
        let program = instance.program;
        let has_rows = settings.points > 1;
        let powers = settings.record_bonds.then(|| Powers::new(program.graph));
        let names = program.output_names.iter().filter(|_| has_rows);
        run.outputs = names.map(|name| Series { name: name.clone(), values: vec![] }).collect();
        let series = |has_power: bool| BondSeries { power: has_power.then(Vec::new), ..BondSeries::default() };
        if let Some(powers) = &powers {
            run.bonds = program.graph.bond_ids().map(|bond| series(powers.is_audited(bond))).collect();
        }
        let columns = settings.columns(program);
        let may_add = settings.adds_rows && settings.times.is_none() && settings.points > 2;
        Ok(Self {
            ledger: settings.audit.then(|| Ledger::new(instance)).transpose()?,
            tracker: (has_rows && !program.measures.is_empty()).then(|| MeasureTracker::new(instance, settings)),
            row_refiner: may_add.then(|| RowRefiner::new(run.outputs.len(), columns, settings.points)),
            output_reads_decay: false,
            excursions: vec![Excursion::default(); program.system.ranges().len()],
            points: settings.points,
            times: settings.times.clone(),
            next_row: 0.0,
            first_step: 1,
            uncertainties: vec![],
            sizes: vec![],
            outputs: vec![0.0; run.outputs.len()],
            bonds: vec![0.0; 2 * run.bonds.len()],
            powers,
            run,
        })
    }

    /// Whether anything reads the waveform between the rows.
    pub fn samples_waveform(&self) -> bool {
        self.ledger.is_some()
            || !self.excursions.is_empty()
            || self.tracker.as_ref().is_some_and(MeasureTracker::samples_waveform)
    }

    /// Records the last step up to `end_theta`. A row at exactly that time is left for later, since it must show the
    /// values after any jump.
    #[inline]
    pub fn record(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        end_theta: f64,
    ) -> Result<(), Failure> {
        let step = integrator.step;
        let mut reached = 0.0;
        let until = step.time(end_theta);
        // A row at the start of a segment shows that start, and not the end of a transient too fast for the time to
        // resolve.
        while self.run.time.len() + 1 < self.points
            && (self.next_row < until - time_resolution(until)
                || (self.next_row <= step.from && instance.stats.accepted_steps == self.first_step))
        {
            let theta = if self.next_row <= step.from { 0.0 } else { step.theta(self.next_row) }.max(reached);
            self.follow(instance, integrator, [reached, theta])?;
            reached = theta;
            match &instance.program.output_states {
                Some(states) if self.powers.is_none() && self.excursions.is_empty() => {
                    integrator.load_states(instance, theta, states)
                }
                _ => integrator.load(instance, theta, Interpolant::Corrected),
            }
            instance.load(self.next_row, &[]);
            self.row(instance, self.next_row)?;
            self.note_uncertainties(instance, integrator);
            self.note_decays(instance, integrator);
        }
        self.follow(instance, integrator, [reached, end_theta])?;
        if !self.excursions.is_empty() {
            integrator.load(instance, end_theta, Interpolant::Corrected);
            ranges::watch(instance, &mut self.excursions);
        }
        if let Some(tracker) = self.tracker.as_mut().filter(|tracker| tracker.samples_waveform()) {
            tracker.advance(instance, integrator, end_theta, self.run.stop)?;
            // In a very short step, a stiff unknown is determined only to within the states' own rounding.
            if step.length > BRIEF * self.run.stop {
                self.note_uncertainties(instance, integrator);
            }
        }
        Ok(())
    }

    /// On entry the instance holds every integral after a discontinuity.
    #[inline]
    pub fn note_instant(&mut self, instance: &mut ModelInstance<'p>) -> Result<(), Failure> {
        self.first_step = instance.stats.accepted_steps + 1;
        ranges::watch(instance, &mut self.excursions);
        self.row_refiner.iter_mut().for_each(|row_refiner| row_refiner.note_instant(instance));
        self.ledger.iter_mut().try_for_each(|ledger| ledger.note_instant(instance))
    }

    /// On entry the instance holds the end of the run.
    pub fn finish(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &Integrator<'p>,
        settings: &Settings,
    ) -> Result<(), Failure> {
        if self.points < 2 {
            return Ok(());
        }
        // Merging simultaneous events may have moved the last instant slightly past the stop time.
        self.row(instance, instance.time().min(self.run.stop))?;
        self.note_uncertainties(instance, integrator);
        self.note_decays(instance, integrator);
        self.run.diagnostics.extend(ranges::warnings(instance.program, &self.excursions));
        self.check_uncertainties()?;
        self.run.audit = self.ledger.take().map(|ledger| ledger.close(settings));
        if let Some(tracker) = self.tracker.take() {
            tracker.close(instance, &mut self.run);
        }
        Ok(())
    }

    #[inline]
    fn follow(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        [from, to]: [f64; 2],
    ) -> Result<(), Failure> {
        self.row_refiner.iter_mut().for_each(|row_refiner| row_refiner.follow(instance, integrator, [from, to]));
        self.ledger.iter_mut().try_for_each(|ledger| ledger.advance(instance, integrator, from, to))
    }

    /// Where rounding leaves a loop's unknowns poorly determined, records the effect on the outputs at the loaded
    /// point.
    fn note_uncertainties(&mut self, instance: &mut ModelInstance<'p>, integrator: &Integrator<'p>) {
        /// An argument of a function is well determined if its noise is under this fraction of its scale.
        const DECIDED: f64 = 1e-4;
        /// An unknown whose noise is over this fraction of its peak is really zero, because its terms cancel.
        const CANCELLED: f64 = 0.3;
        let program = instance.program;
        let tolerances = &integrator.tolerances;
        let mut auxiliaries = tolerances.first_auxiliary..tolerances.noise.len();
        if auxiliaries.all(|variable| tolerances.noise[variable] <= DECIDED * tolerances.peak(variable).max(1.0)) {
            return;
        }
        instance.run_with_errors(&program.outputs, 0.0, |variable, _| match tolerances.noise[variable] {
            noise if variable >= program.system.order && noise < CANCELLED * tolerances.peak(variable) => noise,
            _ => 0.0,
        });
        self.uncertainties.resize(self.outputs.len(), (0.0, 0.0));
        self.sizes.resize(self.outputs.len(), 0.0);
        for ((uncertainty, size), &output) in
            self.uncertainties.iter_mut().zip(&mut self.sizes).zip(&program.outputs.results)
        {
            *size = size.max(instance.get(output).abs());
            if instance.error(output) > uncertainty.0 {
                *uncertainty = (instance.error(output), instance.time());
            }
        }
    }

    /// Finds whether an output depends on a deeply decayed state. A logarithm, a ratio or a sign does, since it does
    /// not shrink with the state. On entry the instance holds a row.
    fn note_decays(&mut self, instance: &mut ModelInstance<'p>, integrator: &Integrator<'p>) {
        /// What is left of the states may move an output by this fraction of the effect of their whole decay.
        const NEGLIGIBLE: f64 = 1e-5;
        let program = instance.program;
        let tolerances = &integrator.tolerances;
        if self.output_reads_decay || program.output_states.is_some() || !integrator.has_deep_decay() {
            return;
        }
        let time = instance.time();
        let states = instance.states().to_vec();
        let decayed = Vec::from_iter(tolerances.deeply_decayed_states(&states));
        if decayed.is_empty() {
            return;
        }
        let mut probe = instance.clone();
        let mut outputs_with = |value: &dyn Fn(usize) -> f64| {
            probe.load_variables(time, &states);
            decayed.iter().for_each(|&state| probe.set_integral(state, value(state)));
            probe.values(&program.outputs)
        };
        // Each state gets a different factor, so that a ratio of two states changes too.
        let nudged = outputs_with(&|state| -states[state] * (2.0 + (state as f64).sin()));
        let [here, risen] = [outputs_with(&|state| states[state]), outputs_with(&|state| tolerances.peak(state))];
        self.output_reads_decay = (0..here.len()).any(|at| {
            let allowed = NEGLIGIBLE * 0_f64.max((risen[at] - here[at]).abs()).max(here[at].abs());
            nudged[at].is_nan() || (nudged[at] - here[at]).abs() > allowed
        });
    }

    fn check_uncertainties(&self) -> Result<(), Failure> {
        /// The noise is a bound with a wide margin, so at this fraction of an output's size the output is still
        /// accurate to 0.01 %.
        const ALLOWED: f64 = 1e-3;
        for (output, (series, &(uncertainty, time))) in self.run.outputs.iter().zip(&self.uncertainties).enumerate() {
            let followed = self.tracker.as_ref().map_or(0.0, |tracker| tracker.size(output));
            if uncertainty > ALLOWED * largest(series.values.iter().copied()).max(self.sizes[output]).max(followed) {
                let message = format!(
                    "at {}, the laws leave `{}` open, to within rounding",
                    at_time(time),
                    excerpt(&series.name)
                );
                return Err(Diagnostic::error(Code::IllConditioned, message).with_hint(FLAT_HINT).into());
            }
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

    fn row(&mut self, instance: &mut ModelInstance<'p>, time: f64) -> Result<(), Failure> {
        let program = instance.program;
        instance.evaluate_outputs(&mut self.outputs)?;
        if let Some(powers) = &self.powers {
            instance.evaluate_bonds(&mut self.bonds)?;
            for (bond, series) in program.graph.bond_ids().zip(&mut self.run.bonds) {
                series.effort.push(self.bonds[2 * bond.0]);
                series.flow.push(self.bonds[2 * bond.0 + 1]);
                series.power.iter_mut().for_each(|power| power.push(powers.of(bond, &self.bonds)));
            }
        }
        ranges::watch(instance, &mut self.excursions);
        self.ledger.iter_mut().for_each(Ledger::note_row);
        self.row_refiner.iter_mut().for_each(|row_refiner| row_refiner.note_row(instance, time, &self.outputs));
        self.run.time.push(time);
        self.run.modes.note_row();
        self.next_row = self.row_time(self.run.time.len());
        // Adding zero turns −0 into 0.
        self.run.outputs.iter_mut().zip(&self.outputs).for_each(|(series, value)| series.values.push(value + 0.0));
        Ok(())
    }
}
