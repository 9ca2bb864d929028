//! Writes out the products that have no sign: `2 m`, `k(x - y)`, `LCs^2`.

use halfarrow_model::diagnostic::excerpt;
use halfarrow_symbolic::{Token, function_names, tokens};

use super::Vocabulary;

/// In characters. A longer word is one name.
const MAX_WORD: usize = 60;

/// The text as an expression of the model's language, still in the student's names.
pub(super) fn written_out(vocabulary: &Vocabulary, text: &str) -> Result<String, String> {
    let text = &with_round_brackets(text);
    let all = Vec::from_iter(tokens(text).map(|(token, span)| (token, &text[span])));
    let is_next = |at: usize, token: Token| all.get(at).is_some_and(|next| next.0 == token);
    let mut out = String::new();
    // By open bracket: whether the factor that is being written is a divisor.
    let mut is_dividing = vec![false];
    // The depths at which a word below the line ends, with any power that follows it.
    let mut unclosed: Vec<usize> = Vec::new();
    let mut follows_operand = false;
    let mut at = 0;
    while let Some(&(token, piece)) = all.get(at) {
        let depth = is_dividing.len() - 1;
        let is_exponent = !follows_operand && out.trim_end_matches(['-', '+']).ends_with('^');
        let continues =
            is_exponent || matches!(token, Token::Caret | Token::Raised | Token::Unit) || out.ends_with(is_call);
        if !continues && unclosed.pop_if(|open| *open == depth).is_some() {
            out.push(')');
        }
        if follows_operand && matches!(token, Token::Name | Token::Number | Token::Open | Token::Root) {
            if is_dividing[depth] {
                let piece = excerpt(piece);
                return Err(format!("`{piece}` could be above or below the line; add brackets, or a `*` before it"));
            }
            if token == Token::Number && is_next(at - 1, Token::Number) {
                return Err(format!("two numbers follow each other, `{}` and `{piece}`", all[at - 1].1));
            }
            out.push('*');
        }
        at += 1;
        follows_operand = matches!(token, Token::Name | Token::Number | Token::Close | Token::Raised | Token::Unit);
        match token {
            Token::Name
                if piece == "e"
                    && is_next(at, Token::Caret)
                    && is_next(at + 1, Token::Open)
                    && !vocabulary.is_own("e") =>
            {
                (at, follows_operand) = (at + 1, false);
                out += "exp";
            }
            Token::Name => {
                let factors = factors(vocabulary, piece, is_next(at, Token::Open))?;
                let last = factors[factors.len() - 1];
                if factors.len() > 1
                    && (is_exponent || is_dividing[depth] && factors.iter().any(|it| vocabulary.varies(it)))
                {
                    return Err(format!("it is unclear how much of `{piece}` the sign before it takes; add brackets"));
                }
                // As in 1/RC.
                if factors.len() > 1 && is_dividing[depth] {
                    unclosed.push(depth);
                    out.push('(');
                }
                out += &factors.join("*");
                if is_next(at, Token::Open) && is_function(last) {
                    follows_operand = false;
                    out.push(CALL);
                } else if vocabulary.varies(last)
                    && all.get(at..at + 3).is_some_and(|next| next.iter().map(|it| it.1).eq(["(", "t", ")"]))
                {
                    at += 3;
                }
            }
            Token::Open => {
                is_dividing.push(false);
                out.push('(');
            }
            Token::Close => {
                is_dividing.truncate(depth.max(1));
                out.push(')');
            }
            Token::Comma if depth == 0 => return Err("it has a comma; write decimals with a point".into()),
            Token::Caret => out.push('^'),
            Token::Plus | Token::Minus if is_exponent => out.push(if token == Token::Plus { '+' } else { '-' }),
            Token::Number | Token::Raised | Token::Unit | Token::Root => out += piece,
            _ => {
                let is_sign = matches!(token, Token::Plus | Token::Minus) && at > 1 && is_next(at - 2, Token::Divide);
                is_dividing[depth] = token == Token::Divide || is_sign;
                out += &format!(" {piece} ");
            }
        }
    }
    Ok(out.replace(CALL, "") + &")".repeat(unclosed.len()))
}

