//! What the sections of a report are made of.

use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::printing::{Section, Topic};
use halfarrow_draw::formula::{Formula, Owners};
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::Diagnostic;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const MAX_ROWS: usize = 300;
const MAX_FORMULAS: usize = 200;
const MAX_PROBLEMS: usize = 20;
/// The size of a formula's font, and the width of the page, in CSS pixels.
const EM: f64 = 17.0;
const WIDTH: f64 = 660.0;

/// A page that needs no other file, and can run nothing.
pub fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                footer { "Written by Halfarrow " (env!("CARGO_PKG_VERSION")) "." }
            }
        }
    }
}

pub fn formula(formula: &Formula) -> Markup {
    html! {
        @if formula.is_typeset() {
            div.formula { (PreEscaped(formula.picture(WIDTH, EM, Theme::Light).svg())) }
        } @else {
            pre { (formula.text) }
        }
    }
}

pub fn figure(picture: &Picture, caption: &str) -> Markup {
    html! { figure { (PreEscaped(picture.svg())) @if !caption.is_empty() { figcaption { (caption) } } } }
}

/// A sentence of ours, which has names between backticks.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, piece) in text.split('`').enumerate() { @if index % 2 == 1 { code { (piece) } } @else { (piece) } } }
}

/// A column with nothing in it is left out. A header that starts with `>` is that of figures.
pub fn table<const COLUMNS: usize>(headers: [&str; COLUMNS], rows: &[[String; COLUMNS]]) -> Markup {
    let shown = &rows[..rows.len().min(MAX_ROWS)];
    let columns = Vec::from_iter((0..COLUMNS).filter(|&column| shown.iter().any(|row| !row[column].is_empty())));
    let class = |column: usize| headers[column].starts_with('>').then_some("figures");
    html! {
        @if !rows.is_empty() {
            table {
                @if headers != [""; COLUMNS] {
                    thead { tr { @for &column in &columns { th class=[class(column)] { (headers[column].trim_start_matches('>')) } } } }
                }
                tbody { @for row in shown { tr { @for &column in &columns { td class=[class(column)] { (row[column]) } } } } }
            }
        }
        (left_out(rows.len() - shown.len()))
    }
}

/// The title of the `implied` section is left out.
pub fn formulas(sections: impl Fn(Notation) -> Vec<Section>, implied: Option<Topic>) -> Markup {
    let pairs = sections(Notation::Latex).into_iter().zip(sections(Notation::Text));
    let mut room = MAX_FORMULAS;
    html! {
        @for (latex, text) in pairs {
            @let count = text.lines.len().min(room);
            @let () = room -= count;
            @if text.lines.is_empty() { p { (prose(&text.title)) } } @else if Some(text.topic) != implied { h4 { (prose(&text.title)) } }
            @for (latex, text) in latex.lines.iter().zip(&text.lines).take(count) {
                (formula(&Formula::new(latex, text, &Owners::default())))
            }
            (left_out(text.lines.len() - count))
        }
    }
}

pub fn problems(diagnostics: &[Diagnostic]) -> Markup {
    html! {
        @for fault in diagnostics.iter().take(MAX_PROBLEMS) {
            p.problem.error[fault.is_error()] {
                b { (if fault.is_error() { "Error" } else { "Warning" }) " (" (fault.code.name()) "): " }
                (prose(&fault.message.plain()))
            }
        }
        (left_out(diagnostics.len().saturating_sub(MAX_PROBLEMS)))
    }
}

fn left_out(count: usize) -> Markup {
    html! { @if count > 0 { p.remark { "And " (count) " more." } } }
}
