//! The header and the small menus that the panels have in common.

use egui::containers::menu::{MenuConfig, SubMenuButton};
use egui::{Align, Button, Layout, Popup, PopupCloseBehavior, Response, ScrollArea, TextEdit, TextWrapMode, Ui, vec2};

use super::{Column, PanelContext};
use crate::{shares, theme};

pub struct Header<'a, View> {
    pub column: Column,
    pub tabs: &'a [(View, &'a str)],
    /// In a narrower panel, the controls have a row of their own.
    pub width: f32,
}

impl<View: Copy + PartialEq> Header<'_, View> {
    /// `controls` are added from the right. Returns the button of the panel's menu.
    pub fn show(
        self,
        ui: &mut Ui,
        context: &mut PanelContext,
        view: &mut View,
        controls: impl FnOnce(&mut Ui, &mut PanelContext),
    ) -> Response {
        let mut tabs = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            ui.spacing_mut().button_padding.x = 5.0;
            for &(tab, title) in self.tabs {
                let button = Button::selectable(*view == tab, theme::strong(title)).wrap_mode(TextWrapMode::Extend);
                if ui.add(button).clicked() {
                    *view = tab;
                    ui.ctx().request_repaint();
                }
            }
        };
        let is_narrow = ui.available_width() < self.width;
        if is_narrow {
            ui.horizontal_wrapped(&mut tabs);
        }
        let row = ui.horizontal(|ui| {
            if !is_narrow {
                tabs(ui);
            }
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let name = ["the equations", "the linear analysis", "the run"][self.column as usize];
                enlarge_button(ui, self.column, name, context.enlarged);
                let menu = icon(ui, &format!("Options of {name}"));
                for x in [-4.5, 0.0, 4.5] {
                    ui.painter().circle_filled(menu.rect.center() + vec2(x, 0.0), 1.3, ui.visuals().text_color());
                }
                controls(ui, context);
                menu
            })
        });
        row.inner.inner
    }
}

fn enlarge_button(ui: &mut Ui, column: Column, name: &str, enlarged: &mut Option<Column>) {
    let title = match enlarged {
        None => format!("Enlarge {name}"),
        Some(_) if shares::is_narrow(ui.ctx()) => format!("Shrink {name}"),
        Some(_) => "Show all three panels".into(),
    };
    let button = icon(ui, &title);
    let (tip, arm) = if enlarged.is_some() { (1.5, 4.5) } else { (5.0, -4.5) };
    for side in [1.0, -1.0] {
        let corner = button.rect.center() + side * vec2(tip, -tip);
        let points = vec![corner + side * vec2(arm, 0.0), corner, corner - side * vec2(0.0, arm)];
        ui.painter().line(points, (1.3, ui.visuals().text_color()));
    }
    if button.clicked() {
        *enlarged = enlarged.xor(Some(column));
        ui.ctx().request_repaint();
    }
}

fn icon(ui: &mut Ui, name: &str) -> Response {
    ui.add(Button::new("").frame_when_inactive(false).min_size(vec2(22.0, 22.0)))
        .accessible_name(name)
        .on_hover_text(name)
}

/// It stays open while options are changed.
pub fn menu(button: &Response, contents: impl FnOnce(&mut Ui)) {
    Popup::menu(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.y = 2.0;
        contents(ui);
    });
}

pub fn submenu(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let (button, _) = SubMenuButton::new(title).config(config).ui(ui, |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.y = 2.0;
        contents(ui);
    });
    button.accessible_name(title);
}

/// A submenu of which one entry is chosen.
pub fn choice<T: Copy + PartialEq>(ui: &mut Ui, title: &str, chosen: &mut T, entries: &[(T, &str)]) {
    submenu(ui, title, |ui| entries.iter().for_each(|&(entry, name)| _ = ui.radio_value(chosen, entry, name)));
}

/// A box to tick for each name. Returns whether one was clicked.
pub fn ticks(ui: &mut Ui, names: &[&String], ticked: &mut Vec<String>) -> bool {
    let mut is_changed = false;
    let list = ScrollArea::vertical().min_scrolled_height(240.0).max_height(240.0);
    list.show_rows(ui, ui.spacing().interact_size.y, names.len(), |ui, rows| {
        for &name in &names[rows] {
            if ui.checkbox(&mut ticked.contains(name), name).clicked() {
                toggle(ticked, name.clone());
                is_changed = true;
            }
        }
    });
    is_changed
}

pub fn toggle(names: &mut Vec<String>, name: String) {
    match names.iter().position(|known| *known == name) {
        Some(index) => _ = names.remove(index),
        None => names.push(name),
    }
}

/// A setting that takes effect as it is typed. `usual` says what holds while it is empty.
pub fn setting(ui: &mut Ui, name: &str, text: &mut String, usual: &str) {
    ui.horizontal(|ui| {
        let label = ui.label(name);
        ui.add_space((120.0 - label.rect.width()).max(0.0));
        let field = TextEdit::singleline(text).hint_text(egui::RichText::new(usual).italics()).desired_width(110.0);
        ui.add(field).accessible_name(name);
    });
}
