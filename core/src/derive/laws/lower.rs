//! From formulas to expressions.

use halfarrow_model::units::{Domain, Quantity};
use halfarrow_symbolic::{Arena, Expr, Symbol, Tree};

use super::{Integral, Laws};
use crate::derive::equation::Owner;
use crate::graph::{Bond, BondId, Formula, Role, Term, Variable};
use crate::system::{Origin, Pair};

/// Formulas are lowered in one way, whether their terms are the laws' unknowns or values that are solved.
pub trait Lower: Sized {
    fn arena(&mut self) -> &mut Arena;

    fn term(&mut self, term: &Term) -> Expr;

    fn build(&mut self, formula: &Formula, rate: &mut dyn FnMut(&mut Self, Expr) -> Expr) -> Expr {
        let operands: Vec<Expr> = formula.children().iter().map(|child| self.build(child, rate)).collect();
        let arena = self.arena();
        match formula {
            Tree::Leaf(term) => self.term(term),
            Tree::Sum(_) => arena.sum(&operands),
            Tree::Product(_) => arena.product(&operands),
            Tree::Negate(_) => arena.neg(operands[0]),
            Tree::Reciprocal(_) => arena.pow(operands[0], Expr::MINUS_ONE),
            Tree::Power(_) => arena.pow(operands[0], operands[1]),
            Tree::Call(function, _) => arena.call(*function, &operands),
            Tree::Rate(_) if !arena.varies(operands[0]) => Expr::ZERO,
            Tree::Rate(_) => rate(self, operands[0]),
        }
    }
}

pub fn quantity_value(arena: &mut Arena, quantity: &Quantity) -> Expr {
    let value = arena.number(quantity.value.clone());
    let angle = arena.powi(Expr::PI, quantity.pi_power.into());
    arena.mul(value, angle)
}

/// A bond's effort, flow or power. On a thermal bond the power is the flow.
pub fn bond_value(arena: &mut Arena, bond: &Bond, Pair { effort, flow }: Pair, role: Role) -> Expr {
    match role {
        Role::Effort => effort,
        Role::Power if bond.domain != Some(Domain::Thermal) => arena.mul(effort, flow),
        _ => flow,
    }
}

impl Lower for Laws<'_> {
    fn arena(&mut self) -> &mut Arena {
        &mut self.algebra.arena
    }

    fn term(&mut self, term: &Term) -> Expr {
        match *term {
            Term::Quantity(ref quantity) => quantity_value(&mut self.algebra.arena, quantity),
            Term::Pi => Expr::PI,
            Term::Time => self.time.expr(),
            Term::Laplace => self.laplace.expr(),
            Term::Parameter(id) => self.parameters[id.0].symbol.expr(),
            Term::Input(id) => self.inputs[id.0].symbols[0].expr(),
            Term::Signal(id) => self.signals[id.0],
            Term::Memory(id, number) => {
                let symbol = self.memory(id, number);
                self.memories[&(id, number)].1 = true;
                symbol.expr()
            }
            Term::Bond(bond, role) => self.bond_variable(bond, role),
            Term::Variable(variable) => self.variable(variable),
        }
    }
}

impl Laws<'_> {
    /// Reports a formula that has no value.
    pub fn lower(&mut self, formula: &Formula, owner: Owner) -> Expr {
        let expr = self.build(formula, &mut |laws, argument| laws.rate(argument, owner).expr());
        self.check_values(expr, owner);
        expr
    }

    fn variable(&mut self, variable: Variable) -> Expr {
        let graph = self.graph;
        let bond = graph[variable.element].ports[variable.port];
        match variable.role {
            Role::Effort | Role::Flow | Role::Power => self.bond_variable(bond, variable.role),
            Role::Energy => {
                let symbol = self.energy_symbols.entry(variable.element);
                symbol.or_insert_with(|| self.algebra.arena.variable(&graph.variable_name(variable))).expr()
            }
            Role::Displacement | Role::Momentum => match self.integral_of.get(&variable) {
                Some(symbol) => symbol.expr(),
                None => self.declare_integral(variable, Expr::ONE, Origin::Junction(variable)).expr(),
            },
        }
    }

    /// The displacement or momentum at a port: the integral of `sign` times its flow or effort.
    pub(super) fn declare_integral(&mut self, variable: Variable, sign: Expr, origin: Origin) -> Symbol {
        let [effort, flow] = self.bonds[self.graph[variable.element].ports[variable.port].0];
        let symbol = self.algebra.arena.variable(&self.graph.variable_name(variable));
        let rate = self.algebra.arena.mul(sign, if variable.role == Role::Momentum { effort } else { flow }.expr());
        self.integral_of.insert(variable, symbol);
        self.integrate(symbol, rate, origin, Owner::Element(variable.element));
        symbol
    }

    fn bond_variable(&mut self, bond: BondId, role: Role) -> Expr {
        let [effort, flow] = self.bonds[bond.0].map(Symbol::expr);
        bond_value(&mut self.algebra.arena, &self.graph[bond], Pair { effort, flow }, role)
    }

    /// `der(x)` is a store with no choice: an integral that is constrained to equal x.
    pub(super) fn rate(&mut self, argument: Expr, owner: Owner) -> Symbol {
        if let Some(&rate) = self.rate_of.get(&argument) {
            return rate;
        }
        let name = match self.algebra.arena.as_symbol(argument) {
            Some(symbol) => self.algebra.arena.name(symbol).to_owned(),
            None => format!("der.x{}", self.rate_of.len() + 1),
        };
        let symbol = self.algebra.arena.variable(&name);
        let rate = self.new_unknown(&format!("der({name})"));
        self.equate(symbol.expr(), argument, owner);
        self.integrals.push(Integral { symbol, rate, origin: Origin::Differentiated, owner });
        self.rate_of.insert(argument, rate);
        rate
    }
}
