//! The start page: a new model, the recent files, and a picture of each example.

use std::path::PathBuf;

use egui::{
    Align2, Button, CentralPanel, FontId, Frame, Panel, Role, ScrollArea, Sense, StrokeKind, Ui, WidgetInfo, vec2,
};
use halfarrow_core::analyse;
use halfarrow_draw::diagram::{Diagram, Findings};
use halfarrow_draw::math::Typesetter;
use halfarrow_draw::scene;
use halfarrow_draw::scene::{Scene, Shape};
use halfarrow_draw::schematic::schematic_of;
use halfarrow_model::examples;

use crate::commands::Command;
use crate::files::disk;
use crate::paint::{self, Transform};
use crate::task::Task;
use crate::{document, preferences, theme};

pub struct StartPage {
    cards: Vec<Card>,
    /// By card. They take a moment, and the page does not wait for them.
    pictures: Task<(), Vec<Option<Scene>>>,
    /// The title of the model that is behind the page, if there is one.
    behind: Option<String>,
}

struct Card {
    name: &'static str,
    title: String,
    notes: Option<String>,
}

impl StartPage {
    pub fn new(behind: Option<String>) -> Self {
        let card = |example: &examples::Example| {
            let notes = disk::parse(example.text).ok().and_then(|model| model.notes);
            Card { name: example.name, title: example.title(), notes }
        };
        Self { cards: examples::all().iter().map(card).collect(), pictures: Task::default(), behind }
    }

    pub fn is_busy(&self) -> bool {
        self.pictures.is_busy()
    }

    pub fn show(&mut self, ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
        self.pictures.ask(ui.ctx(), (), |_| {
            let mut typesetter = Typesetter::default();
            examples::all().iter().map(|example| picture(example.text, &mut typesetter)).collect()
        });
        let frame = Frame::side_top_panel(ui.style()).inner_margin(20);
        Panel::left("start").frame(frame).resizable(false).exact_size(290.0).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.beginnings(ui, recent, commands));
        });
        CentralPanel::no_frame().frame(frame).show(ui, |ui| {
            ui.heading("Examples");
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.gallery(ui, commands));
        });
    }

    fn beginnings(&self, ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
        ui.label(theme::strong("Halfarrow").size(28.0));
        ui.weak(
            "Draw a bond graph or the system itself, and read its equations, response and energy balance as you draw.",
        );
        ui.add_space(10.0);
        let back = self.behind.as_ref().map(|title| (Command::StartPage, format!("Back to {title}")));
        let usual = [
            (Command::New, "New model".to_owned()),
            (Command::NewSchematic, "New schematic".to_owned()),
            (Command::Open, "Open a file…".to_owned()),
        ];
        for (command, title) in usual.into_iter().chain(back) {
            let mut button = Button::new(&title).shortcut_text(command.keys(ui.ctx())).truncate();
            if command == Command::New {
                button = button.fill(ui.visuals().selection.bg_fill);
            }
            if ui.add(button.min_size(vec2(ui.available_width(), 32.0))).accessible_name(title).clicked() {
                commands.push(command);
            }
        }
        ui.add_space(14.0);
        ui.heading("Recent files");
        if recent.is_empty() {
            ui.weak("The files that you open or save will be listed here. You can also drop one on the window.");
        }
        ui.spacing_mut().item_spacing.y = 2.0;
        preferences::recent_list(ui, recent, commands);
    }

    fn gallery(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        const GAP: f32 = 14.0;
        ui.spacing_mut().item_spacing = vec2(GAP, GAP);
        let columns = (ui.available_width() / 250.0).floor().max(1.0);
        let width = ((ui.available_width() + GAP) / columns - GAP).floor();
        let pictures = self.pictures.answer();
        let cards: Vec<_> = self.cards.iter().enumerate().collect();
        for row in cards.chunks(columns as usize) {
            ui.horizontal(|ui| {
                for &(index, card) in row {
                    if card.show(ui, width, pictures.and_then(|pictures| pictures[index].as_ref())) {
                        commands.push(Command::OpenExample(card.name));
                    }
                }
            });
        }
    }
}

impl Card {
    /// Returns whether it was chosen.
    fn show(&self, ui: &mut Ui, width: f32, picture: Option<&Scene>) -> bool {
        let (rect, response) = ui.allocate_exact_size(vec2(width, 196.0), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &self.title));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        let is_lit = response.hovered() || response.has_focus();
        let edge = if is_lit { (1.5, theme::accent(ui)).into() } else { ui.visuals().widgets.noninteractive.bg_stroke };
        ui.painter().rect(rect, 6.0, ui.visuals().extreme_bg_color, edge, StrokeKind::Inside);
        let painter = ui.painter_at(rect.shrink(4.0));
        let at = rect.left_bottom() + vec2(12.0, -10.0);
        let font = FontId::new(13.0, theme::strong_family());
        painter.text(at, Align2::LEFT_BOTTOM, &self.title, font, ui.visuals().text_color());
        if let Some((scene, bounds)) = picture.and_then(|scene| Some((scene, scene.bounds()?))) {
            let room = rect.with_max_y(rect.max.y - 26.0).shrink(10.0);
            let zoom = (f64::from(room.width()) / bounds.width()).min(f64::from(room.height()) / bounds.height());
            let zoom = zoom.min(0.6);
            let middle = kurbo::Point::new(room.center().x.into(), room.center().y.into());
            let transform = Transform { origin: middle - bounds.center().to_vec2() * zoom, zoom };
            scene.items.iter().for_each(|item| paint::item(ui, &painter, item, transform));
        }
        let response = response.on_hover_cursor(egui::CursorIcon::PointingHand);
        self.notes.iter().fold(response, |response, notes| response.on_hover_text(notes)).clicked()
    }
}

fn picture(text: &str, typesetter: &mut Typesetter) -> Option<Scene> {
    let model = disk::parse(text).ok()?;
    if let Some(mut scene) = schematic_of(&model) {
        scene.items.retain(|item| !matches!(item.shape, Shape::Text { .. }));
        return Some(scene);
    }
    let mut diagram = Diagram::new(&model, &Findings::new(&model, &analyse(&model, &[])), typesetter);
    // They would be too small to read.
    diagram.hide_captions();
    Some(scene::draw(&diagram, &document::positions(&model)))
}
