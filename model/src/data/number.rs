//! Numbers as spreadsheets write them, and what stands in place of one.

use super::title::is_among;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The cell's finite value with this decimal mark. The other mark, a space or an apostrophe may group thousands.
    pub fn read(self, cell: &str) -> Option<f64> {
        let (decimal, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let finite = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite());
        if !cell.contains(other)
            && let Some(value) = finite(cell)
        {
            return Some(value);
        }
        if !looks_numeric(cell.trim_start_matches(',')) {
            return None;
        }
        let cell = cell.replace('−', "-");
        let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(&cell);
        let (whole, rest) = unsigned.split_at(unsigned.find([decimal, 'e', 'E']).unwrap_or(unsigned.len()));
        let groups: Vec<&str> = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        let is_grouped = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3)
            && !rest.contains(['e', 'E']);
        if (groups.len() > 1 && !is_grouped) || rest.contains(other) {
            return None;
        }
        finite(&format!("{}{}{}", &cell[..cell.len() - unsigned.len()], groups.concat(), rest.replace(',', ".")))
    }

    /// The mark that the cell has to be read with, if only one will do.
    pub fn shown_by(cell: &str) -> Option<Self> {
        if !cell.contains(['.', ',']) {
            return None;
        }
        match (Self::Point.read(cell), Self::Comma.read(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    Mark::Point.read(cell).or_else(|| Mark::Comma.read(cell)).is_some()
}

pub(super) fn looks_numeric(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '−', '.']).starts_with(char::is_numeric)
}

/// The number and the unit of a cell such as `4.7 kohm`. The unit is not yet checked.
pub(super) fn split_unit(cell: &str) -> Option<(&str, &str)> {
    let is_exponent = |at: usize| cell[at..].strip_prefix(['e', 'E']).is_some_and(looks_numeric);
    let starts_unit = |&(at, sign): &(usize, char)| (sign.is_alphabetic() || "°%".contains(sign)) && !is_exponent(at);
    let (number, unit) = cell.split_at(cell.char_indices().find(starts_unit)?.0);
    // `10K` and `5m` may be a prefix with no unit.
    let is_prefix = ["m", "K", "T"].contains(&unit) && !number.ends_with(char::is_whitespace);
    let is_one_word = unit.len() <= 20 && !unit.contains([' ', '\t', ',', ';', '|']);
    (is_one_word && !is_prefix && is_number(number.trim_end())).then(|| (number.trim_end(), unit))
}

/// Whether the cell says that there was no reading.
pub(super) fn is_missing(cell: &str) -> bool {
    const WORDS: &str =
        "nan -nan +nan nan(ind) -nan(ind) na n/a n.a. <na> nat null none missing #n/a #nv #n/v #n/d #n/b";
    cell.chars().all(|sign| "-–—".contains(sign)) || (!cell.starts_with(char::is_numeric) && is_among(WORDS, cell))
}

/// Whether it is a spreadsheet's error value, such as `#REF!`, in any language.
pub(super) fn is_error(cell: &str) -> bool {
    cell.starts_with('#') && !cell.contains(' ') && (cell.ends_with(['!', '?']) || is_missing(cell))
}
