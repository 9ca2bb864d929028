//! Which elements can never deliver more energy than they were given, judged from their laws alone.
//!
//! The test is interval arithmetic with every free parameter positive, one orthant of the port variables at a time.
//! It proves passivity or gives up; it never proves that an element is active.

use halfarrow_model::Class;
use halfarrow_model::units::Domain;
use halfarrow_symbolic::{Expr, Function, Interval, Substitution, Symbol};
use rustc_hash::FxHashMap;

use super::equation::{Equation, Owner};
use super::laws::{Energy, Laws, Store, write_laws};
use super::solve::isolate_linear;
use crate::graph::{BondId, ElementId, ElementMode, Graph, Law};

/// Orthants double with each variable.
const MAX_SPLIT: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passivity {
    /// A junction, transformer or gyrator: it neither keeps nor makes energy, modulated or not.
    Lossless,
    /// For all positive values of the parameters.
    Passive,
    Source,
    /// With the reason, as a clause.
    Doubtful(String),
}

/// By element. The graph must be one that can be derived; for any other the list is empty.
pub fn judge_passivity(graph: &Graph) -> Vec<Passivity> {
    let Ok(mut laws) = write_laws(graph, None) else { return Vec::new() };
    let mut ranges = FxHashMap::from_iter([(laws.time, Interval::POSITIVE)]);
    for parameter in &laws.parameters {
        let derived = parameter.value.filter(|_| !parameter.is_plain);
        let range =
            derived.map_or(Interval::POSITIVE, |value| Interval::of(&laws.algebra.arena, value, |read| ranges[&read]));
        ranges.insert(parameter.symbol, range);
    }
    let mut by_element: Vec<Vec<Equation>> = vec![Vec::new(); graph.elements.len()];
    for equation in &laws.equations {
        if let Owner::Element(id) = equation.owner {
            by_element[id.0].push(equation.clone());
        }
    }
    let stores: FxHashMap<ElementId, Store> = laws.stores.drain(..).map(|store| (store.element, store)).collect();
    let mut judge = Judge { laws, ranges };
    graph.element_ids().map(|id| judge.element(id, &by_element[id.0], stores.get(&id))).collect()
}

struct Judge<'a> {
    laws: Laws<'a>,
    ranges: FxHashMap<Symbol, Interval>,
}

