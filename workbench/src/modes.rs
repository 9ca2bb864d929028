//! The modes of a model's ideal switches that are worth showing.

use std::sync::Arc;

use halfarrow_analysis::linear::periodic_switch;
use halfarrow_core::graph::{Graph, Mode};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::{Choice, OptionId};
use halfarrow_sim::{Run, Settings};
use serde::{Deserialize, Serialize};

use crate::compiled::Derived;
use crate::job::{Faults, Work};

/// The run that finds the modes ends after this many steps, which take well under a second.
const MAX_STEPS: usize = 100_000;
/// A model that cannot be run has all its modes listed, if it has no more than this.
const MAX_UNVISITED: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VisitedMode {
    /// As in `S=on,D=off`.
    pub mode: String,
    /// Its share of a run. `None` if the model cannot be run.
    pub share: Option<f64>,
}

impl VisitedMode {
    pub fn all_of(run: &Run) -> Vec<Self> {
        let Some(graph) = &run.modes.graph else { return vec![] };
        shares(run).into_iter().map(|(mode, share)| Self { mode: graph.mode_text(&mode), share }).collect()
    }
}

impl Derived {
    /// Those of a run with the model's own settings, in the order in which it meets them, each with its share of the
    /// time. There are none only if the model has no switch.
    pub fn visited_modes(&self) -> &[(Mode, Option<f64>)] {
        self.visited.get_or_init(|| {
            if self.graph().switched.is_empty() {
                return vec![];
            }
            let settings = Settings::from_model(&self.simulation).unwrap_or_default();
            let settings =
                Settings { points: 2, adds_rows: false, is_checked: false, max_events: MAX_STEPS, ..settings };
            let run = self.program().run(&settings, &mut |_| true);
            let has_the_switches =
                run.modes.graph.as_ref().is_some_and(|graph| graph.switched == self.graph().switched);
            let visited = Some(shares(&run)).filter(|visited| has_the_switches && !visited.is_empty());
            visited.unwrap_or_else(|| self.possible_modes().into_iter().map(|mode| (mode, None)).collect())
        })
    }

    /// What to call a switch that a periodic waveform drives, on a path from one of `inputs`.
    pub(crate) fn periodic_switch(&self, inputs: &[String]) -> Option<String> {
        periodic_switch(self.graph(), self.system(), inputs, || self.visited_modes().len() > 1)
    }

    /// Those that have equations, and short no source.
    fn possible_modes(&self) -> Vec<Mode> {
        let mut modes = all_modes(self.graph()).unwrap_or_default();
        modes.retain(|mode| {
            halfarrow_core::derive_mode(self.graph(), mode)
                .is_ok_and(|system| system.for_runs().switching().misfits.is_empty())
        });
        if modes.is_empty() { vec![self.graph().first_mode()] } else { modes }
    }

    /// `None` if the model has no switch. It is an error if a run is in more than one mode.
    pub(crate) fn only_mode(&self) -> Result<Option<Mode>, Diagnostic> {
        match self.visited_modes() {
            _ if !self.system().lacks_a_mode() => Ok(None),
            [(only, _)] => Ok(Some(only.clone())),
            several => {
                let texts = Vec::from_iter(several.iter().map(|(mode, _)| self.graph().mode_text(mode)));
                let message =
                    format!("the switches give the model other equations in each of its modes: {}", listed(&texts));
                let hint = text![
                    "choose one, as with ",
                    OptionId::Mode.with(&texts[0]),
                    ", or average a cycle with ",
                    Choice::PeriodicPoint
                ];
                Err(Diagnostic::error(Code::Nonlinear, message).with_hint(hint))
            }
        }
    }

    /// The mode that is named, or else the first that a run takes. With no switches it is the model itself.
    pub(crate) fn in_named_mode(self: &Arc<Self>, name: Option<&str>, work: &mut Work) -> Result<Arc<Self>, Faults> {
        let named = name.map(|name| self.graph().read_mode(name)).transpose()?;
        match named.or_else(|| Some(self.visited_modes().first()?.0.clone())) {
            Some(mode) => self.in_mode(&mode, work),
            None => Ok(self.clone()),
        }
    }

    /// For analysis, and not to be run.
    pub(crate) fn in_mode(&self, mode: &Mode, work: &mut Work) -> Result<Arc<Self>, Faults> {
        let graph = self.graph();
        let derived = Self::new(self.analysis.in_mode(mode)?, self.simulation.clone());
        work.report(derived.system().for_runs().switching().misfits.iter().map(|misfit| {
            let names = Vec::from_iter(misfit.switches.iter().map(|&switch| graph.switch_name(switch)));
            let message = format!(
                "in the mode `{}`, a source is shorted or blocked by {}",
                graph.mode_text(mode),
                listed(&names)
            );
            Diagnostic::warning(Code::CausalConflict, message)
                .naming(names)
                .with_hint("the mode holds only while that source is zero")
        }));
        Ok(Arc::new(derived))
    }
}

fn shares(run: &Run) -> Vec<(Mode, Option<f64>)> {
    let reached =
        run.modes.changes().next_back().map_or(0.0, |last| last.0).max(run.time.last().copied().unwrap_or(0.0));
    let visited = run.modes.visited(reached);
    let whole: f64 = visited.iter().map(|pair| pair.1).sum();
    visited.into_iter().map(|(mode, time)| (mode.clone(), (whole > 0.0).then_some(time / whole))).collect()
}

fn all_modes(graph: &Graph) -> Option<Vec<Mode>> {
    graph.switches().try_fold(vec![Mode::default()], |so_far, (_, modes)| {
        let longer =
            so_far.iter().flat_map(|mode| (0..modes.all.len()).map(|next| Mode([&mode.0[..], &[next as u8]].concat())));
        Some(Vec::from_iter(longer)).filter(|all| all.len() <= MAX_UNVISITED)
    })
}
