//! Routines: tapes with implicit blocks solved between them.

use halfarrow_core::system::{Implicit, Quadrature};
use halfarrow_symbolic::{Arena, Compiler, Expr, Function, Node, Slot, Substitution, Symbol, Tape};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::numeric::SparsityPattern;

/// Computes some expressions from time, the integrals and the held values.
#[derive(Default)]
pub struct Routine {
    /// The quadratures to compute before the stages.
    pub quadratures: Vec<usize>,
    /// Each solves a block, if it has one, and then runs a tape.
    pub stages: Vec<(Option<usize>, Tape)>,
    pub results: Vec<Slot>,
}

pub struct CompiledLoop {
    pub unknowns: Vec<Slot>,
    pub guesses: Vec<Slot>,
    /// Computes the residuals, their terms and the Jacobian's entries.
    pub tape: Tape,
    pub residuals: Vec<Slot>,
    pub terms: Vec<Vec<Slot>>,
    pub pattern: SparsityPattern,
    pub slopes: Vec<Slot>,
    /// Whether it is linear while its switches are held.
    pub is_linear: bool,
    /// Whether its unknowns are among the variables of the [`super::dae::Dae`].
    pub is_in_dae: bool,
    /// The same equations with the arguments of its steep functions as further unknowns, and those functions.
    pub lifted: Option<Box<(CompiledLoop, Vec<Function>)>>,
    /// What must be known before it is solved.
    reads: Vec<Expr>,
}

pub struct CompiledQuadrature {
    pub result: Slot,
    pub variable: Slot,
    pub integrand: Routine,
    pub upper: Routine,
    /// Whether the integrand depends on nothing else that varies, so that the last result can be extended to a new
    /// upper limit.
    pub is_fixed: bool,
}

/// For each node, one more than the last implicit block whose unknowns it reads, or 0.
pub struct Levels(FxHashMap<Expr, usize>);

impl Levels {
    pub fn new(blocks: &[Implicit]) -> Self {
        let numbered = blocks.iter().zip(1..);
        Self(numbered.flat_map(|(block, level)| block.unknowns.iter().map(move |z| (z.expr(), level))).collect())
    }

    /// The nodes of `roots` that read the unknowns of the block at `index`.
    pub fn inside(&mut self, arena: &Arena, roots: &[Expr], index: usize) -> Vec<Expr> {
        self.extend(arena, roots);
        arena.pending(roots, |expr| self.of(expr) <= index)
    }

    fn extend(&mut self, arena: &Arena, roots: &[Expr]) {
        if self.0.is_empty() {
            return;
        }
        for expr in arena.pending(roots, |expr| !arena.varies(expr) || self.0.contains_key(&expr)) {
            let level = arena.node(expr).operands().iter().map(|&operand| self.of(operand)).max();
            self.0.insert(expr, level.unwrap_or(0));
        }
    }

    fn of(&self, expr: Expr) -> usize {
        self.0.get(&expr).copied().unwrap_or(0)
    }
}

pub struct RoutineBuilder {
    pub arena: Arena,
    pub compiler: Compiler,
    pub implicit: Vec<Implicit>,
    pub blocks: Vec<CompiledLoop>,
    /// Everything that a routine was made for.
    pub roots: Vec<Expr>,
    levels: Levels,
    quadratures: FxHashMap<Expr, usize>,
}

impl RoutineBuilder {
    pub fn new(arena: Arena, compiler: Compiler, implicit: Vec<Implicit>, quadratures: &[Quadrature]) -> Self {
        let quadratures =
            quadratures.iter().enumerate().map(|(index, quadrature)| (quadrature.symbol.expr(), index)).collect();
        let levels = Levels::new(&implicit);
        let mut builder = Self { arena, compiler, implicit, blocks: vec![], roots: vec![], levels, quadratures };
        builder.blocks = (0..builder.implicit.len()).map(|index| builder.block(index)).collect();
        builder
    }

    pub fn slot(&mut self, expr: Expr) -> Slot {
        self.compiler.slot(&self.arena, expr)
    }

    pub fn routine(&mut self, roots: &[Expr]) -> Routine {
        let (mut nodes, mut blocks) = self.dependencies(roots);
        blocks.sort_unstable();
        nodes.sort_by_cached_key(|&expr| (self.levels.of(expr), expr));
        let mut stages = Vec::new();
        let mut rest = &nodes[..];
        for block in std::iter::once(None).chain(blocks.iter().copied().map(Some)) {
            let level = block.map_or(0, |index| index + 1);
            let (this_level, later) = rest.split_at(rest.partition_point(|&expr| self.levels.of(expr) <= level));
            let tape = self.compiler.tape(&self.arena, this_level);
            stages.extend((block.is_some() || !tape.is_empty()).then_some((block, tape)));
            rest = later;
        }
        self.roots.extend(roots.iter().chain(blocks.iter().flat_map(|&index| &self.implicit[index].residuals)));
        let quadratures = nodes.iter().filter_map(|expr| self.quadratures.get(expr).copied()).collect();
        Routine { quadratures, stages, results: roots.iter().map(|&root| self.slot(root)).collect() }
    }

    pub fn quadrature(&mut self, quadrature: &Quadrature) -> CompiledQuadrature {
        let (nodes, _) = self.dependencies(&[quadrature.integrand]);
        let mut symbols = nodes.iter().filter_map(|&expr| self.arena.as_symbol(expr));
        CompiledQuadrature {
            is_fixed: symbols.all(|symbol| symbol == quadrature.variable || self.block_of(symbol).is_some()),
            result: self.slot(quadrature.symbol.expr()),
            variable: self.slot(quadrature.variable.expr()),
            integrand: self.routine(&[quadrature.integrand]),
            upper: self.routine(&[quadrature.upper]),
        }
    }

