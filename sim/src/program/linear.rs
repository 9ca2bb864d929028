//! Recognises a model that is linear between its switchings: x' = A·x + B·u(t), with A and B constant in each mode.
//!
//! To solve it exactly, the forcing u must itself come from a linear system. So u' is written as C·m, where the
//! *generators* m are products of sines, exponentials and polynomials in time, and m' = G·m. A polynomial is not
//! expanded, since rounding would destroy (t − 60)^7 if it were.

use halfarrow_symbolic::{Arena, Derivative, Expr, Function, Node, Slot, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::jacobian::Jacobian;
use super::routine::{Routine, RoutineBuilder};

/// A waveform that needs more generators, such as a chirp, needs infinitely many.
const MAX_GENERATORS: usize = 40;
/// The highest power of a sum of waves that is multiplied out.
const HIGHEST_POWER: i64 = 9;
/// The highest degree of a polynomial in time that the Taylor series of a step represents.
const MAX_DEGREE: i64 = 12;
/// The highest degree that cannot hide a guard's crossing within one stride of the exact solver.
const MAX_GUARD_DEGREE: i64 = 2;

pub struct Linear {
    /// The Jacobian of the rates and then the guards, by the states and then the forcings. `None` if it is the same as
    /// the program's.
    pub jacobian: Option<Jacobian>,
    /// Whether the guards are linear too, and so are among the rows.
    pub has_guards: bool,
    /// The rates, the generators, and the guards if it has them.
    pub values: Routine,
    pub forcing_count: usize,
    pub generator_count: usize,
    /// The entries of C and then of G, and for each its row and its generator. G's rows follow those of C.
    pub coefficients: Routine,
    pub places: Vec<(usize, usize)>,
    /// The held values that the matrices depend on. Together they identify a mode.
    pub key: Vec<Slot>,
}

/// How a rewritten expression depends on time and the states.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Held,
    Forcing,
    Affine,
    Nonlinear,
}

pub struct Classifier {
    time: Symbol,
    /// The class of each node. A node that does not vary is `Held`.
    classes: Vec<Option<Class>>,
}

/// Each generator with its coefficient.
type Combination = Vec<(Expr, Expr)>;

impl Classifier {
    /// `inputs` are symbols that change with time in ways that are not known, as a delay's output does.
    pub fn new(builder: &RoutineBuilder, time: Symbol, held: &[Symbol], states: &[Symbol], inputs: &[Symbol]) -> Self {
        let mut classes = vec![None; builder.arena.node_count()];
        let unknowns = builder.implicit.iter().flat_map(|block| &block.unknowns);
        let known = (held.iter().map(|symbol| (symbol, Class::Held)))
            .chain(states.iter().chain(unknowns).map(|symbol| (symbol, Class::Affine)))
            .chain(inputs.iter().chain([&time]).map(|symbol| (symbol, Class::Forcing)));
        known.for_each(|(symbol, class)| classes[symbol.expr().index()] = Some(class));
        Self { time, classes }
    }

    /// If `roots` are affine in the states, their largest subexpressions that depend on time alone.
    pub fn forcings(&mut self, builder: &mut RoutineBuilder, roots: &[Expr]) -> Option<Vec<Expr>> {
        let blocks = if builder.blocks.is_empty() { vec![] } else { builder.dependencies(roots).1 };
        let residuals = blocks.iter().flat_map(|&block| &builder.implicit[block].residuals);
        let roots = Vec::from_iter(roots.iter().chain(residuals).copied());
        let arena = &builder.arena;
        let mut is_met = vec![false; arena.node_count()];
        let mut nodes = Vec::from_iter(roots.iter().copied().filter(|&root| arena.varies(root)));
        let mut next = 0;
        while let Some(&expr) = nodes.get(next) {
            next += 1;
            let is_new = |part: &&Expr| arena.varies(**part) && !std::mem::replace(&mut is_met[part.index()], true);
            nodes.extend(arena.node(expr).operands().iter().filter(is_new));
        }
        nodes.sort_unstable();
        self.classes.resize(arena.node_count(), None);
        for &expr in &nodes {
            self.classes[expr.index()] = self.classes[expr.index()].or_else(|| Some(self.classify(arena, expr)));
        }
        if roots.iter().any(|&root| self.class(arena, root) == Class::Nonlinear) {
            return None;
        }
        let affine = nodes.iter().filter(|&&expr| self.class(arena, expr) == Class::Affine);
        let parts = affine.flat_map(|&expr| arena.node(expr).operands()).chain(&roots).copied();
        let mut forcings = Vec::from_iter(parts.filter(|&part| self.class(arena, part) == Class::Forcing));
        forcings.sort_unstable();
        forcings.dedup();
        Some(forcings)
    }

