//! The outermost operation of an expression, with the bytes of its operands, for drawing and editing it as text.

use std::ops::Range;

use super::lexer::{Token, next_token};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outline {
    /// A name, or the `?` that stands for one that is still to come.
    Name,
    /// Each term, and whether it is subtracted. A lone term has a sign.
    Sum(Vec<(bool, Range<usize>)>),
    /// Each factor, and whether it divides.
    Product(Vec<(bool, Range<usize>)>),
    /// The function's name, and its arguments.
    Call(Range<usize>, Vec<Range<usize>>),
    /// A comparison or a logical operation, which binds less tightly than a sum.
    Condition,
    /// A number, a power, or text that is not well formed.
    Other,
}

/// A token, its bytes, and how many brackets enclose it.
type Nested = (Token, Range<usize>, usize);

/// Of the bytes `range` of `text`. Also gives that range without the spaces and brackets around it.
pub fn outline(text: &str, range: Range<usize>) -> (Outline, Range<usize>) {
    let all = tokens(&text[..range.end], range.start);
    let mut tokens = &all[..];
    while let [(Token::Open, _, depth), inner @ .., (Token::Close, ..)] = tokens
        && inner.iter().all(|token| token.2 > *depth)
    {
        tokens = inner;
    }
    let Some(&(_, _, depth)) = tokens.first() else { return (Outline::Other, range) };
    let is_logic = |token| matches!(token, Token::Comparison(_) | Token::And | Token::Or | Token::Not);
    let terms = split(tokens, depth, [Token::Plus, Token::Minus]);
    let factors = split(tokens, depth, [Token::Times, Token::Divide]);
    let outline = match tokens {
        _ if tokens.iter().any(|token| token.2 == depth && is_logic(token.0)) => Outline::Condition,
        [(Token::Name, ..)] => Outline::Name,
        [(Token::Unknown, span, _)] if &text[span.clone()] == "?" => Outline::Name,
        _ if terms.len() > 1 || matches!(tokens[0].0, Token::Plus | Token::Minus) => Outline::Sum(terms),
        _ if factors.len() > 1 => Outline::Product(factors),
        [(Token::Name, name, _), (Token::Open, ..), inner @ .., (Token::Close, ..)]
            if inner.iter().all(|token| token.2 > depth) =>
        {
            let arguments = split(inner, depth + 1, [Token::Comma; 2]);
            Outline::Call(name.clone(), arguments.into_iter().map(|argument| argument.1).collect())
        }
        _ => Outline::Other,
    };
    (outline, tokens[0].1.start..tokens[tokens.len() - 1].1.end)
}

fn tokens(text: &str, mut start: usize) -> Vec<Nested> {
    let mut tokens = Vec::new();
    let mut depth = 0_usize;
    loop {
        let (token, span) = next_token(text, start);
        if token == Token::End {
            return tokens;
        }
        start = span.end;
        depth = depth.saturating_sub(usize::from(token == Token::Close));
        tokens.push((token, span, depth));
        depth += usize::from(token == Token::Open);
    }
}

/// The operands between the operators at one depth, each with whether it follows the second of them.
fn split(tokens: &[Nested], depth: usize, operators: [Token; 2]) -> Vec<(bool, Range<usize>)> {
    use Token::{Close, Name, Number, Raised, Unit, Unknown};
    let mut operands = Vec::new();
    let mut open: Option<Range<usize>> = None;
    let mut is_second = false;
    for (index, (token, span, level)) in tokens.iter().enumerate() {
        // A sign after another operator belongs to the operand.
        let follows_operand =
            index == 0 || matches!(tokens[index - 1].0, Name | Number | Unit | Close | Raised | Unknown);
        if *level == depth && follows_operand && operators.contains(token) {
            operands.extend(open.take().map(|operand| (is_second, operand)));
            is_second = *token == operators[1];
        } else {
            open = Some(open.map_or(span.start, |operand| operand.start)..span.end);
        }
    }
    operands.extend(open.map(|operand| (is_second, operand)));
    operands
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operands(text: &str) -> Vec<(bool, &str)> {
        match outline(text, 0..text.len()).0 {
            Outline::Sum(parts) | Outline::Product(parts) => parts.into_iter().map(|(a, b)| (a, &text[b])).collect(),
            Outline::Call(_, arguments) => arguments.into_iter().map(|span| (false, &text[span])).collect(),
            Outline::Name | Outline::Condition | Outline::Other => vec![],
        }
    }

    #[test]
    fn only_the_outermost_operators_part_the_operands() {
        assert_eq!(
            operands("((−a*-b + (c - d) - 1e-3[m/s]))"),
            [(true, "a*-b"), (false, "(c - d)"), (true, "1e-3[m/s]")]
        );
        assert_eq!(operands("(a + b)*x^-2/(?)"), [(false, "(a + b)"), (false, "x^-2"), (true, "(?)")]);
        assert_eq!(operands("clamp(min(a, b), -1, 1)"), [(false, "min(a, b)"), (false, "-1"), (false, "1")]);
        assert_eq!(outline("a + b > c", 0..9).0, Outline::Condition);
        assert_eq!(outline("sin(a)^cos(b)", 0..13).0, Outline::Other);
    }
}
