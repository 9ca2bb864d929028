//! From a lecturer's file to a student's.

use std::sync::Arc;

use halfarrow_core::graph::set_values;
use halfarrow_model::assignment::{Assignment, Given, Task, TaskKind, Variation};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::schematic::Schematic;
use halfarrow_model::{Kind, Layout, Model, Parameter, Signal, Simulation, has_plain_value};
use halfarrow_symbolic::names_in;
use indexmap::IndexMap;

use super::Sheet;
use super::variants::{choices_of, given_model, values_of};

/// The file for all students. It is refused if a task could not be marked.
pub fn hand_out(master: &Model) -> Result<Model, Vec<Diagnostic>> {
    let assignment = lecturers(master)?;
    let sheet = Sheet::of_lecturer(master, "").map_err(|why| vec![fault(&["vary"], why)])?;
    let nominal = sheet.reference();
    let mut faults = Vec::new();
    let mut vary = IndexMap::new();
    for (name, variation) in &assignment.vary {
        match settable_choices(nominal, name, variation) {
            Ok(choices) => _ = vary.insert(name.clone(), choices),
            Err(why) => faults.push(fault(&["vary", name], why)),
        }
    }
    if assignment.given == Given::Schematic && master.schematic.is_none() {
        faults.push(fault(&["given"], "the schematic is to be given, and the model has none".into()));
    }
    let mut tasks = IndexMap::new();
    for (name, task) in &assignment.tasks {
        match sheet.key(task).and_then(|_| sheet.accounts(task)) {
            Ok(accounts) => _ = tasks.insert(name.clone(), Task { accounts, ..task.clone() }),
            Err(why) => faults.push(fault(&["tasks", name], format!("the task `{name}` cannot be marked: {why}"))),
        }
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let shown = shown(nominal, assignment);
    let mut handed = Assignment { vary, tasks, answers: Some(IndexMap::new()), ..Assignment::clone(assignment) };
    handed.model = Some(Arc::new(if assignment.is_graded { shown.clone() } else { nominal.clone() }));
    for task in handed.tasks.values_mut().filter(|_| assignment.is_graded) {
        (task.value, task.right, task.unit, task.solution) = Default::default();
    }
    let start = starting_point(&shown, assignment.given);
    Ok(Model { assignment: Some(Arc::new(handed)), ..start })
}

pub(super) fn lecturers(master: &Model) -> Result<&Arc<Assignment>, Vec<Diagnostic>> {
    let (message, hint) = match &master.assignment {
        Some(assignment) if assignment.is_students() => ("this is a student's file", "name the lecturer's"),
        Some(assignment) if !assignment.tasks.is_empty() => return Ok(assignment),
        _ => ("the model has no tasks", "set some in the editor, with Learn → Set an assignment"),
    };
    Err(vec![Diagnostic::error(Code::Unsupported, message).with_hint(hint)])
}

fn fault(path: &[&str], message: String) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, message).at(["assignment"].iter().chain(path))
}

fn settable_choices(nominal: &Model, name: &str, variation: &Variation) -> Result<Variation, String> {
    let choices = choices_of(nominal, name, variation)?;
    for choice in choices.iter().filter(|_| matches!(variation, Variation::Choices(_))) {
        let mut model = nominal.clone();
        let unset = set_values(&mut model, &[(name.into(), choice.text().into())]).into_iter().find_map(Result::err);
        if let Some(fault) =
            unset.or_else(|| halfarrow_core::analyse(&model, &[]).diagnostics.into_iter().find(Diagnostic::is_error))
        {
            return Err(format!("`{name}` cannot be {choice}: {}", fault.message.plain()));
        }
    }
    Ok(Variation::Choices(choices))
}

/// The same model, with tasks on its strokes, equations and a transfer function that carry no marks.
pub fn practice_on(model: &Model, ends: Option<[String; 2]>) -> Model {
    let mut assignment = Assignment { answers: Some(IndexMap::new()), ..Assignment::default() };
    let function = ends.map(|[input, output]| Task { input, output, ..Task::new(TaskKind::Tf) });
    let tasks = [TaskKind::Strokes, TaskKind::Equations].map(Task::new).into_iter().chain(function);
    tasks.for_each(|task| assignment.add_task(task));
    Model { assignment: Some(Arc::new(assignment)), ..model.clone() }
}

/// An empty canvas, and the task to draw the graph of a model's schematic.
pub fn exercise_on(reference: &Model) -> Model {
    let reference = Model { assignment: None, ..reference.clone() };
    let mut assignment =
        Assignment { given: Given::Schematic, answers: Some(IndexMap::new()), ..Assignment::default() };
    assignment.add_task(Task::new(TaskKind::Graph));
    let start = starting_point(&shown(&reference, &assignment), Given::Schematic);
    assignment.model = Some(Arc::new(reference));
    Model { assignment: Some(Arc::new(assignment)), ..start }
}

