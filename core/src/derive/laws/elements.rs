//! Each element's law, written once and with no causality.

use halfarrow_model::Kind;
use halfarrow_symbolic::{Expr, Symbol};

use super::{Laws, Store, StorePort};
use crate::causality::is_inertial;
use crate::derive::equation::Owner;
use crate::graph::{BondId, ElementId, Formula, Graph, Law, Role, Variable};
use crate::system::Origin;

impl<'a> Laws<'a> {
    pub(super) fn declare_stores(&mut self) {
        let graph = self.graph;
        for id in graph.element_ids().filter(|&id| graph[id].kind.is_store()) {
            for variable in stored_variables(graph, id) {
                self.declare_integral(
                    variable,
                    inward(graph, id, graph[id].ports[variable.port]),
                    Origin::Store(variable),
                );
            }
        }
    }

    pub(super) fn write_element(&mut self, id: ElementId) {
        let element = &self.graph[id];
        if let Law::Modes(modes) = &element.law {
            return self.write_modes(id, modes);
        }
        let owner = Owner::Element(id);
        let ports: Vec<[Expr; 2]> = element.ports.iter().map(|bond| self.bonds[bond.0].map(Symbol::expr)).collect();
        let [e1, f1] = ports[0];
        let [e2, f2] = ports[ports.len() - 1];
        match element.kind {
            Kind::Se => self.write_source(id, e1),
            Kind::Sf => self.write_source(id, f1),
            Kind::R => self.write_proportional(id, &[(e1, f1)]),
            Kind::C | Kind::I | Kind::IC => self.write_store(id),
            Kind::TF => self.write_proportional(id, &[(e1, e2), (f2, f1)]),
            Kind::GY => self.write_proportional(id, &[(e1, f2), (e2, f1)]),
            Kind::RS => {
                self.write_proportional(id, &[(e1, f1)]);
                let loss = self.algebra.arena.mul(e1, f1);
                self.equate(f2, loss, owner);
            }
            Kind::Zero | Kind::One => self.write_junction(id, &ports),
            Kind::Sw => unreachable!("it has modes"),
            Kind::Port | Kind::Component => unreachable!("components are written out before the graph is built"),
        }
    }

