//! Automatic layout of large graphs, off the UI thread. A small one is laid out at once.

use std::sync::Arc;

use egui::{Context, Ui};
use halfarrow_model::wiring::Wiring;
use halfarrow_model::{Layout, Model, edit};
use kurbo::Point;

use crate::document::{self, Document, Revision};
use crate::task::Task;
use crate::widgets::progress;

#[derive(Default)]
pub struct AutoLayout {
    /// For the positions that the file leaves out, which are rough until this is done.
    missing: Task<Revision, Vec<Point>>,
    afresh: Task<Revision, Layout>,
    /// What the user asked to have laid out afresh. An edit in the meantime calls that off.
    asked: Option<Revision>,
}

impl AutoLayout {
    pub fn lay_out_afresh(&mut self, document: &mut Document) {
        let wiring = document.wiring().clone();
        match document::is_small(document.model()) {
            true => document.edit(|model| afresh(model, &wiring)),
            false => (self.asked, self.afresh) = (Some(document.revision()), Task::default()),
        }
    }

    /// Called on every frame. Returns whether the elements have moved.
    pub fn follow(&mut self, context: &Context, document: &mut Document) -> bool {
        let revision = document.revision();
        let model = document.model().clone();
        let wiring = document.wiring().clone();
        if self.asked == Some(revision) {
            self.afresh.ask(context, revision, move |_| {
                let mut model = (*model).clone();
                afresh(&mut model, &wiring);
                model.layout
            });
            let Some(layout) = self.afresh.current() else { return false };
            document.edit(|model| model.layout = Layout::clone(layout));
        } else if document.is_rough() {
            self.missing
                .ask(context, revision, move |_| document::placed(&model, &wiring, &wiring.given_positions(&model)));
            let Some(positions) = self.missing.current() else { return false };
            document.settle(positions.to_vec());
        }
        *self = Self::default();
        document.revision() != revision
    }

    pub fn progress(&mut self, ui: &mut Ui) {
        progress::in_status_bar(ui, &mut self.afresh, "the layout", "Laying out");
        progress::in_status_bar(ui, &mut self.missing, "the layout", "Laying out");
    }

    pub fn is_busy(&self) -> bool {
        self.missing.is_busy() || self.afresh.is_busy()
    }
}

fn afresh(model: &mut Model, wiring: &Arc<Wiring>) {
    let positions = document::placed(model, wiring, &vec![None; wiring.nodes.len()]);
    edit::lay_out_afresh(model, wiring, &positions);
}