    fn class(&self, arena: &Arena, expr: Expr) -> Class {
        match self.classes.get(expr.index()) {
            _ if !arena.varies(expr) => Class::Held,
            Some(&Some(class)) => class,
            _ => Class::Nonlinear,
        }
    }

    fn classify(&self, arena: &Arena, expr: Expr) -> Class {
        let node = arena.node(expr);
        let classes = || node.operands().iter().map(|&operand| self.class(arena, operand));
        let most = classes().max().unwrap_or(Class::Nonlinear);
        let is_linear = match node {
            Node::Sum(_) => true,
            Node::Product(_) => classes().filter(|&class| class != Class::Held).count() == 1,
            Node::Call(Function::If, parts) => self.class(arena, parts[0]) == Class::Held,
            // A straight piece of a table.
            Node::Call(Function::Table, parts) if parts.len() > 3 => {
                let (curve, order) = arena.curve(parts);
                if curve.degree() == order {
                    return self.class(arena, parts[3]);
                }
                curve.degree() == order + 1
            }
            _ => false,
        };
        if most <= Class::Forcing || is_linear { most } else { Class::Nonlinear }
    }

    fn classify_all(&mut self, arena: &Arena, root: Expr) {
        self.classes.resize(arena.node_count(), None);
        for expr in arena.pending(&[root], |expr| !arena.varies(expr) || self.classes[expr.index()].is_some()) {
            self.classes[expr.index()] = Some(self.classify(arena, expr));
        }
    }

    /// The degrees of those parts of a forcing that are polynomials in time.
    fn degrees(&self, arena: &Arena, root: Expr) -> FxHashMap<Expr, i64> {
        let mut degrees: FxHashMap<Expr, i64> = FxHashMap::default();
        for expr in arena.pending(&[root], |expr| self.class(arena, expr) == Class::Held) {
            let of =
                |&part: &Expr| degrees.get(&part).copied().or((self.class(arena, part) == Class::Held).then_some(0));
            let highest = |parts: &[Expr]| parts.iter().try_fold(0, |most, part| Some(of(part)?.max(most)));
            let degree = match arena.node(expr) {
                Node::Symbol(_) => (expr == self.time.expr()).then_some(1),
                Node::Sum(terms) => highest(terms),
                Node::Product(factors) => {
                    factors.iter().try_fold(0, |sum, factor| Some(of(factor)?.saturating_add(sum)))
                }
                Node::Power([base, exponent]) => {
                    let power = arena.as_integer(*exponent).filter(|&power| power > 0);
                    of(base).zip(power).map(|(degree, power)| degree.saturating_mul(power))
                }
                Node::Call(Function::If, parts) if of(&parts[0]) == Some(0) => highest(parts),
                _ => None,
            };
            degrees.extend(degree.map(|degree| (expr, degree)));
        }
        degrees
    }

