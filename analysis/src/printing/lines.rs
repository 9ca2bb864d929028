//! Printed equations: what the command line and the editor are given to show.

use std::fmt::Write;

/// Plain text is wrapped to this many columns where it can be.
pub const WIDTH: usize = 100;

/// One with no lines is a remark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Plain words, in either notation.
    pub title: String,
    pub lines: Vec<Line>,
    pub topic: Topic,
}

/// What a section holds, for a front end that moves it or has its own title for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    StateEquations,
    Signals,
    Outputs,
    Matrices,
    TransferFunction,
    /// Of the first or the second order.
    StandardForm,
    Other,
}

impl Section {
    pub fn new(title: impl Into<String>, lines: Vec<Line>) -> Self {
        Self { title: title.into(), lines, topic: Topic::Other }
    }

    pub fn about(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }
}

/// `left = right`, where `right` comes in pieces that are each whole by themselves, so a line may break between them.
/// With nothing on the left, `right` is a statement of its own, such as an inequality.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub left: String,
    pub right: Vec<String>,
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.opening(), self.right.concat())
    }
}

impl Line {
    /// All that comes before `right`.
    pub fn opening(&self) -> String {
        if self.left.is_empty() { String::new() } else { format!("{} = ", self.left) }
    }
}

pub fn plain_text(sections: &[Section]) -> String {
    let mut text = String::new();
    for section in sections {
        let _ = writeln!(text, "{}{}", if text.is_empty() { "" } else { "\n" }, section.title);
        for line in &section.lines {
            let opening = line.opening();
            let indent = " ".repeat(opening.chars().count().max(2) + 2);
            let width = WIDTH.saturating_sub(indent.len()).max(WIDTH / 2);
            let right = line
                .right
                .chunk_by(|a, b| a.len().max(b.len()) <= width)
                .flat_map(|run| rows(run.iter().flat_map(|piece| broken(piece, width)), width));
            let right = Vec::from_iter(right).join("\n");
            let _ = writeln!(text, "  {opening}{}", right.replace('\n', &format!("\n{indent}")));
        }
    }
    text
}

/// One `align*` environment to a section, for a document that loads `amsmath`. Titles are comments.
pub fn latex_text(sections: &[Section]) -> String {
    let environment = |section: &Section| {
        let row = |line: &Line| {
            let right = rows(line.right.iter().map(String::as_str), 2 * WIDTH).join(" \\\\\n    &\\quad {}");
            if line.left.is_empty() { format!("  &{right}") } else { format!("  {} &= {right}", line.left) }
        };
        let rows: Vec<String> = section.lines.iter().map(row).collect();
        let title = format!("% {}\n", section.title.replace(char::is_control, " "));
        if rows.is_empty() {
            title
        } else {
            format!("{title}\\begin{{align*}}\n{}\n\\end{{align*}}\n", rows.join(" \\\\\n"))
        }
    };
    sections.iter().map(environment).collect()
}

/// As many pieces to a row as fit in `width` characters.
fn rows<'a>(pieces: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let mut rows = Vec::<String>::new();
    let mut used = 0;
    for piece in pieces {
        let length = piece.chars().count();
        match rows.last_mut() {
            Some(row) if used + length <= width => row.push_str(piece),
            _ => {
                rows.push(piece.trim_start_matches(|c| c == ' ' && !piece.contains('\n')).into());
                used = 0;
            }
        }
        used += length;
    }
    rows
}

/// A piece that is too long for a row, cut before its least nested signs and bracketed factors.
fn broken(piece: &str, width: usize) -> Vec<&str> {
    if piece.len() <= width || piece.chars().count() <= width || piece.contains('\n') {
        return vec![piece];
    }
    let mut depth = 0;
    let mut cuts = Vec::new();
    for (at, next) in piece.char_indices().skip_while(|&(at, next)| at == 0 && next == ' ') {
        depth += i32::from(next == '(') - i32::from(next == ')');
        let starts = |signs: [&str; 2]| at > 3 && signs.iter().any(|sign| piece[at..].starts_with(sign));
        if starts([" + ", " - "]) {
            cuts.push((2 * depth, at));
        } else if starts(["*(", "/("]) && (next == '/' || piece[..at].ends_with(')')) {
            cuts.push((2 * depth + 1, at));
        }
    }
    let Some(&(least, _)) = cuts.iter().min() else { return vec![piece] };
    let ends = cuts.into_iter().filter(|cut| cut.0 == least).map(|cut| cut.1).chain([piece.len()]);
    let mut start = 0;
    ends.flat_map(|end| broken(&piece[std::mem::replace(&mut start, end)..end], width)).collect()
}
