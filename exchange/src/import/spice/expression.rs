//! SPICE's formulas, by precedence climbing, with each dialect's meanings for the operators.

use std::collections::HashMap;

use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_model::text;
use halfarrow_symbolic::Function;

use super::cards::Place;
use super::circuit::Circuit;
use super::number::Number;
use super::scope::At;
use super::term::Term;
use super::{Dialect, Fault, dialect};

/// Functions that call each other can make a short file stand for an endless formula.
const DEEPEST: usize = 100;
const LONGEST: usize = 1_000_000;
const MAX_CALLS: usize = 100_000;

/// Longest first.
const SIGNS: [&str; 8] = ["**", "<=", ">=", "==", "!=", "<>", "&&", "||"];
const SIGN_LEVEL: u8 = 7;

pub struct Parser<'c, 'a> {
    pub circuit: &'c mut Circuit<'a>,
    pub at: At<'a>,
    /// ngspice has one reader for parameters and another for behavioural sources.
    pub is_behavioural: bool,
    /// The arguments of the function that is being read.
    bound: HashMap<String, Term>,
    whole: &'c str,
    rest: &'c str,
}

impl<'a> Circuit<'a> {
    /// A name that no `.param` gives is a symbol with no value.
    pub fn expression(&mut self, text: &str, at: At<'a>) -> Result<Term, Fault> {
        self.parse(text, at, false, HashMap::new())
    }

    pub fn constant(&mut self, text: &str, at: At<'a>) -> Result<Term, Fault> {
        match self.expression(text, at)? {
            term if term.varies() => Err(at
                .card
                .error(Code::Unsupported, &format!("`{}` varies, where a constant is needed", excerpt(text)))),
            term => Ok(term),
        }
    }

    /// A pure number, as are the voltages, currents and times that it reads. `bound` are further names.
    pub fn behaviour(&mut self, text: &str, at: At<'a>, bound: &[(&str, Term)]) -> Result<Term, Fault> {
        self.parse(text, at, true, bound.iter().map(|(name, term)| (name.to_string(), term.clone())).collect())
    }

    fn parse(
        &mut self,
        text: &str,
        at: At<'a>,
        is_behavioural: bool,
        bound: HashMap<String, Term>,
    ) -> Result<Term, Fault> {
        if self.nesting == 0 {
            self.formulas = 0;
        }
        self.formulas += 1;
        let mut parser = Parser { circuit: self, at, is_behavioural, bound, whole: text, rest: text.trim() };
        let term = parser.expression(0)?;
        match parser.peek() {
            "" if term.value.is_some_and(|value| !value.is_finite()) && parser.circuit.nesting == 0 => {
                Err(parser.refuse("has no finite value"))
            }
            "" => Ok(term),
            token if token.starts_with(char::is_alphanumeric) => {
                Err(parser.refuse("has two values with no operator between them"))
            }
            token => Err(parser.refuse(&format!("has a stray `{}`", excerpt(token)))),
        }
    }
}