    /// The element's `value`. If it has a `law` in place of one, this writes that law and gives `None`.
    fn value_or_write_law(&mut self, id: ElementId) -> Option<&'a Formula> {
        match &self.graph[id].law {
            Law::Value(value) => return Some(value),
            Law::Equations(laws) => laws.iter().for_each(|law| self.write_equation(law, Owner::Element(id))),
            Law::None | Law::Energy(_) | Law::Modes(_) => unreachable!("the graph was checked"),
        }
        None
    }

    fn write_source(&mut self, id: ElementId, imposed: Expr) {
        let Some(value) = self.value_or_write_law(id) else { return };
        let value = self.lower(value, Owner::Element(id));
        self.equate(imposed, value, Owner::Element(id));
    }

    /// `left = value · right` for each pair.
    fn write_proportional(&mut self, id: ElementId, pairs: &[(Expr, Expr)]) {
        let Some(value) = self.value_or_write_law(id) else { return };
        let modulus = self.modulus(value, id);
        for &(left, right) in pairs {
            let right = self.algebra.arena.mul(modulus, right);
            self.equate(left, right, Owner::Element(id));
        }
    }

    fn write_junction(&mut self, id: ElementId, ports: &[[Expr; 2]]) {
        let graph = self.graph;
        let owner = Owner::Element(id);
        let shared = usize::from(graph[id].kind.shared() == Some(Role::Flow));
        for port in &ports[1..] {
            self.equate(port[shared], ports[0][shared], owner);
        }
        let arena = &mut self.algebra.arena;
        let signed = |(port, &bond): (&[Expr; 2], _)| arena.mul(inward(graph, id, bond), port[1 - shared]);
        let terms: Vec<Expr> = ports.iter().zip(&graph[id].ports).map(signed).collect();
        let total = arena.sum(&terms);
        self.equate(total, Expr::ZERO, owner);
    }

    fn write_store(&mut self, id: ElementId) {
        let graph = self.graph;
        let owner = Owner::Element(id);
        let given = match &graph[id].law {
            Law::Value(value) => self.modulus(value, id),
            Law::Energy(energy) => self.lower(energy, owner),
            Law::Equations(_) | Law::None | Law::Modes(_) => Expr::ZERO,
        };
        let mut ports = Vec::new();
        for variable in stored_variables(graph, id) {
            let integral = self.integral_of[&variable];
            let response = self.bonds[graph[id].ports[variable.port].0][usize::from(variable.role == Role::Momentum)];
            if let Law::Equations(laws) = &graph[id].law {
                self.write_equation(&laws[variable.port], owner);
            } else {
                let value = match graph[id].law {
                    Law::Value(_) => self.algebra.arena.div(integral.expr(), given),
                    _ => self.algebra.arena.derivative(given, integral),
                };
                self.check_values(value, owner);
                self.equate(response.expr(), value, owner);
            }
            ports.push(StorePort { integral, response, equation: self.equations.len() - 1 });
        }
        let is_own = |symbol: Symbol| ports.iter().any(|port| port.integral == symbol || port.response == symbol);
        let mut entries = ports.iter().flat_map(|port| &self.equations[port.equation].entries);
        let is_modulated = entries.any(|entry| !is_own(entry.symbol));
        let energy = self.stored_energy(id, &ports, given);
        self.stores.push(Store { element: id, ports, energy, is_modulated });
    }

    fn write_equation(&mut self, [left, right]: &[Formula; 2], owner: Owner) {
        let (left, right) = (self.lower(left, owner), self.lower(right, owner));
        self.equate(left, right, owner);
    }

    /// A modulus that reads bond variables gets an unknown of its own, so that the law stays linear in its ports.
    fn modulus(&mut self, value: &Formula, id: ElementId) -> Expr {
        let value = self.lower(value, Owner::Element(id));
        if !self.algebra.arena.variables(&[value]).into_iter().any(|symbol| self.is_bond_variable(symbol)) {
            return value;
        }
        self.define(&format!("{}.value", self.graph[id].name), value, Owner::Element(id)).expr()
    }
}

/// +1 if the bond points into the element, and −1 if out of it.
fn inward(graph: &Graph, element: ElementId, bond: BondId) -> Expr {
    if graph[bond].to == element { Expr::ONE } else { Expr::MINUS_ONE }
}

/// The q or p of each port of a store.
fn stored_variables(graph: &Graph, element: ElementId) -> impl Iterator<Item = Variable> {
    (0..graph[element].ports.len()).map(move |port| {
        let role = if is_inertial(graph, element, port) { Role::Momentum } else { Role::Displacement };
        Variable { element, role, port }
    })
}

/// What a user could call a bond's effort and flow. They show only where an equation has no closed form.
pub(super) fn bond_names(graph: &Graph, id: BondId) -> [String; 2] {
    let bond = &graph[id];
    [Role::Effort, Role::Flow].map(|role| {
        let letter = role.name();
        let ends = [bond.to, bond.from];
        if let Some(element) = ends.into_iter().find(|&end| !graph[end].kind.is_junction()) {
            let port = graph[element].ports.iter().position(|&port| port == id).unwrap_or(0);
            return graph.variable_name(Variable { element, role, port });
        }
        match (ends.into_iter().find(|&end| graph[end].kind.shared() == Some(role)), &bond.name) {
            (Some(element), _) => graph.variable_name(Variable { element, role, port: 0 }),
            (None, Some(name)) => format!("{name}.{letter}"),
            (None, None) => format!("bond{}.{letter}", bond.number),
        }
    })
}
