//! The energy audit of a run.

mod pictures;
mod record;

use std::io;
use std::sync::Arc;

use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_draw::plain::table;
use halfarrow_exchange::spreadsheet::write_audit;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling, did_you_mean, nearest};
use halfarrow_model::text::OptionId;
use halfarrow_model::{Model, text};
use halfarrow_sim::{Audit, Run, Settings, rounded};
use halfarrow_symbolic::normal_name;
pub use pictures::EnergyPicture;
pub use record::{ElementEnergy, EnergyHistory, EnergyRecord};
use serde::{Deserialize, Serialize};

use super::methods::{MethodsAnswer, solve_for_audit};
use super::running::{detailed_run, first_run};
use crate::balance::{EnergySnapshot, Sankey, activity_rows, audit_text, ranking};
use crate::compiled::{Compiled, Derived};
use crate::job::{Faults, Job, POSITIVE, Readable, Tabular, Work, require};
use crate::options::RunOptions;

/// Runs the model, and gives where the energy came from and went, and whether it balances. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Energy {
    /// The largest residual that passes, as a fraction of the largest swing in any element's energy. It is 0.001 by default.
    pub tolerance: Option<f64>,
    /// Two elements, to give what went into the second over what came out of the first.
    pub efficiency: Option<[String; 2]>,
    /// Whether to give the totals and each element's energy at every row.
    pub history: bool,
    /// Two times, to give where the energy came from and went between them. The Sankey diagram and the efficiency are then of that.
    pub between: Option<[f64; 2]>,
    /// Whether to rank the stores and resistors by the integral of their absolute power.
    pub activity: bool,
    /// Whether to compare the fixed-step methods too.
    pub methods: bool,
    /// What the picture shows. With none, the balance, the Sankey diagram and what the other options ask for.
    pub pictures: Vec<EnergyPicture>,
    /// The time of the picture of power. By default it is the end, or a livelier time if all is at rest by then.
    pub power_at: Option<f64>,
    /// Whether the picture is wanted, which takes a second run.
    pub draws: bool,
    pub run: RunOptions,
}

pub struct EnergyAnswer {
    pub audit: Audit,
    /// Of the interval, or else of the whole run.
    pub sankey: Sankey,
    pub derived: Arc<Derived>,
    run: Run,
    /// The model and the run to draw.
    drawn: Option<(Arc<Model>, Run)>,
    efficiency: Option<([ElementId; 2], f64)>,
    methods: Option<MethodsAnswer>,
    request: Energy,
}

impl Job for Energy {
    type Answer = EnergyAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<EnergyAnswer, Faults> {
        let times = || self.between.into_iter().flatten().chain(self.power_at);
        require("the audit's tolerance", self.tolerance, POSITIVE)?;
        require("a time", times(), 0.0..=f64::MAX)?;
        let derived = solve_for_audit(model, work)?;
        let graph = derived.graph();
        let pictures = self.chosen_pictures();
        let compares = self.methods || pictures.contains(&EnergyPicture::Methods);
        // The step is then that of the methods, whatever the solver is.
        let settings = if compares { self.run.over(model.simulation())? } else { self.run.settings(model, work)? };
        let ends = match &self.efficiency {
            Some([from, to]) => Some([element(graph, from)?, element(graph, to)?]),
            None => None,
        };
        let settings = Settings {
            audit: true,
            audit_tolerance: self.tolerance.unwrap_or(settings.audit_tolerance),
            points: if self.history { settings.points } else { 2 },
            ..settings
        };
        let mut run = first_run(&derived, &settings, if self.draws { 0.5 } else { 1.0 }, work)?;
        let drawn = (self.draws && run.audit.is_some()).then(|| {
            let settings = Settings { record_bonds: pictures.contains(&EnergyPicture::Power), ..settings.clone() };
            (model.model().clone(), detailed_run(&derived, &settings, &run, work).unwrap_or_else(|| run.clone()))
        });
        let audit = run.audit.take().ok_or(Faults(Vec::new()))?;
        work.report(audit.diagnostics.clone());
        times().try_for_each(|time| within(&run, time))?;
        let [from, to] = match self.between {
            Some([a, b]) => [a.min(b), a.max(b)].map(|time| snapshot(&derived, &settings, &audit, time, work)),
            None => [EnergySnapshot::at_start(&audit), EnergySnapshot::at_end(&run, &audit)].map(Ok),
        };
        let span = [from?, to?];
        let sankey = Sankey::new(graph, &audit, &span[0], &span[1]);
        let methods = compares.then(|| MethodsAnswer::find(&derived, &settings, work));
        let efficiency = ends.and_then(|ends| {
            efficiency(graph, &audit, ends, &span).map(|share| (ends, share)).map_err(|fault| work.report([fault])).ok()
        });
        let request = Self { pictures, ..self.clone() };
        Ok(EnergyAnswer { audit, sankey, derived: derived.clone(), run, drawn, efficiency, methods, request })
    }
}

