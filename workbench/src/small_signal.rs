//! The system that an analysis reads: in the states, the mode and about the point that were asked for.

use halfarrow_analysis::AnalysisSystem;
use halfarrow_analysis::linear::{Purpose, about_cycle, require_fixed_delays, small_signal};
use halfarrow_core::derive::power_states;
use halfarrow_core::derive_mode;
use halfarrow_core::graph::Mode;
use halfarrow_core::system::{At, States, System};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::Choice;
use halfarrow_sim::{Settings, cycle_response, operating_point};

use crate::compiled::Derived;
use crate::job::{Faults, Work, require};
use crate::options::View;

impl View {
    /// `inputs` are those that the analysis is from; with none, all. Where the model lacks the values to find the
    /// point, its symbols have none.
    pub(crate) fn system(
        &self,
        derived: &Derived,
        (inputs, purpose): (&[String], Purpose),
        work: &mut Work,
    ) -> Result<AnalysisSystem, Faults> {
        let graph = derived.graph();
        let mode = self.mode.as_deref().map(|text| graph.read_mode(text)).transpose()?;
        let Some(at) = self.at else {
            let in_mode = mode.map_or_else(|| derived.only_mode(), |mode| Ok(Some(mode)))?;
            let in_mode = in_mode.map(|mode| derived.in_mode(&mode, work)).transpose()?;
            let system = in_mode.as_deref().unwrap_or(derived).system();
            if !matches!(purpose, Purpose::Equations) {
                require_fixed_delays(graph, system)?;
            }
            return Ok(match self.states {
                States::Energy => system.into(),
                States::Power => power_states(graph, system)?.into(),
            });
        };
        let (system, warnings) = match at {
            At::Periodic if mode.is_some() => {
                return Err(Diagnostic::error(Code::Unsupported, "the average over a cycle is of no one mode").into());
            }
            At::Periodic => self.averaged(derived, purpose)?,
            At::Initial | At::Steady
                if mode.is_none()
                    && let Some(switch) = derived.periodic_switch(inputs) =>
            {
                let message = format!("{switch} switches periodically, so no one point stands for the model");
                return Err(Diagnostic::error(Code::Nonlinear, message)
                    .with_hint(text![Choice::PeriodicPoint, " takes the average over its cycle"])
                    .into());
            }
            _ => self.about_point(derived, at, mode.as_ref())?,
        };
        work.report(warnings);
        Ok(system)
    }

    fn about_point(
        &self,
        derived: &Derived,
        at: At,
        mode: Option<&Mode>,
    ) -> Result<(AnalysisSystem, Vec<Diagnostic>), Faults> {
        let graph = derived.graph();
        let mut settings = Settings::default();
        if let At::Time(time) = at {
            require("the time of an operating point", [time], 0.0..=1e90)?;
            settings = Settings { period: self.period, ..Settings::from_model(&derived.simulation)? };
        }
        let (in_mode, values, mut warnings) = match operating_point(graph, derived.system(), (at, mode), &settings) {
            Ok(point) => (point.in_mode, point.values, point.warnings),
            Err(fault) if fault.code == Code::MissingValue && (mode.is_some() || graph.switched.is_empty()) => {
                (mode.map(|mode| derive_mode(graph, mode)).transpose()?, vec![], vec![])
            }
            Err(fault) => return Err((*fault).into()),
        };
        let (linear, doubts) =
            small_signal(graph, in_mode.as_ref().unwrap_or(derived.system()), self.states, at, values)?;
        warnings.extend(doubts);
        Ok((linear, warnings))
    }

    fn averaged(&self, derived: &Derived, purpose: Purpose) -> Result<(AnalysisSystem, Vec<Diagnostic>), Faults> {
        let graph = derived.graph();
        require("a period", self.period, 1e-90..=1e90)?;
        let (cycle, mut warnings) = cycle_response(graph, derived.system(), self.period).map_err(|fault| *fault)?;
        let modes = cycle
            .intervals
            .iter()
            .map(|interval| interval.mode.as_ref().map(|mode| derive_mode(graph, mode)).transpose());
        let modes: Vec<Option<System>> = modes.collect::<Result<_, _>>()?;
        let modes = Vec::from_iter(modes.iter().map(|mode| mode.as_ref().unwrap_or(derived.system())));
        let (system, doubts) = about_cycle(graph, (derived.system(), &modes), &cycle, (self.states, purpose))?;
        warnings.extend(doubts);
        Ok((system, warnings))
    }
}