    /// A forcing's rate, multiplied out. `None` if it has a polynomial of more than the `highest` degree.
    fn rate(&mut self, arena: &mut Arena, forcing: Expr, highest: i64) -> Option<Combination> {
        let root = Derivative::new(arena, [(self.time, Expr::ONE)]).apply(arena, forcing);
        self.classify_all(arena, root);
        let degrees = self.degrees(arena, root);
        degrees.values().all(|&degree| degree < highest).then_some(())?;
        let mut known: FxHashMap<Expr, Combination> = FxHashMap::default();
        let of =
            |known: &FxHashMap<Expr, Combination>, expr| known.get(&expr).cloned().unwrap_or(vec![(Expr::ONE, expr)]);
        for expr in arena.pending(&[root], |expr| self.class(arena, expr) == Class::Held) {
            let combination = match arena.node(expr).clone() {
                Node::Sum(_) if degrees.contains_key(&expr) => vec![(expr, Expr::ONE)],
                Node::Sum(terms) => collect(arena, terms.iter().flat_map(|&term| of(&known, term)).collect())?,
                Node::Product(factors) => multiply(arena, factors.iter().map(|&factor| of(&known, factor)).collect())?,
                Node::Power([base, exponent]) if let Some(power @ 2..=HIGHEST_POWER) = arena.as_integer(exponent) => {
                    multiply(arena, vec![of(&known, base); power as usize])?
                }
                Node::Call(Function::If, parts) if self.class(arena, parts[0]) == Class::Held => {
                    let mut terms = Vec::new();
                    for (generator, coefficient) in of(&known, parts[1]) {
                        terms.push((generator, arena.call(Function::If, &[parts[0], coefficient, Expr::ZERO])));
                    }
                    for (generator, coefficient) in of(&known, parts[2]) {
                        terms.push((generator, arena.call(Function::If, &[parts[0], Expr::ZERO, coefficient])));
                    }
                    collect(arena, terms)?
                }
                Node::Call(function @ (Function::Sin | Function::Cos), angle) => {
                    self.split_phase(arena, function, angle[0])
                }
                _ => vec![(expr, Expr::ONE)],
            };
            known.insert(expr, combination);
        }
        collect(arena, of(&known, root))
    }

    /// Expands sin(ωt + φ) in sin(ωt) and cos(ωt), so that three phases share two generators.
    fn split_phase(&self, arena: &mut Arena, function: Function, angle: Expr) -> Combination {
        let terms = if let Node::Sum(terms) = arena.node(angle) { terms.to_vec() } else { vec![angle] };
        let (held, moving): (Vec<Expr>, Vec<Expr>) =
            terms.iter().partition(|&&term| self.class(arena, term) == Class::Held);
        let phase = arena.sum(&held);
        let moving = arena.sum(&moving);
        let [sine, cosine] = [Function::Sin, Function::Cos].map(|function| arena.call(function, &[moving]));
        let [across, along] = [Function::Sin, Function::Cos].map(|function| arena.call(function, &[phase]));
        let terms = match function {
            Function::Sin => [(sine, along), (cosine, across)],
            _ => [(cosine, along), (sine, arena.neg(across))],
        };
        terms.into_iter().filter(|term| term.1 != Expr::ZERO).collect()
    }
}

