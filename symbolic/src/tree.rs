//! An expression as it was written, before any folding.

use crate::Function;

/// The parser bounds a tree's depth, so trees, unlike arena expressions, may be walked by recursion.
#[derive(Clone, Debug, PartialEq)]
pub enum Tree<Leaf> {
    Leaf(Leaf),
    /// `a - b` is the sum of `a` and `Negate(b)`.
    Sum(Vec<Self>),
    /// `a/b` is the product of `a` and `Reciprocal(b)`.
    Product(Vec<Self>),
    Negate(Box<Self>),
    Reciprocal(Box<Self>),
    Power(Box<[Self; 2]>),
    Call(Function, Vec<Self>),
    /// `der(x)`
    Rate(Box<Self>),
}

impl<Leaf> Tree<Leaf> {
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Leaf(_) => &[],
            Self::Sum(children) | Self::Product(children) | Self::Call(_, children) => children,
            Self::Negate(child) | Self::Reciprocal(child) | Self::Rate(child) => std::slice::from_ref(child),
            Self::Power(children) => &children[..],
        }
    }

    /// The same node, with what `change` makes of each child.
    #[must_use]
    pub fn with_children(&self, mut change: impl FnMut(&Self) -> Self) -> Self
    where
        Leaf: Clone,
    {
        match self {
            Self::Leaf(leaf) => Self::Leaf(leaf.clone()),
            Self::Sum(terms) => Self::Sum(terms.iter().map(change).collect()),
            Self::Product(factors) => Self::Product(factors.iter().map(change).collect()),
            Self::Call(function, arguments) => Self::Call(*function, arguments.iter().map(change).collect()),
            Self::Negate(child) => Self::Negate(Box::new(change(child))),
            Self::Reciprocal(child) => Self::Reciprocal(Box::new(change(child))),
            Self::Rate(child) => Self::Rate(Box::new(change(child))),
            Self::Power(pair) => Self::Power(Box::new(pair.each_ref().map(change))),
        }
    }

    pub fn has_rate(&self) -> bool {
        matches!(self, Self::Rate(_)) || self.children().iter().any(Self::has_rate)
    }

    /// The leaves from left to right.
    pub fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            loop {
                match stack.pop()? {
                    Self::Leaf(leaf) => return Some(leaf),
                    branch => stack.extend(branch.children().iter().rev()),
                }
            }
        })
    }
}

impl<Leaf> Tree<Leaf> {
    /// In floating point. `None` if it has a rate, or a leaf that has no value.
    pub fn evaluate(&self, leaf: &dyn Fn(&Leaf) -> Option<f64>) -> Option<f64> {
        let operands: Vec<f64> = self.children().iter().map(|child| child.evaluate(leaf)).collect::<Option<_>>()?;
        Some(match self {
            Self::Leaf(own) => leaf(own)?,
            Self::Rate(_) => return None,
            Self::Sum(_) => operands.iter().sum(),
            Self::Product(_) => operands.iter().product(),
            Self::Negate(_) => -operands[0],
            Self::Reciprocal(_) => operands[0].recip(),
            Self::Power(_) => operands[0].powf(operands[1]),
            Self::Call(function, _) => function.apply(&operands),
        })
    }
}
