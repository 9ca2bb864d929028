//! The system that an analysis reads: in the states, the mode and about the point that were asked for.

use halfarrow_analysis::linear::{
    Purpose, SYMBOLIC_BUDGET, about_cycle, carried_point, open_loop, require_fixed_delays, sampling_warning,
    small_signal,
};
use halfarrow_analysis::{AnalysisSystem, is_linear_but_for_samples};
use halfarrow_core::derive::power_states;
use halfarrow_core::graph::{Graph, LoopFunction, Mode};
use halfarrow_core::system::{At, States, System};
use halfarrow_core::{derive_graph, derive_mode};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::{Choice, OptionId};
use halfarrow_sim::{Settings, cycle_response, operating_point};
use halfarrow_symbolic::Symbol;

use crate::compiled::Derived;
use crate::job::{Faults, Work, require};
use crate::options::View;

/// An operating point of a model.
#[derive(Default)]
pub(crate) struct Located {
    /// For a model with switches, the equations of the mode. The symbols below are then theirs.
    pub in_mode: Option<System>,
    /// There are none if the model lacks the values to find them.
    pub values: Vec<(Symbol, f64)>,
    /// The inputs that were found from wanted outputs.
    pub found: Vec<(String, f64)>,
}

impl View {
    /// The one that was asked for, which wanted outputs imply.
    pub(crate) fn point(&self) -> Option<At> {
        self.at.or((!self.want.is_empty()).then_some(At::Steady))
    }

    /// For an analysis that always takes small signals.
    pub(crate) fn or_usual_point(&self, derived: &Derived, inputs: &[String]) -> Self {
        let at = self.point().unwrap_or_else(|| {
            let is_periodic = self.mode.is_none() && derived.periodic_switch(inputs).is_some();
            if is_periodic { At::Periodic } else { At::Initial }
        });
        Self { at: Some(at), ..self.clone() }
    }

    /// `inputs` are those that the analysis is from; with none, all. Where the model lacks the values to find the
    /// point, its symbols have none.
    pub(crate) fn system(
        &self,
        derived: &Derived,
        wanted: (&[String], Purpose),
        work: &mut Work,
    ) -> Result<AnalysisSystem, Faults> {
        let system = self.system_with_samples(derived, wanted, work)?;
        work.report_new(sampling_warning(&system));
        Ok(system)
    }

    /// The same for an analysis that takes samples as they are, and so needs no warning about them.
    pub(crate) fn system_with_samples(
        &self,
        derived: &Derived,
        (inputs, purpose): (&[String], Purpose),
        work: &mut Work,
    ) -> Result<AnalysisSystem, Faults> {
        match self.checked_point(derived, inputs)? {
            None => {
                let in_mode = self.one_mode(derived)?.map(|mode| derived.in_mode(&mode, work)).transpose()?;
                let system = self.whole(derived.graph(), in_mode.as_deref().unwrap_or(derived).system(), purpose)?;
                match purpose == Purpose::Functions
                    && is_linear_but_for_samples(derived.graph(), &system, SYMBOLIC_BUDGET)
                {
                    true => self.or_usual_point(derived, inputs).system_with_samples(derived, (inputs, purpose), work),
                    false => Ok(system),
                }
            }
            Some(At::Periodic) => self.averaged(derived.graph(), derived.system(), purpose, work),
            Some(at) => {
                let Located { in_mode, values, found } = self.locate(derived, at, inputs, work)?;
                let system = in_mode.as_ref().unwrap_or(derived.system());
                let (linear, warnings) = small_signal(derived.graph(), system, self.states, at, values)?;
                work.report_new(warnings);
                Ok(linear.with_found_inputs(&found))
            }
        }
    }

    /// The model cut at its first output, as by [`Graph::cut`]. The operating point is that of the closed loop. It gives no
    /// warning about samples.
    pub(crate) fn cut_system(
        &self,
        derived: &Derived,
        function: LoopFunction,
        work: &mut Work,
    ) -> Result<(Graph, AnalysisSystem), Faults> {
        let graph = derived.graph().cut(function)?;
        let at = match self.checked_point(derived, &[])? {
            None => {
                let system =
                    self.whole(&graph, &derive_graph(&graph, self.one_mode(derived)?.as_ref())?, Purpose::Functions)?;
                if !is_linear_but_for_samples(&graph, &system, SYMBOLIC_BUDGET) {
                    return Ok((graph, system));
                }
                At::Initial
            }
            // Only the closed loop has the cycle, so it is opened after it is averaged.
            Some(At::Periodic) => {
                let is_opened = function == LoopFunction::Gain;
                let closed = if is_opened { derived.graph().cut(LoopFunction::Complementary)? } else { graph.clone() };
                let averaged = self.averaged(&closed, &derive_graph(&closed, None)?, Purpose::Functions, work)?;
                return Ok((graph, if is_opened { open_loop(&averaged)? } else { averaged }));
            }
            Some(at) => at,
        };
        let Located { in_mode, values, .. } = self.locate(derived, at, &[], work)?;
        let closed = in_mode.as_ref().unwrap_or(derived.system());
        let system = derive_graph(&graph, closed.mode.as_ref())?;
        let mut values = carried_point(closed, &values, at, &system);
        if function != LoopFunction::Gain {
            values.extend(system.inputs.last().map(|injected| (injected.symbols[0], 0.0)));
        }
        let (linear, warnings) = small_signal(&graph, &system, self.states, at, values)?;
        work.report_new(warnings);
        Ok((graph, linear))
    }

