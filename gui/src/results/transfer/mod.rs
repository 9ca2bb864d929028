//! Linear analysis between chosen inputs and outputs: the choices, and the views of the answer.

mod locus;
mod work;

use egui::{Button, Response, Ui};
use halfarrow_analysis::transfer::Form;
use halfarrow_analysis::{linear, numeric};
use halfarrow_core::graph::{Graph, LoopFunction};
use halfarrow_workbench::options::Ends;
use serde::{Deserialize, Serialize};

use self::locus::LocusView;
use self::work::Question;
pub use self::work::View;
use super::chart::Viewer;
use super::choices::{Renamed, rename_each};
use super::controls::{Header, choice, menu, setting, submenu, ticks, toggle};
use super::limits::Work;
use super::options::parameters;
use super::page::{Page, chart_and_words};
use super::{Column, PanelContext};
use crate::analyser::{Case, Checked};
use crate::link::{Link, Pick};
use crate::task::Task;
use crate::variables;
use crate::widgets::{progress, scrolled};

const TABS: [(View, &str); 7] = [
    (View::Function, "Transfer"),
    (View::Bode, "Bode"),
    (View::Nyquist, "Nyquist"),
    (View::Poles, "Poles"),
    (View::Step, "Step"),
    (View::Modes, "Modes"),
    (View::Locus, "Locus"),
];

#[derive(Default)]
pub struct Transfer {
    task: Task<(Case, Ends, Question), Page>,
    pub choices: Choices,
    /// What it is until the user chooses.
    offered: Kind,
    /// The cut that the canvas was last told to mark.
    marked: Option<String>,
    pub locus: LocusView,
    /// By view.
    viewers: [Viewer; TABS.len()],
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    kind: Option<Kind>,
    input: Option<String>,
    output: Option<String>,
    /// Those of a matrix. With none, it has the usual ones.
    inputs: Vec<String>,
    outputs: Vec<String>,
    /// Where the loop is cut, as it was last shown on the canvas.
    cut: Option<String>,
    /// That of the locus.
    parameter: Option<String>,
    pub question: Question,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    #[default]
    Function,
    Matrix,
    Impedance,
    Admittance,
    Loop(LoopFunction),
    Initial,
}

impl Choices {
    pub fn rename(&mut self, renamed: Renamed) {
        let Self { input, output, inputs, outputs, cut, parameter, question, .. } = self;
        rename_each([input, output, cut, parameter].into_iter().flatten(), renamed);
        rename_each([inputs, outputs, &mut question.sensitivities].into_iter().flatten(), renamed);
        question.options.rename(renamed);
    }
}

