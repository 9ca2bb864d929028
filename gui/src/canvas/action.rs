//! Carries out the commands that work on the drawing.

use egui::{Context, Event, Ui, ViewportCommand};
use halfarrow_model::edit::{Part, Selection};
use halfarrow_model::names::drawn_as;
use halfarrow_model::words::counted;
use halfarrow_model::{GRID, edit};
use kurbo::{Point, Vec2};

use super::prompt::Prompt;
use super::{Canvas, CanvasContext, Options};
use crate::analyser::Checked;
use crate::commands::{Action, Command};
use crate::document::Document;

impl Canvas {
    pub fn act(
        &mut self,
        context: &Context,
        action: Action,
        document: &mut Document,
        selection: &mut Selection,
        checked: Option<&Checked>,
    ) {
        let revision = document.revision();
        let pointed: Selection = self.hovered.iter().filter(|part| document.has(part)).cloned().collect();
        let target = if selection.is_empty() { pointed } else { selection.clone() };
        let copied = |document: &Document| edit::copy(document.pinned(), &document.definition(), &target);
        match action {
            Action::Copy => _ = copied(document).map(|text| context.copy_text(text)),
            Action::Cut => {
                if let Some(text) = copied(document) {
                    context.copy_text(text);
                    let known = document.definition();
                    document.edit(|model| edit::delete(model, &known, &target));
                    (*selection, self.hovered) = Default::default();
                }
            }
            Action::Paste => context.send_viewport_cmd(ViewportCommand::RequestPaste),
            Action::Duplicate => {
                let Some(text) = copied(document) else { return };
                let boxes = target.iter().filter_map(|part| match part {
                    Part::Element(_) | Part::Signal(_) => Some(document.positions()[document.wiring().node_of(part)?]),
                    Part::Note(note) => self.drawing.diagram.notes.get(*note).map(|(corner, _)| *corner),
                    Part::Picture(_) => self.pictures.boxes().find(|it| it.0 == *part).map(|it| it.1.center()),
                    _ => None,
                });
                let extent =
                    boxes.map(|at| kurbo::Rect::from_points(at, at)).reduce(|a, b| a.union(b)).unwrap_or_default();
                self.paste(&text, extent.center() + Vec2::new(extent.width() + 130.0, 0.0), document, selection);
            }
            Action::Align(axis) => document.edit(|model| {
                let axis = axis.unwrap_or_else(|| edit::nearest_axis(model, &target));
                edit::align(model, &target, axis);
            }),
            Action::SpaceEvenly => document.edit(|model| edit::space_evenly(model, &target)),
            Action::Nudge(x, y) => {
                let step = if Options::of(context).snaps { GRID } else { 1.0 };
                document.edit(|model| edit::translate(model, selection, Vec2::new(x.into(), y.into()) * step));
            }
            Action::Straighten => document.edit(|model| edit::straighten(model, &target)),
            Action::Note => {
                let index = if let Some(Part::Note(index)) = self.hovered { Some(index) } else { None };
                let new = (Options::of(context).snap(self.place()), String::new());
                let (at, text) = index.and_then(|index| self.drawing.diagram.notes.get(index).cloned()).unwrap_or(new);
                self.prompt = Some(Prompt::Note { index, at, text, has_begun: false });
            }
            Action::Find => self.prompt = Some(Prompt::Search(Default::default())),
            Action::Simplify => {
                let counts = |document: &Document| [document.model().elements.len(), document.model().bonds.len()];
                let before = counts(document);
                document.simplify();
                selection.retain(|part| !matches!(part, Part::Bond(_) | Part::Wire(_)));
                let text = match [0, 1].map(|which| before[which] - counts(document)[which]) {
                    [_, 0] => "No junction is needless.".into(),
                    [junctions, bonds] => {
                        format!(
                            "Removed {} and {}. The rest has not moved.",
                            counted(junctions, "junction"),
                            counted(bonds, "bond")
                        )
                    }
                };
                self.say(document, text);
            }
            Action::Group => {
                let root = document.root().clone();
                let known = document.definition();
                match document.edit(|model| edit::group(model, (&root, &known), &target)) {
                    Ok(name) => (*selection, self.hovered) = ([Part::Element(name)].into(), None),
                    Err(reason) => self.say(document, reason),
                }
            }
            Action::Turn => {}
            Action::Check => self.check(document, selection, checked),
        }
        self.is_fitted &= document.revision() == revision;
    }

