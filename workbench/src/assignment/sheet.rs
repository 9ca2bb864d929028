//! Marks one student's answers against the reference at that student's values.

use std::sync::{Arc, OnceLock};

use halfarrow_core::graph::Graph;
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::Model;
use halfarrow_model::assignment::{Account, Answer, Assignment, Given, Task, TaskKind};
use halfarrow_model::diagnostic::listed;
use halfarrow_model::names::{in_expression, with_names_replaced};

use super::number::Key;
use super::runs::{bounds, first_error};
use super::variants::given_model;
use super::{TaskMark, account_label, placed_strokes};
use crate::compiled::Compiled;
use crate::teaching::{
    Mark, Verdict, Vocabulary, in_reference_terms, mark_equations, mark_graph, mark_strokes, mark_transfer_function,
};

/// A graph with this much credit has all its parts, so work that follows from it is marked on it.
const FOLLOWED: f64 = 0.5;

pub struct Sheet {
    given: Given,
    nominal: Arc<Model>,
    /// With the student's values.
    reference: Arc<Model>,
    compiled: Compiled,
    /// What is on the student's canvas.
    drawn: Model,
    own: OnceLock<Own>,
}

/// The graph that the student drew.
struct Own {
    model: Model,
    /// `None` unless work can be marked on it.
    analysis: Option<Analysis>,
    graph: Graph,
    mark: Mark,
    /// The elements whose laws no program can mark.
    unjudged: Vec<String>,
}

impl Sheet {
    /// For a file of practice, which holds its own reference.
    pub fn of_student(file: &Model) -> Result<Self, String> {
        let given = file.assignment.as_ref().map_or(Given::Graph, |assignment| assignment.given);
        let reference = Arc::new(given_model(file)?);
        let compiled = Compiled::new(reference.clone(), String::new());
        let nominal =
            file.assignment.as_ref().and_then(|it| it.model.clone()).unwrap_or_else(|| Arc::new(file.clone()));
        Ok(Self { given, nominal, reference, compiled, drawn: file.clone(), own: OnceLock::new() })
    }

    /// With no `student`, it has the model's own values.
    pub fn of_lecturer(master: &Model, student: &str) -> Result<Self, String> {
        let assignment = master.assignment.as_deref().cloned().unwrap_or_default();
        let assignment = Some(Arc::new(Assignment { student: student.into(), model: None, ..assignment }));
        Ok(Self::of_student(&Model { assignment, ..master.clone() })?.with_drawing(Model::default()))
    }

    #[must_use]
    pub fn with_drawing(self, drawn: Model) -> Self {
        Self { drawn, own: OnceLock::new(), ..self }
    }

    pub fn reference(&self) -> &Model {
        &self.reference
    }

    pub(super) fn nominal(&self) -> &Model {
        &self.nominal
    }

    pub(super) fn drawn(&self) -> &Model {
        &self.drawn
    }

    pub fn mark(&self, task: &Task, answer: &Answer) -> TaskMark {
        let plain = |mark: Mark| TaskMark::of(vec![mark], &Graph::default());
        let marked = match task.kind {
            _ if answer.given_up && task.kind != TaskKind::Text => {
                Ok(plain(Mark::new(Verdict::Unfinished, "This was given up.")))
            }
            TaskKind::Graph => {
                let mut mark = TaskMark::of(vec![self.own().mark.clone()], &self.own().graph);
                mark.remarks.extend(self.doubt().map(|doubt| (Verdict::Unfinished, format!("Note that {doubt}."))));
                Ok(mark)
            }
            // A model may have no state.
            _ if answer.is_blank() && (task.kind != TaskKind::Equations || self.has_states()) => {
                Ok(plain(Mark::new(Verdict::Unfinished, "There is no answer.")))
            }
            TaskKind::Strokes => self.mark_strokes(answer),
            TaskKind::Equations => self.mark_equations(&answer.text),
            TaskKind::Tf => self.mark_function(task, &answer.text).map(plain),
            TaskKind::Number => self.number(task).map(|key| plain(key.mark(&answer.text))),
            TaskKind::Energy => self.mark_energies(task, answer),
            TaskKind::Design => self.mark_design(task, answer),
            TaskKind::Choice => {
                Ok(plain(match answer.text.trim().parse::<usize>().ok().filter(|&it| Some(it) == task.right) {
                    Some(_) => Mark::new(Verdict::Right, "Right."),
                    None => Mark::new(Verdict::Wrong, format!("Choice {} is not the right one.", answer.text.trim())),
                }))
            }
            TaskKind::Text => Ok(plain(Mark::new(Verdict::Unmarked, "An answer in words is for a person to read."))),
        };
        marked.unwrap_or_else(|why| TaskMark { fault: Some(why.clone()), ..plain(Mark::unread(&why, None)) })
    }

