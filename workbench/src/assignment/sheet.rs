//! Marks one student's answers against the reference at that student's values.

use std::sync::{Arc, OnceLock};

use halfarrow_analysis::linear::Values;
use halfarrow_core::graph::{Graph, set_values};
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::assignment::{Account, Answer, Assignment, Given, Task, TaskKind};
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling, listed};
use halfarrow_model::names::{in_expression, with_names_replaced};
use halfarrow_model::words::counted;
use halfarrow_model::{Kind, Model, Value};
use halfarrow_sim::study::{Bounds, Constraint};
use halfarrow_sim::{Part, Solver, parse_duration, parse_time};
use indexmap::IndexMap;

use super::number::{Key, Number, read_number};
use super::variants::given_model;
use super::{account_label, placed_strokes};
use crate::balance::Role;
use crate::compiled::Compiled;
use crate::job::{self, Job};
use crate::jobs::energy::Energy;
use crate::jobs::simulate::Simulate;
use crate::options::RunOptions;
use crate::teaching::{
    Mark, Verdict, Vocabulary, in_reference_terms, mark_equations, mark_graph, mark_strokes, mark_transfer_function,
};

/// A graph with this much credit has all its parts, so work that follows from it is marked on it.
const FOLLOWED: f64 = 0.5;
/// An energy may be off by this part of the largest that is asked for, however small it is itself.
const ENERGY_FLOOR: f64 = 0.002;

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

#[derive(Clone, Debug, PartialEq)]
pub struct TaskMark {
    /// From 0 to 1.
    pub credit: f64,
    /// The verdict on the whole answer, and then any on its parts.
    pub remarks: Vec<(Verdict, String)>,
    /// Where on the student's canvas to look, by name and by the bond's number.
    pub elements: Vec<String>,
    pub bonds: Vec<usize>,
    /// Why the reference gives no answer, which is not the student's fault.
    pub fault: Option<String>,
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

    /// The reference as it is for one task, with further values.
    fn case(&self, task: &Task, more: &[(String, String)]) -> Result<(Compiled, RunOptions), String> {
        let mut model = Model::clone(&self.reference);
        let set = task.set.iter().map(|(name, value)| (name.clone(), value.text().to_owned()));
        let faults = set_values(&mut model, &Vec::from_iter(set.chain(more.iter().cloned())));
        faults.into_iter().try_for_each(|placed| placed.map(drop).map_err(|fault| fault.message.plain()))?;
        let time = |time: &Option<Value>| time.as_ref().map(|time| parse_duration(time.text())).transpose();
        let solver = Some(&task.solver).filter(|name| !name.is_empty());
        let solver =
            solver.map(|name| Solver::from_name(name).ok_or(format!("there is no solver `{name}`"))).transpose()?;
        let run = RunOptions { stop: time(&task.stop)?, step: time(&task.step)?, solver, ..RunOptions::default() };
        Ok((Compiled::new(model, String::new()), run))
    }

    fn number(&self, task: &Task) -> Result<Key, String> {
        let text = in_expression(task.value.as_ref().ok_or("it has no value")?.text());
        let (model, run) = self.case(task, &[])?;
        let (value, unit) = match text.parse() {
            Ok(measure) => {
                let job = Simulate { measures: vec![measure], skips_rows: true, run, ..Simulate::default() };
                measured(&model, &job)?.swap_remove(0)
            }
            Err(_) => {
                let analysis = &model.derive(std::slice::from_ref(&text)).analysis;
                let system =
                    analysis.system.as_ref().ok_or_else(|| first_error(&analysis.diagnostics).unwrap_or_default())?;
                let mut arena = system.arena.clone();
                let value = Values::new(&mut arena, system).number(&mut arena, system.outputs[0]);
                let lack = format!(
                    "`{text}` is no constant at the model's values; a measure such as `final({text})` may be meant"
                );
                (Some(value).filter(|value| value.is_finite()).ok_or(lack)?, analysis.units.of_output(0))
            }
        };
        if task.unit.is_empty() && unit.as_deref() == Some("1/s") {
            return Err("its unit could be `rad/s`, `Hz` or `1/s`, so it must be given".into());
        }
        let unit = if task.unit.is_empty() { unit.unwrap_or_default() } else { task.unit.clone() };
        Key::new(value, &unit, task.tolerance.as_ref(), 0.0)
    }

    /// The rows of a task on energy, and none for any other.
    pub fn accounts(&self, task: &Task) -> Result<IndexMap<String, Account>, String> {
        let rows = if task.kind == TaskKind::Energy { self.energies(task)? } else { IndexMap::new() };
        Ok(rows.into_iter().map(|(name, (account, _))| (name, account)).collect())
    }

