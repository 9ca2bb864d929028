//! A page for each student, and one on the whole class.

use halfarrow_analysis::printing::Line;
use halfarrow_core::analyse;
use halfarrow_draw::diagram::{End, Overlay};
use halfarrow_draw::formula::{Formula, Owners};
use halfarrow_draw::ink::Theme;
use halfarrow_draw::scene::draw_model;
use halfarrow_model::assignment::{Answer, Assignment, Given, Task, TaskKind};
use halfarrow_model::words::{counted, figure};
use indexmap::IndexMap;
use maud::{Markup, html};

use super::class::{ClassMarks, HandIn};
use super::{Sheet, account_label, placed_strokes, question, values_of};
use crate::jobs::report::parts::{self, document, prose, table};
use crate::teaching::{Verdict, Vocabulary, equations_in};

/// A larger graph is not marked either.
const MAX_DRAWN: usize = 150;
const MAX_SLIPS: usize = 30;

pub(super) fn student_page(
    title: &str,
    assignment: &Assignment,
    hand_in: &HandIn,
    marked: Option<&(Sheet, IndexMap<String, Answer>)>,
    shows_solutions: bool,
) -> String {
    let who = if hand_in.student.is_empty() { &hand_in.file } else { &hand_in.student };
    let scores = hand_in.scores(assignment);
    let blank = Answer::default();
    let body = html! {
        p { b { (who) } @if let Some(total) = hand_in.total(assignment) { ": " (figure(total)) " of " (figure(assignment.marks())) " marks" } }
        @for remark in &hand_in.remarks { p.problem { "This file: " (prose(remark)) "." } }
        @if let Some((sheet, answers)) = marked {
            p.notes { (prose(&assignment.statement)) }
            (values(sheet, assignment, &hand_in.student))
            (graph(sheet, assignment, answers))
            @for (place, ((name, task), mark)) in assignment.tasks.iter().zip(&hand_in.marks).enumerate() {
                section {
                    h2 {
                        (place + 1) ". " (task.heading())
                        @if let Some(score) = scores[place] { ": " (figure(score)) " of " (figure(task.marks)) }
                    }
                    p.notes { (prose(&question(task, sheet.reference()))) }
                    (answer(sheet, task, answers.get(name).unwrap_or(&blank)))
                    @for (verdict, text) in &mark.remarks {
                        p.problem[*verdict != Verdict::Right].error[*verdict == Verdict::Wrong] { (prose(text)) }
                    }
                    @if shows_solutions {
                        @if let Ok(Some(key)) = sheet.key(task) { p { "The answer: " (prose(&key)) } }
                        @if !task.solution.is_empty() { p.notes { (prose(&task.solution)) } }
                    }
                }
            }
        }
    };
    document(title, body).into_string()
}

fn values(sheet: &Sheet, assignment: &Assignment, student: &str) -> Markup {
    let values = values_of(sheet.nominal(), assignment, student).unwrap_or_default();
    let values = Vec::from_iter(values.iter().map(|(name, value)| format!("`{name}` = {value}")));
    html! { @if !values.is_empty() { p { "Your values: " (prose(&values.join(", "))) "." } } }
}

/// With the student's own strokes, and no others.
fn graph(sheet: &Sheet, assignment: &Assignment, answers: &IndexMap<String, Answer>) -> Markup {
    let model = if assignment.given == Given::Graph { sheet.reference() } else { sheet.drawn() };
    let picture = (1..=MAX_DRAWN).contains(&model.elements.len()).then(|| {
        let analysis = analyse(model, &[]);
        let graph = &analysis.graph;
        let answer = assignment
            .tasks
            .iter()
            .find(|(_, task)| task.kind == TaskKind::Strokes)
            .and_then(|(name, _)| answers.get(name));
        let placed = placed_strokes(graph, answer.map_or(&[], |answer| &answer.strokes));
        let ends = graph
            .bonds
            .iter()
            .zip(placed)
            .filter_map(|(bond, at)| Some((bond.number - 1, if at? == bond.to { End::To } else { End::From })));
        let overlay = Overlay { strokes: Some(ends.collect()), ..Overlay::default() };
        draw_model(model, &analysis, &overlay, true).picture("Your bond graph", Theme::Light)
    });
    html! { @if let Some(picture) = &picture { (parts::figure(picture, "")) } }
}

