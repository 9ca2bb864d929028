//! Where the printer's LaTeX can be cut into parts that are each whole.

pub enum Cut<'a> {
    Row(Vec<String>),
    /// The numerator and the denominator.
    Fraction([&'a str; 2]),
}

/// At the loosest joints: between terms, else between factors, else inside a fraction, bracket or root.
pub fn cut(latex: &str) -> Option<Cut<'_>> {
    let row =
        |parts: Vec<&str>| Cut::Row(parts.into_iter().filter(|part| !part.is_empty()).map(String::from).collect());
    for joints in [&SIGNS[..], &["\\,", " \\cdot "]] {
        if let parts @ [_, _, ..] = &before(latex, joints)[..] {
            return Some(row(parts.into()));
        }
    }
    let opens = |&at: &usize| ["\\frac{", "\\left(", "\\sqrt{"].iter().any(|start| latex[at..].starts_with(start));
    let (ahead, rest) = latex.split_at(outermost(latex).find(opens)?);
    if let Some(sides) = rest.strip_prefix("\\frac") {
        let above = group(sides);
        let below = group(&sides[above.len()..]);
        let (whole, behind) = rest.split_at("\\frac".len() + above.len() + below.len());
        if whole == latex {
            return Some(Cut::Fraction([inside(above)?, inside(below)?]));
        }
        return Some(row(vec![ahead, whole, behind]));
    }
    let (inner, closing) = match rest.strip_prefix("\\sqrt").map(group) {
        Some(root) => (inside(root)?, format!(")^{{1/2}}{}", &rest["\\sqrt".len() + root.len()..])),
        None => (group(rest).strip_prefix("\\left(")?.strip_suffix("\\right")?, rest[group(rest).len()..].into()),
    };
    let mut terms = Vec::from_iter(before(inner, &SIGNS).into_iter().map(String::from));
    terms.first_mut()?.insert_str(0, &format!("{ahead}\\bigl("));
    terms.last_mut()?.push_str(&format!("\\bigr{closing}"));
    Some(Cut::Row(terms))
}

const SIGNS: [&str; 5] = [" + ", " - ", " = ", " > ", " < "];

/// Cut before each of the joints that no group holds.
fn before<'a>(latex: &'a str, joints: &[&str]) -> Vec<&'a str> {
    let is_joint = |&at: &usize| at > 0 && joints.iter().any(|joint| latex[at..].starts_with(joint));
    let ends = outermost(latex).filter(is_joint).chain([latex.len()]);
    let mut start = 0;
    ends.map(|end| &latex[std::mem::replace(&mut start, end)..end]).collect()
}

/// Where each token starts that is outside all braces, brackets and environments.
fn outermost(latex: &str) -> impl Iterator<Item = usize> {
    let mut at = 0;
    let mut depth = 0;
    std::iter::from_fn(move || {
        while at < latex.len() {
            let start = at;
            let is_outside = depth == 0;
            let next = token(&latex[at..]);
            depth += i32::from(matches!(next, "{" | "\\left" | "\\begin"));
            depth -= i32::from(matches!(next, "}" | "\\right" | "\\end"));
            at += next.len();
            if is_outside {
                return Some(start);
            }
        }
        None
    })
}

/// The group or the single token that the text starts with.
pub(super) fn group(latex: &str) -> &str {
    &latex[..outermost(latex).nth(1).unwrap_or(latex.len())]
}

fn inside(group: &str) -> Option<&str> {
    group.strip_prefix('{')?.strip_suffix('}')
}

/// The command or character that the text starts with.
pub(super) fn token(latex: &str) -> &str {
    let first = |text: &str| text.chars().next().map_or(0, char::len_utf8);
    let Some(name) = latex.strip_prefix('\\') else { return &latex[..first(latex)] };
    let letters = name.find(|next: char| !next.is_ascii_alphabetic()).unwrap_or(name.len());
    &latex[..1 + letters.max(first(name))]
}
