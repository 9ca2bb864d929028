//! Spreading each stroke through junctions and two-ports.

use std::collections::VecDeque;

use super::{Assignment, Reason, Rule, rule};
use crate::graph::{ElementId, Graph};

pub struct Strokes<'a> {
    graph: &'a Graph,
    pub placed: Vec<Option<ElementId>>,
    pub steps: Vec<Assignment>,
    pub conflicts: Vec<ElementId>,
    /// By element: how many of its bonds have no stroke yet, and how many are strong.
    open: Vec<usize>,
    strong: Vec<usize>,
}

impl<'a> Strokes<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            placed: vec![None; graph.bonds.len()],
            steps: Vec::new(),
            conflicts: Vec::new(),
            open: graph.elements.iter().map(|element| element.ports.len()).collect(),
            strong: vec![0; graph.elements.len()],
        }
    }

    /// Places a stroke and all that follow from it.
    pub fn place(&mut self, step: Assignment, stroke: ElementId) {
        let mut waiting = VecDeque::new();
        self.set(step, stroke, &mut waiting);
        while let Some(id) = waiting.pop_front() {
            let Some(rule) = rule(self.graph, id) else { continue };
            let open = self.open[id.0];
            let strong = self.strong[id.0];
            let is_broken =
                if rule == Rule::Alike { open == 0 && strong == 1 } else { strong > 1 || open + strong == 0 };
            if is_broken {
                self.conflicts.push(id);
            }
            if open == 0 || (open > 1 && strong == 0) {
                continue;
            }
            let must_be_strong = (rule == Rule::Alike) == (strong > 0);
            for &bond in &self.graph[id].ports {
                if self.placed[bond.0].is_none() {
                    let step = Assignment { bond, element: id, reason: Reason::Propagated };
                    self.set(step, rule.stroke(self.graph, id, bond, must_be_strong), &mut waiting);
                }
            }
        }
    }

    /// Places `preferred`, or the other stroke if that one leads to a conflict.
    pub fn place_either_way(&mut self, step: Assignment, preferred: ElementId) {
        let steps = self.steps.len();
        let conflicts = self.conflicts.len();
        self.place(step, preferred);
        if self.conflicts.len() == conflicts {
            return;
        }
        self.conflicts.truncate(conflicts);
        for Assignment { bond, .. } in self.steps.split_off(steps) {
            let Some(stroke) = self.placed[bond.0].take() else { continue };
            for end in [self.graph[bond].from, self.graph[bond].to] {
                self.open[end.0] += 1;
                self.strong[end.0] -= self.strength(end, stroke);
            }
        }
        let reason = if step.reason == Reason::IntegralStore { Reason::DependentStore } else { step.reason };
        self.place(Assignment { reason, ..step }, self.graph[step.bond].other_end(preferred));
    }

    fn set(&mut self, step: Assignment, stroke: ElementId, waiting: &mut VecDeque<ElementId>) {
        self.placed[step.bond.0] = Some(stroke);
        self.steps.push(step);
        for end in [self.graph[step.bond].from, self.graph[step.bond].to] {
            self.open[end.0] -= 1;
            self.strong[end.0] += self.strength(end, stroke);
            waiting.push_back(end);
        }
    }

    fn strength(&self, id: ElementId, stroke: ElementId) -> usize {
        rule(self.graph, id).is_some_and(|rule| rule.is_strong(id, stroke)).into()
    }
}