impl<'c> Parser<'c, '_> {
    pub fn refuse(&self, why: &str) -> Fault {
        self.at.card.error(Code::Syntax, &format!("`{}` {why}", excerpt(self.whole)))
    }

    pub fn dialect(&self) -> Dialect {
        self.circuit.deck.dialect
    }

    fn peek(&self) -> &'c str {
        &self.rest[..token_length(self.rest)]
    }

    fn next(&mut self) -> &'c str {
        let token = self.peek();
        self.rest = self.rest[token.len()..].trim_start();
        token
    }

    fn accept(&mut self, token: &str) -> bool {
        self.peek() == token && !self.next().is_empty()
    }

    fn expect(&mut self, token: &str) -> Result<(), Fault> {
        if self.accept(token) { Ok(()) } else { Err(self.refuse(&format!("lacks a `{token}`"))) }
    }

    /// Of the operators that bind at least as tightly as `level`.
    fn expression(&mut self, level: u8) -> Result<Term, Fault> {
        if self.circuit.nesting >= DEEPEST || self.circuit.formulas > MAX_CALLS {
            return Err(self.at.card.error(Code::Limit, "a function calls itself, or a formula is nested too deeply"));
        }
        self.circuit.nesting += 1;
        let term = self.operations(level);
        self.circuit.nesting -= 1;
        term
    }

    fn operations(&mut self, level: u8) -> Result<Term, Fault> {
        let mut left = self.operand()?;
        while let Some(binding) = self.binding().filter(|&binding| binding >= level) {
            left = match self.next() {
                "?" => {
                    let then = self.expression(0)?;
                    self.expect(":")?;
                    self.truth(&left).choose(then, self.expression(0)?)
                }
                sign => {
                    let right = self.expression(binding + 1)?;
                    self.combine(left, sign, right)?
                }
            };
            self.check_length(&left)?;
        }
        Ok(left)
    }

    fn check_length(&self, term: &Term) -> Result<(), Fault> {
        if term.text().len() > LONGEST {
            Err(self.at.card.error(Code::Limit, "its formula is too long"))
        } else {
            Ok(())
        }
    }

    fn binding(&self) -> Option<u8> {
        Some(match self.peek() {
            "?" => 0,
            "^" if self.is_caret_xor() => 1,
            "||" | "|" => 1,
            "&&" | "&" => 2,
            "==" | "=" | "!=" | "<>" => 3,
            "<" | "<=" | ">" | ">=" => 4,
            "+" | "-" => 5,
            "*" | "/" | "%" => 6,
            "**" | "^" => SIGN_LEVEL + 1,
            _ => return None,
        })
    }

    /// It is a power even to LTspice in a transfer function.
    fn is_caret_xor(&self) -> bool {
        self.dialect() == Dialect::Ltspice && !self.bound.contains_key("s")
    }

    fn combine(&mut self, left: Term, sign: &str, right: Term) -> Result<Term, Fault> {
        let compare = |function| left.with(function, &right);
        let logic = |function| self.truth(&left).with(function, self.truth(&right));
        Ok(match sign {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "/" => left / right,
            "%" => {
                left.apply(Function::Sign) * left.apply(Function::Abs).with(Function::Mod, right.apply(Function::Abs))
            }
            "<" => compare(Function::Less),
            "<=" => compare(Function::LessEqual),
            ">" => compare(Function::Greater),
            ">=" => compare(Function::GreaterEqual),
            "==" | "=" => compare(Function::Equal),
            "!=" | "<>" => compare(Function::NotEqual),
            "&&" | "&" => logic(Function::And),
            "||" | "|" => logic(Function::Or),
            "^" if self.is_caret_xor() => {
                if !(self.circuit.deck.is_dialect_sure || (left.is_condition() && right.is_condition())) {
                    let fault = self.refuse("has a `^`, which is a power to ngspice and an exclusive or to LTspice");
                    return Err(fault.with_hint(text!["write `**` for a power, or ", dialect::hint()]).into());
                } else if right.number().is_some() {
                    self.circuit.warn(self.at.card, "`^` is an exclusive or, as in LTspice; for a power, write `**`");
                }
                self.truth(&left).with(Function::NotEqual, self.truth(&right))
            }
            _ if self.bound.contains_key("s") => left.pow(right),
            _ if self.dialect() != Dialect::Ngspice && self.binding() == Some(SIGN_LEVEL + 1) => {
                return Err(self.refuse("has a power of a power, which programs group in different ways; add brackets"));
            }
            _ => self.power(&left, &right),
        })
    }

    fn operand(&mut self) -> Result<Term, Fault> {
        let token = self.next();
        let closing = match token {
            "+" => return self.expression(SIGN_LEVEL),
            "-" => return Ok(-self.expression(SIGN_LEVEL)?),
            "!" | "~" => return self.expression(SIGN_LEVEL).map(|term| self.truth(&term).apply(Function::Not)),
            "(" => ")",
            "{" => "}",
            "'" | "\"" => token,
            _ if token.starts_with(|c: char| c.is_ascii_digit() || c == '.') => return self.number(token),
            _ if token.starts_with(is_letter) && self.accept("(") => return self.call(token),
            _ if token.starts_with(is_letter) => return self.name(token),
            _ => return Err(self.refuse("is not a whole expression")),
        };
        let term = self.expression(0)?;
        self.expect(closing).map(|()| term)
    }

    fn number(&mut self, token: &str) -> Result<Term, Fault> {
        let number = Number::read(token, self.dialect()).ok_or_else(|| self.refuse("is not a number"))?;
        if number.has_scale_for_point && self.dialect() != Dialect::Ltspice {
            let fault = self.refuse("has its scale for a decimal point, and only LTspice reads the digits after that");
            return Err(fault.with_hint("write `4.7k` for `4k7`").into());
        } else if let (Some(doubt), Place::Netlist(_)) = (number.doubt, &self.at.card.place) {
            self.circuit.warn(self.at.card, &format!("`{}` {doubt}", excerpt(token)));
        }
        Ok(number.value.into())
    }

    fn name(&mut self, name: &str) -> Result<Term, Fault> {
        if let Some(term) = self.bound.get(&name.to_lowercase()) {
            return Ok(term.clone());
        } else if let Some(term) = self.circuit.find_parameter(name, self.at)? {
            return Ok(term);
        }
        let circuit = &mut *self.circuit;
        let key = circuit.folded(name);
        Ok(match (&*key, circuit.deck.dialect) {
            ("pi", _) => Term::pi(),
            ("t", _) if name == "t" => Term::variable("t") / Term::unit("s"),
            ("s" | "j" | "omega" | "f", Dialect::Lcapy) | ("hertz", Dialect::Ngspice) => {
                return Err(self.at.card.unsupported("a value that depends on frequency"));
            }
            ("time", Dialect::Ngspice | Dialect::Ltspice) => Term::variable("t") / Term::unit("s"),
            ("temper" | "temp", Dialect::Ngspice | Dialect::Ltspice) => circuit.settings.temperature.clone(),
            ("e", _) if self.is_behavioural => std::f64::consts::E.into(),
            _ if let Some(symbol) = circuit.symbols.get(&key) => symbol.clone(),
            _ => {
                let symbol = circuit.new_parameter(name, None);
                circuit.symbols.insert(key, symbol.clone());
                symbol
            }
        })
    }

    /// From just after its opening bracket.
    fn call(&mut self, name: &str) -> Result<Term, Fault> {
        let name = name.to_lowercase();
        if name == "v" || name == "i" {
            let (inside, after) = self.rest.split_once(')').ok_or_else(|| self.refuse("lacks a `)`"))?;
            self.rest = after.trim_start();
            return match (&*name, &Vec::from_iter(inside.split([',', ' ']).filter(|name| !name.is_empty()))[..]) {
                ("v", [only]) => Ok(self.circuit.voltage([only, "0"], self.at) / Term::unit("V")),
                ("v", [plus, minus]) => Ok(self.circuit.voltage([plus, minus], self.at) / Term::unit("V")),
                ("i", [device]) => Ok(self.circuit.current(device, self.at) / Term::unit("A")),
                _ => Err(self.refuse("has the wrong number of names in its brackets")),
            };
        }
        let mut arguments = Vec::new();
        while !self.accept(")") {
            if !arguments.is_empty() && !self.accept(",") {
                return Err(self.refuse("lacks a `)`"));
            }
            arguments.push(self.expression(0)?);
        }
        let term = match self.circuit.find_function(&name, self.at.scope) {
            Some(function) if function.arguments.len() != arguments.len() => {
                return Err(self.refuse(&format!("gives `{}` the wrong number of values", excerpt(&name))));
            }
            Some(function) => {
                let bound = function.arguments.into_iter().zip(arguments).collect();
                self.circuit.parse(
                    function.formula,
                    At { card: function.card, ..self.at },
                    self.is_behavioural,
                    bound,
                )?
            }
            None => self.built_in(&name, &arguments)?,
        };
        self.check_length(&term).map(|()| term)
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

pub fn token_length(text: &str) -> usize {
    let is_in_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
    let Some(first) = text.chars().next() else { return 0 };
    if !is_in_word(first) {
        return if SIGNS.iter().any(|sign| text.starts_with(sign)) { 2 } else { first.len_utf8() };
    }
    let is_exponent = |at: usize| {
        !is_letter(first) && text[..at].strip_suffix(['e', 'E']).is_some_and(|digits| digits.parse::<f64>().is_ok())
    };
    let ends = |&(at, c): &(usize, char)| !(is_in_word(c) || ("+-".contains(c) && is_exponent(at)));
    text.char_indices().find(ends).map_or(text.len(), |pair| pair.0)
}