    /// The nodes and blocks that `roots` need.
    pub fn dependencies(&mut self, roots: &[Expr]) -> (Vec<Expr>, Vec<usize>) {
        if roots.is_empty() {
            return Default::default();
        }
        let mut seen = vec![false; self.arena.node_count()];
        let mut entered = FxHashSet::default();
        let mut nodes = Vec::new();
        let mut blocks = Vec::new();
        let mut open = roots.to_vec();
        while !open.is_empty() {
            self.levels.extend(&self.arena, &open);
            let found =
                Compiler::schedule(&self.arena, &open, |expr| !std::mem::replace(&mut seen[expr.index()], true));
            open.clear();
            for index in found.iter().filter_map(|&expr| self.block_of(self.arena.as_symbol(expr)?)) {
                if entered.insert(index) {
                    blocks.push(index);
                    open.extend(&self.blocks[index].reads);
                }
            }
            nodes.extend(found);
        }
        (nodes, blocks)
    }

    pub fn block_of(&self, symbol: Symbol) -> Option<usize> {
        self.levels.of(symbol.expr()).checked_sub(1)
    }

    fn block(&mut self, index: usize) -> CompiledLoop {
        let Implicit { mut unknowns, mut residuals, guesses, .. } = self.implicit[index].clone();
        let mut block = self.equations(index, &unknowns, &residuals, &guesses);
        let mut lifting = Substitution::default();
        let mut functions = Vec::new();
        let mut definitions = Vec::new();
        for expr in self.levels.inside(&self.arena, &residuals, index) {
            let Node::Call(
                function @ (Function::Exp | Function::Sinh | Function::Cosh | Function::Tanh),
                ref arguments,
            ) = *self.arena.node(expr)
            else {
                continue;
            };
            let argument = arguments[0];
            let symbol = self.arena.variable("argument");
            self.levels.0.insert(symbol.expr(), index + 1);
            let argument = lifting.apply(&mut self.arena, argument);
            definitions.push(self.arena.sub(argument, symbol.expr()));
            lifting.replace(expr, self.arena.call(function, &[symbol.expr()]));
            unknowns.push(symbol);
            functions.push(function);
        }
        if !functions.is_empty() && block.unknowns.len() > 1 {
            residuals.iter_mut().for_each(|residual| *residual = lifting.apply(&mut self.arena, *residual));
            let lifted = self.equations(index, &unknowns, &[residuals, definitions].concat(), &[]);
            block.reads.extend(&lifted.reads);
            block.lifted = Some(Box::new((lifted, functions)));
        }
        block
    }

    fn equations(&mut self, index: usize, unknowns: &[Symbol], residuals: &[Expr], guesses: &[Expr]) -> CompiledLoop {
        let rows = self.arena.jacobian(residuals, unknowns);
        let slopes: Vec<Expr> = rows.iter().flatten().map(|&(_, slope)| slope).collect();
        let mut roots = [residuals, &slopes].concat();
        let mut inside = self.levels.inside(&self.arena, &roots, index);
        let is_outside = |expr: &Expr| self.levels.of(*expr) <= index;
        let is_nonlinear = |&expr: &Expr| match self.arena.node(expr) {
            Node::Call(Function::If, parts) => !is_outside(&parts[0]),
            node => matches!(node, Node::Call(..)),
        };
        let is_linear = slopes.iter().all(is_outside) && !inside.iter().any(is_nonlinear);
        // The terms' sizes tell Newton's method when it has reached rounding. A linear loop does not iterate.
        let mut terms = vec![vec![]; residuals.len()];
        if !is_linear {
            terms = residuals.iter().map(|&residual| rounded_terms(&mut self.arena, residual)).collect();
            roots.extend(terms.iter().flatten());
            inside = self.levels.inside(&self.arena, &roots, index);
        }
        let is_outside = |expr: &Expr| self.levels.of(*expr) <= index;
        let operands = inside.iter().flat_map(|&expr| self.arena.node(expr).operands());
        let reads = operands.chain(&roots).chain(guesses).copied().filter(is_outside).collect();
        let tape = self.compiler.tape(&self.arena, &inside);
        let mut slots = |exprs: &[Expr]| exprs.iter().map(|&expr| self.slot(expr)).collect::<Vec<Slot>>();
        CompiledLoop {
            unknowns: slots(&unknowns.iter().map(|unknown| unknown.expr()).collect::<Vec<_>>()),
            guesses: slots(guesses),
            residuals: slots(residuals),
            terms: terms.iter().map(|terms| slots(terms)).collect(),
            slopes: slots(&slopes),
            pattern: SparsityPattern::new(rows.iter().map(|row| row.iter().map(|&(column, _)| column))),
            tape,
            is_linear,
            is_in_dae: false,
            lifted: None,
            reads,
        }
    }
}

/// The terms whose magnitudes set the rounding error of a residual. `Is*(exp(x) - 1)` is opened, since its two terms
/// stay large where it is small.
fn rounded_terms(arena: &mut Arena, residual: Expr) -> Vec<Expr> {
    let mut terms = arena.terms_of(&residual).to_vec();
    for term in terms.clone() {
        let factors = arena.split_term(&term).1.to_vec();
        if let [sum] = Vec::from_iter(factors.into_iter().filter(|&factor| arena.varies(factor)))[..] {
            let scale = arena.div(term, sum);
            let inner = arena.terms_of(&sum).to_vec();
            terms.extend(
                inner
                    .into_iter()
                    .filter(|&inner_term| inner_term != sum)
                    .map(|inner_term| arena.mul(scale, inner_term)),
            );
        }
    }
    terms
}
