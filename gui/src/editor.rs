//! The window: its panels, and what commands do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use egui::{Align, CentralPanel, Context, Frame, Label, Layout, Panel, RichText, Ui, ViewportCommand};
use halfarrow_draw::math::Typesetter;
use halfarrow_model::edit::{Part, Selection};
use halfarrow_model::names::drawn_as;
use halfarrow_model::{Model, edit};

use crate::analyser::Analyser;
use crate::auto_layout::AutoLayout;
use crate::canvas::{CanvasContext, Options, dropped_picture};
use crate::commands::{self, Action, Command, Lesson};
use crate::course::Course;
use crate::document::{Document, News};
use crate::files::{Files, LeaveAction};
use crate::folding::{Folding, Side};
use crate::help::Help;
use crate::inspector::{Focus, Inspector};
use crate::lessons::Lessons;
use crate::link::Link;
use crate::preferences::{self, Preferences};
use crate::results::Results;
use crate::start::StartPage;
use crate::views::{View, Views};
use crate::{breadcrumbs, files, library, menus, palette, shares, stock, theme};

pub struct Editor {
    document: Document,
    analyser: Analyser,
    auto_layout: AutoLayout,
    typesetter: Typesetter,
    selection: Selection,
    views: Views,
    parts: stock::Palette,
    link: Link,
    inspector: Inspector,
    results: Results,
    lessons: Lessons,
    course: Course,
    files: Files,
    preferences: Preferences,
    /// While it is shown, in place of the panels.
    start_page: Option<StartPage>,
    help: Help,
    folding: Folding,
    shows_library: bool,
    /// As the last frame ended. By the start of this one, Esc has already taken the focus from a field.
    keys_were_free: bool,
    window_title: String,
    scale: f32,
}

impl eframe::App for Editor {
    /// This is all that runs while the window is hidden, and it can be closed from the task bar then.
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        if context.input(|input| input.viewport().close_requested()) && !self.files.allows_closing(&self.document) {
            let raise = [ViewportCommand::Minimized(false), ViewportCommand::Focus];
            [ViewportCommand::CancelClose].into_iter().chain(raise).for_each(|order| context.send_viewport_cmd(order));
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let context = &ui.ctx().clone();
        let revision = self.document.revision();
        let had_tasks = self.document.root().assignment.is_some();
        let scope = self.document.inside().scope();
        let mut commands = match self.files.is_asking() || self.help.is_modal() {
            true => vec![],
            false => commands::pressed(context, self.keys_were_free && self.start_page.is_none()),
        };
        let is_closing = context.input(|input| input.viewport().close_requested());
        if is_closing || !commands.is_empty() || context.input(|input| !input.raw.dropped_files.is_empty()) {
            // The field being typed in hands over its text during this frame, before the command runs.
            context.memory_mut(|memory| memory.stop_text_input());
        }

        if std::mem::replace(&mut self.scale, context.zoom_factor()) != self.scale {
            self.views.fit();
        }
        self.start_page.take_if(|_| dropped_picture(context).is_some());
        self.views.follow(&self.document, self.lessons.open.is_some(), shares::is_narrow(context));
        // Lessons draw the schematic that was analysed.
        if let Some(checked) = self.analyser.checked().filter(|_| self.lessons.open.is_some()) {
            self.document.update_places((checked.revision, &checked.model));
        }
        self.analyser.follow(context, &self.document);
        self.results.follow(&mut self.document, &self.analyser);
        self.panels(ui, &mut commands);
        self.results.record(&mut self.document);
        self.results.show_export(context);
        self.course.follow(context, &mut self.document, &mut self.files);
        self.files.show(context, &mut self.document);
        self.help.show(context);

        let lays_out = commands.contains(&Command::LayOut) || commands.contains(&Command::Fit);
        for command in commands {
            self.run(context, command);
            context.request_repaint();
        }
        if !lays_out && self.document.revision() != revision {
            self.views.hold_still();
        }
        // Their panel takes its room from the canvas.
        if had_tasks != self.document.root().assignment.is_some() {
            self.views.fit();
        }
        self.files.keep_copy(&self.document);
        self.preferences.follow(context, self.files.saved_path(&self.document));
        if is_closing && !self.files.allows_closing(&self.document) {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
        }
        if self.document.inside().scope() != scope {
            self.selection.clear();
            self.views.start_afresh();
        }
        if std::mem::take(&mut self.files.has_replaced) {
            self.start_afresh();
        }
        self.views.graph.is_fitted |= self.auto_layout.follow(context, &mut self.document);
        if self.document.revision() != revision {
            context.request_repaint();
        }
        self.selection.retain(|part| self.document.has(part));
        self.keys_were_free = commands::keys_are_free(context);
        let mark = if self.files.has_unsaved(&self.document) { "*" } else { "" };
        let title = format!("{mark}{} – Halfarrow", self.document.title());
        if self.window_title.is_empty() {
            crate::fill_small_screen(context);
        }
        if title != self.window_title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.window_title = title;
        }
    }
}