impl Judge<'_> {
    fn element(&mut self, id: ElementId, equations: &[Equation], store: Option<&Store>) -> Passivity {
        let graph = self.laws.graph;
        let element = &graph[id];
        let is_pseudo = |bond: BondId| matches!(graph[bond].domain, Some(Domain::Pneumatic | Domain::Pseudo));
        let doubt = match (element.kind.class(), store) {
            (Class::Source, _) => return Passivity::Source,
            _ if let Some(modes) = graph.modes(id) => {
                return match modes.all.iter().all(|mode| self.mode_only_absorbs(id, mode)) {
                    true => Passivity::Passive,
                    false => {
                        Passivity::Doubtful("the power that it takes might be negative in one of its modes".into())
                    }
                };
            }
            (Class::Lossless, _) if !matches!(element.law, Law::Equations(_)) => return Passivity::Lossless,
            _ if element.ports.iter().any(|&bond| is_pseudo(bond)) => Some("on a pseudo bond, e·f is not a power"),
            (_, Some(store)) if store.is_modulated => Some("it is modulated, and changing it does work"),
            (_, Some(store)) => (!self.has_least_energy(id, store)).then_some("its energy might have no lower bound"),
            (_, None) => (!self.only_absorbs(id, equations)).then_some("the power that it takes might be negative"),
        };
        match doubt.map(str::to_owned).or_else(|| self.negative_parameter(equations)) {
            Some(reason) => Passivity::Doubtful(reason),
            None => Passivity::Passive,
        }
    }

    fn has_least_energy(&mut self, id: ElementId, store: &Store) -> bool {
        let graph = self.laws.graph;
        let port = store.ports[0];
        let is_thermal = graph[graph[id].ports[0]].domain == Some(Domain::Thermal);
        if let Energy::Closed(energy) = store.energy
            && !is_thermal
            && self.is_never_negative(energy)
        {
            return true;
        }
        // A law that always pushes back takes work to move in either direction.
        let product = self.laws.algebra.arena.mul(port.integral.expr(), port.response.expr());
        let law = [self.laws.equations[port.equation].clone()];
        let variables = [port.response, port.integral];
        store.ports.len() == 1
            && self.explicit(product, &law, &variables).is_some_and(|work| self.is_never_negative(work))
    }

    fn only_absorbs(&mut self, id: ElementId, equations: &[Equation]) -> bool {
        let graph = self.laws.graph;
        let ports = &graph[id].ports[..if graph[id].kind.has_heat_port() { 1 } else { graph[id].ports.len() }];
        let variables: Vec<Symbol> = ports.iter().flat_map(|bond| self.laws.bonds[bond.0]).collect();
        let arena = &mut self.laws.algebra.arena;
        let powers = Vec::from_iter(ports.iter().zip(variables.chunks(2)).map(|(&bond, pair)| {
            let sign = if graph[bond].to == id { Expr::ONE } else { Expr::MINUS_ONE };
            arena.product(&[sign, pair[0].expr(), pair[1].expr()])
        }));
        let power = arena.sum(&powers);
        let Some(power) = self.explicit(power, equations, &variables) else { return false };
        if self.is_never_negative(power) {
            return true;
        }
        // Between two ports, what matters is usually the drop from one to the other.
        let arena = &mut self.laws.algebra.arena;
        let inputs: Vec<Symbol> =
            arena.variables(&[power]).into_iter().filter(|read| variables.contains(read)).collect();
        let &[first, second] = &inputs[..] else { return false };
        let drop = arena.variable("drop");
        let shifted = arena.add(second.expr(), drop.expr());
        let power = arena.substitute(power, first, shifted);
        self.laws.algebra.simplified(power).is_some_and(|power| self.is_never_negative(power))
    }

    /// Also uses that a mode which ends at `f < 0` or `f > 0` has a flow of one sign.
    fn mode_only_absorbs(&mut self, id: ElementId, mode: &ElementMode) -> bool {
        let owner = Owner::Element(id);
        let flow = self.laws.bonds[self.laws.graph[id].ports[0].0][1];
        let known = self.ranges.clone();
        for (_, when) in &mode.exits {
            let when = self.laws.lower(when, owner);
            for (function, range) in [(Function::Less, Interval::POSITIVE), (Function::Greater, Interval::NEGATIVE)] {
                if when == self.laws.algebra.arena.call(function, &[flow.expr(), Expr::ZERO]) {
                    self.ranges.insert(flow, range);
                }
            }
        }
        let equations = Vec::from_iter(mode.laws.iter().map(|sides| {
            let [left, right] = sides.each_ref().map(|side| self.laws.lower(side, owner));
            let residual = self.laws.algebra.arena.sub(left, right);
            Equation::new(&mut self.laws.algebra, residual, owner)
        }));
        let only_absorbs = self.only_absorbs(id, &equations) && self.negative_parameter(&equations).is_none();
        self.ranges = known;
        only_absorbs
    }

    /// `expr` with each equation put in, for whichever variable it gives most plainly.
    fn explicit(&mut self, mut expr: Expr, equations: &[Equation], ports: &[Symbol]) -> Option<Expr> {
        let algebra = &mut self.laws.algebra;
        let mut residuals: Vec<Expr> = equations.iter().map(|equation| equation.residual).collect();
        // Later equations read what earlier ones define, such as a modulus, so they go first.
        while let Some(residual) = residuals.pop() {
            let equation = Equation::new(algebra, residual, equations[0].owner);
            let arena = &mut algebra.arena;
            let read = arena.variables(&[expr]);
            let mut entries: Vec<_> = equation.entries.iter().filter(|entry| !arena.varies(entry.partial)).collect();
            entries.sort_by_key(|entry| (entry.partial != Expr::ONE, !ports.contains(&entry.symbol)));
            let solved = entries
                .into_iter()
                .find_map(|entry| Some((entry.symbol, isolate_linear(arena, &equation, entry.symbol)?)));
            match solved {
                Some(replacement) => {
                    let mut substitution = Substitution::new(arena, [replacement]);
                    expr = substitution.apply(arena, expr);
                    residuals.iter_mut().for_each(|residual| *residual = substitution.apply(arena, *residual));
                }
                None if equation.entries.iter().any(|entry| read.contains(&entry.symbol)) => return None,
                None => {}
            }
        }
        Some(expr)
    }

    fn is_never_negative(&self, expr: Expr) -> bool {
        let arena = &self.laws.algebra.arena;
        let mut split = arena.variables(&[expr]);
        split.retain(|symbol| !self.ranges.contains_key(symbol));
        split.truncate(MAX_SPLIT);
        (0..1 << split.len()).all(|orthant: usize| {
            let range = |symbol: Symbol| match split.iter().position(|&other| other == symbol) {
                Some(place) if orthant >> place & 1 == 1 => Interval::NEGATIVE,
                Some(_) => Interval::POSITIVE,
                None => self.ranges.get(&symbol).copied().unwrap_or(Interval::ANY),
            };
            Interval::of(arena, expr, range).low >= 0.0
        })
    }

    /// The proof assumes positive parameters, so it says nothing of a file that has a negative one.
    fn negative_parameter(&mut self, equations: &[Equation]) -> Option<String> {
        let residuals: Vec<Expr> = equations.iter().map(|equation| equation.residual).collect();
        let algebra = &mut self.laws.algebra;
        let read = algebra.arena.symbols(&residuals);
        let is_assumed_positive = |symbol: &Symbol| self.ranges.get(symbol).is_some_and(|range| range.low >= 0.0);
        let negative =
            read.into_iter().filter(is_assumed_positive).find(|symbol| algebra.nominal(symbol.expr()) < 0.0)?;
        Some(format!("`{}` is negative in this model", algebra.arena.name(negative)))
    }
}

