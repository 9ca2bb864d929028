//! A task's answer, and what is to be said while it is late or out of date.

use std::sync::Arc;
use std::time::Duration;

use egui::{Align, Frame, Layout, ProgressBar, Ui, UiBuilder, vec2};

use crate::task::{Status, Task};

/// Work that is done sooner shows nothing, or every step of a slider would flicker.
const NOTICEABLE: Duration = Duration::from_millis(350);

/// Fills the rest of the panel. `study` is the status of the analysis that the task's question came from.
pub fn show<Key, Answer>(
    ui: &mut Ui,
    task: &mut Task<Key, Answer>,
    study: Status,
    contents: impl FnOnce(&mut Ui, &Arc<Answer>),
) {
    let is_late = |status| matches!(status, Status::Working { since, .. } if since.elapsed() > NOTICEABLE);
    let (status, area) = (task.status(), ui.available_rect_before_wrap());
    let is_stale = is_late(status) || is_late(study) || status == Status::Abandoned;
    if task.is_busy() || study != Status::Answered {
        ui.ctx().request_repaint_after(Duration::from_millis(200));
    }
    ui.scope(|ui| {
        ui.multiply_opacity(if is_stale { 0.4 } else { 1.0 });
        match (task.answer(), task.failure()) {
            (Some(answer), _) => contents(ui, answer),
            (_, Some(failure)) => _ = ui.colored_label(ui.visuals().error_fg_color, failure),
            _ => {}
        }
    });
    if !is_stale && status != Status::CutShort {
        return;
    }
    let corner =
        UiBuilder::new().max_rect(area.with_max_y(area.top() + 30.0)).layout(Layout::right_to_left(Align::Center));
    let frame = Frame::popup(ui.style()).inner_margin(vec2(8.0, 3.0));
    frame.show(&mut ui.new_child(corner), |ui| {
        match status {
            Status::Working { fraction, .. } => {
                if ui.button("Stop").clicked() {
                    task.stop();
                    ui.ctx().request_repaint();
                }
                match fraction {
                    Some(fraction) => ui.add(ProgressBar::new(fraction).desired_width(60.0).desired_height(6.0)),
                    None => ui.spinner(),
                }
                .accessible_name("Progress");
            }
            Status::CutShort | Status::Abandoned => {
                if ui.button("Start again").clicked() {
                    task.try_again();
                    ui.ctx().request_repaint();
                }
                ui.label("Stopped");
            }
            Status::Answered => {}
        }
        if is_stale && task.answer().is_some() {
            ui.colored_label(ui.visuals().warn_fg_color, "Out of date");
        } else if task.is_busy() {
            ui.label("Working…");
        }
    });
}
