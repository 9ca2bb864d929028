//! What the canvas says in words: the legend of its colours and marks, why an element is marked, and notices.

use egui::{Align, Align2, Area, Button, Frame, Id, Layout, Rect, Response, RichText, Ui, UiBuilder, vec2};
use halfarrow_draw::ink::{Flag, Ink};
use halfarrow_model::edit::Part;
use halfarrow_model::names::drawn_as;

use super::readings::show_reading;
use super::{Canvas, CanvasContext};
use crate::{problems, theme};

impl Canvas {
    pub(super) fn show_margins(&mut self, ui: &mut Ui, response: &Response, subject: &mut CanvasContext) {
        self.legend(ui, response.rect, subject);
        self.explain(response, subject);
        self.notice = self.notice.take().filter(|(revision, _)| *revision == subject.document.revision());
        if let Some((_, text)) = &self.notice {
            let area = Area::new(Id::unique(("canvas notice", self.is_schematic)))
                .interactable(false)
                .fade_in(false)
                .pivot(Align2::CENTER_TOP);
            area.fixed_pos(response.rect.center_top() + vec2(0.0, 8.0)).show(ui.ctx(), |ui| {
                ui.set_max_width(0.8 * response.rect.width());
                Frame::popup(ui.style()).show(ui, |ui| ui.label(text));
            });
        }
    }

    fn legend(&self, ui: &mut Ui, canvas: Rect, subject: &mut CanvasContext) {
        let strip = Rect::from_min_max(canvas.left_bottom() + vec2(8.0, -24.0), canvas.max - vec2(8.0, 2.0));
        let mut ui = ui.new_child(UiBuilder::new().max_rect(strip).layout(Layout::left_to_right(Align::Center)));
        ui.set_clip_rect(canvas);
        ui.style_mut().interaction.selectable_labels = false;
        for &(flag, count) in &self.drawing.flags {
            let text = match flag {
                Flag::Derivative => "in derivative causality",
                Flag::Loop => "in algebraic loops",
                Flag::Conflict => "in conflict",
                Flag::Unbalanced => "out of balance",
                _ => "at fault",
            };
            let text = RichText::new(format!("{count} {text}")).small().color(theme::colour(&ui, Ink::Flag(flag)));
            if ui.add(Button::new(text).small()).on_hover_text("Click to select").clicked() {
                let marked = self.drawing.diagram.nodes.iter().filter(|node| node.flag == Some(flag));
                *subject.selection = marked.map(|node| Part::Element(node.name.clone())).collect();
                ui.ctx().request_repaint();
            }
        }
        for &domain in &self.drawing.domains {
            let colour = theme::colour(&ui, Ink::Bond(Some(domain)));
            ui.label(RichText::new(format!("— {}", domain.name())).small().color(colour));
        }
        let mut scale = ui.new_child(
            UiBuilder::new().max_rect(ui.available_rect_before_wrap()).layout(Layout::right_to_left(Align::Center)),
        );
        scale.set_clip_rect(canvas.with_min_x(ui.cursor().left()));
        if !self.is_schematic {
            subject.readings.show_legend(&mut scale, self.view.zoom);
        }
    }

    /// Why the part at the pointer is marked, and its figures.
    fn explain(&self, response: &Response, subject: &CanvasContext) {
        let (Some(part), Some(checked), None, None) = (&self.hovered, subject.checked, &self.gesture, &self.prompt)
        else {
            return;
        };
        let marked = match part {
            Part::Element(name) => self.drawing.diagram.nodes.iter().find(|node| node.name == *name),
            _ => None,
        };
        let marked = marked.and_then(|node| Some((&node.name, node.flag.filter(|&flag| flag != Flag::Unfinished)?)));
        let reading = subject.in_graph(part).and_then(|part| subject.readings.reading(&part));
        let faults = Vec::from_iter(self.sheet.faults_of(part).map(|fault| &fault.diagnostic));
        let faults =
            Vec::from_iter(checked.problems().filter(|problem| faults.iter().any(|it| it.message == problem.message)));
        if marked.is_none() && reading.is_none() && faults.is_empty() {
            return;
        }
        response.clone().on_hover_ui_at_pointer(|ui| {
            ui.set_max_width(340.0);
            reading.inspect(|reading| show_reading(ui, reading));
            faults.iter().for_each(|fault| _ = problems::describe(ui, fault));
            let Some((name, flag)) = marked else { return };
            let audit = subject.readings.moment.as_ref().and_then(|moment| moment.0.run.audit.as_ref());
            let words = match (
                flag,
                checked.problems().find(|problem| {
                    problem
                        .elements
                        .iter()
                        .any(|element_name| drawn_as(element_name, &subject.document.inside().scope()) == Some(name))
                }),
            ) {
                (Flag::Derivative, _) => {
                    "Other stores or sources fix this one's state, so it adds nothing to the order."
                }
                (Flag::Loop, _) => {
                    "No source or store settles its causality, so its law is solved together with others."
                }
                (Flag::Unbalanced, _) => &audit.map(|audit| audit.verdict.replace('`', "")).unwrap_or_default(),
                (_, Some(problem)) => return drop(problems::describe(ui, problem)),
                (_, None) => "The conflict passes through this junction.",
            };
            ui.label(words);
        });
    }
}
