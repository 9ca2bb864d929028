//! Runs of operators that bind equally, kept flat so that a long sum is not a deep tree.

use super::Atom;
use super::lexer::Token;
use crate::{Function, Tree};

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
}

pub(super) struct Chain {
    pub level: Level,
    /// The one that waits for its operand.
    pub operator: Token,
    pub operands: Vec<Tree<Atom>>,
}

impl Chain {
    pub fn push(&mut self, operand: Tree<Atom>, next: Token) {
        self.operands.push(match std::mem::replace(&mut self.operator, next) {
            Token::Minus => Tree::Negate(Box::new(operand)),
            Token::Divide => Tree::Reciprocal(Box::new(operand)),
            _ => operand,
        });
    }

    pub fn finish(mut self, last: Tree<Atom>) -> Tree<Atom> {
        self.push(last, self.operator);
        match self.operator {
            Token::Or => balanced(Function::Or, self.operands),
            Token::And => balanced(Function::And, self.operands),
            Token::Comparison(function) => Tree::Call(function, self.operands),
            Token::Plus | Token::Minus => Tree::Sum(self.operands),
            _ => Tree::Product(self.operands),
        }
    }
}

/// Pairs of an associative function, nested no deeper than they must be.
fn balanced(function: Function, mut operands: Vec<Tree<Atom>>) -> Tree<Atom> {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    let right = operands.split_off(operands.len().div_ceil(2));
    Tree::Call(function, vec![balanced(function, operands), balanced(function, right)])
}
