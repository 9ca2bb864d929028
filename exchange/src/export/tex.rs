//! Text that LaTeX sets as it stands.

use std::collections::BTreeSet;

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::one_line;

/// Users' text, for text mode.
pub fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '_' | '{' | '}' | '#' | '$' | '%' | '&' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        // The default font has other signs in these places.
        '<' | '>' | '|' => format!("\\ensuremath{{{character}}}"),
        '"' => "{\\ttfamily\\char34}".into(),
        // After `\\`, these would be its arguments.
        '[' | '*' | '`' => format!("{{{character}}}"),
        _ => character.into(),
    };
    one_line(text).chars().map(escape).collect()
}

const SIGNS: [(&str, &str); 22] = [
    ("·⋅", "\\cdot"),
    ("×", "\\times"),
    ("÷", "\\div"),
    ("−", "-"),
    ("±", "\\pm"),
    ("≤", "\\le"),
    ("≥", "\\ge"),
    ("≠", "\\ne"),
    ("≈", "\\approx"),
    ("→", "\\rightarrow"),
    ("←", "\\leftarrow"),
    ("∞", "\\infty"),
    ("√", "\\surd"),
    ("∂", "\\partial"),
    ("∫", "\\int"),
    ("°", "{}^\\circ"),
    ("′", "{}^\\prime"),
    ("⁻", "{}^-"),
    ("…", "\\ldots"),
    ("–", "\\mbox{--}"),
    ("—", "\\mbox{---}"),
    ("\u{a0}\u{202f}", "~"),
];

/// What pdfLaTeX sets with no package.
const LETTERS: &str = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěŁłŃńŐőŒœŘřŚśŠšŰűŹźŻżŽž‘’“”";

/// Turns a whole document's Greek letters and signs into commands, since pdfLaTeX stops at a character that it lacks.
/// Any other such character is left to the Unicode engines, and pdfLaTeX shows its code.
pub fn for_any_engine(document: &str, warnings: &mut Vec<Diagnostic>) -> String {
    let mut strangers = BTreeSet::new();
    let mut spelt = |character: char| {
        if character.is_ascii() || LETTERS.contains(character) {
            return character.to_string();
        }
        let digit = |digits: &str, sign| {
            Some(format!("{{}}{sign}{}", digits.chars().position(|candidate| candidate == character)?))
        };
        let greek = Some(halfarrow_symbolic::latex_name(&character.to_string())).filter(|latex| latex.is_ascii());
        let sign = SIGNS.iter().find(|sign| sign.0.contains(character)).map(|sign| sign.1.to_owned());
        match sign.or_else(|| digit("⁰¹²³⁴⁵⁶⁷⁸⁹", '^')).or_else(|| digit("₀₁₂₃₄₅₆₇₈₉", '_')).or(greek)
        {
            Some(math) => format!("\\ensuremath{{{{{math}}}}}"),
            None => {
                strangers.insert(character.to_string());
                format!("\\mbox{{\\ifdefined\\Umathcode {character}\\else[U+{:04X}]\\fi}}", u32::from(character))
            }
        }
    };
    let document = document.chars().map(&mut spelt).collect();
    if !strangers.is_empty() {
        let message = format!("pdfLaTeX lacks {}, and will show a code for each", listed(strangers));
        warnings
            .push(Diagnostic::warning(Code::Unsupported, message).with_hint("use LuaLaTeX, with a font that has them"));
    }
    document
}