fn within(run: &Run, time: f64) -> Result<(), Diagnostic> {
    let end = run.time.last().copied().unwrap_or(0.0);
    if time <= end {
        return Ok(());
    }
    let message = format!("t = {} s is after the end of the run, at {} s", rounded(time, 6), rounded(end, 6));
    Err(Diagnostic::error(Code::OutOfRange, message).with_hint(text![OptionId::Stop, " makes the run longer"]))
}

/// From a run that ends at that time, so that it need not fall on a row.
fn snapshot(
    derived: &Derived,
    settings: &Settings,
    audit: &Audit,
    time: f64,
    work: &Work,
) -> Result<EnergySnapshot, Faults> {
    if time == 0.0 {
        return Ok(EnergySnapshot::at_start(audit));
    }
    let settings = Settings { stop: Some(time), points: 2, ..settings.clone() };
    let run = derived.program().run(&settings, &mut work.progress(1.0, 1.0));
    Ok(EnergySnapshot::at_end(&run, run.audit.as_ref().ok_or_else(|| run.diagnostics.clone())?))
}

fn element(graph: &Graph, name: &str) -> Result<ElementId, Diagnostic> {
    graph.element_ids().find(|&id| graph[id].name == normal_name(name)).ok_or_else(|| {
        let meant = did_you_mean(nearest(name, graph.elements.iter().map(|element| element.name.as_str())));
        Diagnostic::error(
            Code::UnknownName,
            text![OptionId::Efficiency, format!(" names `{name}`, which is not an element{meant}")],
        )
    })
}

fn efficiency(
    graph: &Graph,
    audit: &Audit,
    [from, to]: [ElementId; 2],
    [first, last]: &[EnergySnapshot; 2],
) -> Result<f64, Diagnostic> {
    let gain = |account: usize| last.energies[account] - first.energies[account];
    audit.efficiency([from, to], gain).ok_or_else(|| {
        let (culprit, why) = match [from, to].into_iter().find(|&id| audit.account(id).is_none()) {
            Some(id) => (id, "is not a source, store or resistor in the audit"),
            None => (from, "gave up no energy"),
        };
        let name = &graph[culprit].name;
        Diagnostic::error(Code::MissingValue, format!("there is no efficiency, since `{name}` {why}")).naming([name])
    })
}

/// With the history, which has the totals, their table is left out unless it holds an efficiency.
impl Readable for EnergyAnswer {
    fn text(&self, spelling: Spelling) -> String {
        let Self { audit, request, efficiency, .. } = self;
        let graph = self.derived.graph();
        let parts = [
            (!request.history || efficiency.is_some())
                .then(|| audit_text(graph, &self.run, audit, *efficiency, request.between)),
            request.between.map(|_| self.sankey.text()),
            request.activity.then(|| format!("Activity\n{}", table(&activity_rows(graph, &ranking(audit))))),
            self.methods.as_ref().map(|methods| format!("Under each method\n{}", methods.text(spelling))),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join("\n").replace('−', "-")
    }
}

impl Tabular for EnergyAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        write_audit(out, self.derived.graph(), &self.run.time, &self.audit)
    }
}
