//! The characteristic polynomial, and the conditions for its roots to be stable.

use halfarrow_core::graph::Graph;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Arena, Coefficients, Expr, SparseRow, characteristic};

use crate::linear::{Obstacle, Rows};
use crate::printing::{Line, Page, Section, Writer};
use crate::system::AnalysisSystem;
use crate::transfer::{Routh, Workspace, in_s};

const WANTED: &str = "characteristic polynomial";

/// `det(sI − A)`, times what clears its fractions.
#[derive(Clone, Debug)]
pub(super) struct Characteristic {
    pub coefficients: Coefficients,
    pub routh: Option<Routh>,
    s: Expr,
    shown: Expr,
}

impl Characteristic {
    pub fn find(
        arena: &mut Arena,
        graph: &Graph,
        system: &AnalysisSystem,
        routh: bool,
        budget: usize,
    ) -> Result<Self, Diagnostic> {
        let refusal = |obstacle: Obstacle| obstacle.diagnostic(graph, system, WANTED, None);
        let mut rows = Rows::new(arena, system, budget);
        let a = (0..system.order).map(|state| rows.rate(arena, state).map(|row| row.states));
        let a: Vec<SparseRow> = a.collect::<Result<_, _>>().map_err(refusal)?;
        let determinant = characteristic(arena, &a, budget).ok_or_else(|| refusal(Obstacle::Budget))?;
        let mut work = Workspace::new(arena, system, budget);
        let coefficients = work.readable(determinant);
        let routh = routh.then(|| work.routh(&coefficients)).transpose()?;
        Ok(Self { coefficients, routh, s: work.s, shown: Expr::ZERO })
    }

    pub fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.coefficients.iter_mut().chain(self.routh.iter_mut().flat_map(Routh::expressions))
    }

    pub fn arrange(&mut self, page: &mut Page) {
        self.shown = in_s(&mut page.arena, &self.coefficients, self.s);
    }

    pub fn sections(&self, writer: &mut Writer) -> Vec<Section> {
        let line = Line { left: "P(s)".into(), ..writer.line("", self.shown) };
        let polynomial = Section::new("Characteristic polynomial", vec![line]);
        std::iter::once(polynomial).chain(self.routh.iter().flat_map(|routh| routh.sections(writer))).collect()
    }
}
