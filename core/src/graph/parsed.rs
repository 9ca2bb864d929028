//! Each text is parsed once, however many instances or elements have it.

use std::ops::Range;
use std::rc::Rc;

use halfarrow_model::names::is_quantity;
use halfarrow_model::units::{Quantity, parse_quantity};
use halfarrow_symbolic::{Atom, ParseError, Tree, parse_equation, parse_expression};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct ParsedTexts {
    expressions: FxHashMap<String, Rc<Parsed>>,
    equations: FxHashMap<String, Rc<ParsedEquation>>,
}

pub(super) enum Parsed {
    /// As in `12 V`, where the V is no name.
    Quantity(Quantity),
    Expression(Tree<Atom>),
    FaultyUnit(String),
    Faulty(Box<ParseError>),
}

type ParsedEquation = Result<[Tree<Atom>; 2], Box<ParseError>>;

impl ParsedTexts {
    pub fn expression(&mut self, text: &str) -> Rc<Parsed> {
        remembered(&mut self.expressions, text, |text| match parse_quantity(text) {
            Some(Ok(quantity)) => Parsed::Quantity(quantity),
            quantity => match (parse_expression(text), quantity) {
                (Ok(tree), _) => Parsed::Expression(tree),
                (Err(_), Some(Err(cause))) if is_quantity(text) => Parsed::FaultyUnit(cause),
                (Err(error), _) => Parsed::Faulty(error),
            },
        })
    }

    pub fn equation(&mut self, text: &str) -> Rc<ParsedEquation> {
        remembered(&mut self.equations, text, parse_equation)
    }
}

impl Parsed {
    /// As they are written, with their bytes. `None` if the text has a fault.
    pub fn names(&self) -> Option<impl Iterator<Item = (&str, Range<usize>)>> {
        let tree = match self {
            Self::Quantity(_) => None,
            Self::Expression(tree) => Some(tree),
            Self::FaultyUnit(_) | Self::Faulty(_) => return None,
        };
        Some(tree.into_iter().flat_map(Tree::leaves).filter_map(|atom| match atom {
            Atom::Name { name, span } => Some((name.as_str(), span.clone())),
            Atom::Number { .. } => None,
        }))
    }
}

fn remembered<T>(known: &mut FxHashMap<String, Rc<T>>, text: &str, parse: impl FnOnce(&str) -> T) -> Rc<T> {
    known.get(text).cloned().unwrap_or_else(|| known.entry(text.into()).or_insert(Rc::new(parse(text))).clone())
}
