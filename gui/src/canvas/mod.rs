//! The drawing surface.

mod action;
mod drawing;
mod gesture;
mod joining;
mod legend;
mod motion;
mod options;
mod overlay;
mod overview;
mod pick;
mod pictures;
mod pointer;
mod prompt;
mod readings;
mod schematic;
mod search;
mod view;

use drawing::Drawing;
use egui::{Rect, Role, Sense, Ui, WidgetInfo};
use gesture::Gesture;
use halfarrow_model::edit::{Part, Selection, Stock};
use halfarrow_model::names::{drawn_as, qualified};
use kurbo::{Point, Vec2};
use motion::{Motion, Shown};
pub use options::Options;
use pictures::Pictures;
pub use pictures::dropped_picture;
use prompt::Prompt;
pub use readings::Readings;
use schematic::Sheet;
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
    /// Whether it shows `sheet`. Otherwise it shows `drawing`, and the other is empty.
    pub is_schematic: bool,
    /// Whether the clipboard's keys and dropped pictures are for this one.
    pub is_active: bool,
    view: View,
    rect: Option<Rect>,
    /// Set until the user pans, zooms or draws: the drawing is fitted to the window as that changes.
    pub is_fitted: bool,
    /// What the next click will place.
    pub in_hand: Option<Tool>,
    /// What that is an instance of, if it is one.
    pub component: String,
    /// The same on a schematic.
    pub stock: Option<Stock>,
    drawing: Drawing,
    sheet: Sheet,
    pictures: Pictures,
    overview: overview::Overview,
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
    pub fn localize(&mut self) {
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
            _ => None,
        }
    }
}

impl Canvas {
    pub fn of_schematic() -> Self {
        Self { is_schematic: true, ..Self::default() }
    }

    pub fn show(&mut self, ui: &mut Ui, subject: &mut CanvasContext) {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let label = if self.is_schematic { "Schematic canvas" } else { "Canvas" };
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, label));
        let rect = response.rect;
        self.rect = Some(rect);

        self.follow_document(ui, subject);
        if self.is_fitted {
            let is_begun = self.is_schematic || !subject.document.model().elements.is_empty();
            // An assignment's inputs leave room for the graph that is to be drawn.
            let with_room = |extent: kurbo::Rect| match is_begun || subject.document.root().assignment.is_none() {
                true => extent,
                false => extent.union(extent.with_size((600.0, 600.0))),
            };
            self.view = self.extent().map_or_else(View::default, |extent| View::fitting(with_room(extent), rect));
        }
        let revision = subject.document.revision();
        let selection = subject.selection.len();
        self.follow_pointer(ui, &response, subject);
        self.follow_clipboard(ui, subject);
        self.follow_document(ui, subject);
        self.show_prompt(ui, rect, subject);
        self.follow_document(ui, subject);
        self.follow_gesture(subject.selection);

        let transform = self.view.transform(rect);
        overlay::paper(ui, &painter, transform, Options::of(ui.ctx()).snaps);
        self.paint_pictures(ui, &painter, &response, subject);
        if self.is_schematic {
            self.paint_schematic(ui, &painter, &response, subject);
        } else {
            let shown = Shown { drawing: &self.drawing, motion: self.motion.as_ref() };
            overlay::highlights(ui, &painter, transform, shown, subject, self.hovered.as_ref());
            let area = kurbo::Rect::from_points(transform.back(rect.min), transform.back(rect.max)).inflate(30.0, 30.0);
            // From afar, barbs and strokes are most of the shapes and show nothing.
            let speck = (2.5 / transform.zoom).min(20.0);
            for (item, by) in shown.items(area, speck) {
                paint::item(ui, &painter, item, transform.shifted(by));
            }
            overlay::cut(ui, &painter, transform, shown, subject);
            overlay::describe(ui, &response, transform, shown, subject);
        }
        overlay::gesture(ui, &painter, transform, self, &response, subject);
        self.show_margins(ui, &response, subject);
        self.show_overview(ui, rect, subject.document.revision());
        let is_derived = !self.is_schematic && subject.document.model().schematic.is_some();
        if self.extent().is_none() && self.is_idle() && !is_derived {
            overlay::welcome(ui, rect, self.is_schematic, subject.commands);
        }
        self.is_fitted &= subject.document.revision() == revision;
        if subject.document.revision() != revision || subject.selection.len() != selection {
            ui.ctx().request_repaint();
        }
    }

    fn follow_document(&mut self, ui: &Ui, subject: &CanvasContext) {
        self.pictures.follow(ui.ctx(), subject.document.model(), self.is_schematic);
        if self.is_schematic {
            let before = self.sheet.counts();
            if self.sheet.follow(subject) && self.sheet.counts() != before {
                self.gesture = None;
                self.prompt.take_if(|prompt| matches!(prompt, Prompt::Part { .. }));
            }
            return;
        }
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

    fn extent(&self) -> Option<kurbo::Rect> {
        let drawn = self.drawing.extent.or(self.sheet.extent);
        self.pictures.boxes().map(|(_, rect)| rect).chain(drawn).reduce(|a, b| a.union(b))
    }

    fn part_at(&self, at: Point) -> Option<Part> {
        let drawn = self.drawing.part_at(at, self.reach()).or_else(|| self.sheet.part_at(at, self.reach()));
        drawn.or_else(|| Some(self.pictures.at(at)?.0))
    }

    /// The element or node under the pointer.
    pub fn pointed_name(&self) -> Option<String> {
        match self.hovered.as_ref()? {
            part if self.is_schematic => self.sheet.name_of(part).map(String::from),
            Part::Element(name) => Some(name.clone()),
            _ => None,
        }
    }

    pub fn has_pointer(&self, ui: &Ui) -> bool {
        self.rect.is_some_and(|rect| ui.rect_contains_pointer(rect))
    }

    fn follow_gesture(&mut self, selection: &Selection) {
        if self.is_schematic {
            return self.preview_on_schematic(selection);
        }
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
        self.in_hand.is_none() && self.stock.is_none() && self.gesture.is_none() && self.prompt.is_none()
    }

    /// Drops whatever is in hand or half done.
    pub fn cancel(&mut self) {
        (self.in_hand, self.stock, self.gesture, self.prompt, self.notice) = Default::default();
    }

    /// How near to a bond the pointer must be, in the scene's lengths.
    fn reach(&self) -> f64 {
        8.0 / self.view.zoom.min(1.0)
    }

    fn report(&mut self, document: &Document, outcome: Result<(), String>) {
        if let Err(reason) = outcome {
            self.say(document, reason);
        }
    }

    fn say(&mut self, document: &Document, text: impl Into<String>) {
        self.notice = Some((document.revision(), text.into()));
    }
}