#[cfg(test)]
mod tests {
    use halfarrow_model::parse_model;

    use super::*;

    fn verdict(element: &str, bonds: &str) -> Passivity {
        let text = format!(
            r#"{{"halfarrow": 1, "parameters": {{"k": 2, "a": 3, "gap": "k - a", "minus": -1, "twice": "2*minus"}},
            "elements": {{"x": {element}, "u": {{"type": "Se"}}, "j": {{"type": "1"}}, "r": {{"type": "R"}}}},
            "bonds": [{bonds}]}}"#
        );
        let (graph, diagnostics) = crate::graph::build_graph(&parse_model(&text).0.unwrap(), &[]);
        assert_eq!(diagnostics, []);
        judge_passivity(&graph).remove(0)
    }

    const ONE_PORT: &str = r#"["u", "j"], ["j", "r"], ["j", "x"]"#;
    const TWO_PORT: &str = r#"["u", "j"], ["j", "x"], ["x", "r"]"#;

    #[test]
    fn textbook_laws_are_proved_passive() {
        for element in [
            r#"{"type": "R", "value": 2}"#,
            r#"{"type": "R", "value": "k*abs(j.f)"}"#,
            r#"{"type": "R", "value": "if(t > 1, k, a)*(2 + sin(t))"}"#,
            r#"{"type": "R", "law": "f = k*(exp(e/a) - 1)"}"#,
            r#"{"type": "R", "law": "f = k*sqrt(e)"}"#,
            r#"{"type": "R", "law": "e = k*tanh(f/a) + a*f^3"}"#,
            r#"{"type": "C", "value": "1/k"}"#,
            r#"{"type": "C", "law": "e = k*q + a*q^3"}"#,
            r#"{"type": "C", "law": "q = e + e^3"}"#,
            r#"{"type": "C", "law": "e = k*max(q - a, 0)"}"#,
            r#"{"type": "C", "energy": "k*(1 - cos(q))"}"#,
        ] {
            assert_eq!(verdict(element, ONE_PORT), Passivity::Passive, "{element}");
        }
        let valve = r#"{"type": "R", "law": ["f1 = k*tanh(e1 - e2)", "f2 = f1"]}"#;
        assert_eq!(verdict(valve, TWO_PORT), Passivity::Passive);
        assert_eq!(verdict(r#"{"type": "TF", "value": "sin(t)"}"#, TWO_PORT), Passivity::Lossless);
    }

    #[test]
    fn what_can_deliver_energy_is_never_called_passive() {
        for element in [
            r#"{"type": "R", "value": -0.5}"#,
            r#"{"type": "R", "value": "twice"}"#,
            r#"{"type": "R", "value": "gap"}"#,
            r#"{"type": "R", "value": "k*(j.q^2 - 1)"}"#,
            r#"{"type": "R", "law": "e = k*f^2"}"#,
            r#"{"type": "R", "law": "f = k*exp(e)"}"#,
            r#"{"type": "R", "law": "e = k*f + a"}"#,
            r#"{"type": "C", "value": "1/(k*(2 + sin(t)))"}"#,
            r#"{"type": "C", "law": "e = k*q - a*q^3"}"#,
            r#"{"type": "I", "value": "-k"}"#,
        ] {
            assert!(matches!(verdict(element, ONE_PORT), Passivity::Doubtful(_)), "{element}");
        }
        let amplifier = r#"{"type": "R", "law": ["f1 = k*e1", "e2 = a*e1"]}"#;
        assert!(matches!(verdict(amplifier, TWO_PORT), Passivity::Doubtful(_)));
    }
}
