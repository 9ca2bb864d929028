//! From text to a [`Tree`], by operator precedence.

mod chain;
mod error;
mod lexer;
mod name;
mod outline;

use std::ops::Range;

use chain::{Chain, Level};
pub use error::{ParseError, ParseErrorKind};
pub use lexer::{Token, tokens};
use lexer::{next_token, plain_digits};
pub use name::{LOGIC_WORDS, is_invisible, is_name, normal_name};
use num_bigint::BigInt;
pub use outline::{Outline, outline};

use crate::{Function, MAX_DIGITS, Rational, Tree};

/// The most brackets, calls, signs and powers that may enclose one another.
pub const MAX_NESTING: usize = 200;

/// A leaf as it was written. Spans are in bytes of the text.
#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    /// `unit` is the text between the square brackets. A minus sign before a number with a unit is part of `value`,
    /// because −5 °C is not the negative of 5 °C.
    Number { value: Rational, unit: Option<String>, span: Range<usize> },
    /// In its [`normal_name`] spelling, with its dots: `k`, `J.p`, and also `t` and `pi`.
    Name { name: String, span: Range<usize> },
}

type Parsed<T = Tree<Atom>> = Result<T, Box<ParseError>>;

pub fn parse_expression(text: &str) -> Parsed {
    let mut parser = Parser::new(text);
    let tree = parser.expression(Level::Or)?;
    parser.expect(Token::End)?;
    Ok(tree)
}

/// The two sides of `left = right`.
pub fn parse_equation(text: &str) -> Parsed<[Tree<Atom>; 2]> {
    let mut parser = Parser::new(text);
    let left = parser.expression(Level::Or)?;
    if parser.token == Token::End {
        return Err(parser.not_an_equation());
    }
    parser.expect(Token::Equals)?;
    let right = parser.expression(Level::Or)?;
    parser.expect(Token::End)?;
    Ok([left, right])
}

/// The names in a text and their bytes, without those of functions and units. The text need not be well formed.
pub fn names_in(text: &str) -> Vec<(String, Range<usize>)> {
    let mut parser = Parser::new(text);
    let mut names = Vec::new();
    while parser.token != Token::End {
        let token = parser.token;
        let span = parser.advance();
        if token == Token::Name && parser.token != Token::Open {
            names.push((normal_name(&text[span.clone()]).into_owned(), span));
        }
    }
    names
}

/// Every word that may come before a bracket.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    Function::ALL.iter().map(|function| function.name()).filter(|name| is_name(name)).chain(["ln", "der"])
}

