mod algebra;
mod matrices;
mod printing;
mod properties;

use rustc_hash::FxHashMap;

use crate::{Arena, Atom, Expr, Tree, parse_expression};

/// An arena that reads text. `x`, `y`, `z`, `s` and names with a dot vary; other names are parameters.
#[derive(Default)]
struct Bench {
    arena: Arena,
    names: FxHashMap<String, Expr>,
}

impl Bench {
    fn read(&mut self, text: &str) -> Expr {
        let tree = parse_expression(text).unwrap_or_else(|error| panic!("{text}: {error:?}"));
        self.lower(&tree)
    }

    fn lower(&mut self, tree: &Tree<Atom>) -> Expr {
        let operands: Vec<Expr> = tree.children().iter().map(|child| self.lower(child)).collect();
        let arena = &mut self.arena;
        match tree {
            Tree::Leaf(Atom::Number { value, .. }) => arena.number(value.clone()),
            Tree::Leaf(Atom::Name { name, .. }) if name == "pi" => Expr::PI,
            Tree::Leaf(Atom::Name { name, .. }) => *self.names.entry(name.clone()).or_insert_with(|| {
                let varies = ["x", "y", "z", "s"].contains(&name.as_str()) || name.contains('.');
                if varies { arena.variable(name) } else { arena.parameter(name) }.expr()
            }),
            Tree::Sum(_) => arena.sum(&operands),
            Tree::Product(_) => arena.product(&operands),
            Tree::Negate(_) => arena.neg(operands[0]),
            Tree::Reciprocal(_) => arena.powi(operands[0], -1),
            Tree::Power(_) => arena.pow(operands[0], operands[1]),
            Tree::Call(function, _) => arena.call(*function, &operands),
            Tree::Rate(_) => panic!("rates belong to models"),
        }
    }
}
