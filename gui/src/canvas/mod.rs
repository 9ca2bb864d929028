//! The drawing surface.

mod action;
mod drawing;
mod gesture;
mod joining;
mod legend;
mod motion;
mod options;
mod overlay;
mod pick;
mod pointer;
mod prompt;
mod readings;
mod search;
mod view;

use drawing::Drawing;
use egui::{Rect, Role, Sense, Ui, WidgetInfo};
use gesture::Gesture;
use halfarrow_model::edit::{Part, Selection};
use halfarrow_model::names::{drawn_as, qualified};
use kurbo::{Point, Vec2};
use motion::{Motion, Shown};
pub use options::Options;
use prompt::Prompt;
pub use readings::Readings;
use view::View;

use crate::analyser::Checked;
use crate::commands::Command;
use crate::document::{Document, Revision};
use crate::link::Link;
use crate::paint;
use crate::palette::Tool;

/// How the document is viewed and what the pointer is doing to it.
#[derive(Default)]
pub struct Canvas {
    view: View,
    rect: Option<Rect>,
    /// Set until the user pans, zooms or draws: the drawing is fitted to the window as that changes.
    pub is_fitted: bool,
    /// What the next click will place.
    pub in_hand: Option<Tool>,
    /// What that is an instance of, if it is one.
    pub component: String,
    drawing: Drawing,
    gesture: Option<Gesture>,
    motion: Option<Motion>,
    prompt: Option<Prompt>,
    pub hovered: Option<Part>,
    /// Where the pointer is in the scene, or was when it opened the context menu.
    pointed: Option<Point>,
    /// What a command has to say. It stays until the next click or edit.
    notice: Option<(Revision, String)>,
    /// What the pointer can do now, for the status bar.
    pub hint: &'static str,
}

/// What the canvas shows and changes.
pub struct CanvasContext<'a> {
    pub document: &'a mut Document,
    pub selection: &'a mut Selection,
    /// It may be of an earlier revision.
    pub checked: Option<&'a Checked>,
    pub readings: Readings,
    pub commands: &'a mut Vec<Command>,
    pub link: &'a mut Link,
}

impl CanvasContext<'_> {
    /// Results and lessons go by the flat graph, of which the canvas shows one level.
    fn localize(&mut self) {
        let Some(graph) = self.checked.map(|checked| &checked.analysis.graph).filter(|graph| graph.expansion.is_some())
        else {
            return;
        };
        let scope = self.document.inside().scope();
        let link = &mut *self.link;
        self.readings.overlay = self.readings.overlay.seen_from(graph, &scope).into();
        link.lit = link.lit.iter().filter_map(|name| Some(drawn_as(name, &scope)?.into())).collect();
        link.lit_bonds = link.lit_bonds.iter().filter_map(|index| graph.bond_within(index + 1, &scope)).collect();
    }

    /// The same part under its name or index in the flat graph.
    fn in_graph(&self, part: &Part) -> Option<Part> {
        let graph = &self.checked?.analysis.graph;
        let scope = self.document.inside().scope();
        match *part {
            Part::Element(ref name) => Some(Part::Element(qualified(&scope, name))),
            Part::Bond(index) => graph.written_bond(index, &scope).map(|id| Part::Bond(graph[id].number - 1)),
            Part::Note(_) | Part::Signal(_) | Part::Wire(_) => None,
        }
    }
}

impl Canvas {
    pub fn show(&mut self, ui: &mut Ui, mut subject: CanvasContext) {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Canvas"));
        let rect = response.rect;
        self.rect = Some(rect);

        subject.localize();
        self.follow_document(ui, &subject);
        if self.is_fitted {
            self.view = self.drawing.extent.map_or_else(View::default, |extent| View::fitting(extent, rect));
        }
        let revision = subject.document.revision();
        let selection = subject.selection.len();
        self.follow_pointer(ui, &response, &mut subject);
        self.follow_clipboard(ui, &mut subject);
        self.follow_document(ui, &subject);
        self.show_prompt(ui, rect, &mut subject);
        self.follow_document(ui, &subject);
        self.follow_gesture(subject.selection);
        subject.link.pointed = if let Some(Part::Element(name)) = &self.hovered {
            Some(qualified(&subject.document.inside().scope(), name))
        } else {
            None
        };

        let transform = self.view.transform(rect);
        let shown = Shown { drawing: &self.drawing, motion: self.motion.as_ref() };
        overlay::paper(ui, &painter, transform, Options::of(ui.ctx()).snaps);
        overlay::highlights(ui, &painter, transform, shown, &subject, self.hovered.as_ref());
        let area = kurbo::Rect::from_points(transform.back(rect.min), transform.back(rect.max)).inflate(30.0, 30.0);
        // From afar, barbs and strokes are most of the shapes and show nothing.
        let speck = (2.5 / transform.zoom).min(20.0);
        for (item, by) in shown.items(area, speck) {
            paint::item(ui, &painter, item, transform.shifted(by));
        }
        overlay::cut(ui, &painter, transform, shown, &subject);
        overlay::gesture(ui, &painter, transform, self, &response, &subject);
        overlay::describe(ui, &response, transform, shown, &subject);
        (subject.link.lit, subject.link.lit_bonds) = Default::default();
        self.show_margins(ui, &response, &mut subject);
        if self.drawing.extent.is_none() && self.in_hand.is_none() && self.prompt.is_none() {
            overlay::welcome(ui, rect, subject.commands);
        }
        self.is_fitted &= subject.document.revision() == revision;
        if subject.document.revision() != revision || subject.selection.len() != selection {
            ui.ctx().request_repaint();
        }
    }

    fn follow_document(&mut self, ui: &Ui, subject: &CanvasContext) {
        let counts = |Drawing { scene, signals, .. }: &Drawing| {
            [scene.boxes.len(), scene.courses.len(), scene.notes.len(), signals.wires.len()]
        };
        let before = counts(&self.drawing);
        if self.drawing.follow(subject, Options::of(ui.ctx())) {
            self.motion = None;
        }
        // A gesture holds indices, which would now mean other things.
        if counts(&self.drawing) != before {
            self.gesture = None;
        }
    }

    fn follow_gesture(&mut self, selection: &Selection) {
        let nothing = Selection::new();
        let (parts, by, bent) = match &self.gesture {
            Some(Gesture::Move { by, .. }) => (selection, *by, None),
            Some(Gesture::Bend { link, bends, .. }) => (&nothing, Vec2::ZERO, Some((*link, &bends[..]))),
            _ => return self.motion = None,
        };
        let motion = self.motion.get_or_insert_with(|| Motion::new(&self.drawing, parts, bent.map(|(link, _)| link)));
        motion.advance(&self.drawing, by, bent);
    }

    pub fn zoom_by(&mut self, factor: f64) {
        if let Some(rect) = self.rect {
            self.view.zoom_by(factor, rect.center(), rect);
            self.is_fitted = false;
        }
    }

    pub fn zoom(&self) -> f64 {
        self.view.zoom
    }

    pub fn is_idle(&self) -> bool {
        self.in_hand.is_none() && self.gesture.is_none() && self.prompt.is_none()
    }

    /// Drops whatever is in hand or half done.
    pub fn cancel(&mut self) {
        (self.in_hand, self.gesture, self.prompt, self.notice) = (None, None, None, None);
    }

    /// How near to a bond the pointer must be, in the scene's lengths.
    fn reach(&self) -> f64 {
        8.0 / self.view.zoom.min(1.0)
    }

    fn say(&mut self, document: &Document, text: impl Into<String>) {
        self.notice = Some((document.revision(), text.into()));
    }
}