    /// The right answer where that is short, or why the task cannot be marked.
    pub fn key(&self, task: &Task) -> Result<Option<String>, String> {
        let analysis = self.solved(&[])?;
        let is_asked =
            !task.text.trim().is_empty() || !matches!(task.kind, TaskKind::Number | TaskKind::Choice | TaskKind::Text);
        let unmarked = |mark: Mark| if mark.verdict == Verdict::Unmarked { Err(mark.cause()) } else { Ok(None) };
        let key = match task.kind {
            TaskKind::Graph if self.given == Given::Graph => Err("the graph is given, so there is none to draw".into()),
            TaskKind::Graph => {
                unmarked(mark_graph(&self.reference, &Model { schematic: None, ..Model::clone(&self.reference) }))
            }
            TaskKind::Strokes | TaskKind::Equations if !analysis.graph.switched.is_empty() => {
                Err("the switches give the model other strokes and equations in each of its modes".into())
            }
            TaskKind::Strokes | TaskKind::Equations | TaskKind::Text => Ok(None),
            TaskKind::Tf => unmarked(self.mark_function(task, "1")?),
            TaskKind::Number => Ok(Some(self.number(task)?.number.text())),
            TaskKind::Energy => {
                let row = |(name, (account, key)): (String, (Account, Key))| {
                    format!("{}: {}", account_label(&name, account), key.number.text())
                };
                Ok(Some(Vec::from_iter(self.energies(task)?.into_iter().map(row)).join("; ")))
            }
            TaskKind::Design if task.free.is_empty() || task.require.is_empty() => {
                Err("it needs a parameter and a requirement".into())
            }
            TaskKind::Design => {
                let lowest =
                    Vec::from_iter(bounds(task)?.into_iter().map(|it| (it.factor.name, format!("{:e}", it.low))));
                self.case(task, &lowest).map(drop)?;
                self.requirements(task, &[]).map(|_| None)
            }
            TaskKind::Choice => {
                let right = task.right.and_then(|number| task.choices.get(number.checked_sub(1)?));
                right.map(|choice| Some(choice.clone())).ok_or("none of its choices is the right one".into())
            }
        }?;
        if is_asked { Ok(key) } else { Err("it has no question".into()) }
    }

    /// What a person must still look at in the student's graph.
    pub(super) fn doubt(&self) -> Option<String> {
        let own = Some(self).filter(|sheet| sheet.given != Given::Graph)?.own();
        (!own.unjudged.is_empty()).then(|| format!("what modulates {} is not checked", listed(&own.unjudged)))
    }

    fn solved(&self, outputs: &[String]) -> Result<Arc<Analysis>, String> {
        let analysis = self.compiled.derive(outputs).analysis.clone();
        first_error(&analysis.diagnostics).map_or(Ok(analysis), Err)
    }

    fn has_states(&self) -> bool {
        self.solved(&[]).is_ok_and(|analysis| analysis.system.iter().any(|system| system.order > 0))
    }

    fn own(&self) -> &Own {
        self.own.get_or_init(|| {
            let mark = match self.drawn.schematic.as_ref().is_some_and(|schematic| !schematic.has_own_graph) {
                true => Mark::unread("the graph comes from a schematic, and was not drawn", None),
                false => mark_graph(&self.reference, &self.drawn),
            };
            let (model, unjudged) = in_reference_terms(&self.reference, &self.drawn);
            let analysis = (mark.credit >= FOLLOWED).then(|| analyse(&model, &[])).filter(|it| it.system.is_some());
            Own { graph: halfarrow_core::graph::build_graph(&model, &[]).0, model, analysis, mark, unjudged }
        })
    }