impl Editor {
    /// It leaves nothing on the disk but what the user saves, until [`Self::remember_in`] is called.
    pub fn new(context: &Context, model: Model, path: Option<PathBuf>) -> Self {
        theme::install(context);
        let (files, document) = Files::open_with(model, path);
        let mut editor = Self {
            document,
            analyser: Analyser::default(),
            auto_layout: AutoLayout::default(),
            typesetter: Typesetter::default(),
            selection: Selection::new(),
            views: Views::default(),
            parts: stock::Palette::default(),
            link: Link::default(),
            inspector: Inspector::default(),
            results: Results::default(),
            lessons: Lessons::default(),
            course: Course::default(),
            files,
            preferences: Preferences::default(),
            start_page: None,
            help: Help::default(),
            folding: Folding::default(),
            shows_library: false,
            keys_were_free: true,
            window_title: String::new(),
            scale: 1.0,
        };
        editor.start_afresh();
        editor
    }

    /// Keeps preferences and unsaved work in this folder, and takes up those that are there.
    pub fn remember_in(&mut self, context: &Context, folder: &Path) {
        self.preferences = Preferences::load(context, folder.join("preferences.json"));
        self.files.keep_copies_in(context, folder.join("unsaved"));
    }

    /// How long a result may take before it is given up, and offered with a button.
    pub fn limit_unasked_work(context: &Context, time: Duration) {
        crate::results::set_time_limit(context, time);
    }

    pub fn show_start_page(&mut self) {
        let is_blank = self.document.path().is_none() && self.document.is_blank();
        self.start_page = Some(StartPage::new((!is_blank).then(|| self.document.title())));
    }

    /// As File → Open does, so a file that is no model is reported in the window.
    pub fn open(&mut self, context: &Context, path: PathBuf) {
        self.files.leave(context, &mut self.document, LeaveAction::File(path));
    }

    pub fn model(&self) -> &Model {
        self.document.root()
    }

    pub fn practise(&mut self) {
        self.course.practise();
    }

    pub fn link_mut(&mut self) -> &mut Link {
        &mut self.link
    }

    /// Whether a result is still being worked out.
    pub fn is_busy(&self) -> bool {
        self.analyser.is_busy()
            || self.auto_layout.is_busy()
            || self.results.is_busy()
            || self.lessons.is_busy()
            || self.course.is_busy()
            || self.start_page.as_ref().is_some_and(StartPage::is_busy)
    }

    fn start_afresh(&mut self) {
        self.start_page = None;
        self.inspector = Inspector::default();
        if self.document.inside().definition().is_some() {
            self.document.open(&[]);
        }
        self.lessons = Lessons::default();
        self.course.start_afresh();
        (self.analyser, self.results, self.views, self.selection, self.link) = Default::default();
    }

