//! A task's answer, and what is to be said while it is late or out of date.

use std::sync::Arc;
use std::time::Duration;

use egui::{Align, Frame, Layout, ProgressBar, Ui, UiBuilder, vec2};

use crate::task::{Status, Task};

/// Work that is done sooner shows nothing, or every step of a slider would flicker.
const NOTICEABLE: Duration = Duration::from_millis(350);

/// Fills the rest of the panel. `analyser` is the status of the analysis that the task's question came from.
pub fn show<Key, Answer>(
    ui: &mut Ui,
    task: &mut Task<Key, Answer>,
    analyser: Status,
    contents: impl FnOnce(&mut Ui, &Arc<Answer>),
) {
    let status = task.status();
    let area = ui.available_rect_before_wrap();
    let is_stale = is_late(status) || is_late(analyser) || [status, analyser].contains(&Status::Abandoned);
    if task.is_busy() {
        ui.ctx().request_repaint_after(Duration::from_millis(200));
    }
    if status == Status::Withheld && task.answer().is_none() {
        return offer(ui, task);
    }
    ui.scope(|ui| {
        ui.multiply_opacity(if is_stale { 0.4 } else { 1.0 });
        match (task.answer(), task.failure()) {
            (Some(answer), _) => contents(ui, answer),
            (_, Some(failure)) => _ = ui.colored_label(ui.visuals().error_fg_color, failure),
            _ => {}
        }
    });
    if !is_stale && !matches!(status, Status::CutShort | Status::Withheld) {
        return;
    }
    let corner =
        UiBuilder::new().max_rect(area.with_max_y(area.top() + 30.0)).layout(Layout::right_to_left(Align::Center));
    let frame = Frame::popup(ui.style()).inner_margin(vec2(8.0, 3.0));
    frame.show(&mut ui.new_child(corner), |ui| {
        controls(ui, task, "");
        if is_stale && task.answer().is_some() {
            ui.colored_label(ui.visuals().warn_fg_color, "Out of date");
        } else if task.is_busy() {
            ui.label("Working…");
        }
    });
}

fn offer<Key, Answer>(ui: &mut Ui, task: &mut Task<Key, Answer>) {
    ui.weak("For this model it takes a while, so it waits until you ask.");
    if ui.button("Work it out").clicked() {
        task.request();
        ui.ctx().request_repaint();
    }
}

/// Offers to stop work that is taking its time, or to start it again.
pub fn in_status_bar<Key, Answer>(ui: &mut Ui, task: &mut Task<Key, Answer>, what: &str, doing: &str) {
    if is_late(task.status()) || task.status() == Status::Abandoned {
        controls(ui, task, what);
        ui.label(doing);
        ui.separator();
    } else if task.is_busy() {
        ui.ctx().request_repaint_after(NOTICEABLE);
    }
}

pub fn is_late(status: Status) -> bool {
    matches!(status, Status::Working { since, .. } if since.elapsed() > NOTICEABLE)
}

/// From right to left. `what` ends the buttons' accessible names.
fn controls<Key, Answer>(ui: &mut Ui, task: &mut Task<Key, Answer>, what: &str) {
    let is_clicked = |ui: &mut Ui, title: &str| {
        let is_clicked = ui.button(title).accessible_name(format!("{title} {what}").trim_end()).clicked();
        if is_clicked {
            ui.ctx().request_repaint();
        }
        is_clicked
    };
    match task.status() {
        Status::Working { fraction, .. } => {
            if is_clicked(ui, "Stop") {
                task.stop();
            }
            match fraction {
                Some(fraction) => ui.add(ProgressBar::new(fraction).desired_width(60.0).desired_height(6.0)),
                None => ui.spinner(),
            }
            .accessible_name("Progress");
        }
        Status::CutShort | Status::Abandoned => {
            if is_clicked(ui, "Start again") {
                task.request();
            }
            ui.label("Stopped");
        }
        Status::Withheld => {
            if is_clicked(ui, "Work it all out") {
                task.request();
            }
            ui.label("Stopped, since it takes a while");
        }
        Status::Answered => {}
    }
}
