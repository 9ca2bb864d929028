//! Numbers as spreadsheets write them.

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
