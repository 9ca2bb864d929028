//! A netlist's lines, without comments, joined where they continue, and cut into words.

use std::ops::Range;

use halfarrow_model::diagnostic::{Code, Diagnostic, Severity, excerpt};

use super::{Fault, is_among};

#[derive(Clone, PartialEq)]
pub struct Card {
    pub text: String,
    /// The words that have no key. What stands in braces or quotes is one word; brackets and commas only part words.
    pub words: Vec<String>,
    /// Each `key=value`, with the key as it was written.
    pub keyed: Vec<(String, String)>,
    /// What follows a `;`, where Lcapy has its hints for drawing.
    pub comment: String,
    pub line: usize,
    pub place: Place,
}

#[derive(Clone, PartialEq)]
pub enum Place {
    /// The bytes of its first line.
    Netlist(Range<usize>),
    Included(String),
}

/// `file` is the name of an included file.
pub fn cards(text: &str, file: Option<&str>) -> Vec<Card> {
    let mut cards = Vec::<Card>::new();
    let mut start = 0;
    let mut is_script = false;
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    for (whole, line) in text.split_inclusive(ending).zip(1..) {
        let bytes = start..start + whole.trim_end().len();
        start += whole.len();
        let (content, comment) = whole.split_once(';').unwrap_or((whole, ""));
        let content = without_comment(content, is_script).trim();
        match content.to_lowercase().split_whitespace().next() {
            Some(".control") => is_script = true,
            Some(".endc") => is_script = false,
            _ => {}
        }
        let hidden = content.strip_prefix("*#").filter(|command| line > 1 && is_hidden_command(command));
        let content = &hidden.map_or(content.into(), |command| format!("*# {command}"));
        match (content.strip_prefix('+'), cards.last_mut()) {
            _ if hidden.is_none() && (content.is_empty() || content == ")" || content.starts_with(['*', '#', '%'])) => {
            }
            (_, Some(last)) if last.text.ends_with("\\\\") => {
                last.text.replace_range(last.text.len() - 2.., &format!(" {content}"));
            }
            (Some(more), Some(last)) => last.text += &format!(" {more}"),
            _ => cards.push(Card {
                text: content.into(),
                words: vec![],
                keyed: vec![],
                comment: comment.trim().into(),
                line,
                place: file.map_or(Place::Netlist(bytes), |name| Place::Included(name.into())),
            }),
        }
    }
    cards.into_iter().map(Card::cut).collect()
}

/// ngspice runs what follows `*#` as a line of a script. Most such lines are only remarks, which it fails to run.
fn is_hidden_command(text: &str) -> bool {
    let commands = "alter altermod alterparam option options reset run tran op ac dc";
    let word = text.split_whitespace().next().unwrap_or_default();
    is_among(commands, word) || (is_among("set let", word) && text.contains('='))
}

/// A `$` also begins a script's variable, and the names of nodes such as `$N_0001` and `$G_VDD`.
fn without_comment(line: &str, is_script: bool) -> &str {
    let is_comment = |&at: &usize| {
        let after = &line[at + 1..];
        let is_name = if is_script { !after.starts_with(char::is_whitespace) } else { after.get(1..2) == Some("_") };
        !is_name && (at == 0 || line[..at].ends_with(char::is_whitespace))
    };
    let dollar = line.match_indices('$').map(|found| found.0).find(is_comment);
    &line[..dollar.into_iter().chain(line.find("//")).min().unwrap_or(line.len())]
}