struct Parser<'a> {
    text: &'a str,
    token: Token,
    span: Range<usize>,
    /// The token before the current one, which errors quote.
    last: (Token, Range<usize>),
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let (token, span) = next_token(text, 0);
        Self { text, token, span, last: (Token::End, 0..0), depth: 0 }
    }

    /// Passes the current token, and gives its bytes.
    fn advance(&mut self) -> Range<usize> {
        self.last = (self.token, self.span.clone());
        (self.token, self.span) = next_token(self.text, self.span.end);
        self.last.1.clone()
    }

    fn accept(&mut self, token: Token) -> bool {
        let is_there = self.token == token;
        if is_there {
            self.advance();
        }
        is_there
    }

    fn expect(&mut self, token: Token) -> Parsed<()> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected_after_operand()) }
    }

    fn level(&self) -> Option<Level> {
        match self.token {
            Token::Or => Some(Level::Or),
            Token::And => Some(Level::And),
            Token::Comparison(_) => Some(Level::Comparison),
            Token::Plus | Token::Minus => Some(Level::Sum),
            Token::Times | Token::Divide => Some(Level::Product),
            Token::Caret | Token::Raised => Some(Level::Power),
            _ => None,
        }
    }

    /// Reads operators that bind at least as tightly as `least`. Unfinished chains wait in a list, so that only
    /// nesting uses the call stack.
    fn expression(&mut self, least: Level) -> Parsed {
        let mut open: Vec<Chain> = Vec::new();
        loop {
            let allows_not = open.last().map_or(least <= Level::Comparison, |chain| chain.level < Level::Comparison);
            let mut tree = self.operand(allows_not)?;
            if self.level() == Some(Level::Power) {
                tree = self.power(tree)?;
            }
            let next = self.level().filter(|&level| level >= least);
            while let Some(chain) = open.pop_if(|chain| next < Some(chain.level)) {
                tree = chain.finish(tree);
            }
            let Some(level) = next else { return Ok(tree) };
            match open.last_mut().filter(|chain| chain.level == level) {
                Some(_) if level == Level::Comparison => return Err(self.chained_comparison()),
                Some(chain) => chain.push(tree, self.token),
                None => open.push(Chain { level, operator: self.token, operands: vec![tree] }),
            }
            self.advance();
        }
    }

    fn nested(&mut self, least: Level) -> Parsed {
        if self.depth == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let tree = self.expression(least);
        self.depth -= 1;
        tree
    }

    fn power(&mut self, base: Tree<Atom>) -> Parsed {
        let exponent = if self.accept(Token::Caret) { self.nested(Level::Power)? } else { self.raised()? };
        Ok(Tree::Power(Box::new([base, exponent])))
    }

    fn raised(&mut self) -> Parsed {
        let digits = plain_digits(&self.text[self.span.clone()]);
        let power: i64 = digits.parse().map_err(|_| self.bad_exponent())?;
        let span = self.advance();
        if self.level() == Some(Level::Power) {
            return Err(self.bad_exponent());
        }
        Ok(Tree::Leaf(Atom::Number { value: Rational::from_integer(power.into()), unit: None, span }))
    }

    fn operand(&mut self, allows_not: bool) -> Parsed {
        match self.token {
            Token::Number => self.number(),
            Token::Name => self.name_or_call(),
            Token::Open => {
                let open = self.advance();
                let inner = self.nested(Level::Or)?;
                self.close(open).map(|()| inner)
            }
            Token::Not if allows_not => self.prefixed(Level::Comparison),
            Token::Plus | Token::Minus | Token::Root => self.prefixed(Level::Power),
            _ => Err(self.missing_operand()),
        }
    }

    fn prefixed(&mut self, least: Level) -> Parsed {
        let prefix = self.token;
        let start = self.advance().start;
        let is_on_number = self.token == Token::Number;
        Ok(match (prefix, self.nested(least)?) {
            (Token::Minus, Tree::Leaf(Atom::Number { value, unit: unit @ Some(_), span })) if is_on_number => {
                Tree::Leaf(Atom::Number { value: -value, unit, span: start..span.end })
            }
            (Token::Minus, operand) => Tree::Negate(Box::new(operand)),
            (Token::Root, operand) => Tree::Call(Function::Sqrt, vec![operand]),
            (Token::Not, operand) => Tree::Call(Function::Not, vec![operand]),
            (_, operand) => operand,
        })
    }

    fn number(&mut self) -> Parsed {
        let value = decimal(&plain_digits(&self.text[self.span.clone()])).ok_or_else(|| self.too_many_digits())?;
        let mut span = self.advance();
        let unit = (self.token == Token::Unit).then(|| {
            let brackets = self.advance();
            span.end = brackets.end;
            self.text[brackets.start + 1..brackets.end - 1].trim().to_owned()
        });
        Ok(Tree::Leaf(Atom::Number { value, unit, span }))
    }

    fn name_or_call(&mut self) -> Parsed {
        let span = self.advance();
        let name = &self.text[span.clone()];
        if self.token != Token::Open {
            return Ok(Tree::Leaf(Atom::Name { name: normal_name(name).into_owned(), span }));
        }
        let wanted = if name == "ln" { "log" } else { name };
        let function = Function::ALL.iter().copied().find(|function| function.name() == wanted);
        if function.is_none() && name != "der" {
            return Err(self.unknown_function(span));
        }
        let open = self.advance();
        let mut arguments = Vec::new();
        if self.token != Token::Close {
            arguments.push(self.nested(Level::Or)?);
            while self.accept(Token::Comma) {
                arguments.push(self.nested(Level::Or)?);
            }
        }
        self.close(open)?;
        let arity = function.map_or(1, Function::arity);
        let takes_more = matches!(function, Some(Function::Min | Function::Max));
        if arguments.len() < arity || (arguments.len() > arity && !takes_more) {
            return Err(self.wrong_arity(span, arity, takes_more, arguments.len()));
        }
        Ok(match function {
            Some(function) => Tree::Call(function, arguments),
            None => Tree::Rate(Box::new(arguments.remove(0))),
        })
    }

    fn close(&mut self, open: Range<usize>) -> Parsed<()> {
        if self.token == Token::End { Err(self.unclosed(open)) } else { self.expect(Token::Close) }
    }
}

/// The exact value of `12.5e-3`, unless it has too many digits.
pub fn decimal(number: &str) -> Option<Rational> {
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let shift = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
    let length = (whole.len() + fraction.len()) as u64;
    let zeros = shift.unsigned_abs();
    if (if shift < 0 { length.max(zeros + 1) } else { length + zeros }) > MAX_DIGITS {
        return None;
    }
    let digits: BigInt = [whole, fraction].concat().parse().ok()?;
    let scale = BigInt::from(10).pow(zeros as u32);
    Some(if shift < 0 { Rational::new(digits, scale) } else { Rational::from_integer(digits * scale) })
}

#[cfg(test)]
mod tests;
