//! Modes that leave an effort or a flow open, as a bridge with all its diodes off does, or two closed switches in parallel.
//!
//! They are solved as the limit in which each closed switch has the same tiny resistance, and each open one the same
//! tiny leak. The open variable then takes the value that shares it most evenly. If sources contradict the switches, as
//! in a short circuit, that limit is infinite, and a *misfit* is left over: the effort that the closed switches would
//! have to bear. Its sign tells which diode must turn off.

use halfarrow_symbolic::{Expr, Symbol};

use super::algebra::{Pivoting, Symbolic};
use super::equation::{Columns, Equation, Owner};
use super::faults::pencil;
use super::laws::Laws;
use super::structure::{Grade, Sparse};

pub struct Misfit {
    /// An unknown of the laws. The mode holds only while it is zero.
    pub symbol: Symbol,
    /// The bond variables that are infinite unless it is, each with its share.
    pub direction: Vec<(Symbol, Expr)>,
    /// The switches among them, by place.
    pub switches: Vec<usize>,
}

/// Adds one unknown and one equation for each variable that the mode leaves open.
pub fn settle_open_variables(laws: &mut Laws) -> Vec<Misfit> {
    let directions = open_directions(laws);
    if directions.is_empty() {
        return Vec::new();
    }
    let ideal = ideal_laws(laws);
    let mut misfits = Vec::new();
    for direction in directions {
        let share = |law: &IdealLaw| direction.iter().find(|(symbol, _)| *symbol == law.free).map(|&(_, share)| share);
        let members = Vec::from_iter(ideal.iter().filter_map(|law| Some((law, share(law)?))));
        let Some((first, _)) = members.first() else { continue };
        let owner = Owner::Element(laws.switches[first.switch].element);
        let symbol = laws.new_unknown("misfit");
        let mut shared = Vec::new();
        for &(law, share) in &members {
            let arena = &mut laws.algebra.arena;
            let Equation { residual, owner, .. } = laws.equations[law.row];
            let borne = arena.product(&[law.slope, share, symbol.expr()]);
            let residual = arena.sub(residual, borne);
            shared.push(arena.mul(share, law.free.expr()));
            laws.equations[law.row] = Equation::new(&mut laws.algebra, residual, owner);
        }
        let evenness = laws.algebra.arena.sum(&shared);
        laws.equations.push(Equation::new(&mut laws.algebra, evenness, owner));
        let switches = members.iter().map(|(law, _)| law.switch).collect();
        misfits.push(Misfit { symbol, direction, switches });
    }
    misfits
}

/// A switch's law that fixes one of a port's two variables, and does not read the other.
struct IdealLaw {
    switch: usize,
    row: usize,
    free: Symbol,
    /// Of the residual, by the variable that it fixes.
    slope: Expr,
}

fn ideal_laws(laws: &Laws) -> Vec<IdealLaw> {
    let mut found = Vec::new();
    for (place, switch) in laws.switches.iter().enumerate() {
        let ports = Vec::from_iter(laws.graph[switch.element].ports.iter().map(|bond| laws.bonds[bond.0]));
        for row in switch.rows.clone() {
            let entries = laws.equations[row].entries.iter().filter_map(|entry| {
                let [effort, flow] = *ports.iter().find(|port| port.contains(&entry.symbol))?;
                Some((if entry.symbol == effort { flow } else { effort }, entry.partial))
            });
            if let [(free, slope)] = Vec::from_iter(entries)[..] {
                found.push(IdealLaw { switch: place, row, free, slope });
            }
        }
    }
    found
}

/// A basis of the changes in the bond variables that no law notices.
fn open_directions(laws: &mut Laws) -> Vec<Vec<(Symbol, Expr)>> {
    let (all, matrix) = pencil(laws);
    let open = matrix.undetermined_columns().into_iter().map(|column| all.symbols[column]);
    let (variables, readers): (Vec<Symbol>, Vec<Symbol>) = open.partition(|&symbol| laws.is_bond_variable(symbol));
    if variables.is_empty() {
        return Vec::new();
    }
    // A signal that reads an open variable is open too, but its equation says nothing about that variable.
    let [columns, readers] = [variables, readers].map(Columns::new);
    let equations = laws.equations.iter().filter(|equation| equation.row(&readers).next().is_none());
    let rows = equations.map(|equation| {
        let entries = equation.row(&columns).map(|(column, entry)| (column, entry.partial));
        Vec::from_iter(entries.filter(|&(_, partial)| partial != Expr::ZERO))
    });
    let rows = Vec::from_iter(rows.filter(|row| !row.is_empty()));
    let sides = vec![Expr::ZERO; rows.len()];
    let field = &mut Symbolic { algebra: &mut laws.algebra, pivoting: Pivoting::Simplest };
    let matrix = Sparse::new(rows, columns.width()).eliminate(field, Grade::Vanishing);
    let direction = |free: usize| {
        let mut shares = vec![Expr::ZERO; columns.width()];
        shares[free] = Expr::ONE;
        matrix.backward(field, &sides, &mut shares);
        let shares = columns.symbols.iter().copied().zip(shares);
        shares.filter(|&(_, share)| !field.algebra.residue(share).is_zero()).collect()
    };
    matrix.free_columns().into_iter().map(direction).collect()
}