    /// The one that is named, or else the only one that a run takes.
    pub(crate) fn one_mode(&self, derived: &Derived) -> Result<Option<Mode>, Diagnostic> {
        self.named_mode(derived)?.map_or_else(|| derived.only_mode(), |mode| Ok(Some(mode)))
    }

    fn named_mode(&self, derived: &Derived) -> Result<Option<Mode>, Diagnostic> {
        self.mode.as_deref().map(|text| derived.graph().read_mode(text)).transpose()
    }

    fn checked_point(&self, derived: &Derived, inputs: &[String]) -> Result<Option<At>, Diagnostic> {
        let refusal = |message| Err(Diagnostic::error(Code::Unsupported, message));
        match self.point() {
            Some(at) if at != At::Steady && !self.want.is_empty() => {
                refusal(text![OptionId::Want, " finds a steady state, and no other operating point"])
            }
            Some(At::Periodic) if self.mode.is_some() => refusal("the average over a cycle is of no one mode".into()),
            Some(At::Initial | At::Steady)
                if self.mode.is_none()
                    && let Some(switch) = derived.periodic_switch(inputs) =>
            {
                let message = format!("{switch} switches periodically, so no one point stands for the model");
                Err(Diagnostic::error(Code::Nonlinear, message)
                    .with_hint(text![Choice::PeriodicPoint, " takes the average over its cycle"]))
            }
            at => Ok(at),
        }
    }

    fn whole(&self, graph: &Graph, system: &System, purpose: Purpose) -> Result<AnalysisSystem, Faults> {
        if purpose != Purpose::Equations {
            require_fixed_delays(graph, system)?;
        }
        Ok(match self.states {
            States::Energy => system.into(),
            States::Power => power_states(graph, system)?.into(),
        })
    }

    fn locate(&self, derived: &Derived, at: At, inputs: &[String], work: &mut Work) -> Result<Located, Faults> {
        if !self.want.is_empty() {
            return self.trimmed(derived, inputs);
        }
        let graph = derived.graph();
        let mode = self.named_mode(derived)?;
        let mut settings = Settings::default();
        if let At::Time(time) = at {
            require("the time of an operating point", [time], 0.0..=1e90)?;
            settings = Settings { period: self.period, ..Settings::from_model(&derived.simulation)? };
        }
        match operating_point(graph, derived.system(), (at, mode.as_ref()), &settings) {
            Ok(point) => {
                work.report_new(point.warnings);
                Ok(Located { in_mode: point.in_mode, values: point.values, found: Vec::new() })
            }
            Err(fault) if fault.code == Code::MissingValue && (mode.is_some() || graph.switched.is_empty()) => {
                Ok(Located { in_mode: mode.map(|mode| derive_mode(graph, &mode)).transpose()?, ..Located::default() })
            }
            Err(fault) => Err((*fault).into()),
        }
    }

    fn averaged(
        &self,
        graph: &Graph,
        system: &System,
        purpose: Purpose,
        work: &mut Work,
    ) -> Result<AnalysisSystem, Faults> {
        require("a period", self.period, 1e-90..=1e90)?;
        let (cycle, warnings) = cycle_response(graph, system, self.period).map_err(|fault| *fault)?;
        let modes = cycle
            .intervals
            .iter()
            .map(|interval| interval.mode.as_ref().map(|mode| derive_mode(graph, mode)).transpose());
        let modes: Vec<Option<System>> = modes.collect::<Result<_, _>>()?;
        let modes = Vec::from_iter(modes.iter().map(|mode| mode.as_ref().unwrap_or(system)));
        let (averaged, doubts) = about_cycle(graph, (system, &modes), &cycle, (self.states, purpose))?;
        work.report_new(warnings.into_iter().chain(doubts));
        Ok(averaged)
    }
}
