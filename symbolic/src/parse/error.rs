//! What the parser says about text that it cannot read.

use std::ops::Range;

use super::lexer::{Token, is_digit};
use super::{MAX_NESTING, Parser};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub kind: ParseErrorKind,
    /// The cause, as a clause: "this `(` is never closed".
    pub message: String,
    pub hint: Option<String>,
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseErrorKind {
    Syntax,
    /// The span is the function's name.
    UnknownFunction,
    Limit,
}

fn error(kind: ParseErrorKind, span: Range<usize>, message: impl Into<String>, hint: &str) -> Box<ParseError> {
    Box::new(ParseError { kind, message: message.into(), hint: (!hint.is_empty()).then(|| hint.to_owned()), span })
}

impl Parser<'_> {
    fn here(&self, message: impl Into<String>, hint: &str) -> Box<ParseError> {
        error(ParseErrorKind::Syntax, self.span.clone(), message, hint)
    }

    fn quote(&self, span: &Range<usize>) -> String {
        self.text[span.clone()].chars().take(40).filter(|character| !character.is_control()).collect()
    }

    pub(super) fn missing_operand(&self) -> Box<ParseError> {
        let found = self.quote(&self.span);
        let last = self.quote(&self.last.1);
        let at_last = |message: String, hint| error(ParseErrorKind::Syntax, self.last.1.clone(), message, hint);
        match (self.last.0, self.token) {
            (_, Token::Unknown) if found == "?" => {
                self.here("an input is still open", "draw a wire to it, or write a value in place of the `?`")
            }
            (_, Token::Unknown) => self.unknown_character(),
            (_, Token::Unit) => self.misplaced_unit(),
            (Token::End, Token::End) => self.here("the expression is empty", "write a value, or leave the key out"),
            (Token::Comma, Token::Close | Token::End) => at_last("there is a trailing comma".into(), "remove it"),
            (_, Token::End) => at_last(format!("nothing follows `{last}`"), "add the missing term"),
            (_, Token::Not) => self.here(format!("`not` cannot follow `{last}`"), "put brackets round the condition"),
            (Token::End, _) => {
                self.here(format!("the expression starts with `{found}`"), "start with a number or name")
            }
            _ => self.here(format!("a number or name is missing between `{last}` and `{found}`"), ""),
        }
    }

    pub(super) fn unexpected_after_operand(&self) -> Box<ParseError> {
        let found = self.quote(&self.span);
        let last = self.quote(&self.last.1);
        let after = &self.text[self.span.end..];
        let is_after_number = self.last.0 == Token::Number;
        match self.token {
            Token::Unknown => self.unknown_character(),
            Token::Unit => self.misplaced_unit(),
            Token::Close => self.here("this `)` closes nothing", "remove it, or add the `(` that it needs"),
            Token::Equals => {
                self.here("an `=` does not belong here", "only a law has an `=`, and only one; `==` compares")
            }
            Token::Comma if is_after_number && after.starts_with(is_digit) => self.here(
                "the comma in a number is ambiguous, since it may mark decimals or thousands",
                "write decimals with a point, as in 4.7, and thousands with no separator",
            ),
            Token::Comma if after.trim().is_empty() => self.here("there is a trailing comma", "remove it"),
            Token::Comma => self.here("a comma belongs only between a function's arguments", ""),
            Token::Name if is_after_number => self.here(
                format!("an operator is missing between `{last}` and `{found}`"),
                &format!("write `{last}*{found}` for a product, or `{last}[{found}]` if `{found}` is a unit"),
            ),
            _ => self.here(
                format!("an operator is missing between `{last}` and `{found}`"),
                "there is no implicit product: write `*`",
            ),
        }
    }

    fn unknown_character(&self) -> Box<ParseError> {
        let character = self.text[self.span.clone()].chars().next().unwrap_or_default();
        let hint = match character {
            '[' => return self.here("this `[` is never closed", "a unit follows its number, as in `12[V]`"),
            '&' => "write `and`",
            '|' => "write `or`, or `abs(x)` for a magnitude",
            '!' | '~' => "write `not`, or `!=` to compare",
            '%' => "write `mod(x, y)` for a remainder, or `5/100` for 5 %",
            '{' | '}' | ']' => "only round brackets group",
            '\'' | '′' => "write `der(x)` for a rate",
            '°' => "inside an expression a unit goes in square brackets: `30[deg]`, `20[°C]`",
            '?' | ':' => "write `if(condition, a, b)`",
            ';' => "a function's arguments are separated by commas",
            '.' => "a variable is written with no spaces, as in `J.p`; `*`, `/` and `^` need no dot",
            _ => "",
        };
        let shown = match character.is_ascii_graphic() {
            true => format!("`{character}`"),
            false => format!("`{}` (U+{:04X})", character.escape_debug(), u32::from(character)),
        };
        self.here(format!("{shown} has no meaning in an expression"), hint)
    }

    fn misplaced_unit(&self) -> Box<ParseError> {
        let hint = "only round brackets group; to give a unit to something else, multiply it by `1[V]` or the like";
        self.here("square brackets hold a unit, and can only follow a number", hint)
    }

    pub(super) fn unclosed(&self, open: Range<usize>) -> Box<ParseError> {
        error(ParseErrorKind::Syntax, open, "a `(` is never closed", "add the missing `)`")
    }

    pub(super) fn not_an_equation(&self) -> Box<ParseError> {
        let hint = "a law is an equation with one `=`, such as `e = k*q`";
        error(ParseErrorKind::Syntax, 0..self.text.len(), "there is no `=` between two sides", hint)
    }

    pub(super) fn chained_comparison(&self) -> Box<ParseError> {
        self.here("comparisons cannot be chained", "write `a < x and x < b`")
    }

    pub(super) fn bad_exponent(&self) -> Box<ParseError> {
        self.here("a raised exponent must be one whole number", "write it with `^` and brackets")
    }

    pub(super) fn unknown_function(&self, name: Range<usize>) -> Box<ParseError> {
        let written = self.quote(&name);
        let hint = format!("if a product is meant, write `{written}*(…)`");
        error(ParseErrorKind::UnknownFunction, name, format!("`{written}` is not a function"), &hint)
    }

    pub(super) fn wrong_arity(&self, name: Range<usize>, arity: usize, or_more: bool, given: usize) -> Box<ParseError> {
        let call = name.start..self.last.1.end;
        let is_decimal_comma =
            |bytes: &[u8]| bytes[0].is_ascii_digit() && bytes[1] == b',' && bytes[2].is_ascii_digit();
        let hint = match &self.text[name.clone()] {
            _ if given > arity && self.text[call.clone()].as_bytes().windows(3).any(is_decimal_comma) => {
                "write decimals with a point, as in 4.7"
            }
            "if" => "write `if(condition, a, b)`",
            "clamp" => "write `clamp(x, low, high)`",
            "pulse" => "write `pulse(x, width)`",
            "square" => "the square wave is `square(x, period, duty)`; x squared is `x^2`",
            "step" => "a step at time T is `step(t - T)`",
            "atan" => "the angle of the point (x, y) is `atan2(y, x)`",
            "log" | "ln" => "the logarithm to base b is `log(x)/log(b)`",
            _ => "",
        };
        let noun = if or_more {
            "or more arguments"
        } else if arity == 1 {
            "argument"
        } else {
            "arguments"
        };
        error(ParseErrorKind::Syntax, call, format!("`{}` takes {arity} {noun}, not {given}", self.quote(&name)), hint)
    }

    pub(super) fn too_deep(&self) -> Box<ParseError> {
        let message = format!("the nesting is past the limit of {MAX_NESTING} levels");
        error(ParseErrorKind::Limit, self.last.1.clone(), message, "give the inner parts names of their own")
    }

    pub(super) fn too_many_digits(&self) -> Box<ParseError> {
        let message = "a number is past the limit of 10,000 digits for an exact number";
        error(ParseErrorKind::Limit, self.span.clone(), message, "check its exponent")
    }
}