    fn energies(&self, task: &Task) -> Result<IndexMap<String, (Account, Key)>, String> {
        let (model, run) = self.case(task, &[])?;
        let from = task.from.as_ref().map(|time| parse_time(time.text())).transpose()?;
        let stop = run.over(model.simulation()).map_err(|faults| first_error(&faults).unwrap_or_default())?.stop;
        let stop = stop.ok_or("it needs a stop time")?;
        if from.is_some_and(|from| from >= stop) {
            return Err("its interval ends before it starts".into());
        }
        let answer = ask(&model, &Energy { between: from.map(|from| [from, stop]), run, ..Energy::default() })?;
        let (graph, sankey) = (answer.derived.graph(), &answer.sankey);
        let streams = || sankey.takers.iter().map(|it| (it, 1.0)).chain(sankey.givers.iter().map(|it| (it, -1.0)));
        let taken = |name: &str, account: Account| {
            let is_meant = |role, own: &str| {
                if account == Account::Jumps { role == Role::Jumps } else { role != Role::Jumps && own == name }
            };
            streams().filter(|(it, _)| is_meant(it.role, &it.name)).map(|(it, sign)| sign * it.energy).sum::<f64>()
        };
        let elements = answer.audit.accounts.iter().filter(|it| graph[it.element].kind != Kind::Sw).map(|it| {
            let account = match it.part {
                Part::Source => Account::Supplied,
                Part::Store => Account::Stored,
                Part::Resistor => Account::Dissipated,
            };
            (graph[it.element].name.clone(), account)
        });
        let mut all = IndexMap::<_, _>::from_iter(elements);
        if let Some(name) = task.accounts.iter().find(|it| *it.1 != Account::Jumps && !all.contains_key(it.0)) {
            return Err(format!("`{}` is no source, store or resistor", name.0));
        }
        all.extend(
            (!graph.switched.is_empty() || taken("", Account::Jumps).abs() > ENERGY_FLOOR * sankey.total())
                .then(|| ("jumps".into(), Account::Jumps)),
        );
        let asked = if task.accounts.is_empty() { &all } else { &task.accounts };
        let floor = ENERGY_FLOOR * asked.iter().map(|(name, &account)| taken(name, account).abs()).fold(0.0, f64::max);
        let row = |(name, &account): (&String, &Account)| {
            let energy = taken(name, account) * if account == Account::Supplied { -1.0 } else { 1.0 };
            Ok((name.clone(), (account, Key::new(energy + 0.0, "J", task.tolerance.as_ref(), floor)?)))
        };
        asked.iter().map(row).collect()
    }

    /// Each row has an equal share of the credit.
    fn mark_energies(&self, task: &Task, answer: &Answer) -> Result<TaskMark, String> {
        let row = |(name, (account, key)): (String, (Account, Key))| {
            let typed = answer.values.get(&name).filter(|text| !text.trim().is_empty());
            let mark = typed.map_or(Mark::new(Verdict::Unfinished, "There is no answer."), |text| key.mark(text));
            Mark { text: format!("{}: {}", account_label(&name, account), mark.text), ..mark }
        };
        let rows = Vec::from_iter(self.energies(task)?.into_iter().map(row));
        let credit = rows.iter().map(|row| row.credit).sum::<f64>() / rows.len().max(1) as f64;
        Ok(TaskMark::of_rows(rows, "row", credit))
    }

    /// Each with the measure's value.
    fn requirements(&self, task: &Task, values: &[(String, String)]) -> Result<Vec<(Constraint, Number)>, String> {
        let constraints: Vec<Constraint> = task.require.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
        let (model, run) = self.case(task, values)?;
        let number = |constraint: Constraint| {
            let job = Simulate {
                measures: vec![constraint.measure.name.parse()?],
                skips_rows: true,
                run: run.clone(),
                ..Simulate::default()
            };
            let (value, unit) = measured(&model, &job)?.swap_remove(0);
            Ok((constraint, Key::new(value, &unit.unwrap_or_default(), None, 0.0)?.number))
        };
        constraints.into_iter().map(number).collect()
    }