/// It stands between a function's name and its bracket while the text is being written.
const CALL: char = '\u{1}';

fn is_call(character: char) -> bool {
    character == CALL
}

fn is_function(word: &str) -> bool {
    function_names().any(|name| name == word)
}

/// Square brackets that follow a number hold its unit.
fn with_round_brackets(text: &str) -> String {
    let mut is_unit = Vec::new();
    let mut round = String::new();
    for character in text.chars() {
        let is_kept = match character {
            '[' => {
                let before = tokens(&round).last();
                *is_unit.push_mut(before.is_some_and(|(token, span)| token == Token::Number && span.end == round.len()))
            }
            ']' => is_unit.pop().unwrap_or(true),
            _ => true,
        };
        round.push(if is_kept {
            character
        } else if character == '[' {
            '('
        } else {
            ')'
        });
    }
    round
}

/// The names in a word. The model's own names are tried before the textbook's.
fn factors<'a>(vocabulary: &Vocabulary, word: &'a str, may_call: bool) -> Result<Vec<&'a str>, String> {
    if vocabulary.is_own(word) || (may_call && is_function(word)) {
        return Ok(vec![word]);
    }
    let is_known = |piece: &str| !vocabulary.meanings(piece).is_empty();
    let whole = is_known(word).then(|| vec![word]);
    let mut ways = splits(word, may_call, &|piece| vocabulary.is_own(piece));
    ways.extend(whole);
    if ways.is_empty() {
        ways = splits(word, may_call, &is_known);
    }
    match &ways[..] {
        [first, second, ..] => {
            let spelt = |way: &Vec<&str>| match way[..] {
                [one] => vocabulary.meanings(one).swap_remove(0),
                _ => way.join("*"),
            };
            Err(format!("`{word}` could be `{}` or `{}`; write the one that you mean", spelt(first), spelt(second)))
        }
        _ => {
            let way = ways.pop().unwrap_or_else(|| vec![word]);
            let mut names = way.iter().filter(|piece| !(may_call && is_function(piece)));
            names.try_for_each(|piece| vocabulary.only_meaning(piece).map(drop)).map(|()| way)
        }
    }
}

/// Up to two of the ways to cut a word into several names.
fn splits<'a>(word: &'a str, may_call: bool, is_name: &dyn Fn(&str) -> bool) -> Vec<Vec<&'a str>> {
    let cuts = Vec::from_iter(word.char_indices().map(|(at, _)| at).chain([word.len()]));
    if cuts.len() > MAX_WORD {
        return Vec::new();
    }
    // By cut, the ways to read all that comes before it.
    let mut ways: Vec<Vec<Vec<&str>>> = vec![vec![Vec::new()]];
    for (count, &end) in cuts.iter().enumerate().skip(1) {
        let fits = |piece: &str| {
            let is_whole = !piece.starts_with(['_', '.']) && !piece.ends_with(['_', '.']) && piece.len() < word.len();
            // A variable's letter is the last of its name.
            let is_cut_well = piece.rsplit_once('.').is_none_or(|(_, member)| member.len() == 1);
            is_whole && is_cut_well && (is_name(piece) || (may_call && end == word.len() && is_function(piece)))
        };
        let starts = (0..count).filter(|&start| !ways[start].is_empty() && fits(&word[cuts[start]..end]));
        let longer = starts.flat_map(|start| {
            let piece = &word[cuts[start]..end];
            // A name that comes twice is a slip of the finger, since a square has its power.
            ways[start].iter().filter(move |way| !way.contains(&piece)).map(move |way| [&way[..], &[piece]].concat())
        });
        ways.push(longer.take(2).collect());
    }
    ways.pop().unwrap_or_default()
}
