//! Practice: the student places the strokes, and types the state equations and a transfer function.

use std::sync::Arc;

use egui::{ComboBox, Key, Label, Modifiers, TextEdit, Ui};
use halfarrow_core::graph::ElementId;
use halfarrow_draw::diagram::End;
use halfarrow_model::Bond;
use halfarrow_workbench::teaching::{Mark, Verdict, mark_equations, mark_strokes, mark_transfer_function};

use super::light;
use crate::analyser::Checked;
use crate::document::Revision;
use crate::link::{Link, Pick};
use crate::task::Task;
use crate::widgets::scrolled;
use crate::{problems, theme, variables};

#[derive(Default)]
pub struct Practice {
    /// By bond of the model. They are dropped when its bonds change.
    strokes: Vec<Option<End>>,
    bonds: Vec<Bond>,
    equations: String,
    function: String,
    ends: [String; 2],
    stroke_marks: Marker<Vec<Option<ElementId>>>,
    equation_marks: Marker<String>,
    function_marks: Marker<([String; 2], String)>,
}

/// The marks of one question. They are shown for as long as the answer is the one that was handed in.
#[derive(Default)]
pub struct Marker<Answer> {
    handed_in: Option<(Revision, Answer)>,
    pub task: Task<(Revision, Answer), Vec<Mark>>,
}

impl Practice {
    /// Returns the student's strokes, by bond of the graph.
    pub fn show(&mut self, ui: &mut Ui, checked: &Arc<Checked>, link: &mut Link) -> Vec<Option<ElementId>> {
        let bonds = &checked.analysis.graph.flat(&checked.model).bonds;
        if self.bonds != *bonds {
            (self.bonds, self.strokes) = (bonds.clone(), vec![None; bonds.len()]);
        }
        link.wanted = Some(Pick::Stroke);
        if let Some((stroke, end)) =
            link.stroked.take().and_then(|(bond, end)| Some((self.strokes.get_mut(bond)?, end)))
        {
            *stroke = Some(end).filter(|_| *stroke != Some(end));
        }
        let bonds = checked.analysis.graph.bonds.iter();
        let strokes =
            bonds.map(|bond| Some(if self.strokes[bond.number - 1]? == End::To { bond.to } else { bond.from }));
        let strokes = Vec::from_iter(strokes);
        ui.columns_const(|[first, second, third]| {
            question(first, "1. Causality", |ui| self.causality(ui, checked, &strokes, link));
            question(second, "2. State equations", |ui| self.state_equations(ui, checked, link));
            question(third, "3. Transfer function", |ui| self.transfer_function(ui, checked, link));
        });
        strokes
    }

    fn causality(&mut self, ui: &mut Ui, checked: &Arc<Checked>, strokes: &[Option<ElementId>], link: &mut Link) {
        ui.weak("Click a bond near the end that is given the effort. A second click takes the stroke away.");
        let row = ui.horizontal(|ui| {
            let is_asked = check_button(ui, "the strokes");
            if ui.button("Clear").accessible_name("Clear the strokes").clicked() {
                self.strokes.fill(None);
                ui.ctx().request_repaint();
            }
            is_asked
        });
        self.stroke_marks.show(ui, checked, link, (strokes.into(), row.inner), |checked, strokes| {
            let analysis = &checked.analysis;
            Vec::from_iter(
                analysis
                    .system
                    .iter()
                    .map(|system| mark_strokes(&analysis.graph, system, &analysis.causality, &strokes)),
            )
        });
    }

    fn state_equations(&mut self, ui: &mut Ui, checked: &Arc<Checked>, link: &mut Link) {
        let hint = "One to a line, in momenta and displacements or in efforts and flows:\nder(C1.q) = …\nder(I1.f) = …";
        let field = TextEdit::multiline(&mut self.equations).code_editor().lock_focus(false).hint_text(hint);
        let field = ui.add(field.desired_rows(4).desired_width(f32::INFINITY)).accessible_name("Your state equations");
        let is_entered = field.has_focus() && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        let is_asked = check_button(ui, "the equations") || is_entered;
        self.equation_marks.show(ui, checked, link, (self.equations.clone(), is_asked), |checked, text| {
            let Some(system) = &checked.analysis.system else { return Vec::new() };
            let (marks, whole) = mark_equations(&checked.model, &checked.analysis.graph, system, &text);
            [whole].into_iter().chain(marks).collect()
        });
    }

