//! The questions that opening and saving ask. They are drawn here because the system's dialogs need a desktop portal.

use std::path::Path;
use std::time::SystemTime;

use egui::{Align, Button, Context, Frame, Id, Key, Label, Layout, Modal, Panel, ScrollArea, Ui};
use halfarrow_model::words::counted;

use super::recovery::Orphan;
use crate::theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    Yes,
    No,
    Cancel,
}

pub(super) fn ask_to_save(context: &Context, title: &str) -> Option<Choice> {
    ask(context, "Save your changes?", |ui| {
        ui.label(format!("{title} has changes that are not saved."));
        let is_entered =
            ui.memory(|memory| memory.focused().is_none()) && ui.input(|input| input.key_pressed(Key::Enter));
        buttons(ui, &[("Save", Choice::Yes), ("Cancel", Choice::Cancel), ("Don't save", Choice::No)])
            .or(is_entered.then_some(Choice::Yes))
    })
}

pub(super) fn ask_to_replace(context: &Context, path: &Path) -> Option<Choice> {
    ask(context, "Replace the file?", |ui| {
        ui.label(format!("{} already exists.", path.display()));
        buttons(ui, &[("Replace", Choice::Yes), ("Cancel", Choice::Cancel)])
    })
}

pub(super) fn ask_to_overwrite(context: &Context, title: &str) -> Option<Choice> {
    ask(context, "Overwrite the other changes?", |ui| {
        ui.label(format!("Another program or window has changed {title} since it was opened or saved here."));
        buttons(ui, &[("Save as…", Choice::Yes), ("Cancel", Choice::Cancel), ("Overwrite", Choice::No)])
    })
}

/// Yes is to recover and No to discard the one whose index is given.
pub(super) fn ask_to_recover(context: &Context, orphans: &[Orphan], error: Option<&str>) -> Option<(Choice, usize)> {
    let mut which = 0;
    let choice = ask(context, "Recover unsaved work?", |ui| {
        ui.label(if orphans.is_empty() { "There is none." } else { "Halfarrow ended before this was saved." });
        let mut choice = None;
        ScrollArea::vertical().max_height(260.0).min_scrolled_height(260.0).show(ui, |ui| {
            for (index, orphan) in orphans.iter().enumerate() {
                if let Some(chosen) = Frame::group(ui.style()).show(ui, |ui| orphan_row(ui, orphan)).inner {
                    (choice, which) = (Some(chosen), index);
                }
            }
        });
        error.map(|error| ui.colored_label(ui.visuals().error_fg_color, error));
        buttons(ui, &[(if orphans.is_empty() { "Close" } else { "Later" }, Choice::Cancel)]).or(choice)
    });
    choice.map(|choice| (choice, which))
}

fn orphan_row(ui: &mut Ui, orphan: &Orphan) -> Option<Choice> {
    ui.spacing_mut().item_spacing.y = 3.0;
    let path = orphan.origin.path.as_ref().map(|path| path.display().to_string());
    let title = path.or_else(|| orphan.contents.as_ref().ok()?.0.clone()).unwrap_or_else(|| "Untitled".into());
    ui.add(Label::new(theme::strong(title)).wrap());
    match &orphan.contents {
        Ok((_, count)) => ui.weak(format!("{}, {}", counted(*count, "element"), age(orphan.written))),
        Err(why) => ui.weak(format!("Its copy, {}, cannot be read.\n{why}", orphan.copy.display())),
    };
    buttons(ui, &[("Recover", Choice::Yes), ("Discard", Choice::No)][usize::from(orphan.contents.is_err())..])
}

fn age(time: SystemTime) -> String {
    let seconds = time.elapsed().unwrap_or_default().as_secs();
    let unit = [(86_400, "day"), (3600, "hour"), (60, "minute")].into_iter().find(|&(length, _)| seconds >= length);
    unit.map_or("a moment ago".into(), |(length, name)| format!("{} ago", counted((seconds / length) as usize, name)))
}

/// A strip under the menus, which does not stop the work. Returns the index of the button that was clicked.
pub fn notice(ui: &mut Ui, topic: &str, text: &str, choices: &[&str]) -> Option<usize> {
    let fill = ui.visuals().panel_fill.lerp_to_gamma(ui.visuals().warn_fg_color, 0.16);
    let frame = Frame::new().fill(fill).inner_margin(egui::vec2(10.0, 5.0));
    let mut chosen = None;
    Panel::top(Id::unique(("notice", topic))).frame(frame).show(ui, |ui| {
        egui::Sides::new().shrink_left().wrap().show(
            ui,
            |ui| ui.label(text),
            |ui| {
                for (index, title) in choices.iter().enumerate().rev() {
                    if ui.button(*title).clicked() {
                        chosen = Some(index);
                        ui.ctx().request_repaint();
                    }
                }
            },
        );
    });
    chosen
}

pub(super) fn ask(context: &Context, title: &str, contents: impl FnOnce(&mut Ui) -> Option<Choice>) -> Option<Choice> {
    let frame = Frame::popup(&context.global_style()).inner_margin(16);
    let modal = Modal::new(Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(480.0);
        ui.spacing_mut().item_spacing.y = 10.0;
        ui.heading(title);
        contents(ui)
    });
    modal.inner.or_else(|| modal.should_close().then_some(Choice::Cancel))
}

/// From the right.
pub(super) fn buttons(ui: &mut Ui, choices: &[(&str, Choice)]) -> Option<Choice> {
    let mut chosen = None;
    ui.allocate_ui_with_layout(egui::vec2(ui.available_width(), 26.0), Layout::right_to_left(Align::Center), |ui| {
        for &(title, choice) in choices {
            let mut button = Button::new(title).min_size(egui::vec2(72.0, 26.0));
            if choice == Choice::Yes {
                button = button.fill(ui.visuals().selection.bg_fill);
            }
            if ui.add(button).clicked() {
                chosen = Some(choice);
            }
        }
    });
    chosen
}
