//! Names, comments and strings that are harmless in each language.

use std::collections::HashSet;

use super::Language;
use crate::export::one_line;

/// Each language's keywords, and every name that the code around the equations uses.
const PYTHON: &str = "False None True and as assert async await break class continue def del elif else except finally \
    for from global if import in is lambda nonlocal not or pass raise return try while with yield np sp plt t x held \
    abs min max float sorted range len zip print enumerate dict list bool any all map ImportError RuntimeError \
    SimpleNamespace solve_ivp start rates outputs simulate main conditions take_samples is_due fire_events locate integrate \
    solve_loop solve_one look_up state_space symbolic in_symbols STATES OUTPUTS LABELS TITLE STOP EDGES OPTIONS PERIODS EVENTS \
    EVENT_NAMES FIRINGS JUST_AFTER on_threshold fires_initially truths equations has_risen";
pub const MATLAB_KEYWORDS: &str = "break case catch classdef continue do else elseif end end_try_catch end_unwind_protect endfor \
    endfunction endif endparfor endswitch endwhile endclassdef endenumeration endevents endmethods endproperties \
    endspmd endarguments for function global if otherwise parfor persistent return spmd switch try until \
    unwind_protect unwind_protect_cleanup while";
const MATLAB: &str = "arguments t x p z y dx stops is_true new pi sin cos tan asin acos atan \
    atan2 sinh cosh tanh exp log log10 sqrt abs sign floor min max double true false zeros choose look_up solve_loop solve_one \
    is_due on_threshold residuals slopes TITLE STATES OUTPUTS LABELS STOP EDGES PERIODS EVENTS EVENT_NAMES JUST_AFTER nargin nargout varargin varargout ans";
const C: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else enum \
    extern false float for goto if inline int long nullptr register restrict return short signed sizeof static \
    static_assert struct switch thread_local true typedef typeof union unsigned void volatile while class new delete \
    this template typename namespace operator private public protected friend virtual using try catch throw and or not \
    xor event t x m y dx is_true newton sin cos tan asin acos atan atan2 sinh cosh tanh exp log log10 sqrt fabs floor fmin \
    fmax pow sign look_up newton_goes_on search_goes_on Newton NAN INFINITY NULL EOF BUFSIZ errno stdin stdout stderr linux unix \
    i386 math_errhandling MAXFLOAT HUGE DOMAIN SING OVERFLOW UNDERFLOW PI STATES EVENTS PERIODS MAX_UNKNOWNS isnan";
const MODELICA: &str = "algorithm and annotation block break class connect connector constant constrainedby der \
    discrete each else elseif elsewhen encapsulated end enumeration equation expandable extends external false final \
    flow for function if import impure in initial inner input loop model not operator or outer output package \
    parameter partial protected public pure record redeclare replaceable return stream then true type when while \
    within time Real Integer Boolean String pi sin cos tan asin acos atan atan2 sinh cosh tanh exp log log10 sqrt abs \
    sign floor min max pre sample reinit delay terminate look_up edges_passed StateSelect noEvent size";

const GREEK: [&str; 25] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu", "xi",
    "omicron", "pi", "rho", "sigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
];

#[derive(Clone)]
pub struct Names {
    language: Language,
    taken: HashSet<String>,
}

impl Names {
    pub fn new(language: Language) -> Self {
        let reserved = match language {
            Language::Python | Language::SymPy => PYTHON,
            Language::Matlab => MATLAB,
            Language::C => C,
            Language::Modelica => MODELICA,
        };
        let keywords = if language == Language::Matlab { MATLAB_KEYWORDS } else { "" };
        Self {
            language,
            taken: reserved.split_whitespace().chain(keywords.split_whitespace()).map(String::from).collect(),
        }
    }

    /// Without the names that the code makes from its file's.
    pub fn in_file(language: Language, stem: &str) -> Self {
        let mut names = Self::new(language);
        if language == Language::C {
            let upper = identifier(stem).to_uppercase();
            names.taken.extend(["OUTPUTS", "STEP", "HEADER", "MAIN"].map(|word| format!("{upper}_{word}")));
        }
        names
    }

    /// An identifier in ASCII, as like the name as it can be, that nothing else has.
    pub fn claim(&mut self, name: &str) -> String {
        let mut stem = identifier(name);
        // C's headers have whole families of macros.
        let is_macro = ["M_", "FP_", "HUGE_", "MATH_", "SEEK_"].iter().any(|prefix| stem.starts_with(prefix));
        if self.language == Language::C && is_macro && !stem.contains(char::is_lowercase) {
            stem.push('_');
        }
        let mut others =
            [stem.clone(), format!("{stem}_")].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        others.find(|candidate| self.taken.insert(candidate.clone())).unwrap_or(stem)
    }
}

/// MATLAB reads 63 characters of a name.
pub fn identifier(name: &str) -> String {
    let spelt = |character: char| match character {
        _ if character.is_ascii_alphanumeric() => character.to_string(),
        'α'..='ω' => GREEK[character as usize - 'α' as usize].into(),
        'Α'..='Ω' => {
            let lower = GREEK[character as usize - 'Α' as usize];
            lower[..1].to_uppercase() + &lower[1..]
        }
        'µ' => "mu".into(),
        _ if character.is_alphanumeric() => format!("u{:04x}", u32::from(character)),
        _ => "_".into(),
    };
    let whole = String::from_iter(name.chars().map(spelt));
    let mut text = Vec::from_iter(whole.split('_').filter(|part| !part.is_empty())).join("_");
    if !text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        text.insert(0, 'v');
    }
    text.truncate(55);
    text
}

impl Language {
    /// One line of comment.
    pub fn comment(self, text: &str) -> String {
        let text = one_line(text);
        let line = match self {
            Self::Python | Self::SymPy => format!("# {text}"),
            Self::Matlab => format!("% {text}"),
            Self::Modelica => format!("// {text}"),
            // A backslash or its trigraph would carry a `//` comment on to the next line.
            Self::C => format!("/* {} */", text.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ? ")),
        };
        line.trim_end().into()
    }

    /// What follows code on its line, if there is anything to say.
    pub fn remark(self, text: &str) -> String {
        if text.is_empty() { String::new() } else { format!("  {}", self.comment(text)) }
    }

    pub fn string(self, text: &str) -> String {
        let text = one_line(text);
        let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
        match self {
            Self::Matlab => format!("'{}'", text.replace('\'', "''")),
            Self::C => format!("\"{}\"", escaped.replace('?', "\\?")),
            _ => format!("\"{escaped}\""),
        }
    }
}
