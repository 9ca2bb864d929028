//! How graphs are shown. These outlast a document, so they are kept in the window's memory.

use std::borrow::Cow;

use egui::{Context, Id, Ui};
use halfarrow_draw::ink::Ink;
use halfarrow_draw::scene::{Item, Owner, Shape};
use kurbo::Point;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Options {
    pub snaps: bool,
    pub shows_numbers: bool,
    pub shows_values: bool,
    pub shows_domains: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { snaps: true, shows_numbers: false, shows_values: true, shows_domains: true }
    }
}

impl Options {
    const KEY: &str = "canvas options";

    pub fn of(context: &Context) -> Self {
        context.data(|data| data.get_temp(Id::unique(Self::KEY))).unwrap_or_default()
    }

    pub fn store(self, context: &Context) {
        context.data_mut(|data| data.insert_temp(Id::unique(Self::KEY), self));
    }

    pub fn menu(ui: &mut Ui) {
        let mut options = Self::of(ui.ctx());
        ui.checkbox(&mut options.snaps, "Snap to grid");
        ui.checkbox(&mut options.shows_numbers, "Bond numbers");
        ui.checkbox(&mut options.shows_values, "Values and junction names");
        ui.checkbox(&mut options.shows_domains, "Colour by domain");
        options.store(ui.ctx());
    }

    /// An item of a schematic, as it is to be painted.
    pub(super) fn applied_to(self, item: &Item) -> Option<Cow<'_, Item>> {
        let is_node_name = matches!((item.owner, &item.shape), (Owner::Link(_), Shape::Math { .. }));
        let ink = if self.shows_domains { item.ink } else { item.ink.without_domain() };
        let is_shown = self.shows_values || !(is_node_name || ink == Ink::Caption);
        is_shown.then(|| if ink == item.ink { Cow::Borrowed(item) } else { Cow::Owned(Item { ink, ..item.clone() }) })
    }

    /// A line that is drawn nearly level or upright comes out exactly so.
    pub(super) fn in_line_with(self, origin: Point, pointer: Point) -> Point {
        let at = self.snap(pointer);
        let offset = pointer - origin;
        match (offset.x.abs(), offset.y.abs()) {
            (x, y) if self.snaps && y < 0.15 * x => Point::new(at.x, origin.y),
            (x, y) if self.snaps && x < 0.15 * y => Point::new(origin.x, at.y),
            _ => at,
        }
    }

    pub(super) fn snap(self, point: Point) -> Point {
        // Adding zero turns −0 into 0, which would otherwise be saved with its sign.
        if self.snaps { halfarrow_model::snap(point) } else { point.round() + kurbo::Vec2::ZERO }
    }
}
