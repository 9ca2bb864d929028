//! The equations that the runs of a study share.

use halfarrow_core::graph::{self, Graph, ParameterId, Term, build_graph};
use halfarrow_core::system::RunSystem;
use halfarrow_core::units::{Units, infer_units};
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::diagnostic::{Diagnostic, excerpt};

use super::constants::Constants;
use super::values::{Target, check_unit, label_factors, unit_named, with_values};
use super::{Cases, Faults, Label, Study};
use crate::measure::Amount;
use crate::{Program, Progress, Run, Settings};

pub struct Shared<'a> {
    study: &'a Study<'a>,
    factors: Vec<Label>,
    graph: Graph,
    units: Units,
    system: RunSystem,
    warnings: Vec<Diagnostic>,
    /// Indexed by factor.
    parameters: Vec<ParameterId>,
    /// How many of the parameters are the model's. The others stand for inputs.
    model_parameters: usize,
    /// The values at which the equations were derived.
    base: Vec<f64>,
}

pub struct Runner<'a> {
    shared: &'a Shared<'a>,
    program: Program<'a>,
    /// `None` if every case needs equations of its own.
    constants: Option<Constants>,
}

impl<'a> Shared<'a> {
    /// Also gives the factors the model's units.
    pub fn derive(study: &'a Study<'a>, cases: &mut Cases) -> Result<Self, Faults> {
        let outputs = study.outputs();
        let varying = study.model.varying(cases.names());
        let (mut graph, faults) = build_graph(&varying, &outputs);
        if faults.iter().any(Diagnostic::is_error) {
            return Err(faults);
        }
        let (units, _) = infer_units(&mut graph);
        let written = label_factors(study.model, &graph, &units, cases)?;
        // The file's own values may be missing, or degenerate. So may the typical ones, by chance, so some cases are
        // tried too.
        let factors = &written;
        let others = [0, cases.len() / 3, cases.len() - 1].into_iter().filter(|_| cases.len() > 1);
        let mut first_faults = None;
        for base in [cases.typical()].into_iter().chain(others.map(|case| cases.row(case).to_vec())) {
            let model = with_values(&varying, factors, &base)?;
            let Analysis { graph, units, system, diagnostics, .. } = analyse(&model, &outputs);
            let Some(system) = system.map(|system| system.for_runs().clone()) else {
                first_faults.get_or_insert(diagnostics);
                continue;
            };
            let model_parameters = graph.parameters.len();
            let mut varied_inputs = Vec::new();
            let mut parameters = Vec::new();
            for factor in factors {
                parameters.push(match Target::find(&model, &graph, &factor.name)? {
                    Target::Parameter(id) => id,
                    Target::Input(id) => {
                        varied_inputs.push(id);
                        ParameterId(model_parameters + varied_inputs.len() - 1)
                    }
                });
            }
            let (graph, system) = system.with_inputs_as_parameters(&graph, &varied_inputs);
            let factors = factors.clone();
            let warnings = diagnostics;
            let shared = Self { study, factors, graph, units, system, warnings, parameters, model_parameters, base };
            return shared.check_options().map(|()| shared);
        }
        Err(first_faults.unwrap_or_default())
    }

    pub fn compile(&self) -> Runner<'_> {
        let program = Program::measuring(&self.graph, &self.system, self.study.measures);
        Runner {
            shared: self,
            program,
            constants: (!self.varies_checked_keys())
                .then(|| Constants::new(&self.system, self.model_parameters, &self.parameters, &self.base)),
        }
    }

    /// Indexed by measure.
    pub fn labels(&self) -> Vec<Label> {
        let label = |measure: &crate::Measure| Label {
            name: measure.name.clone(),
            unit: measure.unit(self.unit_of(&measure.output)),
        };
        self.study.measures.iter().map(label).collect()
    }

    fn unit_of(&self, expression: &str) -> Option<String> {
        self.units.of_output(self.graph.outputs.iter().position(|output| output.name == expression)?)
    }

    /// Checks the units of the measures' targets and times.
    fn check_options(&self) -> Result<(), Faults> {
        for measure in self.study.measures {
            for (key, amount) in measure.amounts() {
                let given = match amount {
                    Amount::Number(_, unit) => unit.clone(),
                    Amount::Expression(text) => self.unit_of(text).as_deref().and_then(unit_named),
                };
                let (what, expected) = match key {
                    "target" => (format!("`{}`", excerpt(&measure.output)), self.unit_of(&measure.output)),
                    "band" => continue,
                    _ => (format!("the window of {}", measure.quoted()), Some("s".into())),
                };
                check_unit(&what, expected.as_deref(), &format!("`{key}=`"), given.as_ref())?;
            }
        }
        Ok(())
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Whether a factor reaches one of the times or limits of a block that only the derivation checks.
    fn varies_checked_keys(&self) -> bool {
        let mut is_varied = vec![false; self.graph.parameters.len()];
        self.parameters.iter().for_each(|id| is_varied[id.0] = true);
        let reads = |formula: &graph::Formula, is_varied: &[bool]| {
            formula.leaves().any(|term| matches!(term, Term::Parameter(id) if is_varied[id.0]))
        };
        for (at, parameter) in self.graph.parameters.iter().enumerate() {
            is_varied[at] |= parameter.value.as_ref().is_some_and(|value| reads(value, &is_varied));
        }
        let mut checked = self.graph.signals.iter().flat_map(|signal| signal.block.checked_constants());
        checked.any(|formula| reads(formula, &is_varied))
    }
}

impl Runner<'_> {
    /// Also returns whether the case needed equations of its own.
    pub fn run(&self, values: &[f64], settings: &Settings, progress: Progress) -> (Run, bool) {
        let Shared { study, factors, parameters, .. } = self.shared;
        if self.constants.as_ref().is_some_and(|constants| constants.are_ordinary(values)) {
            let parameters = parameters.iter().copied().zip(values.iter().copied()).collect();
            return (self.program.run(&Settings { parameters, ..settings.clone() }, progress), false);
        }
        let run = match with_values(study.model, factors, values).map(|model| analyse(&model, &study.outputs())) {
            Ok(Analysis { graph, system: Some(system), .. }) => {
                Program::measuring(&graph, system.for_runs(), study.measures).run(settings, progress)
            }
            Ok(Analysis { diagnostics, .. }) | Err(diagnostics) => Run { diagnostics, ..Run::default() },
        };
        (run, true)
    }
}