    /// The model and the graph that the student's strokes and bond numbers belong to.
    pub fn drawing(&self) -> (&Model, Graph) {
        match self.given {
            Given::Graph => (&self.reference, self.compiled.derive(&[]).graph().clone()),
            _ => (&self.own().model, self.own().graph.clone()),
        }
    }

    fn mark_strokes(&self, answer: &Answer) -> Result<TaskMark, String> {
        let on = |analysis: &Analysis| {
            let Analysis { graph, system, causality, .. } = analysis;
            let mark = |system| mark_strokes(graph, system, causality, &placed_strokes(graph, &answer.strokes));
            TaskMark::of(Vec::from_iter(system.as_ref().map(mark)), graph)
        };
        if self.given == Given::Graph {
            return Ok(on(&*self.solved(&[])?));
        }
        Ok(match &self.own().analysis {
            Some(analysis) => self.followed(on(analysis)),
            None => TaskMark::of(
                vec![Mark::new(Verdict::Unfinished, "Strokes are marked on a graph that has all its parts.")],
                &Graph::default(),
            ),
        })
    }

    /// They may be those of the student's graph or of the reference, which has other numbers on its bonds.
    fn mark_equations(&self, text: &str) -> Result<TaskMark, String> {
        let on = |model: &Model, analysis: &Analysis| {
            let marks = analysis.system.as_ref().map(|system| mark_equations(model, &analysis.graph, system, text));
            TaskMark::of(marks.map_or(Vec::new(), |(lines, whole)| [vec![whole], lines].concat()), &analysis.graph)
        };
        let of_reference = || Ok::<_, String>(on(&self.reference, &*self.solved(&[])?));
        if self.given == Given::Graph {
            return of_reference();
        }
        let own = self.own().analysis.as_ref().map(|analysis| self.followed(on(&self.own().model, analysis)));
        if let Some(own) = own.clone().filter(|own| own.credit == 1.0) {
            return Ok(own);
        }
        let other = TaskMark { elements: Vec::new(), bonds: Vec::new(), ..of_reference()? };
        Ok(own.filter(|own| own.credit >= other.credit).unwrap_or(other))
    }

    /// One slip in the graph costs its marks once.
    fn followed(&self, mut mark: TaskMark) -> TaskMark {
        if self.own().mark.verdict != Verdict::Right {
            mark.remarks.push((Verdict::Unfinished, "This is marked on your own graph, which is not right.".into()));
        }
        mark
    }

    fn mark_function(&self, task: &Task, text: &str) -> Result<Mark, String> {
        if task.input.is_empty() || task.output.is_empty() {
            return Err("it needs an input and an output".into());
        }
        let analysis = self.solved(std::slice::from_ref(&task.output))?;
        let read = |model: &Model, graph: &Graph| {
            Vocabulary::new(model, graph)
                .read_function(text)
                .map(|links| Vec::from_iter(links.into_iter().map(|link| link.meaning)))
        };
        let is_known = |name: &str| analysis.graph.parameters.iter().any(|parameter| parameter.name == name);
        let in_own_names = || {
            let Own { model, graph, .. } = self.own();
            let definition = |name: &str| {
                let value = model.parameters.get(name).filter(|_| !is_known(name))?.value.as_ref()?;
                Some(format!("({})", in_expression(value.text())))
            };
            read(model, graph).map(|links| links.iter().map(|link| with_names_replaced(link, definition)).collect())
        };
        let of_reference = read(&self.reference, &analysis.graph);
        let readings = (self.given != Given::Graph).then(in_own_names).into_iter().chain([of_reference]);
        let mark = |reading: Result<Vec<String>, String>| match (reading, &analysis.system) {
            (Ok(links), Some(system)) => {
                let marks = links
                    .iter()
                    .map(|link| mark_transfer_function(&analysis.graph, system, [&task.input, &task.output], link));
                marks.min_by(|a, b| a.credit.total_cmp(&b.credit)).expect("a text has a link")
            }
            (reading, _) => Mark::unread(&reading.err().unwrap_or_default(), None),
        };
        let rank = |mark: &Mark| (mark.credit, mark.verdict != Verdict::Unmarked);
        Ok(readings
            .map(mark)
            .reduce(|best, next| if rank(&next) > rank(&best) { next } else { best })
            .expect("there is a reading"))
    }
}
