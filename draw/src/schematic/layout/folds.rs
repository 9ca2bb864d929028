//! Where the row turns back on itself.

use std::collections::HashMap;

use halfarrow_model::Kind;
use halfarrow_model::schematic::{Motion, Placement};
use kurbo::{Rect, Vec2};

use super::chains::Plan;
use super::{LABEL, LEAD, Ladder, centre, moved, on_grid};

/// Each fixed pulley that a rope alone leads over, with the parts beyond it.
pub(super) fn pulleys(plan: &Plan) -> Vec<(usize, Vec<usize>)> {
    let rank = |net: usize| plan.order.iter().position(|&own| own == net);
    let pulley = |part: usize| {
        let [Some(a), Some(b)] = plan.nets[part][..] else { return None };
        let is_pulley = plan.network.parts[part].symbol.motion == Motion::Spin && plan.is_mechanical[a];
        let [near, far] = if is_pulley && rank(a) < rank(b) { [a, b] } else { is_pulley.then_some([b, a])? };
        let (mut beyond, mut waiting) = (vec![part], vec![far]);
        while let Some(net) = waiting.pop() {
            if net == near {
                return None;
            }
            for &other in &plan.parts[net] {
                if !beyond.contains(&other) {
                    beyond.push(other);
                    waiting.extend(plan.nets[other].iter().flatten());
                }
            }
        }
        Some((rank(far), part, beyond.split_off(1)))
    };
    let mut pulleys = Vec::from_iter((0..plan.nets.len()).filter_map(pulley));
    // The farthest first, so that what is folded moves as one.
    pulleys.sort_by_key(|(rank, ..)| std::cmp::Reverse(*rank));
    pulleys.into_iter().map(|(_, part, beyond)| (part, beyond)).collect()
}

impl Ladder<'_> {
    fn extent(&self, parts: impl Iterator<Item = usize>) -> Rect {
        let boxes = parts.filter_map(|part| Some(self.figure(part, self.placed[part].as_ref()?).bounds));
        on_grid(boxes.reduce(|a, b| a.union(b)).unwrap_or_default())
    }

    /// Left for right about `axis`, and then down.
    fn mirror(&mut self, parts: &[usize], axis: f64, drop: f64) {
        for &part in parts {
            self.placed[part] = self.placed[part].take().map(|placement| {
                let shift = Vec2::new(2.0 * (axis - centre(&placement).x), drop);
                let turns = (4 - placement.turns) % 4;
                moved(Placement { turns, is_flipped: !placement.is_flipped, ..placement }, shift)
            });
        }
    }

    /// A long ladder goes back and forth, and turns where a single wire leads on. A mechanical chain stays straight, since
    /// its velocities count to the right.
    pub(super) fn fold_into_rows(&mut self) {
        const LONGEST: f64 = 2400.0;
        const ASPECT: f64 = 2.2;
        let bounds = self.extent(0..self.placed.len());
        let pitch = bounds.height() + 2.0 * LABEL.y;
        let rows = (bounds.width() / (ASPECT * pitch)).sqrt().round();
        let network = self.plan.network;
        if bounds.width() < LONGEST || network.nodes.iter().any(|node| node.junction() == Kind::One) {
            return;
        }
        let boxes = Vec::from_iter((0..self.placed.len()).map(|part| self.extent([part].into_iter())));
        let mut order = Vec::from_iter((0..boxes.len()).filter(|&part| self.placed[part].is_some()));
        order.sort_by(|&a, &b| boxes[a].x0.total_cmp(&boxes[b].x0));
        let mut is_passed = vec![false; boxes.len()];
        // By node: how many of its wires lead from the parts that are passed to the rest.
        let mut open = HashMap::<usize, isize>::new();
        let mut reach = f64::MIN;
        // Each row's first place in `order`, with the x about which it is mirrored.
        let mut turns = Vec::new();
        for (place, &part) in order.iter().enumerate() {
            let goal = bounds.x0 + bounds.width() * (turns.len() + 1) as f64 / rows;
            let axis = (reach + LABEL.x).min(boxes[part].x0 - LEAD);
            let is_clear = open.len() == 1 && axis >= reach + LEAD && !self.plan.is_body(part);
            if is_clear && axis > goal - 2.0 * LABEL.x && ((turns.len() + 1) as f64) < rows {
                turns.push((place, axis));
            }
            (is_passed[part], reach) = (true, reach.max(boxes[part].x1));
            for &(terminal, (other, _)) in self.plan.wired[part].iter().filter(|(_, end)| end.0 != part) {
                let node = network.parts[part].nodes[terminal];
                *open.entry(node).or_default() += if is_passed[other] { -1 } else { 1 };
            }
            open.retain(|_, count| *count != 0);
        }
        turns.into_iter().rev().for_each(|(place, axis)| self.mirror(&order[place..], axis, pitch));
    }

    /// A rope comes back beside itself, so that the bodies on its two ends are seen to move opposite ways.
    pub(super) fn turn_back_at(&mut self, pulley: usize, beyond: &[usize]) {
        let before = self.extent((0..self.placed.len()).filter(|part| *part != pulley && !beyond.contains(part)));
        let clear = before.y1 + LABEL.y - self.extent(beyond.iter().copied()).y0;
        let drop = (clear.max(0.0) / LEAD).ceil() * LEAD;
        let Some(wheel) = self.placed[pulley].take() else { return };
        self.mirror(beyond, centre(&wheel).x, drop);
        self.placed[pulley] = Some(moved(wheel, Vec2::new(0.0, drop / 2.0)));
    }
}
