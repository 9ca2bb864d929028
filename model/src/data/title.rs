//! A column's title: its name, and perhaps a unit.

use super::spelling::{Scale, Unread, ends_in_measure, is_common, is_rare, measured_by, read_unit};
use crate::diagnostic::excerpt;

/// Says whether the model has this name, in any letter case.
pub type IsName<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Clone, Debug)]
pub struct Title {
    /// As the file has it.
    pub text: String,
    pub name: String,
    /// The error says why a unit is not understood. It counts only if the column is used.
    pub scale: Result<Option<Scale>, String>,
    /// Whether the unit is the title's last word, as in `p_bar`, and so could be part of its name.
    pub is_suffix: bool,
}

type Reading = Result<Option<Scale>, String>;

/// Units that are more often plain words in a title, as in `T_in` and `p_min`.
const PLAIN_WORDS: &str = "in min atm cal hp rad sec second amp meter foot day";
/// Units that may as well be subscripts, as single letters may.
const SUBSCRIPTS: &str = "cc rev us mi lm cd sr lx va";
/// Units that have no size here, and must not pass for part of a name.
const UNSIZED: &str = "db dbm dbv mil mils thou slm slpm sccm scfm gph kt kts ton tons ticks counts lsb";

impl Title {
    pub fn new(text: &str, is_name: IsName) -> Self {
        let plain =
            text.replace(['（'], "(").replace(['）'], ")").replace(['［', '【'], "[").replace(['］', '】'], "]");
        let plain = plain.replace(char::is_whitespace, " ");
        let title =
            |name: &str, scale, is_suffix| Self { text: text.into(), name: name.trim().into(), scale, is_suffix };
        // A long text is a remark, and the search for a unit takes the square of its length.
        if is_name(text) || text.len() > 200 {
            Self::bare(text)
        } else if let Some((name, unit)) = bracketed(&plain) {
            title(&name, stated(unit, name.trim()), false)
        } else if let Some((name, scale, is_suffix)) = unit_at_end(&plain, is_name) {
            title(if name.is_empty() { text } else { name }, scale, is_suffix)
        } else if let Some(word) = words(&plain).skip(1).find(|word| is_telling(word)) {
            title(text, Err(doubt(word)), true)
        } else {
            Self::bare(text)
        }
    }

    /// All of the text is the name.
    pub fn bare(text: &str) -> Self {
        Self { text: text.into(), name: text.into(), scale: Ok(None), is_suffix: false }
    }

    /// With the cell from a row of units. `None` if the title has another unit.
    pub fn with_unit(self, unit: &str) -> Option<Self> {
        match (&self.scale, stated(unit, &self.name)) {
            (_, Ok(None)) => Some(self),
            (Ok(Some(unit)), Ok(Some(below))) => (*unit == below).then_some(self),
            (Ok(Some(_)), Err(_)) => None,
            (_, scale) => Some(Self { scale, ..self }),
        }
    }
}

/// The name and the unit of `t [ms]`, `t (ms)` or `p [bar] filtered`.
fn bracketed(text: &str) -> Option<(String, &str)> {
    let within = |open, close| {
        let (before, rest) = text.rsplit_once(open)?;
        let (unit, after) = rest.split_once(close)?;
        Some((format!("{}{after}", before.trim_end()), unit))
    };
    let round = || {
        let end = text.rfind(')')?;
        let mut depth = 0;
        let start = text[..=end].rfind(|sign| {
            depth += i32::from(sign == ')') - i32::from(sign == '(');
            depth == 0
        })?;
        let name = &text[..start];
        let unit = &text[start + 1..end];
        let after = &text[end + 1..];
        // `V(in)` is a node's voltage, `abs(x)` an expression, and `k/(N/m)` has its unit after the slash.
        let is_node = (is_among("v", name) && is_among("in", unit)) || (is_among("i", name) && is_among("l c", unit));
        let is_set_off = after.is_empty() && (name.ends_with(' ') || ends_in_measure(name));
        let is_unit = || !is_node && !matches!(read_unit(unit, name), Err(Unread::Unknown(_)));
        (!name.trim_end().ends_with('/') && (is_set_off || is_unit()))
            .then(|| (format!("{}{after}", name.trim_end()), unit))
    };
    within('[', ']').or_else(|| within('{', '}')).or_else(round)
}

/// What can only be meant as a unit.
fn stated(unit: &str, name: &str) -> Reading {
    let unit = unit.trim();
    if means_no_unit(unit) {
        return Ok(None);
    }
    let unit = unit.strip_prefix("in ").filter(|rest| is_unit(rest)).unwrap_or(unit);
    read_unit(unit, name).map(Some).map_err(|(Unread::Unknown(why) | Unread::Ambiguous(why))| why)
}

/// The name and the longest unit that the title ends in, and whether that is a suffix.
fn unit_at_end<'a>(text: &'a str, is_name: IsName) -> Option<(&'a str, Reading, bool)> {
    text.char_indices().find_map(|(at, first)| {
        let (before, tail) = text.split_at(at);
        let name = before.trim_end_matches(|sign| is_gap(sign) || sign == '/');
        let gap = &before[name.len()..];
        let is_glued = gap.is_empty() && at > 0 && !"°%".contains(first);
        if is_gap(first) || (is_glued && !ends_in_measure(name)) || name.ends_with(['+', '*', '^']) {
            return None;
        }
        let spoken = name.strip_suffix(" in").or_else(|| name.strip_suffix(" IN"));
        if gap.contains('/') || spoken.is_some() {
            let name = spoken.filter(|_| !gap.contains('/')).unwrap_or(name);
            let unread = Vec::from_iter(words(name).skip(1).last().filter(|word| is_telling(word)));
            return match (read_unit(tail, name), &unread[..]) {
                (Err(Unread::Unknown(_)), _) if !ends_in_measure(name) || spoken.is_some() => None,
                (_, [word]) => Some((name, Err(doubt(&format!("{word}{gap}{tail}"))), true)),
                _ => Some((name, stated(tail, name), false)),
            };
        }
        let is_word = tail.len() == 1 || (is_glued && first.is_lowercase() && tail.len() > 3);
        if is_word && (gap.contains('-') || (is_glued && first.is_lowercase())) {
            return None;
        }
        Some((name, suffix(name, gap, tail, is_name)?, true))
    })
}