impl Linear {
    /// `None` if the rates are not affine, or their forcing has no generators.
    pub fn compile(
        builder: &mut RoutineBuilder,
        classifier: &mut Classifier,
        (states, rates): (&[Symbol], &[Expr]),
        guards: &[Expr],
        own_jacobian: &Jacobian,
    ) -> Option<Self> {
        let mut attempt = |rows: Vec<Expr>| {
            let forcings = classifier.forcings(builder, &rows)?;
            let highest = if rows.len() > rates.len() { MAX_GUARD_DEGREE } else { MAX_DEGREE };
            let (generators, entries) = generators(&mut builder.arena, classifier, &forcings, highest)?;
            Some((rows, forcings, generators, entries))
        };
        let with_guards = attempt([rates, guards].concat());
        let has_guards = with_guards.is_some();
        let (rows, forcings, generators, entries) =
            with_guards.or_else(|| attempt(Some(rates).filter(|_| !guards.is_empty())?.to_vec()))?;
        let columns = Vec::from_iter(states.iter().map(|state| state.expr()).chain(forcings.iter().copied()));
        let first_root = builder.roots.len();
        let is_plain = forcings.is_empty() && rows.len() == rates.len() && own_jacobian.is_constant;
        let jacobian = (!is_plain).then(|| builder.jacobian_by(&rows, &columns));
        let coefficients = builder.routine(&Vec::from_iter(entries.iter().map(|entry| entry.2)));
        let key = key(builder, classifier, first_root, jacobian.as_ref());
        Some(Self {
            values: builder.routine(&[rates, &generators, &rows[rates.len()..]].concat()),
            jacobian,
            has_guards,
            forcing_count: forcings.len(),
            generator_count: generators.len(),
            coefficients,
            places: entries.iter().map(|entry| (entry.0, entry.1)).collect(),
            key,
        })
    }
}

/// The held values that the slopes and coefficients read, which are the builder's roots from `first` on.
fn key(
    builder: &mut RoutineBuilder,
    classifier: &mut Classifier,
    first: usize,
    jacobian: Option<&Jacobian>,
) -> Vec<Slot> {
    let mut entries = builder.roots[first..].to_vec();
    for each in jacobian.iter().flat_map(|jacobian| &jacobian.loops) {
        let block = builder.implicit[each.block].clone();
        entries.extend(builder.arena.jacobian(&block.residuals, &block.unknowns).iter().flatten().map(|pair| pair.1));
        entries.retain(|entry| !block.residuals.contains(entry));
    }
    let arena = &builder.arena;
    let symbols = arena.variables(&entries).into_iter().map(Symbol::expr);
    let held = Vec::from_iter(symbols.filter(|&symbol| classifier.class(arena, symbol) == Class::Held));
    held.into_iter().map(|symbol| builder.slot(symbol)).collect()
}

/// The generators, and the entries of C and G: each a row, a generator and a coefficient.
#[expect(clippy::type_complexity)]
fn generators(
    arena: &mut Arena,
    classifier: &mut Classifier,
    forcings: &[Expr],
    highest_degree: i64,
) -> Option<(Vec<Expr>, Vec<(usize, usize, Expr)>)> {
    let mut rows = forcings.to_vec();
    let mut entries = Vec::new();
    let mut known = FxHashSet::default();
    let mut row = 0;
    while let Some(&expr) = rows.get(row) {
        for (generator, coefficient) in classifier.rate(arena, expr, highest_degree)? {
            if known.insert(generator) {
                rows.push(generator);
            }
            entries.push((row, rows[forcings.len()..].iter().position(|&other| other == generator)?, coefficient));
        }
        if known.len() > MAX_GENERATORS {
            return None;
        }
        row += 1;
    }
    Some((rows.split_off(forcings.len()), entries))
}

/// Adds up the coefficients of equal generators.
fn collect(arena: &mut Arena, mut terms: Combination) -> Option<Combination> {
    terms.sort_unstable();
    let alike = terms.chunk_by(|a, b| a.0 == b.0);
    let sums = alike.map(|same| (same[0].0, arena.sum(&Vec::from_iter(same.iter().map(|term| term.1)))));
    Some(Vec::from_iter(sums.filter(|term| term.1 != Expr::ZERO))).filter(|terms| terms.len() <= MAX_GENERATORS)
}

fn multiply(arena: &mut Arena, factors: Vec<Combination>) -> Option<Combination> {
    factors.into_iter().try_fold(vec![(Expr::ONE, Expr::ONE)], |left, right| {
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        let terms = pairs.map(|(a, b)| (arena.mul(a.0, b.0), arena.mul(a.1, b.1))).collect();
        collect(arena, terms)
    })
}
