//! The state equations in symbols.

use std::sync::Arc;

use halfarrow_analysis::equations::{Extras, Notation, StateEquations, equations_as_asked};
use halfarrow_analysis::linear::Purpose;
use halfarrow_analysis::printing::{Line, Section};
use halfarrow_analysis::records;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use serde::{Deserialize, Serialize};

use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Faults, Job, Readable, Work};
use crate::options::{Symbols, View, budget};
use crate::teaching::{Derivation, DerivationStep, derivations};

/// Gives the state equations in symbols.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Equations {
    /// Variables, signals or expressions of them, to give as well.
    pub outputs: Vec<String>,
    pub view: View,
    /// Whether to give A, B, C and D, and up to the sixth order their characteristic polynomial.
    pub matrices: bool,
    /// Whether to give the characteristic polynomial, of any order.
    pub characteristic: bool,
    /// Whether to give the stored energy and its rate. Small signals have none.
    pub energy: bool,
    /// Whether to derive each state equation one law at a time. Small signals have no such steps.
    pub explain: bool,
    pub symbols: Symbols,
}

/// The equations of this many modes are shown.
const MAX_MODES: usize = 16;

struct EquationSet {
    equations: StateEquations,
    derivations: Option<Vec<Derivation>>,
}

pub struct EquationsAnswer {
    /// With switches and no mode chosen, those of the first mode that a run takes.
    pub equations: StateEquations,
    pub derived: Arc<Derived>,
    derivations: Option<Vec<Derivation>>,
    other_modes: Vec<EquationSet>,
    notation: Notation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EquationsRecord {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derivations: Option<Vec<StateDerivation>>,
    #[serde(flatten)]
    pub equations: records::Equations,
    /// With switches and no mode chosen, the equations of the other modes that a run takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_modes: Vec<EquationsRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateDerivation {
    pub state: String,
    pub steps: Vec<AppliedLaw>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AppliedLaw {
    pub text: String,
    pub laws: Vec<String>,
    /// The state equation so far.
    pub equation: Option<String>,
    pub elements: Vec<String>,
    /// By number.
    pub bonds: Vec<usize>,
}

impl Job for Equations {
    type Answer = EquationsAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<EquationsAnswer, Faults> {
        let derived = work.solve(model, &self.outputs)?;
        let graph = derived.graph();
        let visited =
            if self.view.mode.is_none() && self.view.point().is_none() { derived.visited_modes() } else { &[] };
        let mut views = Vec::from_iter(
            visited
                .iter()
                .take(MAX_MODES)
                .map(|(mode, _)| View { mode: Some(graph.mode_text(mode)), ..self.view.clone() }),
        );
        if views.is_empty() {
            views.push(self.view.clone());
        }
        work.report((visited.len() > MAX_MODES).then(|| {
            let message = format!("a run takes {} modes, and only the first {MAX_MODES} are shown", visited.len());
            Diagnostic::warning(Code::Limit, message).with_hint(text!["choose another with ", OptionId::Mode])
        }));
        let mut sets = views.iter().map(|view| self.in_view(&derived, view, work)).collect::<Result<Vec<_>, _>>()?;
        let EquationSet { equations, derivations } = sets.remove(0);
        Ok(EquationsAnswer {
            equations,
            derived: derived.clone(),
            derivations,
            other_modes: sets,
            notation: self.symbols.notation(),
        })
    }
}

impl Equations {
    fn in_view(&self, derived: &Derived, view: &View, work: &mut Work) -> Result<EquationSet, Faults> {
        let Self { symbols, matrices, characteristic, .. } = self;
        let graph = derived.graph();
        let purpose =
            if *matrices || *characteristic || symbols.routh { Purpose::Matrices } else { Purpose::Equations };
        let system = symbols.kept(derived.graph(), view.system(derived, (&[], purpose), work)?, &[], work)?;
        let is_whole = view.point().is_none();
        let energy = self.energy && is_whole;
        let extras = Extras { matrices: *matrices, characteristic: *characteristic, routh: symbols.routh, energy };
        let pade_order = symbols.checked_pade_order()?;
        let (equations, warning) = equations_as_asked(graph, &system, extras, pade_order, budget(symbols.budget))?;
        work.report_new(warning);
        Ok(EquationSet {
            equations,
            derivations: (self.explain && is_whole).then(|| derivations(graph, system.mode.as_ref())),
        })
    }
}

impl EquationsAnswer {
    /// Those of each mode in turn.
    pub fn sections(&self, notation: Notation) -> Vec<Section> {
        let others = self.other_modes.iter().map(|set| &set.equations);
        [&self.equations].into_iter().chain(others).flat_map(|equations| equations.sections(notation)).collect()
    }
}

impl Answer for EquationsAnswer {
    type Record = EquationsRecord;

    fn into_record(self, _: Spelling) -> Result<EquationsRecord, Diagnostic> {
        let graph = self.derived.graph();
        let step = |step: &DerivationStep| AppliedLaw {
            text: step.text.clone(),
            laws: step.laws(self.notation).iter().map(Line::to_string).collect(),
            equation: step.so_far(self.notation).map(Line::to_string),
            elements: step.elements.iter().map(|&id| graph[id].name.clone()).collect(),
            bonds: step.bonds.iter().map(|&id| graph[id].number).collect(),
        };
        let derivation = |Derivation { state, steps }: &Derivation| StateDerivation {
            state: state.clone(),
            steps: steps.iter().map(step).collect(),
        };
        let record = |equations: &StateEquations, derivations: &Option<Vec<Derivation>>| {
            let derivations = derivations.as_ref().map(|all| all.iter().map(derivation).collect());
            Ok::<_, Diagnostic>(EquationsRecord {
                derivations,
                equations: equations.record(self.notation)?,
                other_modes: vec![],
            })
        };
        let other_modes =
            self.other_modes.iter().map(|set| record(&set.equations, &set.derivations)).collect::<Result<_, _>>()?;
        Ok(EquationsRecord { other_modes, ..record(&self.equations, &self.derivations)? })
    }
}

impl Readable for EquationsAnswer {
    fn text(&self, _: Spelling) -> String {
        let text = |equations: &StateEquations, derivations: &Option<Vec<Derivation>>| -> String {
            let steps = derivations.iter().flatten().map(|derivation| derivation.printed(self.notation) + "\n");
            steps.chain([if self.notation == Notation::Latex { equations.latex() } else { equations.text() }]).collect()
        };
        let others = self.other_modes.iter().map(|set| text(&set.equations, &set.derivations));
        Vec::from_iter([text(&self.equations, &self.derivations)].into_iter().chain(others)).join("\n")
    }
}