    /// Selects what needs attention. Neither the graph nor the view moves.
    fn check(&mut self, document: &Document, selection: &mut Selection, checked: Option<&Checked>) {
        let Some(checked) = checked.filter(|checked| checked.revision == document.physics().0) else {
            return self.say(document, "The last edit is still being checked.");
        };
        let named = checked.problems().flat_map(|problem| &problem.elements);
        let scope = document.inside().scope();
        let drawn = named.chain(checked.findings.flags.keys()).filter_map(|name| drawn_as(name, &scope));
        *selection = drawn.map(|name| Part::Element(name.into())).collect();
        let is_sound = checked.is_solved() && checked.problems().next().is_none();
        let text = match checked.summary() {
            _ if checked.model.elements.is_empty() => "Nothing is drawn yet.".into(),
            summary if is_sound => format!("No problems: {summary}"),
            summary => summary,
        };
        self.say(document, text);
    }

    /// The system turns the clipboard's keys into events of their own.
    pub(super) fn follow_clipboard(&mut self, ui: &Ui, subject: &mut CanvasContext) {
        if let Some(path) = super::dropped_picture(ui.ctx()).filter(|_| self.is_active) {
            self.open_picture(&path, subject);
        }
        if !self.is_active || !self.has_keys(ui) {
            return;
        }
        let is_ours =
            |event: &&Event| matches!(event, Event::Cut | Event::Copy | Event::Paste(_) | Event::PasteImage(_));
        for event in ui.input(|input| input.events.iter().filter(is_ours).cloned().collect::<Vec<_>>()) {
            match event {
                Event::PasteImage(pixels) => self.paste_picture(&pixels, subject),
                // A model's text is JSON, and a netlist has a line for each part.
                Event::Paste(text) if !text.trim_start().starts_with('{') && text.trim().contains('\n') => {
                    self.paste_netlist(text, subject);
                }
                Event::Paste(text) => self.paste(&text, self.place(), subject.document, subject.selection),
                Event::Cut => subject.commands.push(Command::Canvas(Action::Cut)),
                _ => subject.commands.push(Command::Canvas(Action::Copy)),
            }
        }
    }

    fn paste(&mut self, text: &str, at: Point, document: &mut Document, selection: &mut Selection) {
        let known = document.definition();
        let given = Vec::from_iter(document.inside().given().into_keys().map(String::from));
        let added = match self.is_schematic {
            true => super::schematic::action::paste(text, at, document),
            false => document.edit(|model| edit::paste(model, (&known, &given), text, at, crate::document::positions)),
        };
        self.report(document, added.map(|added| *selection = added));
    }

    /// It becomes the model if there is none yet, and is otherwise added to it.
    fn paste_netlist(&mut self, text: String, subject: &mut CanvasContext) {
        let document = &mut *subject.document;
        let (model, remarks) = match crate::files::disk::import_text("clipboard.cir".as_ref(), text) {
            Ok(imported) => imported,
            Err(why) => {
                return self.say(document, format!("The clipboard does not hold a bond graph or a netlist: {why}"));
            }
        };
        let before = document.revision();
        if document.is_blank() {
            document.replace(model);
            subject.commands.push(Command::Fit);
        } else {
            self.paste(&halfarrow_model::write_model(&model), self.place(), document, subject.selection);
        }
        if document.revision() != before {
            let text = format!("The netlist was imported. {}", remarks.join("\n"));
            document.news = Some(crate::document::News::Imported(text));
        }
    }

    /// Where something new goes: at the pointer, or else in the middle of the view.
    pub(super) fn place(&self) -> Point {
        self.pointed.unwrap_or(self.view.centre)
    }
}
