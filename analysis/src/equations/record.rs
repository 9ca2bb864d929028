//! State equations as plain values.

use halfarrow_core::system::{Delay, Quadrature, Update};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Notation, Symbol};

use super::StateEquations;
use crate::printing::Writer;
use crate::records::{Delayed, Equations, Exit, Held, Implicit, Integral};

impl StateEquations {
    /// Fails only where the matrices, which it holds as full rows, have too many entries.
    pub fn record(&self, notation: Notation) -> Result<Equations, Diagnostic> {
        let content = &self.content;
        let writer = &mut self.page.exact_writer(notation);
        let name = |symbol: Symbol| self.page.arena.name(symbol).to_owned();
        let implicit = content.implicit.iter().map(|block| Implicit {
            unknowns: block.unknowns.iter().copied().map(name).collect(),
            residuals: block.residuals.iter().map(|&residual| writer.print(residual)).collect(),
            elements: block.owners.clone(),
        });
        let implicit = implicit.collect();
        let characteristic = content.characteristic.as_ref();
        let exit = |(switch, to, when): &(String, String, _)| Exit {
            switch: switch.clone(),
            to: to.clone(),
            when: writer.print(*when),
        };
        let exits = content.exits.iter().map(exit).collect();
        Ok(Equations {
            mode: content.mode.clone(),
            exits,
            states: content.rates.iter().map(|(name, _)| name.clone()).collect(),
            inputs: content.inputs.clone(),
            definitions: writer.all_definitions(),
            derivatives: content.rates.iter().map(|&(_, rate)| writer.print(rate)).collect(),
            dependent: writer.print_named(&content.dependent),
            signals: writer.print_named(&content.signals),
            outputs: writer.print_named(&content.outputs),
            implicit,
            held: content.held.iter().map(|(name, update)| (name.clone(), held(writer, update))).collect(),
            delayed: content.delays.iter().map(|delay| (name(delay.symbol), delayed(writer, delay))).collect(),
            integrals: content.quadratures.iter().map(|sum| (name(sum.symbol), integral(writer, sum))).collect(),
            state_space: content.matrices.as_ref().map(|matrices| matrices.record(writer)).transpose()?,
            characteristic: characteristic.map(|polynomial| writer.highest_first(&polynomial.coefficients)),
            routh: characteristic.and_then(|polynomial| Some(polynomial.routh.as_ref()?.record(writer))),
            operating_point: writer.point_record(),
            energy: content.energy.as_ref().map(|energy| energy.record(writer)),
        })
    }
}

fn held(writer: &mut Writer, update: &Update) -> Held {
    match *update {
        Update::Mode { initial } => Held::Mode { initial: writer.print(initial) },
        Update::Sample { input, period } => Held::Sample { input: writer.print(input), period: writer.print(period) },
    }
}

fn delayed(writer: &mut Writer, delay: &Delay) -> Delayed {
    Delayed { input: writer.print(delay.input), time: writer.print(delay.time), initial: writer.print(delay.initial) }
}

fn integral(writer: &mut Writer, quadrature: &Quadrature) -> Integral {
    Integral {
        integrand: writer.print(quadrature.integrand),
        variable: writer.print(quadrature.variable.expr()),
        upper: writer.print(quadrature.upper),
    }
}
