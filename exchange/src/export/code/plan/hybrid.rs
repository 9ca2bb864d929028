//! Samples and events, in the few terms that every language's loop has.

use std::collections::HashMap;

use halfarrow_core::system::{self, RunSystem, Update};
use halfarrow_symbolic::{Arena, Definitions, Evaluator, Expr, Function, Node, Substitution, Symbol};

use super::at_start::{fires_at_start, on_threshold};
use super::{Event, Named, Plan, Sample};

impl Plan {
    pub(super) fn add_samples(&mut self, system: &RunSystem) {
        for group in system.sample_groups() {
            let sample = |&at: &usize| {
                let system::Discrete { symbol, update: Update::Sample { input, period }, .. } = system.discretes[at]
                else {
                    return None;
                };
                self.periods.extend((!self.periods.contains(&period)).then_some(period));
                Some(Sample {
                    target: symbol,
                    value: input,
                    period: self.periods.iter().position(|&candidate| candidate == period)?,
                })
            };
            let group = group.iter().filter_map(sample).collect();
            self.samples.push(group);
        }
    }

    pub(super) fn add_events(&mut self, system: &RunSystem) {
        let helpers = Vec::from_iter(system.events.iter().filter_map(|event| self.add_event(system, event)));
        self.events.extend(helpers);
    }

    /// Gives the helper that its dwell needs.
    fn add_event(&mut self, system: &RunSystem, event: &system::Event) -> Option<Event> {
        let arena = &mut self.arena;
        let name = event.name.clone();
        let given: HashMap<Symbol, Expr> = event.set.iter().copied().collect();
        let before = system.integrals.iter().map(|integral| (integral.symbol, integral.value));
        let mut as_set = Substitution::new(arena, before.chain(event.set.iter().copied()));
        let is_dependent =
            |symbol: Symbol| system.integrals[system.order..].iter().any(|integral| integral.symbol == symbol);
        let mut set = Vec::from_iter(event.set.iter().copied().filter(|pair| !is_dependent(pair.0)));
        for &(index, after) in system.jump().after.iter().filter(|pair| pair.0 < system.order && !given.is_empty()) {
            let mut read = arena.variables(&[after]);
            let mut is_numeric = false;
            for block in system.implicit.iter().rev() {
                if block.unknowns.iter().any(|unknown| read.contains(unknown)) {
                    read.extend(arena.variables(&block.residuals));
                    is_numeric = true;
                }
            }
            let is_moved = read.iter().any(|symbol| given.contains_key(symbol));
            if is_moved && is_numeric {
                self.obstacles.push(format!("the event `{name}`, whose jump is solved numerically"));
                break;
            } else if is_moved {
                let state = system.integrals[index].symbol;
                set.retain(|pair| pair.0 != state);
                set.push((state, as_set.apply(arena, after)));
            }
        }
        let mut when = event.when;
        let mut helper = None;
        if let Some(dwell) = event.dwell {
            // It is spent until its condition has been false again, so the end of the dwell alone does not fire it.
            let [ready, spent] = ["ready_at", "is_spent"].map(|part| arena.variable(&format!("{name}.{part}")));
            self.held.extend([ready, spent].map(|symbol| Named { symbol, value: Expr::ZERO, remark: String::new() }));
            set.extend([(ready, arena.add(system.time.expr(), dwell)), (spent, Expr::ONE)]);
            let [is_false, is_fresh] = [when, spent.expr()].map(|truth| arena.call(Function::Not, &[truth]));
            let is_ready = arena.call(Function::GreaterEqual, &[system.time.expr(), ready.expr()]);
            when = [is_ready, is_fresh].into_iter().fold(when, |all, next| arena.call(Function::And, &[all, next]));
            helper = Some(Event::helper(arena, format!("{name}.rearm"), is_false, (spent, Expr::ZERO)));
        }
        let on_threshold = on_threshold(arena, event.when);
        let fires_at_start = fires_at_start(arena, system, event);
        self.events.push(Event { name, when, set, stops: event.stops, on_threshold, fires_at_start });
        helper
    }

    /// For a language with no runtime of ours to list them.
    pub(super) fn count_firings(&mut self) {
        for event in &mut self.events[..self.own_events] {
            let symbol = self.arena.variable(&format!("{}.fired", event.name));
            self.held.push(Named { symbol, value: Expr::ZERO, remark: "How often it has fired".into() });
            event.set.push((symbol, self.arena.add(symbol.expr(), Expr::ONE)));
        }
    }

    /// Where an event watches a threshold at which the rates jump, as in a relay, a solver could slide along it for ever
    /// and never be seen to cross. So that comparison is held, and two more events change it.
    pub(super) fn hold_switches_of_events(&mut self, numbers: &mut Evaluator) {
        let thresholds = |roots: &[Expr]| {
            let nodes = self.arena.pending(roots, |expr| !self.arena.varies(expr)).into_iter();
            Vec::from_iter(nodes.filter_map(|expr| match self.arena.node(expr) {
                Node::Call(function, sides) if (Function::Less..=Function::GreaterEqual).contains(function) => {
                    Some((expr, [sides[0].min(sides[1]), sides[0].max(sides[1])]))
                }
                _ => None,
            }))
        };
        let residuals = self.loops.iter().flat_map(|entry| &entry.0.residuals);
        let in_rates = thresholds(&Vec::from_iter(self.rates.iter().chain(residuals).copied()));
        let watched = thresholds(&Vec::from_iter(self.events.iter().map(|event| event.when)));
        let arena = &mut self.arena;
        let mut holding = Substitution::default();
        let mut at_start = Substitution::new(arena, [(self.time, Expr::ZERO)]);
        for named in self.inputs.iter().chain(&self.states).chain(&self.held) {
            let value = at_start.apply(arena, named.value);
            at_start.insert(arena, named.symbol, value);
        }
        for (truth, _) in in_rates.into_iter().filter(|threshold| watched.iter().any(|other| other.1 == threshold.1)) {
            let value = at_start.apply(arena, truth);
            if arena.varies(value) {
                continue;
            }
            let name = format!("switch{}", self.held.len());
            let symbol = arena.variable(&name);
            let falsehood = arena.call(Function::Not, &[truth]);
            self.held.push(match Definitions::are_needed(arena, &[truth, value]) {
                true => {
                    Named { symbol, value: arena.ratio(numbers.value(arena, value) as i64, 1), remark: String::new() }
                }
                false => Named { symbol, value, remark: arena.text(truth) },
            });
            for (word, when, value) in [("closes", truth, Expr::ONE), ("opens", falsehood, Expr::ZERO)] {
                self.events.push(Event::helper(arena, format!("{name}.{word}"), when, (symbol, value)));
            }
            holding.replace(truth, symbol.expr());
        }
        let residuals = self.loops.iter_mut().flat_map(|entry| &mut entry.0.residuals);
        self.rates.iter_mut().chain(residuals).for_each(|expr| *expr = holding.apply(arena, *expr));
    }
}

impl Event {
    pub(super) fn helper(arena: &mut Arena, name: String, when: Expr, set: (Symbol, Expr)) -> Self {
        let on_threshold = on_threshold(arena, when);
        Self { name, when, set: vec![set], stops: false, on_threshold, fires_at_start: Expr::ZERO }
    }
}