impl Card {
    fn cut(mut self) -> Self {
        let is_separator = |c: char| c.is_whitespace() || "(),=".contains(c);
        let mut rest = self.text.trim_start_matches(is_separator);
        while !rest.is_empty() {
            let (word, after) = rest.split_at(length(rest, false, |_, next| next.starts_with(is_separator)));
            rest = after;
            // A source's `AC=1 90` is `AC 1 90`.
            let is_waveform =
                self.text.starts_with(['v', 'V', 'i', 'I']) && is_among("dc ac sin sine pulse pwl exp", word);
            let is_key =
                !self.words.is_empty() && !is_waveform && word.chars().all(|c| c.is_alphanumeric() || c == '_');
            if let Some(value) = after.trim_start().strip_prefix('=').filter(|_| is_key).map(str::trim_start) {
                let size = length(value, true, if word.eq_ignore_ascii_case("tc") { ends_list } else { ends_formula });
                // Continued lines that were joined by hand keep their `+`.
                self.keyed.push((word.into(), value[..size].trim_end_matches(['+', ' ']).into()));
                rest = &value[size..];
            } else if !word.eq_ignore_ascii_case("params:") {
                self.words.push(word.into());
            }
            rest = rest.trim_start_matches(is_separator);
        }
        if self.words.is_empty() {
            self.words.push(self.text.clone());
        }
        self
    }

    /// The same line, read as if it had this text.
    pub fn rewritten(&self, text: String) -> Self {
        Self { text: self.text.clone(), ..self.with_text(&text) }
    }

    /// Another card in the same place.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), words: vec![], keyed: vec![], ..self.clone() }.cut()
    }

    pub fn keyword(&self) -> String {
        self.words[0].to_lowercase()
    }

    /// The formula that `text` begins with, and what follows it.
    pub fn split_formula(text: &str) -> (&str, &str) {
        text.split_at(length(text, true, ends_formula))
    }

    /// All that follows the first word, as it was written.
    pub fn rest(&self) -> &str {
        self.text.get(self.words[0].len()..).unwrap_or_default().trim()
    }

    /// `what` is what the place should hold.
    pub fn word(&self, place: usize, what: &str) -> Result<&str, Fault> {
        let lacks = || self.error(Code::Syntax, &format!("`{}` lacks {what}", excerpt(&self.words[0])));
        self.words.get(place).map(String::as_str).ok_or_else(lacks)
    }

    pub fn error(&self, code: Code, cause: &str) -> Fault {
        let fault =
            |of: &str| Diagnostic::error(code, format!("line {}{of}, `{}`: {cause}", self.line, excerpt(&self.text)));
        Box::new(match &self.place {
            Place::Netlist(bytes) => fault("").in_file(bytes.clone()),
            Place::Included(file) => fault(&format!(" of `{}`", excerpt(file))),
        })
    }

    pub fn unsupported(&self, what: &str) -> Fault {
        self.error(Code::Unsupported, &format!("{what} cannot be imported"))
    }

    pub fn warning(&self, cause: &str) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..*self.error(Code::Unsupported, cause) }
    }
}

/// Up to the first place outside braces and quotes of which `ends` holds. It gets the text before and after that place.
fn length(text: &str, has_brackets: bool, ends: impl Fn(&str, &str) -> bool) -> usize {
    let mut depth = 0_usize;
    let mut is_quoted = false;
    for (at, character) in text.char_indices() {
        if depth == 0 && !is_quoted && at > 0 && ends(&text[..at], &text[at..]) {
            return at;
        }
        match character {
            '\'' | '"' => is_quoted = !is_quoted,
            '{' | '(' | '[' if has_brackets || character == '{' => depth += 1,
            '}' | ')' | ']' if has_brackets || character == '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    text.len()
}

/// A formula needs no braces, so it goes on past a space that has an operator on either side.
fn ends_formula(before: &str, after: &str) -> bool {
    let is_operator = |c: char| "+-*/^<>=!&|?:%".contains(c);
    if !after.starts_with(char::is_whitespace) || before.ends_with(char::is_whitespace) {
        return after.starts_with([')', ',']);
    }
    let next = after.trim_start();
    let is_call = next.starts_with('(') && before.ends_with(char::is_alphanumeric);
    let past_name = next.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').trim_start();
    let is_key = past_name.len() < next.len() && past_name.starts_with('=') && !past_name.starts_with("==");
    is_key || !(before.ends_with(is_operator) || next.starts_with(is_operator) || is_call)
}

/// As in `tc=1m, -2u`.
fn ends_list(before: &str, after: &str) -> bool {
    let is_space = after.starts_with(char::is_whitespace) && !before.ends_with(char::is_whitespace);
    after.starts_with(')') || (is_space && after.trim_start().starts_with(char::is_alphabetic))
}
