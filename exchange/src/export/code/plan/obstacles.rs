//! What a model has that exported code would get wrong.

use halfarrow_core::system::RunSystem;
use halfarrow_sim::{ReferenceRun, StartFrom, rounded};
use halfarrow_symbolic::{Expr, Function, Node};

use super::{Event, Plan};

impl Plan {
    /// Two events that fired at one instant, where the later reads or sets what the earlier has set.
    pub fn events_in_turn<'a>(&self, reference: &'a ReferenceRun) -> Option<[&'a str; 2]> {
        let event = |name: &str| self.events.iter().find(|event| event.name == name);
        let depends = |[first, second]: [&Event; 2]| {
            let read =
                self.arena.variables(&Vec::from_iter(second.set.iter().flat_map(|pair| [pair.0.expr(), pair.1])));
            // One that the first brings about comes in a later round, in any language.
            let is_caused = first.set.iter().any(|pair| self.arena.variables(&[second.when]).contains(&pair.0));
            !is_caused && first.set.iter().any(|pair| read.contains(&pair.0))
        };
        let instants = reference.firings.chunk_by(|a, b| a.time == b.time);
        let pairs = instants.flat_map(|together| {
            (1..together.len())
                .flat_map(move |at| together[..at].iter().map(move |first| [&first.name[..], &together[at].name]))
        });
        pairs.into_iter().find(|[a, b]| event(a).zip(event(b)).is_some_and(|both| depends(both.into())))
    }

    pub(super) fn find_obstacles(&mut self, system: &RunSystem, reference: &ReferenceRun, from: StartFrom) {
        let arena = &self.arena;
        let mut found = Vec::new();
        let continuous = |expr: Expr| {
            arena.variables(&[expr]).iter().any(|read| !self.held.iter().any(|discrete| discrete.symbol == *read))
        };
        for expr in self.all_read() {
            match arena.node(expr) {
                Node::Call(Function::Table, arguments) if arena.curve(arguments).0.knots().is_empty() => {
                    let name = arena.curve(arguments).0.name();
                    found.push(format!("the noise `{}`", name.split_once('_').map_or(name, |pair| pair.1)));
                }
                _ if system.quadratures.iter().any(|quadrature| quadrature.symbol.expr() == expr) => {
                    found.push("the energy of a store whose law has no closed integral".into());
                }
                _ => {}
            }
        }
        for event in &self.events {
            let is_equation =
                |&expr: &Expr| matches!(arena.node(expr), Node::Call(Function::Equal, _)) && continuous(expr);
            if arena.pending(&[event.when], |_| false).iter().any(is_equation) {
                found.push(format!("the `==` in the event `{}`, which holds only for an instant", event.name));
            }
        }
        let differentiated = self.delays.iter().filter(|delay| !delay.rates.is_empty());
        found.extend(differentiated.map(|delay| format!("the rate of the delay `{}`", arena.name(delay.symbol))));
        found.extend(
            reference.impulse.map(|time| format!("the impulse that moves its states at t = {} s", rounded(time, 6))),
        );
        if from == StartFrom::Steady && !(self.samples.is_empty() && self.delays.is_empty()) {
            found.push("a start from the steady state of a model with samples or delays".into());
        }
        found.extend((from == StartFrom::Periodic).then(|| "a start from the periodic state".into()));
        found.dedup();
        self.obstacles.extend(found);
    }
}