impl Transfer {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        let offers_loop = context.case.checked.offer.cut.is_some() && self.choices.input.is_none();
        self.offered = if offers_loop { Kind::Loop(LoopFunction::Gain) } else { Kind::Function };
        self.follow_cut(context);
        let header = Header { column: Column::Transfer, tabs: &TABS, width: 520.0 };
        let mut view = self.choices.question.view;
        let button = header.show(ui, context, &mut view, |ui, context| self.end_buttons(ui, context));
        if view != self.choices.question.view {
            self.choices.question.view = view;
            self.rest();
        }
        menu(&button, |ui| self.menu(ui, context));
        self.show_cut(context);
        if view == View::Locus {
            return self.locus.show(ui, context, &mut self.choices, &mut self.viewers[view as usize]);
        }
        let Some(ends) = self.ends(&context.case.checked) else {
            self.task = Task::default();
            ui.weak(match self.kind() {
                Kind::Loop(_) => {
                    "The model has no loop. Measure a variable, and let a signal that reads it drive a source."
                }
                _ => "The model has no input. Add a source whose value is left out, or depends only on time.",
            });
            return;
        };
        let case = context.case.clone();
        let question = self.choices.question.clone();
        let key = (case.clone(), ends.clone(), question.clone());
        let limit = if view == View::Modes { Work::Modes } else { Work::Function }.limit(ui.ctx(), &case);
        self.task.ask_within(ui.ctx(), limit, key, move |control| {
            Page::written_by(|page| question.write(page, &case, ends, control))
        });
        progress::show(ui, &mut self.task, context.analyser, |ui, page| {
            page.show_faults(ui, context, &mut self.choices.question.options.at);
            let Some(chart) = &page.chart else { return scrolled(ui, |ui| page.show_blocks(ui, context)) };
            let viewer = &mut self.viewers[view as usize];
            let name = format!("{} plot", TABS[view as usize].1);
            let plot = |ui: &mut Ui, context: &mut PanelContext, height| viewer.show(ui, context, chart, &name, height);
            chart_and_words(ui, context, plot, |ui, context| page.show_blocks(ui, context));
        });
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_busy() || self.locus.is_busy()
    }

    pub fn rest(&mut self) {
        self.task = Task::default();
        self.locus.rest();
    }

    /// A click on a wire asks for that loop.
    pub fn is_cut_anew(&self, link: &Link) -> bool {
        link.cut.is_some() && link.cut != self.marked
    }

    fn follow_cut(&mut self, context: &PanelContext) {
        let checked = &context.case.checked;
        if self.is_cut_anew(context.link) {
            self.choices.cut.clone_from(&context.link.cut);
            if !matches!(self.choices.kind, Some(Kind::Loop(_))) {
                self.choices.kind = Some(Kind::Loop(LoopFunction::Gain));
            }
            if !self.choices.question.view.has(self.chosen_kind()) {
                self.choices.question.view = View::Bode;
            }
        }
        // An edit has taken the wire away, and another loop would pass for this one.
        if self.choices.cut.is_some() && self.shown_cut(checked).is_some_and(|shown| Some(shown) != self.choices.cut) {
            (self.choices.cut, self.choices.kind) = Default::default();
        }
    }

    fn show_cut(&mut self, context: &mut PanelContext) {
        context.link.cut = self.shown_cut(&context.case.checked);
        self.marked.clone_from(&context.link.cut);
    }

    fn shown_cut(&self, checked: &Checked) -> Option<String> {
        let cuts = matches!(self.kind(), Kind::Loop(_)).then(|| checked.analysis.graph.loop_cuts())?;
        let wanted = self.choices.cut.as_ref().or(checked.offer.cut.as_ref());
        cuts.iter().find(|&cut| Some(cut) == wanted).or(cuts.first()).cloned()
    }

    pub fn choose(&mut self, end: Pick, name: String) {
        match (end, self.kind()) {
            (Pick::Input, Kind::Matrix) => toggle(&mut self.choices.inputs, name),
            (Pick::Output, Kind::Matrix) => toggle(&mut self.choices.outputs, name),
            (Pick::Input, _) => self.choices.input = Some(name),
            (Pick::Output, _) => self.choices.output = Some(name),
            (Pick::Stroke, _) => {}
        }
    }

    fn chosen_kind(&self) -> Kind {
        self.choices.kind.unwrap_or(self.offered)
    }

    /// The chosen kind, where the view has it.
    fn kind(&self) -> Kind {
        Some(self.chosen_kind()).filter(|&kind| self.choices.question.view.has(kind)).unwrap_or_default()
    }

    fn ends(&self, checked: &Checked) -> Option<Ends> {
        let inputs = || checked.analysis.graph.inputs.iter().map(|input| input.name.clone());
        let chosen_input = inputs().find(|name| Some(name) == self.choices.input.as_ref());
        let chosen_output = variables::surviving(self.choices.output.as_slice(), checked).pop();
        let fits = |chosen: &Option<String>, name: &String| chosen.as_ref().is_none_or(|chosen| chosen == name);
        let offered = checked
            .offer
            .pairs
            .iter()
            .find(|(input, output)| fits(&chosen_input, input) && fits(&chosen_output, output));
        let (input, output) = offered.or(checked.offer.pairs.first()).cloned().unzip();
        let input = chosen_input.or(input);
        let output = chosen_output.or(output).or_else(|| variables::usual(checked).into_iter().next());
        Some(match self.kind() {
            _ if input.is_none() && self.choices.question.view == View::Modes => Ends::default(),
            Kind::Function => Ends::One { input: input?, output: output? },
            Kind::Matrix => {
                let chosen = inputs().filter(|name| self.choices.inputs.contains(name)).collect();
                input.map(|_| Ends::Several {
                    inputs: chosen,
                    outputs: variables::surviving(&self.choices.outputs, checked),
                })?
            }
            Kind::Impedance => Ends::Impedance(input?),
            Kind::Admittance => Ends::Admittance(input?),
            Kind::Loop(function) => Ends::Loop { cut: self.shown_cut(checked)?, function },
            Kind::Initial => Ends::Initial(output?),
        })
    }

    fn end_buttons(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        let checked = context.case.checked.clone();
        let graph = &checked.analysis.graph;
        let (inputs, outputs) = match self.ends(&checked) {
            _ if self.choices.question.view == View::Locus => {
                return self.locus.buttons(ui, context, &mut self.choices.parameter);
            }
            Some(Ends::Loop { cut, function }) => return self.loop_buttons(ui, graph, &cut, function),
            Some(Ends::Initial(output)) => (vec![], Some(vec![output])),
            _ if graph.inputs.is_empty() => return,
            Some(Ends::One { input, output }) => (vec![input], Some(vec![output])),
            Some(Ends::Several { inputs, outputs }) => (inputs, Some(outputs)),
            Some(Ends::Impedance(source) | Ends::Admittance(source)) => (vec![source], None),
            None => return,
        };
        let mut picked = None;
        if let Some(outputs) = &outputs {
            let room = ui.available_width() - 30.0 - 8.0 * inputs.concat().len().clamp(2, 5) as f32;
            menu(&end_button(ui, context, Pick::Output, outputs, room), |ui| {
                context.offer_pick(ui, Column::Transfer, Pick::Output);
                picked = variables::picker(ui, &checked, outputs).map(|name| (Pick::Output, name));
                if picked.is_some() && self.kind() != Kind::Matrix {
                    ui.close();
                }
            });
            ui.weak("→");
        }
        if self.kind() == Kind::Initial {
            ui.weak("initial values");
            return picked.into_iter().for_each(|(end, name)| self.choose(end, name));
        }
        menu(&end_button(ui, context, Pick::Input, &inputs, ui.available_width()), |ui| {
            context.offer_pick(ui, Column::Transfer, Pick::Input);
            egui::ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
                for input in &graph.inputs {
                    if ui.selectable_label(inputs.contains(&input.name), &input.name).clicked() {
                        picked = Some((Pick::Input, input.name.clone()));
                    }
                }
            });
            if picked.is_some() && self.kind() != Kind::Matrix {
                ui.close();
            }
        });
        if outputs.is_none() {
            ui.weak(if self.chosen_kind() == Kind::Impedance { "Z at" } else { "Y at" });
        }
        picked.into_iter().for_each(|(end, name)| self.choose(end, name));
    }

    fn loop_buttons(&mut self, ui: &mut Ui, graph: &Graph, cut: &str, function: LoopFunction) {
        let button = ui.scope(|ui| {
            ui.set_max_width((ui.available_width() - 80.0).max(24.0));
            ui.add(Button::new(cut).truncate())
        });
        menu(
            &button.inner.accessible_name("Cut").on_hover_text("Choose where the loop is cut, or click a wire"),
            |ui| {
                egui::ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
                    for name in graph.loop_cuts() {
                        if ui.selectable_label(name == cut, &name).clicked() {
                            self.choices.cut = Some(name);
                            ui.close();
                        }
                    }
                });
                ui.separator();
                if ui.button("Close the loop").clicked() {
                    self.choices.kind = Some(Kind::Function);
                    ui.close();
                }
            },
        );
        ui.spacing_mut().item_spacing.x = 1.0;
        for other in [LoopFunction::Complementary, LoopFunction::Sensitivity, LoopFunction::Gain] {
            let button = ui
                .selectable_label(other == function, other.letter())
                .accessible_name(format!("Show the {}", other.name()));
            if button.on_hover_text(format!("The {}", other.name())).clicked() {
                self.choices.kind = Some(Kind::Loop(other));
            }
        }
    }

    fn menu(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        let view = self.choices.question.view;
        let checked = context.case.checked.clone();
        let mut kinds = vec![
            (Kind::Function, "One input and one output"),
            (Kind::Matrix, "Several inputs and outputs"),
            (Kind::Impedance, "Impedance at a source"),
            (Kind::Admittance, "Admittance at a source"),
            (
                if let Kind::Loop(_) = self.chosen_kind() {
                    self.chosen_kind()
                } else {
                    Kind::Loop(LoopFunction::Gain)
                },
                "A loop, cut at a signal",
            ),
            (Kind::Initial, "From the initial values"),
        ];
        kinds.retain(|kind| view.has(kind.0));
        if kinds.len() > 1 {
            let mut kind = self.chosen_kind();
            choice(ui, "Between", &mut kind, &kinds);
            if kind != self.chosen_kind() {
                self.choices.kind = Some(kind);
            }
        }
        self.choices.question.menu(ui, &checked.analysis.graph);
        ui.checkbox(context.shows_sliders, "Show the sliders");
        let Some(page) = self.task.answer().or(self.locus.page()) else { return };
        ui.separator();
        if let Some(chart) = &page.chart {
            self.viewers[view as usize].menu(ui, context, chart);
        }
        if !page.columns.is_empty() {
            let page = page.clone();
            super::chart::offer_csv(ui, context, move |out| {
                let columns = Vec::from_iter(page.columns.iter().map(|(name, values)| (&name[..], &values[..])));
                halfarrow_exchange::spreadsheet::write_csv(out, &columns)
            });
        }
        page.copy_menu(ui);
    }
}

