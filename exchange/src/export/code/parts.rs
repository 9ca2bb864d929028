//! Names for the parts of long expressions. Written out in full, the solution of a loop would grow exponentially.

use std::collections::HashMap;

use halfarrow_symbolic::{Arena, Definitions, Expr, Symbol};

use super::Language;
use super::domain::guard_parts;
use super::expression::Spelling;
use super::relations::without_events;

impl Spelling<'_> {
    /// Rewrites `roots` in terms of names for their long and shared parts. Returns those with the `named` ones, each
    /// after those that it reads.
    pub fn name_parts(&mut self, roots: &mut [Expr], mut named: Vec<(Symbol, Expr)>) -> Vec<(Symbol, Expr)> {
        let mut all = Vec::from_iter(roots.iter().copied().chain(named.iter().map(|part| part.1)));
        if Definitions::are_needed(&self.arena, &all) {
            let shared = Definitions::extract(&mut self.arena, &mut all, []).entries;
            let places = roots.iter_mut().chain(named.iter_mut().map(|part| &mut part.1));
            places.zip(all).for_each(|(place, value)| *place = value);
            for (symbol, _) in &shared {
                self.part_count += 1;
                self.names.insert(symbol.expr(), self.free.claim(&format!("w{}", self.part_count)));
            }
            named.extend(shared);
        }
        let mut parts = in_reading_order(&self.arena, &named);
        // The others go on with a value that is not finite, which the branch then leaves unread.
        if matches!(self.language, Language::Python | Language::Modelica) {
            let guarded = guard_parts(&mut self.arena, &mut parts, roots);
            if self.language == Language::Modelica {
                self.relations.note_parts(&self.arena, &parts, roots, guarded);
            }
        }
        parts
    }

    /// The name of each, and the text of its value.
    pub fn definitions(&mut self, parts: &[(Symbol, Expr)]) -> Vec<(String, String)> {
        let define = |&(symbol, value): &(Symbol, Expr)| {
            let text = self.number(value);
            let is_prompt = self.relations.part_must_not_lag(&self.arena, symbol, value);
            (self.names[&symbol.expr()].clone(), if is_prompt { without_events(&text) } else { text })
        };
        parts.iter().map(define).collect()
    }
}

fn in_reading_order(arena: &Arena, definitions: &[(Symbol, Expr)]) -> Vec<(Symbol, Expr)> {
    let mut left = HashMap::<Symbol, Expr>::from_iter(definitions.iter().copied());
    let mut ordered = Vec::new();
    let mut stack = Vec::from_iter(definitions.iter().rev().map(|definition| definition.0));
    while let Some(symbol) = stack.pop() {
        let Some(&value) = left.get(&symbol) else { continue };
        let needed = Vec::from_iter(arena.symbols(&[value]).into_iter().filter(|read| left.contains_key(read)));
        if needed.is_empty() {
            ordered.extend(left.remove_entry(&symbol));
        } else {
            stack.extend([symbol].into_iter().chain(needed));
        }
    }
    ordered
}