fn answer(sheet: &Sheet, task: &Task, answer: &Answer) -> Markup {
    let typeset = |latex: Option<String>, typed: &str| {
        let line = |text: &str| Line { left: String::new(), right: vec![text.into()] };
        html! {
            pre { (typed) }
            @if let Some(latex) = latex { (parts::formula(&Formula::new(&line(&latex), &line(""), &Owners::default()))) }
        }
    };
    let vocabulary = || {
        let (model, graph) = sheet.drawing();
        Vocabulary::new(model, &graph)
    };
    match task.kind {
        _ if answer.is_blank() => html! {},
        TaskKind::Graph | TaskKind::Strokes => html! {},
        TaskKind::Equations => {
            let vocabulary = vocabulary();
            let lines = equations_in(&answer.text).into_iter().take(100);
            html! { @for line in lines { (typeset(vocabulary.read_equation(line).ok().map(|it| it.latex), line)) } }
        }
        TaskKind::Tf => typeset(
            vocabulary().read_function(&answer.text).ok().and_then(|mut links| links.pop()).map(|it| it.latex),
            &answer.text,
        ),
        TaskKind::Number | TaskKind::Text => html! { pre { (answer.text) } },
        TaskKind::Choice => {
            let chosen =
                answer.text.trim().parse().ok().and_then(|number: usize| task.choices.get(number.checked_sub(1)?));
            html! { p { "You chose: " (prose(chosen.unwrap_or(&answer.text))) } }
        }
        TaskKind::Energy | TaskKind::Design => {
            let label = |name: &String| {
                task.accounts.get(name).map_or(name.clone(), |&it| account_label(name, it).replace('`', ""))
            };
            table(["", ""], &Vec::from_iter(answer.values.iter().map(|(name, value)| [label(name), value.clone()])))
        }
    }
}

pub(super) fn summary_page(class: &ClassMarks) -> String {
    let ClassMarks { title, assignment, hand_ins } = class;
    let scores = Vec::from_iter(hand_ins.iter().map(|hand_in| hand_in.scores(assignment)));
    let mean = |values: &[f64]| {
        if values.is_empty() {
            String::new()
        } else {
            format!("{:.2}", values.iter().sum::<f64>() / values.len() as f64)
        }
    };
    let task_row = |(place, (name, task)): (usize, (&String, &Task))| {
        let got = Vec::from_iter(scores.iter().filter_map(|scores| scores[place]));
        let count = |is_counted: fn(f64) -> bool| {
            let marks = hand_ins.iter().filter_map(|hand_in| hand_in.marks.get(place));
            if got.is_empty() {
                String::new()
            } else {
                marks.filter(|mark| is_counted(mark.credit)).count().to_string()
            }
        };
        [
            name.clone(),
            task.heading().into(),
            figure(task.marks),
            mean(&got),
            count(|credit| credit == 1.0),
            count(|credit| credit == 0.0),
        ]
    };
    let tasks = Vec::from_iter(assignment.tasks.iter().enumerate().map(task_row));
    let totals = Vec::from_iter(hand_ins.iter().filter_map(|hand_in| hand_in.total(assignment)));
    let slips = class.slips().into_iter().take(MAX_SLIPS);
    let slips = Vec::from_iter(slips.map(|slip| [slip.students.to_string(), slip.task, slip.text.replace('`', "")]));
    let body = html! {
        p {
            (totals.len()) " of " (counted(hand_ins.len(), "file")) " marked"
            @if !totals.is_empty() { ", with a mean of " (mean(&totals)) " of " (figure(assignment.marks())) } "."
        }
        h2 { "Tasks" }
        (table(["Task", "", ">Marks", ">Mean", ">All right", ">No credit"], &tasks))
        h2 { "The commonest slips" }
        @if slips.is_empty() { p { "There are none." } }
        (table([">Students", "Task", "Slip"], &slips))
        h2 { "Students" }
        table {
            thead { tr { th { "Student" } th.figures { "Total" } th { "Remarks" } } }
            tbody {
                @for (hand_in, page) in hand_ins.iter().zip(class.page_names()) {
                    tr {
                        td { a href=(page) { (if hand_in.student.is_empty() { &hand_in.file } else { &hand_in.student }) } }
                        td.figures { (hand_in.total(assignment).map(figure).unwrap_or_default()) }
                        td { (prose(&hand_in.remarks.join("; "))) }
                    }
                }
            }
        }
    };
    document(title, body).into_string()
}
