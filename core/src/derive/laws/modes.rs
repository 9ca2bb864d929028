//! The laws of elements that have modes.

use std::ops::Range;

use halfarrow_symbolic::{Expr, Function, Node, Substitution, Symbol};

use super::Laws;
use crate::derive::equation::Owner;
use crate::graph::{ElementId, Formula, Modes, Term};

/// One element with modes, in raw expressions.
pub struct Switch {
    pub element: ElementId,
    /// Its laws, among the equations.
    pub rows: Range<usize>,
    /// Those of its present mode. With no mode chosen, those of all its modes.
    pub exits: Vec<(u8, Expr)>,
    /// For each other mode with a restitution: what the residual of that mode's law would be short of zero after an impact.
    pub rebounds: Vec<(u8, Expr)>,
    /// Stands for that amount in the present mode's law, if it has a restitution.
    pub rebound: Option<Symbol>,
}

impl Laws<'_> {
    /// Every mode is lowered, so that each has the same integrals. A parameter that is zero is left out, since a diode
    /// with no resistance has other equations than one with a small resistance.
    pub(super) fn write_modes(&mut self, id: ElementId, modes: &Modes) {
        let owner = Owner::Element(id);
        let present = self.mode.as_ref().map(|mode| usize::from(mode.0[self.switches.len()]));
        let read = modes.formulas().flat_map(Formula::leaves).filter_map(|term| match term {
            Term::Parameter(id) => Some(self.parameters[id.0].symbol),
            _ => None,
        });
        let zeros = Vec::from_iter(read.filter(|symbol| self.algebra.vanishes(symbol.expr())));
        let mut without_zeros =
            Substitution::new(&self.algebra.arena, zeros.into_iter().map(|zero| (zero, Expr::ZERO)));
        let mut lower = |laws: &mut Self, formula: &Formula| {
            let expr = laws.lower(formula, owner);
            without_zeros.apply(&mut laws.algebra.arena, expr)
        };
        let mut switch = Switch { element: id, rows: 0..0, exits: vec![], rebounds: vec![], rebound: None };
        let mut residuals = Vec::new();
        for (index, mode) in modes.all.iter().enumerate() {
            let laws = Vec::from_iter(mode.laws.iter().map(|sides| {
                let [left, right] = sides.each_ref().map(|side| lower(self, side));
                self.algebra.arena.sub(left, right)
            }));
            for (next, when) in &mode.exits {
                let when = lower(self, when);
                let when = self.truth(when);
                switch.exits.extend(present.is_none_or(|present| present == index).then_some((*next, when)));
            }
            let restitution = mode.restitution.as_ref().map(|value| lower(self, value));
            let restitution = restitution.filter(|&value| value != Expr::ZERO);
            if present == Some(index) {
                switch.rebound = restitution.map(|_| self.algebra.arena.variable("rebound"));
                residuals = laws;
            } else if let Some(restitution) = restitution.filter(|_| present.is_some()) {
                switch.rebounds.push((index as u8, self.algebra.arena.mul(restitution, laws[0])));
            }
        }
        if present.is_none() {
            residuals = self.any_resistance(id);
        }
        switch.rows = self.equations.len()..self.equations.len() + residuals.len();
        let shortfall = switch.rebound.map_or(Expr::ZERO, |rebound| self.algebra.arena.neg(rebound.expr()));
        residuals.into_iter().for_each(|residual| self.equate(residual, shortfall, owner));
        self.switches.push(switch);
    }

    /// With no mode chosen, a switch is a resistance of no known size. Only what holds in every mode then ties the stores.
    fn any_resistance(&mut self, id: ElementId) -> Vec<Expr> {
        let element = &self.graph[id];
        let arena = &mut self.algebra.arena;
        let residual = |bond: &crate::graph::BondId| {
            let [effort, flow] = self.bonds[bond.0].map(Symbol::expr);
            let resistance = arena.parameter(&format!("{}.resistance", element.name));
            let drop = arena.mul(resistance.expr(), flow);
            arena.sub(effort, drop)
        };
        element.ports.iter().map(residual).collect()
    }

    /// In a switch's condition, a signal is true above a half.
    fn truth(&mut self, condition: Expr) -> Expr {
        use Function::*;
        match self.algebra.arena.node(condition) {
            &Node::Call(function @ (And | Or | Not), ref operands) => {
                let operands = Vec::from_iter(operands.clone().into_iter().map(|operand| self.truth(operand)));
                self.algebra.arena.call(function, &operands)
            }
            Node::Call(function, _) if *function >= Less || matches!(function, Step | Pulse | Square) => condition,
            _ => {
                let half = self.algebra.arena.ratio(1, 2);
                self.algebra.arena.call(Greater, &[condition, half])
            }
        }
    }
}