fn end_button(ui: &mut Ui, context: &PanelContext, end: Pick, names: &[String], room: f32) -> Response {
    let name = if end == Pick::Input { "Input" } else { "Output" };
    let text = if names.is_empty() { "all".into() } else { names.join(", ") };
    let is_picking = context.link.wanted == Some(end) && *context.picker == Some(Column::Transfer);
    let button = ui.scope(|ui| {
        ui.set_max_width(room.max(24.0));
        ui.add(Button::new(text).selected(is_picking).truncate())
    });
    button.inner.accessible_name(name).on_hover_text(format!("Choose the {}", name.to_lowercase()))
}

impl View {
    fn has(self, kind: Kind) -> bool {
        match kind {
            Kind::Function => true,
            Kind::Matrix => matches!(self, Self::Function | Self::Modes),
            Kind::Impedance | Kind::Admittance | Kind::Loop(_) => !matches!(self, Self::Modes | Self::Locus),
            Kind::Initial => matches!(self, Self::Function | Self::Poles | Self::Step),
        }
    }
}

impl Question {
    fn menu(&mut self, ui: &mut Ui, graph: &Graph) {
        self.options.view_menu(ui, graph);
        if self.view == View::Function {
            let forms = [
                (None, "Usual"),
                (Some(Form::Collected), "Collected"),
                (Some(Form::Factored), "Factored"),
                (Some(Form::Expanded), "Expanded"),
                (Some(Form::Shared), "Shared subexpressions"),
            ];
            choice(ui, "Form", &mut self.form, &forms);
            self.options.symbols_menu(ui, graph);
            submenu(ui, "Sensitivity to", |ui| _ = ticks(ui, &parameters(graph), &mut self.sensitivities));
        }
        let pade_order = match self.view {
            View::Modes => numeric::PADE_ORDER,
            View::Locus => halfarrow_analysis::locus::PADE_ORDER,
            _ => linear::PADE_ORDER,
        };
        self.options.limits_menu(ui, pade_order);
        match self.view {
            View::Function => _ = ui.checkbox(&mut self.options.routh, "Routh–Hurwitz conditions"),
            View::Bode => {
                ui.checkbox(&mut self.marks_margins, "Mark the margins");
                setting(ui, "Table at", &mut self.frequencies, "10; 50 Hz");
            }
            View::Modes => setting(ui, "Sampling period", &mut self.period, "continuous"),
            View::Nyquist | View::Poles | View::Step | View::Locus => {}
        }
    }
}