    fn panels(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let revision = self.document.revision();
        let padded = Frame::side_top_panel(ui.style()).inner_margin(10);
        let has_canvas = self.start_page.is_none() && self.lessons.open != Some(Lesson::Construction);
        Panel::top("menus").show(ui, |ui| {
            egui::MenuBar::new().ui(ui, |ui| {
                menus::file_menu(
                    ui,
                    self.preferences.recent(),
                    self.start_page.is_none().then(|| &**self.document.root()),
                    commands,
                );
                match self.start_page {
                    Some(_) => {
                        ui.menu_button("View", preferences::look_menu);
                        ui.menu_button("Learn", |ui| crate::course::lab_menu(ui, commands));
                    }
                    None => menus::other_menus(
                        ui,
                        &self.document,
                        &self.selection,
                        self.views.active().is_schematic,
                        commands,
                    ),
                }
                menus::help_menu(ui, commands);
                if has_canvas {
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        self.folding.buttons(ui, commands);
                        if self.document.model().schematic.is_some() {
                            self.views.switch(ui, commands);
                        }
                    });
                }
            });
        });
        self.files.notices(ui, &mut self.document);
        if let Some(page) = &mut self.start_page {
            return page.show(ui, self.preferences.recent(), commands);
        }
        // It keeps its room, so that a lesson's tabs stay under the pointer.
        Panel::bottom("status").show(ui, |ui| if has_canvas { self.status(ui) } else { _ = ui.horizontal(|_| ()) });
        self.course.show(ui, &mut self.document, self.analyser.checked(), &mut self.link, commands);
        self.results.hidden = self.course.hidden(&self.document);
        self.folding.follow_width(ui.available_width());
        let mut selection = self.selection.clone();
        if self.folding.shows(Side::Results) {
            self.results_panel(ui, &mut selection);
        } else {
            self.news(ui);
            match self.lessons.open {
                Some(_) => self.results.rest(),
                None => self.results.show_folded(ui, &mut self.document, &self.analyser),
            }
        }
        if self.lessons.show_stage(ui) {
            return;
        }
        // A field must hand over its text before a click elsewhere changes the selection.
        let clicked = (selection != self.selection).then_some(selection);
        if self.inspector.is_called_for(ui.ctx()) {
            self.folding.unfold(Side::Inspector);
        }
        if self.folding.shows(Side::Inspector) {
            // The time bar needs its room between the palette and the inspector.
            let widest = (ui.available_width() - palette::WIDTH - 450.0).clamp(230.0, 520.0);
            Panel::right("inspector").frame(padded).default_size(290.0).size_range(230.0..=widest).show(ui, |ui| {
                let checked = self.analyser.checked().map(|checked| &**checked);
                self.inspector.show(ui, &mut self.document, &mut self.selection, checked, commands);
            });
        }
        if let Some(selection) = clicked {
            // The results go by the whole model's names and bonds.
            let scope = self.document.inside().scope();
            let drawn = |part: Part| match part {
                Part::Element(name) => Some(Part::Element(drawn_as(&name, &scope)?.into())),
                other => scope.is_empty().then_some(other),
            };
            self.selection = selection.into_iter().filter_map(drawn).collect();
            ui.ctx().request_repaint();
        }
        if self.folding.shows(Side::Palette) {
            Panel::left("palette").frame(padded.inner_margin(5)).resizable(false).exact_size(palette::WIDTH).show(
                ui,
                |ui| {
                    self.views.palette_tabs(ui);
                    if self.views.palette_is_for_schematic {
                        return self.parts.show(ui, &self.document, &mut self.views.schematic.stock);
                    }
                    egui::ScrollArea::vertical().show(ui, |ui| {
                        palette::show(ui, &mut self.views.graph.in_hand, &mut self.typesetter, commands)
                    });
                },
            );
        }
        library::show(ui.ctx(), &mut self.shows_library, &self.document, &mut self.views.graph);
        if self.document.inside().definition().is_some() {
            let frame = padded.inner_margin(egui::vec2(10.0, 4.0));
            Panel::top("inside").frame(frame).show(ui, |ui| breadcrumbs::show(ui, &self.document, commands));
        }
        if self.document.revision() != revision {
            self.views.hold_still();
        }
        let lesson = self.lessons.readings();
        if lesson.is_none() && !self.results.hidden.run {
            let frame = padded.inner_margin(egui::vec2(10.0, 4.0));
            Panel::bottom("time").frame(frame).show(ui, |ui| self.results.time_bar(ui));
        }
        CentralPanel::no_frame().show(ui, |ui| {
            let checked = self.analyser.checked().map(|checked| &**checked);
            let readings = lesson.unwrap_or_else(|| self.results.readings(self.document.physics().0));
            let readings = self.course.with_strokes(readings, &self.document, checked);
            let document = &mut self.document;
            let selection = &mut self.selection;
            let link = &mut self.link;
            self.views.show(ui, CanvasContext { document, selection, checked, readings, commands, link });
        });
    }

    fn results_panel(&mut self, ui: &mut Ui, selection: &mut Selection) {
        let height = ui.available_height();
        let (name, share) = match (self.results.is_enlarged(), shares::is_narrow(ui.ctx())) {
            _ if self.results.hidden.is_all() && self.lessons.open.is_none() => ("hidden results", 0.16),
            (false, false) => ("results", 0.39),
            (true, false) => ("enlarged result", 0.68),
            (false, true) => ("narrow result", 0.48),
            (true, true) => ("enlarged narrow result", 0.72),
        };
        let frame = Frame::side_top_panel(ui.style()).inner_margin(0);
        let results = Panel::bottom(name).frame(frame).size_range(60.0..=(height - 160.0).max(0.72 * height).max(60.0));
        shares::show(ui, results, (name, share), (height, 1), |ui| {
            self.news(ui);
            if self.lessons.open.is_some() {
                self.results.rest();
                let checked = self.analyser.checked().filter(|checked| checked.revision == self.document.physics().0);
                self.lessons.show(ui, checked, self.results.hidden, selection, &mut self.link);
            } else {
                self.results.show(ui, &mut self.document, &self.analyser, selection, &mut self.link);
            }
        });
    }

    /// In a strip that takes its room from the results, so that the drawing does not move.
    fn news(&mut self, ui: &mut Ui) {
        let (text, choices): (&str, &[_]) = match &self.document.news {
            None => return,
            Some(News::Imported(text)) => (text.as_str(), &["Dismiss"]),
            Some(News::ViewUnreadable(why)) => {
                (&format!("The panels start afresh, since the file's view could not be read: {why}."), &["Dismiss"])
            }
            Some(News::GraphIsDerived(_)) => (
                "This graph comes from the schematic, so that change was not made. To make it, give up the schematic.",
                &["Edit as a graph", "Keep the schematic"],
            ),
            Some(News::Hidden) => ("That would give away a task of the assignment.", &["Dismiss"]),
            Some(News::SchematicDropped) => {
                ("The schematic no longer showed this graph, so it was removed. Undo brings it back.", &["Dismiss"])
            }
            Some(News::GraphReplaced) => {
                ("The graph now comes from the schematic. Undo brings back the one that was written.", &["Dismiss"])
            }
        };
        if let Some(choice) = files::notice(ui, "schematic", text, choices)
            && let (Some(News::GraphIsDerived(model)), 0) = (self.document.news.take(), choice)
        {
            self.document.replace(*model);
        }
    }

    fn status(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.weak(format!("{:.0} %", 100.0 * self.views.active().zoom()));
                ui.separator();
                self.analyser.progress(ui);
                self.auto_layout.progress(ui);
                if let Some(checked) = self.analyser.checked().filter(|_| !self.results.hidden.equations) {
                    ui.add(Label::new(checked.summary()).truncate());
                }
                let hint = Label::new(RichText::new(self.views.active().hint).weak()).truncate();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(hint));
            });
        });
    }

    fn run(&mut self, context: &Context, command: Command) {
        // With nothing selected, a key acts on what is under the pointer.
        let is_on_schematic = self.views.active().is_schematic;
        if is_on_schematic
            && self.views.schematic.act_on_schematic(context, command, &mut self.document, &mut self.selection)
        {
            return;
        }
        let hovered = self.views.active().hovered.clone().filter(|part| self.document.has(part));
        let pointed = hovered.iter().cloned().collect();
        let target: Selection = if self.selection.is_empty() { pointed } else { self.selection.clone() };
        let document = &mut self.document;
        let was_idle = self.views.both().iter().all(|canvas| canvas.is_idle());
        self.views.both().into_iter().for_each(|canvas| canvas.cancel());
        match command {
            Command::New => self.files.leave(context, document, LeaveAction::New),
            Command::NewSchematic => self.files.leave(context, document, LeaveAction::NewSchematic),
            Command::Import => self.files.leave(context, document, LeaveAction::Import),
            Command::View(view) => self.views.choose(view),
            Command::KeepGraph => {
                let mut model = document.pinned();
                edit::keep_graph(&mut model);
                document.replace(model);
                self.views.choose(View::Graph);
            }
            Command::Open => self.files.leave(context, document, LeaveAction::Open),
            Command::OpenExample(name) => self.files.leave(context, document, LeaveAction::Example(name)),
            Command::OpenRecent(index) => {
                if let Some(path) = self.preferences.recent().get(index) {
                    self.files.leave(context, document, LeaveAction::File(path.clone()));
                }
            }
            Command::ForgetRecent => self.preferences.forget_recent(),
            Command::Recover => self.files.offer_recovery(None),
            Command::StartPage if self.start_page.is_some() => self.start_page = None,
            Command::StartPage => self.show_start_page(),
            Command::Quit => self.files.leave(context, document, LeaveAction::Quit),
            Command::Save => self.files.save(context, document),
            Command::SaveAs => self.files.save_as(document),
            Command::Undo | Command::Redo => {
                if command == Command::Undo {
                    document.undo()
                } else {
                    document.redo()
                }
                // An index may now mean another bond or wire.
                self.selection.retain(|part| matches!(part, Part::Element(_) | Part::Signal(_)));
            }
            Command::Rename | Command::EditValue if matches!(hovered, Some(Part::Note(_))) => {
                self.views.active().act(context, Action::Note, document, &mut self.selection, None);
            }
            Command::Rename | Command::EditValue => {
                // One element after another is named by pointing, while the last is still selected.
                self.selection = hovered.map_or(target, |part| [part].into());
                let focus = if command == Command::Rename { Focus::Name } else { Focus::Value };
                self.inspector.focus = (self.selection.len() == 1).then_some(focus);
            }
            Command::Reverse => {
                let pointed = hovered.filter(|part| matches!(part, Part::Bond(_) | Part::Wire(_)));
                let (parts, known) = (pointed.map_or(target, |part| [part].into()), document.definition());
                document.edit(|model| {
                    edit::change_signs(model, &known, &parts);
                    edit::reverse(model, &parts);
                });
            }
            Command::Delete => {
                let known = document.definition();
                document.edit(|model| edit::delete(model, &known, &target));
                (self.selection, self.views.active().hovered) = Default::default();
            }
            Command::SelectAll => {
                let notes = (0..document.model().layout.notes.len()).map(Part::Note);
                let wiring = document.wiring();
                self.selection = (0..wiring.nodes.len()).map(|node| wiring.part(node)).chain(notes).collect();
            }
            Command::Deselect if self.link.wanted.take().is_some() => {}
            Command::Deselect if self.selection.is_empty() && was_idle => self.go(1, None),
            Command::Deselect => self.selection.clear(),
            Command::Canvas(Action::Check) if self.results.hidden.equations => document.news = Some(News::Hidden),
            Command::Canvas(action) => {
                let checked = self.analyser.checked().map(|checked| &**checked);
                self.views.active().act(context, action, document, &mut self.selection, checked);
            }
            Command::LayOut => {
                self.auto_layout.lay_out_afresh(document);
                self.views.active().is_fitted = true;
            }
            Command::Fit => self.views.fit(),
            Command::ZoomIn => self.views.active().zoom_by(1.25),
            Command::ZoomOut => self.views.active().zoom_by(0.8),
            Command::Fold(side) => self.folding.toggle(side),
            Command::Play => self.results.play_or_pause(),
            Command::Learn(lesson) => {
                self.lessons.open = Some(lesson);
                self.folding.unfold(Side::Results);
            }
            Command::Course(command) => self.course.run(context, command, document, &mut self.files),
            Command::Report | Command::Export(_) if self.results.hidden.is_any() => document.news = Some(News::Hidden),
            Command::Report => _ = self.analyser.checked().inspect(|checked| self.results.report(checked, document)),
            Command::Export(target) | Command::ExportSchematic(target) => {
                let is_schematic = matches!(command, Command::ExportSchematic(_));
                let has_numbers = Options::of(context).shows_numbers;
                self.analyser
                    .checked()
                    .inspect(|checked| self.results.export(checked, document, target, has_numbers, is_schematic));
            }
            Command::Library if is_on_schematic => {
                self.folding.unfold(Side::Palette);
                (self.parts.wants_focus, self.views.palette_is_for_schematic) = (true, true)
            }
            Command::Library => self.shows_library ^= true,
            Command::Enter => {
                if let (Some(Part::Element(name)), 1) = (target.first(), target.len()) {
                    self.go(0, Some(name));
                }
            }
            Command::Leave(count) => self.go(count, None),
            Command::CopyComponent => {
                document.inside().with_copy(document.root()).into_iter().for_each(|model| document.replace(model));
            }
            Command::Help(topic) => self.help.open(topic),
        }
    }

    /// Leaves this many open instances, and then opens the named one.
    fn go(&mut self, out: usize, into: Option<&String>) {
        let before = self.document.inside().scope();
        let names = self.document.inside().names();
        let kept = names.len().saturating_sub(out);
        let names = Vec::from_iter(names.take(kept).map(String::from).chain(into.cloned()));
        if names.join(".") != before {
            self.document.open(&names);
        }
    }
}
