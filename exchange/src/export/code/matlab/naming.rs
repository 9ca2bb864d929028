//! The main function has its file's name, which nothing else in the file may have.

use halfarrow_model::diagnostic::{Code, Diagnostic};

use crate::export::code::names::{MATLAB_KEYWORDS, identifier};

/// Stands for the main function's name until the file is whole. It is no identifier, so nothing else has it.
pub const MAIN: &str = "$";

/// The functions of MATLAB and Octave that the code calls.
const CALLED: &str = "NaN abs acos all any asin atan atan2 available_graphics_toolkits cos cosh deal det double error \
    exist exp false find floor fprintf have_window_system isempty isfinite isnan isreal isscalar linspace log log10 max \
    min nargout norm numel ode15s ode45 odeset pi plot round sign sin sinh size sort sqrt strcmp struct subplot sum tan \
    tanh title true vertcat xlabel ylabel zeros";
/// Those that Octave's solvers call in turn.
const CALLED_BY_SOLVERS: &str = "cell columns disp eps feval fieldnames inputParser interp1 is_function_handle \
    isnumeric issparse issquare isstruct isvector nargin print_usage printf rmfield rows speye str2func strcmpi sumsq \
    validateattributes validatestring warning";

pub fn function_name(stem: &str, warnings: &mut Vec<Diagnostic>) -> Result<String, Box<Diagnostic>> {
    let mut name = identifier(stem);
    let is_in = |words: &str, name: &str| words.split_whitespace().any(|word| word == name);
    let is_called = |name: &str| is_in(CALLED, name) || is_in(CALLED_BY_SOLVERS, name);
    if is_called(stem) {
        let message = format!("a file named `{stem}.m` would hide the function `{stem}`, which the code needs");
        return Err(Diagnostic::error(Code::File, message).with_hint(format!("name it `{stem}_model.m`")).into());
    } else if is_called(&name) || is_in(MATLAB_KEYWORDS, &name) {
        name += "_model";
    }
    // MATLAB takes more names than `identifier` makes, such as those that end in `_`.
    let is_valid = stem.len() <= 63
        && stem.starts_with(|first: char| first.is_ascii_alphabetic())
        && stem.chars().all(is_in_word)
        && !is_in(MATLAB_KEYWORDS, stem);
    if is_valid {
        return Ok(stem.into());
    }
    let message = format!("MATLAB cannot call a function whose file is named `{stem}.m`");
    warnings.push(Diagnostic::warning(Code::Unsupported, message).with_hint(format!("name it `{name}.m`")));
    Ok(name)
}

/// Puts `name` in place of [`MAIN`]. A helper or a variable that has that name gets another.
pub fn with_main_named(file: &str, name: &str) -> String {
    let tokens = Vec::from_iter(tokens(file));
    let mut other = format!("{name}_");
    while tokens.contains(&other.as_str()) {
        other.push('_');
    }
    let renamed = tokens.iter().map(|&token| match token {
        MAIN => name,
        _ if token == name => &other,
        _ => token,
    });
    renamed.collect()
}

/// Comments, strings, fields with their dots, words, and single characters. The code transposes only with `.'`.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let after = &rest[first.len_utf8()..];
        let length = match first {
            '%' => after.find('\n'),
            '\'' => after.find('\'').map(|end| end + 1),
            '.' if after.starts_with('\'') => Some(1),
            _ if first == '.' || is_in_word(first) => after.find(|next| !is_in_word(next)),
            _ => Some(0),
        };
        let token;
        (token, rest) = rest.split_at(first.len_utf8() + length.unwrap_or(after.len()));
        Some(token)
    })
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