/// A student's file with another name in it, and the values that go with that.
pub fn with_student(file: &Model, student: &str) -> Model {
    let mut file = file.clone();
    let Some(assignment) = file.assignment.as_mut().map(Arc::make_mut) else { return file };
    assignment.student = student.trim().into();
    let values = assignment.model.as_ref().and_then(|nominal| values_of(nominal, assignment, student).ok());
    set_values(&mut file, &values.unwrap_or_default());
    file
}

/// A student's file with the graph that was given, in place of what has become of it.
pub fn restore(file: &Model) -> Option<Model> {
    let assignment = file.assignment.as_ref().filter(|it| it.given == Given::Graph && it.model.is_some())?;
    let given = shown(&given_model(file).ok()?, assignment);
    Some(Model { assignment: file.assignment.clone(), ..given })
}

/// All that a student may see of the model. Notes, and values that nothing reads, may hold answers.
fn shown(model: &Model, assignment: &Assignment) -> Model {
    let mut shown = Model {
        name: model.name.clone(),
        parameters: model.parameters.clone(),
        inputs: model.inputs.clone(),
        elements: model.elements.clone(),
        bonds: model.bonds.clone(),
        schematic: model.schematic.clone(),
        signals: model.signals.clone(),
        events: model.events.clone(),
        components: model.components.clone(),
        simulation: model.simulation.clone(),
        layout: model.layout.clone(),
        files: model.files.clone(),
        ..Model::default()
    };
    drop_notes(&mut shown);
    let texts = assignment.tasks.values().flat_map(|task| {
        [&task.input, &task.output].into_iter().chain(&task.free).chain(&task.require).chain(task.set.keys())
    });
    let asked = texts.chain(assignment.vary.keys()).flat_map(|text| names_in(text)).map(|(name, _)| name);
    let asked = Vec::from_iter(asked.chain(shown.elements.keys().cloned()));
    loop {
        let read = shown.names_used();
        let is_read = |name: &String| read.iter().chain(&asked).any(|read| read.split('.').next() == Some(name));
        let count = shown.parameters.len() + shown.signals.len();
        shown.parameters.retain(|name, _| is_read(name));
        shown.signals.retain(|name, _| is_read(name));
        if count == shown.parameters.len() + shown.signals.len() {
            break;
        }
    }
    match (assignment.given, &model.schematic) {
        (Given::Graph, _) => shown,
        (Given::Schematic, Some(schematic)) => {
            shown.elements.retain(|name, _| schematic.parts.contains_key(name));
            shown.schematic = Some(Schematic { has_own_graph: false, ..schematic.clone() });
            shown.layout = Layout { pictures: shown.layout.pictures, ..Layout::default() };
            shown.bonds.clear();
            shown.elaborate();
            shown
        }
        _ => starting_point(&shown, Given::Statement),
    }
}

/// Those of parameters stay, since they say what a value is.
fn drop_notes(model: &mut Model) {
    (model.notes, model.layout.notes) = Default::default();
    model.elements.values_mut().for_each(|element| element.notes = None);
    model.events.values_mut().for_each(|event| event.notes = None);
    for signal in model.signals.values_mut() {
        if let Signal::Block(block) = signal {
            block.notes = None;
        }
    }
    model.components.values_mut().for_each(|component| drop_notes(Arc::make_mut(component)));
}

/// Where the graph is not given, the student has the values and any instances, but no element and no bond.
fn starting_point(shown: &Model, given: Given) -> Model {
    if given == Given::Graph {
        return shown.clone();
    }
    let mut blank = Model {
        name: shown.name.clone(),
        parameters: shown.parameters.clone(),
        inputs: shown.inputs.clone(),
        components: shown.components.clone(),
        simulation: Simulation { outputs: Vec::new(), ..shown.simulation.clone() },
        layout: Layout { pictures: shown.layout.pictures.clone(), ..Layout::default() },
        files: shown.files.clone(),
        ..Model::default()
    };
    blank.layout.pictures.iter_mut().for_each(|picture| picture.is_on_schematic = false);
    for (name, element) in &shown.elements {
        if element.kind == Kind::Component {
            blank.elements.insert(name.clone(), element.clone());
        } else if has_plain_value(element) {
            blank.parameters.entry(name.clone()).or_insert_with(|| Parameter::new(element.value.clone()));
        }
    }
    blank
}