    fn transfer_function(&mut self, ui: &mut Ui, checked: &Arc<Checked>, link: &mut Link) {
        let graph = &checked.analysis.graph;
        let inputs = Vec::from_iter(graph.inputs.iter().map(|input| input.name.clone()));
        if inputs.is_empty() {
            ui.weak("The model has no input, and so no transfer function.");
            return;
        }
        let mut outputs = variables::usual(checked);
        outputs.extend(Vec::from_iter(variables::all(graph).into_iter().filter(|name| !outputs.contains(name))));
        ui.horizontal(|ui| {
            for ((end, names), (title, name)) in
                self.ends.iter_mut().zip([inputs, outputs]).zip([("From", "Input"), ("to", "Output")])
            {
                let mut index = names.iter().position(|name| name == end).unwrap_or(0);
                ui.weak(title);
                ComboBox::from_id_salt(name)
                    .width(70.0)
                    .show_index(ui, &mut index, names.len(), |index| &names[index])
                    .accessible_name(name);
                end.clone_from(&names[index]);
            }
        });
        let field = TextEdit::singleline(&mut self.function)
            .font(egui::TextStyle::Monospace)
            .hint_text("a ratio in s, with * for a product");
        let field = ui.add(field.desired_width(f32::INFINITY)).accessible_name("Your transfer function");
        let is_entered = field.lost_focus() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        let is_asked = check_button(ui, "the function") || is_entered;
        self.function_marks.show(
            ui,
            checked,
            link,
            ((self.ends.clone(), self.function.clone()), is_asked),
            |checked, (ends, text)| {
                let analysis = &checked.compiled.derive(&ends[1..]).analysis;
                let mark = |system| mark_transfer_function(&analysis.graph, system, [&ends[0], &ends[1]], &text);
                Vec::from_iter(analysis.system.as_ref().map(mark))
            },
        );
    }

    pub fn is_busy(&self) -> bool {
        self.stroke_marks.task.is_busy() || self.equation_marks.task.is_busy() || self.function_marks.task.is_busy()
    }
}

impl<Answer: Clone + PartialEq + Send + 'static> Marker<Answer> {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        checked: &Arc<Checked>,
        link: &mut Link,
        (answer, is_asked): (Answer, bool),
        mark: fn(&Checked, Answer) -> Vec<Mark>,
    ) {
        let key = (checked.revision, answer);
        self.handed_in = (is_asked || self.handed_in.as_ref() == Some(&key)).then(|| key.clone());
        let Some((_, answer)) = self.handed_in.clone() else { return self.task = Task::default() };
        let model = checked.clone();
        self.task.ask(ui.ctx(), key, move |_| mark(&model, answer));
        let Some(marks) = self.task.current() else {
            ui.weak(self.task.failure().unwrap_or("Marking…"));
            return;
        };
        for mark in marks.iter() {
            let (sign, colour) = match mark.verdict {
                Verdict::Right => ("✓ ", theme::accent(ui)),
                Verdict::Unfinished => ("", ui.visuals().text_color()),
                Verdict::Unmarked => ("⚠ ", ui.visuals().warn_fg_color),
                Verdict::Wrong => ("✗ ", ui.visuals().error_fg_color),
            };
            ui.add(Label::new(problems::with_names(ui, &format!("{sign}{}", mark.text), 14.0, colour)).wrap());
            if mark.verdict != Verdict::Right {
                light(link, &checked.analysis.graph, &mark.elements, &mark.bonds);
            }
        }
    }
}

fn question(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
        ui.label(theme::strong(title));
        ui.push_id(title, |ui| scrolled(ui, contents));
    });
}

fn check_button(ui: &mut Ui, what: &str) -> bool {
    ui.button("Check").accessible_name(format!("Check {what}")).clicked()
}
