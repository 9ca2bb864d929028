//! Plain text for a terminal or the clipboard.

/// A user's text, on one line and without the control characters that a terminal would obey.
pub fn harmless(text: &str) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).collect()
}

/// Indented rows, with their columns aligned.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    halfarrow_model::words::aligned(rows, 0..0)
}

/// At most so many characters, the last of them an ellipsis if any are left out.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() > most { text.chars().take(most - 1).chain(['…']).collect() } else { text.into() }
}