/// What the last words of a title say. `None` if they are part of its name.
fn suffix(name: &str, gap: &str, tail: &str, is_name: IsName) -> Option<Reading> {
    let first = tail.split(|sign| is_gap(sign) || sign == '/').next()?;
    if first != tail {
        let spelled = tail.replace("_per_", "/").replace(" per ", "/");
        // In `p_A/bar` the unit is not A/bar.
        let starts_unit =
            (first.len() > 1 && !is_among(PLAIN_WORDS, first)) || (gap == " " && "NWJmlLg".contains(first));
        let is_compound = !name.is_empty() && starts_unit && !spelled.contains(is_gap) && is_unit(&spelled);
        let is_whole = is_common(tail) && (!name.is_empty() || tail.contains('/'));
        let unit = if is_compound { &spelled } else { tail };
        return (is_whole || is_compound || (spelled != tail && is_common(&spelled))).then(|| stated(unit, name));
    }
    let stem = tail.trim_end_matches(['2', '3', '4', '5']);
    let is_letter = stem.chars().count() == 1 && stem.starts_with(char::is_alphabetic);
    let is_doubtful = is_letter || is_among(PLAIN_WORDS, stem) || is_among(SUBSCRIPTS, stem);
    // A title that is all unit, such as `rpm`, must be plainly one.
    let is_plain = !is_doubtful && (tail.len() > 2 || (is_common(tail) && Scale::of(tail).is_ok()));
    if (name.is_empty() && !is_plain) || tail.starts_with(char::is_numeric) || tail.contains(['(', ')']) {
        return None;
    }
    let is_short = name.trim_end_matches(char::is_numeric).chars().count() <= 2;
    let measured = measured_by(name);
    let may_be_celsius = ["c", "f"].contains(&&*tail.to_lowercase()) && measured.is_empty() && !is_short;
    let scale = match read_unit(tail, name) {
        _ if may_be_celsius || (is_among(UNSIZED, tail) && !name.is_empty()) => return Some(Err(doubt(tail))),
        Ok(scale) if is_common(tail) || !is_rare(stem) => scale,
        Err(Unread::Ambiguous(why)) => return Some(Err(why)),
        _ => return None,
    };
    let parted = name.rsplit_once(' ').map(|parts| parts.1).filter(|word| is_among("k m", word) && gap == " ");
    if let Some(prefix) = parted.filter(|prefix| is_common(&format!("{prefix}{tail}"))) {
        return Some(Err(doubt(&format!("{prefix} {tail}"))));
    }
    let fits = measured.contains(&scale.unit.dimension);
    // The word before may be the first half of a unit, as in `h_W_m2`.
    let half = words(name).skip(1).last().filter(|word| is_telling(word) || ["W", "J", "N", "l"].contains(word));
    match half {
        _ if is_doubtful && scale.is_coherent() => match (fits, is_name(name) || (fits && !is_short)) {
            _ if half.is_some_and(is_telling) => None,
            (_, true) => Some(Ok(Some(scale))),
            // The numbers are the same either way, and a subscript must not bring a dimension.
            (true, false) => Some(Ok(None)),
            (false, false) => None,
        },
        _ if is_doubtful && fits => {
            let is_sure = name == "t" || ["C", "F"].contains(&tail) || !(is_short || is_among("in atm", tail));
            Some(if is_sure || tail == "us" { Ok(Some(scale)) } else { Err(doubt(tail)) })
        }
        _ if is_doubtful => (!is_short && !is_among(PLAIN_WORDS, stem)).then(|| Err(doubt(tail))),
        Some(half) => Some(Err(doubt(&format!("{half}{gap}{tail}")))),
        None => Some(Ok(Some(scale))),
    }
}

/// Whether a word is surely a unit, and one that changes the numbers.
fn is_telling(word: &str) -> bool {
    let is_scaled = || read_unit(word, "").map_or(true, |scale| !scale.is_coherent());
    word.len() > 1 && !is_among(PLAIN_WORDS, word) && !is_among(SUBSCRIPTS, word) && is_common(word) && is_scaled()
}

fn doubt(word: &str) -> String {
    format!("`{}` may be a unit or part of the name", excerpt(word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|sign| is_gap(sign) || "./:()<>".contains(sign)).filter(|word| !word.is_empty())
}

fn is_gap(sign: char) -> bool {
    "_ ,-".contains(sign)
}

pub fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn means_no_unit(cell: &str) -> bool {
    cell.chars().all(|sign| "-–—".contains(sign)) || is_among("unit units unit: units: none unitless", cell)
}

pub fn is_time(title: &str) -> bool {
    title.split([' ', '[', '(', '/', '_']).next().is_some_and(|name| is_among("t time timestamp datetime date", name))
}

pub fn is_unit(text: &str) -> bool {
    (text.len() > 1 && is_common(text)) || Scale::of(text.trim()).is_ok()
}

/// What is between the brackets, if the whole cell is in brackets.
pub fn unbracketed(cell: &str) -> Option<&str> {
    cell.strip_prefix(['[', '('])?.strip_suffix([']', ')'])
}
