//! Names in LaTeX: `R1` is R₁, `La` is Lₐ, `omega` is ω, `J.p` is p with the subscript J, and `der(V)` has a dot.

/// Each letter's command and its code points. Capitals that look like Latin ones have no command.
#[rustfmt::skip]
const GREEK: &[(&str, &str)] = &[
    ("alpha", "α"), ("beta", "β"), ("gamma", "γ"), ("delta", "δ"), ("epsilon", "ϵ"), ("varepsilon", "ε"),
    ("zeta", "ζ"), ("eta", "η"), ("theta", "θ"), ("vartheta", "ϑ"), ("iota", "ι"), ("kappa", "κ"), ("lambda", "λ"),
    ("mu", "μµ"), ("nu", "ν"), ("xi", "ξ"), ("pi", "π"), ("rho", "ρ"), ("sigma", "σ"), ("tau", "τ"), ("upsilon", "υ"),
    ("phi", "ϕ"), ("varphi", "φ"), ("chi", "χ"), ("psi", "ψ"), ("omega", "ω"), ("Gamma", "Γ"), ("Delta", "Δ"),
    ("Theta", "Θ"), ("Lambda", "Λ"), ("Xi", "Ξ"), ("Pi", "Π"), ("Sigma", "Σ"), ("Upsilon", "Υ"), ("Phi", "Φ"),
    ("Psi", "Ψ"), ("Omega", "\u{3a9}\u{2126}"),
];

/// Any text is safe to pass: what is not a name is escaped.
pub fn latex_name(name: &str) -> String {
    let mut name = name;
    let mut dots = 0;
    while let Some(inner) = name.strip_prefix("der(").and_then(|rest| rest.strip_suffix(')')) {
        (name, dots) = (inner, dots + 1);
    }
    if name.is_empty() || !name.chars().all(|c| c == '.' || unicode_ident::is_xid_continue(c)) {
        return accented(format!("\\text{{{}}}", escaped(name)), "", dots);
    }
    let (owner, local_name) =
        name.rsplit_once('.').filter(|parts| !parts.0.is_empty() && !parts.1.is_empty()).unwrap_or(("", name));
    let (head, mut subscripts) = split(local_name);
    if !owner.is_empty() {
        let (head, inner) = split(owner);
        subscripts.push(head + &subscript(&inner));
    }
    accented(head, &subscript(&subscripts), dots)
}

fn accented(head: String, subscript: &str, dots: usize) -> String {
    match dots {
        0 => head + subscript,
        1 => format!("\\dot{{{head}}}{subscript}"),
        2 => format!("\\ddot{{{head}}}{subscript}"),
        _ => format!("{head}{subscript}^{{({dots})}}"),
    }
}

fn subscript(parts: &[String]) -> String {
    if parts.is_empty() { String::new() } else { format!("_{{{}}}", parts.join(",")) }
}

/// The main letter or word, and its subscripts.
fn split(name: &str) -> (String, Vec<String>) {
    if name.split('_').any(str::is_empty) {
        return (word(name), Vec::new());
    }
    let mut parts = name.split('_');
    let first = parts.next().unwrap_or_default();
    let letters = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut characters = letters.chars();
    let cut = match (characters.next(), characters.next(), characters.next()) {
        (None, ..) => first.len(),
        // `dp` and `Δp` are differences, not a letter with an index.
        (Some(main), Some(index), None)
            if index.is_ascii_lowercase()
                && greek(letters).is_none()
                && !"dΔδ".contains(main)
                && !matches!(letters, "on" | "in" | "up" | "Se" | "Sf") =>
        {
            main.len_utf8()
        }
        (Some(main), ..) if main.is_alphabetic() && has_usual_index(letters, &letters[main.len_utf8()..]) => {
            main.len_utf8()
        }
        _ => letters.len(),
    };
    let (head, index) = first.split_at(cut);
    (word(head), std::iter::once(index).filter(|index| !index.is_empty()).chain(parts).map(word).collect())
}

/// Whether all after the first letter is an index, as in `mus`, `Vout` or `Rth`, so that it is set like `ms` beside it.
fn has_usual_index(letters: &str, rest: &str) -> bool {
    const INDICES: &str = "ac amb dc eff eq es ext in max min off on out ref tot us";
    const WORDS: &str = "Bus bin bout bus con din don fin gin gout ion kin mac next non pin pout pus res rout seq sin \
        son text tin ton win won yes";
    let is_abbreviation = letters.starts_with(|main: char| main.is_ascii_uppercase())
        && rest.len() == 2
        && rest.chars().all(|letter| letter.is_ascii_lowercase() && !"aeiouy".contains(letter));
    let is_among = |list: &str, word: &str| list.split(' ').any(|own| own == word);
    is_abbreviation || (is_among(INDICES, rest) && !is_among(WORDS, letters))
}

fn greek(word: &str) -> Option<&'static str> {
    let is_letter = word.chars().count() == 1;
    GREEK
        .iter()
        .find(|&&(command, letters)| command == word || (is_letter && letters.contains(word)))
        .map(|entry| entry.0)
}

fn word(word: &str) -> String {
    if let Some(command) = greek(word) {
        return format!("\\{command}");
    }
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    if letters.len() <= 1 && letters.chars().all(|c| c.is_ascii_alphabetic()) {
        return word.into();
    }
    let mut latex = String::new();
    let characters: Vec<char> = word.chars().collect();
    let command = |c: &char| greek(c.encode_utf8(&mut [0; 4]));
    for run in characters.chunk_by(|a, b| command(a).is_none() && command(b).is_none()) {
        let text: String = run.iter().collect();
        latex += &match command(&run[0]) {
            Some(command) => format!("{{\\{command}}}"),
            None if text.len() == 1 && run[0].is_ascii_alphanumeric() => text,
            None if text.is_ascii() => format!("\\mathrm{{{}}}", escaped(&text)),
            None => format!("\\text{{{}}}", escaped(&text)),
        };
    }
    latex
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '_' | '{' | '}' | '#' | '$' | '%' | '&' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}