    /// One that meets only some of the requirements earns half of their share, since any one alone is easy to meet.
    fn mark_design(&self, task: &Task, answer: &Answer) -> Result<TaskMark, String> {
        let alone = |mark: Mark| Ok(TaskMark::of(vec![mark], &Graph::default()));
        let mut values = Vec::new();
        for Bounds { factor, low, high } in bounds(task)? {
            let name = factor.name;
            let Some(text) = answer.values.get(&name).filter(|text| !text.trim().is_empty()) else {
                return alone(Mark::new(Verdict::Unfinished, format!("`{name}` has no value yet.")));
            };
            match read_number(text) {
                Err(why) => return alone(Mark::unread(&why, None)),
                Ok(number) if !(low..=high).contains(&number.value) => {
                    return alone(Mark::new(Verdict::Wrong, format!("`{name}` is outside its range.")));
                }
                Ok(Number { value, unit }) => {
                    values.push((name, format!("{value:e} {}", unit.map(|it| it.text()).unwrap_or_default())))
                }
            }
        }
        let found = match self.requirements(task, &values) {
            Ok(found) => found,
            Err(why) => return alone(Mark::new(Verdict::Wrong, format!("The design cannot be run: {why}."))),
        };
        let row = |(Constraint { measure, is_upper, limit, .. }, number): (Constraint, Number)| {
            let is_met = if is_upper { number.value <= limit } else { number.value >= limit };
            let words = if is_met {
                "within its limit"
            } else if is_upper {
                "too high"
            } else {
                "too low"
            };
            Mark::new(if is_met { Verdict::Right } else { Verdict::Wrong }, format!("`{}` is {words}.", measure.name))
        };
        let rows = Vec::from_iter(found.into_iter().map(row));
        let share = rows.iter().map(|row| row.credit).sum::<f64>() / rows.len().max(1) as f64;
        Ok(TaskMark::of_rows(rows, "requirement", if share == 1.0 { 1.0 } else { share / 2.0 }))
    }
}

impl TaskMark {
    /// The first mark is that of the whole answer.
    fn of(marks: Vec<Mark>, graph: &Graph) -> Self {
        let faulty = || marks.iter().filter(|mark| mark.credit < 1.0);
        let elements = faulty().flat_map(|mark| &mark.elements).filter_map(|id| graph.elements.get(id.0));
        Self {
            credit: marks.first().map_or(0.0, |mark| mark.credit),
            elements: elements.map(|element| element.name.clone()).collect(),
            bonds: faulty().flat_map(|mark| &mark.bonds).map(|&id| graph[id].number).collect(),
            remarks: marks.into_iter().map(|mark| (mark.verdict, mark.text)).collect(),
            fault: None,
        }
    }

    fn of_rows(mut rows: Vec<Mark>, noun: &str, credit: f64) -> Self {
        let count = rows.len();
        rows.retain(|row| row.verdict != Verdict::Right);
        let whole = match rows.iter().map(|row| row.verdict).max() {
            None => Mark::new(Verdict::Right, "Right."),
            Some(verdict) => {
                Mark::new(verdict, format!("Right so far: {} of {}.", count - rows.len(), counted(count, noun)))
            }
        };
        Self::of([vec![whole.worth(credit)], rows].concat(), &Graph::default())
    }

    pub fn verdict(&self) -> Verdict {
        self.remarks.first().map_or(Verdict::Unmarked, |remark| remark.0)
    }

    /// What was wrong, in words that other students' marks may share. A count of what is right is none of that.
    pub fn slips(&self) -> impl Iterator<Item = &str> {
        let is_faulty = |remark: &&(Verdict, String)| matches!(remark.0, Verdict::Wrong | Verdict::Unmarked);
        let parts = self.remarks.iter().skip(1).filter(is_faulty).count();
        self.remarks.iter().skip(usize::from(parts > 0)).filter(is_faulty).map(|remark| &remark.1[..])
    }
}

fn bounds(task: &Task) -> Result<Vec<Bounds>, String> {
    task.free.iter().map(|text| text.parse()).collect()
}

/// A lab may ask for a figure of a run that fails its audit.
fn first_error(diagnostics: &[Diagnostic]) -> Option<String> {
    diagnostics
        .iter()
        .find(|it| it.is_error() && it.code != Code::EnergyImbalance)
        .map(|it| it.message.without_place().plain())
}

fn ask<J: Job>(model: &Compiled, job: &J) -> Result<J::Answer, String> {
    let outcome = model.ask(job, &|_| true);
    let fault = first_error(&outcome.diagnostics);
    outcome.answer.filter(|_| fault.is_none()).ok_or(fault.unwrap_or_default())
}

/// Each with its unit, where that is known.
fn measured(model: &Compiled, job: &Simulate) -> Result<Vec<(f64, Option<String>)>, String> {
    let record = job::Answer::into_record(ask(model, job)?, Spelling::PLAIN).map_err(|fault| fault.message.plain())?;
    let measure = |(name, value): (String, Option<f64>)| {
        Ok((
            value.ok_or_else(|| format!("{} has no value in this run", listed([&name])))?,
            record.units.get(&name).cloned(),
        ))
    };
    record.measures.clone().unwrap_or_default().into_iter().map(measure).collect()
}
