//! The drawing surface.

mod gesture;
mod overlay;
mod view;

use egui::{Rect, Role, Sense, Ui, WidgetInfo};
use halfarrow_core::graph::Kind;
use halfarrow_exchange::diagram::Diagram;
use halfarrow_exchange::scene::{self, Scene};
use kurbo::{Line, ParamCurveNearest, Point};

use crate::commands::Command;
use crate::document::Document;
use crate::edit::{Part, Selection};
use crate::link::Link;
use crate::paint;
use gesture::Gesture;
use view::View;

/// How the document is viewed and what the pointer is doing to it.
#[derive(Default)]
pub struct Canvas {
    view: View,
    rect: Option<Rect>,
    /// Set until the user pans, zooms or draws: the drawing is fitted to the window as that changes.
    pub is_fitted: bool,
    /// The element that the next click will place.
    pub in_hand: Option<Kind>,
    gesture: Option<Gesture>,
    pub hovered: Option<Part>,
    /// What the pointer can do now, for the status bar.
    pub hint: &'static str,
}

/// What the canvas shows and changes.
pub struct Subject<'a> {
    pub document: &'a mut Document,
    pub selection: &'a mut Selection,
    /// Of the document as it was at the start of the frame.
    pub diagram: &'a Diagram,
    pub commands: &'a mut Vec<Command>,
    pub link: &'a mut Link,
}

impl Canvas {
    pub fn show(&mut self, ui: &mut Ui, mut subject: Subject) {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Canvas"));
        let rect = response.rect;
        self.rect = Some(rect);

        let positions = self.positions_in_gesture(&subject);
        let scene = scene::draw(subject.diagram, &positions);
        if self.is_fitted {
            self.view = scene.bounds().map_or_else(View::default, |bounds| View::fitting(bounds, rect));
        }
        let revision = subject.document.revision();
        self.follow_pointer(ui, &response, &scene, &mut subject);

        subject.link.lit.clear();
        subject.link.pointed = if let Some(Part::Element(name)) = &self.hovered { Some(name.clone()) } else { None };

        let transform = self.view.transform(rect);
        overlay::paper(ui, &painter, transform);
        overlay::highlights(ui, &painter, transform, &scene, &subject, self.hovered.as_ref());
        paint::items(ui, &painter, &scene.items, transform);
        overlay::gesture(ui, &painter, transform, &scene, self, &response);
        overlay::describe(ui, rect, transform, &scene, &subject);
        if subject.diagram.nodes.is_empty() && self.in_hand.is_none() {
            overlay::welcome(ui, rect, subject.commands);
        }
        if subject.document.revision() != revision {
            self.is_fitted = false;
            ui.ctx().request_repaint();
        }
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

    /// Drops whatever is in hand or half done.
    pub fn cancel(&mut self) {
        (self.in_hand, self.gesture) = (None, None);
    }
}

/// The element at a point, or else a bond within `reach` of it.
fn part_at(point: Point, reach: f64, scene: &Scene, diagram: &Diagram) -> Option<Part> {
    if let Some(node) = node_at(point, scene) {
        return Some(Part::Element(diagram.nodes[node].name.clone()));
    }
    let distance = |course: &Vec<Point>| {
        let squares = course.windows(2).map(|pair| Line::new(pair[0], pair[1]).nearest(point, 0.1).distance_sq);
        squares.fold(f64::INFINITY, f64::min).sqrt()
    };
    let near = scene.courses.iter().map(distance).zip(&diagram.links).filter(|(distance, _)| *distance < reach);
    near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, link)| Part::Bond(link.bond))
}

fn node_at(point: Point, scene: &Scene) -> Option<usize> {
    scene.boxes.iter().rposition(|rect| rect.inflate(4.0, 4.0).contains(point))
}
