//! Diagnostics for people, each with the line of the file that it is about.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use halfarrow_draw::plain::harmless;
use halfarrow_model::Place;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::text::Text;

use crate::flags::FLAGS;
use crate::load::Source;

const MAX_SHOWN: usize = 50;
/// A longer line, as in a file that a program wrote, is named and not quoted.
const LONGEST_LINE: usize = 10_000;

/// Coloured; the stream that it is written to takes the colours out where they are not wanted.
pub fn render(diagnostics: &[Diagnostic], places: &[Option<Place>], source: Option<&Source>) -> String {
    let mut shown: Vec<_> = diagnostics.iter().zip(places).collect();
    if shown.len() > MAX_SHOWN {
        shown.sort_by_key(|(diagnostic, _)| !diagnostic.is_error());
    }
    let rendered = shown
        .iter()
        .take(MAX_SHOWN)
        .map(|(diagnostic, place)| Renderer::styled().render(&[group(diagnostic, source.zip(place.as_ref()))]) + "\n");
    let rest =
        (shown.len() > MAX_SHOWN).then(|| format!("… and {} more, which --json lists\n", shown.len() - MAX_SHOWN));
    rendered.chain(rest).collect::<Vec<_>>().join("\n")
}

fn group<'a>(diagnostic: &'a Diagnostic, place: Option<(&'a Source, &Place)>) -> Group<'a> {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group =
        Group::with_title(level.primary_title(for_terminal(&diagnostic.message)).id(diagnostic.code.name()));
    if let Some((source, place)) = place {
        let text = source.text.as_str();
        let bytes = &place.bytes;
        let start = text[..bytes.start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let span = (bytes.start - start).min(line.len())..(bytes.end - start).min(line.len());
        group = if line.len() > LONGEST_LINE {
            group.element(Origin::path(&source.name).line(place.line).char_column(place.column))
        } else {
            let snippet = Snippet::source(line).path(&source.name).line_start(place.line);
            group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
        };
    }
    let chain = diagnostic.chain.iter().map(|chain| Level::NOTE.with_name("bonds").message(harmless(chain)));
    group.elements(chain.chain(diagnostic.hint.iter().map(|hint| Level::HELP.message(for_terminal(hint)))))
}

fn for_terminal(text: &Text) -> String {
    harmless(&text.spelt(FLAGS)).to_string()
}
