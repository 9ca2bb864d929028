//! Whether two elements have the same law, however it is written: the curve of one must pass through points of the other's.

use halfarrow_core::graph::{ElementId, Formula, Graph, Law, Role, Term};
use halfarrow_model::Kind;

use crate::teaching::practice::difference::ROUNDING;
use crate::values::{evaluate, parameter, parameter_values};

/// Points lie within so many decades of 1.
const DECADES: i32 = 12;

/// The law of a one-port as a function that is zero on its curve.
struct Curve<'a> {
    law: &'a Law,
    element: ElementId,
    /// What the element gives, and what that depends on.
    roles: [Role; 2],
    parameters: Vec<Option<f64>>,
}

/// `None` unless both are one-ports that read only their own variables. Either may be the other way round.
pub(super) fn are_same(right: (&Graph, ElementId), given: (&Graph, ElementId)) -> Option<bool> {
    let (right, given) = (Curve::of(right)?, Curve::of(given)?);
    let points = right.points();
    let passes_all = |sign: f64| {
        let passes = Vec::from_iter(points.iter().filter_map(|point| given.passes(point.map(|at| sign * at))));
        !passes.is_empty() && !passes.contains(&false)
    };
    (!points.is_empty()).then(|| passes_all(1.0) || passes_all(-1.0))
}

/// Whether its law depends on what other elements do.
pub(super) fn is_modulated(graph: &Graph, element: ElementId) -> bool {
    graph[element].law.formulas().into_iter().flat_map(Formula::leaves).any(|term| match term {
        Term::Variable(variable) => variable.element != element,
        Term::Bond(..) | Term::Signal(_) | Term::Memory(..) => true,
        Term::Quantity(_) | Term::Pi | Term::Laplace | Term::Time | Term::Parameter(_) | Term::Input(_) => false,
    })
}

impl<'a> Curve<'a> {
    fn of((graph, element): (&'a Graph, ElementId)) -> Option<Self> {
        let kind = graph[element].kind;
        let roles =
            if kind == Kind::R { [Role::Effort, Role::Flow] } else { [kind.co_energy_variable()?, kind.state()?] };
        let arbitrary =
            |name: &str| Some(name.bytes().fold(0.0, |sum, byte| (sum + f64::from(byte)) * 0.618 % 1.0) + 1.0);
        let curve = Self { law: &graph[element].law, element, roles, parameters: parameter_values(graph, arbitrary) };
        (graph[element].ports.len() == 1 && curve.residual([1.0; 2]).is_some()).then_some(curve)
    }

    fn residual(&self, [first, second]: [f64; 2]) -> Option<f64> {
        let at = |formula: &Formula, second: f64| {
            evaluate(formula, &|term| match term {
                Term::Variable(read) if read.element == self.element => {
                    self.roles.iter().position(|&role| role == read.role).map(|place| [first, second][place])
                }
                term => parameter(&self.parameters, term),
            })
        };
        Some(match self.law {
            Law::Value(value) if self.roles[1] == Role::Flow => first - at(value, second)? * second,
            Law::Value(value) => at(value, second)? * first - second,
            Law::Equations(sides) if sides.len() == 1 => at(&sides[0][0], second)? - at(&sides[0][1], second)?,
            Law::Energy(energy) => {
                first - (at(energy, 1.0001 * second)? - at(energy, 0.9999 * second)?) / (0.0002 * second)
            }
            Law::Equations(_) | Law::Modes(_) | Law::None => return None,
        })
    }

    /// By bisection along each of the variables, at given values of the other.
    fn points(&self) -> Vec<[f64; 2]> {
        let sizes = (-DECADES..=DECADES).map(|decade| 1.37 * 10_f64.powi(decade));
        let grid = Vec::from_iter(sizes.clone().rev().map(|size| -size).chain(sizes));
        let point = |(axis, fixed): (usize, f64)| {
            let at = |free: f64| if axis == 0 { [free, fixed] } else { [fixed, free] };
            let residual = |free: f64| self.residual(at(free)).unwrap_or(f64::NAN);
            let crossing =
                grid.windows(2).find(|pair| pair[0] * pair[1] > 0.0 && residual(pair[0]) * residual(pair[1]) < 0.0)?;
            let [mut low, mut high] = [crossing[0], crossing[1]];
            for _ in 0..20 {
                let middle = f64::midpoint(low, high);
                *if residual(middle) * residual(low) > 0.0 { &mut low } else { &mut high } = middle;
            }
            Some(at(low))
        };
        // Far from 1, a difference of energies or of large terms is only rounding.
        let fixed = grid.iter().copied().filter(|size| (1e-7..1e7).contains(&size.abs()));
        fixed.flat_map(|size| [(0, size), (1, size)]).filter_map(point).collect()
    }

    /// Whether it comes as near as rounding allows. `None` where it is not defined.
    fn passes(&self, [first, second]: [f64; 2]) -> Option<bool> {
        let near = [1.0 - ROUNDING / 2.0, 1.0 + ROUNDING / 2.0];
        let corners = near
            .into_iter()
            .flat_map(|a| near.map(|b| self.residual([a * first, b * second]).filter(|it| it.is_finite())));
        let corners: Vec<f64> = corners.collect::<Option<_>>()?;
        Some(corners.iter().any(|&it| it <= 0.0) && corners.iter().any(|&it| it >= 0.0))
    }
}
