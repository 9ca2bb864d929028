//! A model's causality and structure.

use std::sync::Arc;

use halfarrow_analysis::explanation::{Explanation, NO_STATE, Passivities, explain};
use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_core::system::Integral;
use halfarrow_draw::plain::{harmless, table};
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use halfarrow_model::text::Text;
use serde::{Deserialize, Serialize};

use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Faults, Job, Readable, Work};
use crate::modes::VisitedMode;
use crate::teaching::{StrokeRule, StrokeStep, stroke_steps};

/// Assigns causality, lists the states, explains dependent stores and algebraic loops, and says what is passive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// Whether to give the strokes in the order in which they are placed, each with its rule.
    pub explain: bool,
    /// That of the ideal switches, as in `S=on,D=off`. With `None`, the first that a run takes.
    pub mode: Option<String>,
}

pub struct CheckAnswer {
    derived: Arc<Derived>,
    name: Option<String>,
    is_sound: bool,
    modes: Vec<VisitedMode>,
    steps: Option<Vec<StrokeStep>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckRecord {
    /// `None` if the model has an error.
    #[serde(flatten)]
    pub structure: Option<Structure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<PlacedStroke>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Structure {
    /// That of the ideal switches, in which the rest holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// Those that a run takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<VisitedMode>,
    pub order: usize,
    pub states: Vec<String>,
    /// The variables of the stores in derivative causality.
    pub dependent: Vec<String>,
    /// The elements of each algebraic loop.
    pub loops: Vec<Vec<String>>,
    pub bonds: Vec<StrokedBond>,
    pub passivity: Passivities,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StrokedBond {
    pub from: String,
    pub to: String,
    /// The end that is given the effort.
    pub stroke: Option<String>,
}

/// One step of the sequential procedure. Bonds go by their numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlacedStroke {
    pub bond: usize,
    pub stroke: String,
    pub rule: StrokeRule,
    /// Whose rule it is.
    pub element: String,
    /// The earlier strokes that left no other way.
    pub because: Vec<usize>,
    pub text: String,
}

impl Job for Check {
    type Answer = CheckAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<CheckAnswer, Faults> {
        let solved = work.solve(model, &[]);
        let is_sound = solved.is_ok();
        // The steps show how a conflict comes about, so they are given for that too.
        let mut derived = if self.explain { model.derive(&[]) } else { solved? };
        let mut modes = Vec::new();
        if is_sound {
            modes.extend(
                derived
                    .visited_modes()
                    .iter()
                    .map(|(mode, share)| VisitedMode { mode: derived.graph().mode_text(mode), share: *share }),
            );
            derived = derived.in_named_mode(self.mode.as_deref(), work)?;
        }
        let steps = self.explain.then(|| stroke_steps(derived.graph(), &derived.analysis.causality));
        Ok(CheckAnswer { derived, name: model.model().name.clone(), is_sound, modes, steps })
    }
}

impl CheckAnswer {
    /// `None` if the model has an error.
    pub fn explanation(&self) -> Option<Explanation> {
        let derived = &self.derived;
        self.is_sound.then(|| explain(derived.graph(), &derived.analysis.units, derived.system()))
    }

    fn mode(&self) -> Option<String> {
        Some(self.derived.graph().mode_text(self.derived.system().mode.as_ref()?))
    }

    fn modes_text(&self) -> String {
        let shown = self.mode();
        let row = |visited: &VisitedMode| {
            let share = visited.share.map(|share| format!("{:.1} % of a run", 100.0 * share));
            let mark = if shown.as_ref() == Some(&visited.mode) { "shown here" } else { "" };
            [visited.mode.clone(), share.unwrap_or_default(), mark.to_owned()]
        };
        let unvisited = shown.clone().filter(|shown| self.modes.iter().all(|visited| visited.mode != *shown));
        table(&Vec::from_iter(
            self.modes.iter().chain(&unvisited.map(|mode| VisitedMode { mode, share: None })).map(row),
        ))
    }

    fn structure(&self) -> Structure {
        let graph = self.derived.graph();
        let system = self.derived.system();
        let variable = |integral: &Integral| system.arena.name(integral.symbol).to_owned();
        let element = |id: ElementId| graph[id].name.clone();
        let bonds = graph.bonds.iter().zip(&self.derived.analysis.causality.strokes).map(|(bond, stroke)| {
            StrokedBond { from: element(bond.from), to: element(bond.to), stroke: stroke.map(element) }
        });
        Structure {
            mode: self.mode(),
            modes: self.modes.clone(),
            order: system.order,
            states: system.states().iter().map(variable).collect(),
            dependent: system.dependent_stores().map(variable).collect(),
            loops: system.loops.iter().map(|members| members.iter().copied().map(element).collect()).collect(),
            bonds: bonds.collect(),
            passivity: Passivities::of(graph),
        }
    }

    fn structure_text(
        &self,
        Explanation { headline, states, inputs, paragraphs }: Explanation,
        spelling: Spelling,
    ) -> String {
        let name = self.name.as_deref().filter(|name| !name.trim().is_empty());
        let opening = format!("{}{headline}\n", name.map(|name| format!("{}: ", harmless(name))).unwrap_or_default());
        let states = if states.is_empty() { format!("  {NO_STATE}\n") } else { table(&states) };
        let indented = |sentences: Vec<Text>| {
            sentences.iter().map(|sentence| format!("  {}\n", sentence.spelt(spelling))).collect()
        };
        let sections = [("Modes", self.modes_text()), ("States", states), ("Inputs", table(&inputs))]
            .into_iter()
            .chain(paragraphs.map(|(heading, sentences)| (heading, indented(sentences))))
            .chain([("Causality (the stroke | is at the end that is given the effort)", self.strokes_text())]);
        let sections = sections.filter(|(_, body)| !body.is_empty());
        sections.fold(opening, |text, (heading, body)| format!("{text}\n{heading}\n{body}"))
    }

    fn strokes_text(&self) -> String {
        let graph = self.derived.graph();
        let rows = graph.bonds.iter().zip(&self.derived.analysis.causality.strokes).map(|(bond, stroke)| {
            let arrow = match stroke {
                Some(end) if *end == bond.to => " ──⇀|",
                Some(_) => "|──⇀ ",
                None => " ──⇀ ",
            };
            [bond.number.to_string(), graph[bond.from].name.clone(), arrow.to_owned(), graph[bond.to].name.clone()]
        });
        table(&Vec::from_iter(rows))
    }
}

impl Answer for CheckAnswer {
    type Record = CheckRecord;

    fn into_record(self, _: Spelling) -> Result<CheckRecord, Diagnostic> {
        let structure = self.is_sound.then(|| self.structure());
        let graph = self.derived.graph();
        let steps = self.steps.map(|steps| steps.into_iter().map(|step| placed(graph, step)).collect());
        Ok(CheckRecord { structure, steps })
    }
}

impl Readable for CheckAnswer {
    fn text(&self, spelling: Spelling) -> String {
        let mut text = self.explanation().map(|found| self.structure_text(found, spelling)).unwrap_or_default();
        if let Some(steps) = &self.steps {
            text += "\nThe strokes, in order\n";
            text.extend(steps.iter().zip(1..).map(|(step, number)| format!("{number:>4}. {}\n", step.text)));
        }
        text
    }
}

fn placed(graph: &Graph, step: StrokeStep) -> PlacedStroke {
    PlacedStroke {
        bond: graph[step.bond].number,
        stroke: graph[step.stroke].name.clone(),
        rule: step.rule,
        element: graph[step.element].name.clone(),
        because: step.because.iter().map(|&bond| graph[bond].number).collect(),
        text: step.text,
    }
}
