//! Edits that change only where things are drawn.

use kurbo::{Point, Vec2};

use super::{Part, Selection, edit_bonds, has_end, has_signal};
use crate::file::{Layout, Model};
use crate::wiring::Wiring;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Row,
    Column,
}

impl Axis {
    /// The index of the coordinate that changes along it.
    fn along(self) -> usize {
        usize::from(self == Self::Column)
    }
}

/// Moves the selected nodes, notes and pictures, and the bends of bonds between selected elements.
pub fn translate(model: &mut Model, parts: &Selection, by: Vec2) {
    let layout = &mut model.layout;
    places(layout, parts).for_each(|[x, y]| (*x, *y) = (*x + by.x, *y + by.y));
    let bends = layout.bends.iter_mut().filter(|bend| has_end(parts, &bend.from) && has_end(parts, &bend.to));
    let notes = layout.notes.iter_mut().enumerate().filter(|(index, _)| parts.contains(&Part::Note(*index)));
    let pictures = layout.pictures.iter_mut().enumerate().filter(|(index, _)| parts.contains(&Part::Picture(*index)));
    let corners = notes.map(|(_, note)| &mut note.at).chain(pictures.map(|(_, picture)| &mut picture.at));
    for [x, y] in bends.flat_map(|bend| &mut bend.points).chain(corners) {
        (*x, *y) = (*x + by.x, *y + by.y);
    }
}

/// Onto the line of the middle one, so that elements that are in line already stay.
pub fn align(model: &mut Model, parts: &Selection, axis: Axis) {
    let across = 1 - axis.along();
    let mut places = sorted_places(model, parts, across);
    if let Some(line) = places.get(places.len().saturating_sub(1) / 2).map(|place| place[across]) {
        places.iter_mut().for_each(|place| place[across] = line);
    }
}

/// The first and the last stay.
pub fn space_evenly(model: &mut Model, parts: &Selection) {
    let along = nearest_axis(model, parts).along();
    let mut places = sorted_places(model, parts, along);
    let [first, .., last] = &places[..] else { return };
    let start = first[along];
    let step = (last[along] - first[along]) / (places.len() - 1) as f64;
    places.pop();
    for (index, place) in places.into_iter().enumerate().skip(1) {
        place[along] = (start + step * index as f64).round();
    }
}

/// The one that the selected elements come closer to forming.
pub fn nearest_axis(model: &mut Model, parts: &Selection) -> Axis {
    let boxes = places(&mut model.layout, parts).map(|&mut [x, y]| kurbo::Rect::new(x, y, x, y));
    let extent = boxes.reduce(|a, b| a.union(b)).unwrap_or_default();
    if extent.width() >= extent.height() { Axis::Row } else { Axis::Column }
}

/// Of the selected nodes.
fn places<'a>(layout: &'a mut Layout, parts: &Selection) -> impl Iterator<Item = &'a mut [f64; 2]> {
    let elements = layout.positions.iter_mut().filter(|(name, _)| has_end(parts, name));
    elements.chain(layout.signals.iter_mut().filter(|(key, _)| has_signal(parts, key))).map(|(_, at)| at)
}

fn sorted_places<'a>(model: &'a mut Model, parts: &Selection, coordinate: usize) -> Vec<&'a mut [f64; 2]> {
    let mut places = Vec::from_iter(places(&mut model.layout, parts));
    places.sort_by(|a, b| a[coordinate].total_cmp(&b[coordinate]));
    places
}

/// `points` run from the element named `tail`, whichever way the bond is written.
pub fn set_bends(model: &mut Model, index: usize, tail: &str, points: &[Point]) {
    edit_bonds(model, |which, bond, bends| {
        if which == index {
            *bends = points.iter().map(|point| [point.x, point.y]).collect();
            if crate::file::Bond::split_end(&bond.from).0 != tail {
                bends.reverse();
            }
        }
        true
    });
}

pub fn straighten(model: &mut Model, parts: &Selection) {
    edit_bonds(model, |index, _, bends| {
        if parts.contains(&Part::Bond(index)) {
            bends.clear();
        }
        true
    });
}

/// `positions` are by node.
pub fn lay_out_afresh(model: &mut Model, wiring: &Wiring, positions: &[Point]) {
    model.layout.positions.clear();
    model.layout.bends.clear();
    wiring.pin(model, positions);
    // Notes would now lie anywhere in the graph, so they are stacked above it.
    let mut y = positions.iter().map(|at| at.y).fold(0.0, f64::min) - 20.0;
    for note in model.layout.notes.iter_mut().rev() {
        y -= 20.0 * note.text.lines().count() as f64;
        note.at = [0.0, y];
    }
}
