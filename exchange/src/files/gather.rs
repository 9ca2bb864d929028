//! The model files that folders and patterns stand for. Not every shell expands a pattern.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern, glob_with};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::is_same_file;
use crate::saving::Kind;

const MAX_FILES: usize = 100_000;
const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: true };

#[derive(Default)]
pub struct Gathered {
    /// In the order of the arguments, and then by name. A name that is no file is kept, to be reported with the others.
    pub models: Vec<PathBuf>,
    /// The files in folders that are no models, and no results either.
    pub others: Vec<PathBuf>,
}

/// A folder stands for the models in it and below it, but for the `reference`.
pub fn gather_models(arguments: &[PathBuf], reference: &Path) -> Result<Gathered, Diagnostic> {
    let mut gathered = Gathered::default();
    for argument in arguments {
        let name = argument.to_string_lossy();
        let count = gathered.models.len();
        if argument.is_dir() {
            gathered.add_folder(argument, reference)?;
        } else if !argument.exists() && name.contains(['*', '?', '[']) {
            for path in matches(&name)? {
                match path.is_dir() {
                    true => gathered.add_folder(&path, reference)?,
                    false => gathered.models.extend((!is_same_file(&path, reference)).then_some(path)),
                }
            }
        } else {
            gathered.models.push(argument.clone());
        }
        if gathered.models.len() == count && arguments.len() == 1 {
            return Err(Diagnostic::error(Code::File, format!("`{name}` holds no model file")));
        }
    }
    let mut seen = std::collections::HashSet::new();
    gathered.models.retain(|path| seen.insert(path.clone()));
    Ok(gathered)
}

impl Gathered {
    fn add_folder(&mut self, folder: &Path, reference: &Path) -> Result<(), Diagnostic> {
        let pattern = Path::new(&Pattern::escape(&folder.to_string_lossy())).join("**").join("*");
        for path in matches(&pattern.to_string_lossy())?
            .into_iter()
            .filter(|path| path.is_file() && !is_same_file(path, reference))
        {
            let ends_in = |endings: &[&str]| {
                path.extension().is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
            };
            if ends_in(&["json"]) || Kind::of_file(&path) == Kind::Model {
                self.models.push(path);
            } else if !ends_in(&["html", "csv"]) {
                self.others.push(path);
            }
        }
        Ok(())
    }

    /// A student may have handed in something else, and would otherwise be missed.
    pub fn warning(&self) -> Option<Diagnostic> {
        let names = listed(self.others.iter().map(|path| path.to_string_lossy()));
        (!self.others.is_empty())
            .then(|| Diagnostic::warning(Code::File, format!("these are no models, and were passed over: {names}")))
    }
}

fn matches(pattern: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    let fault =
        |why: &dyn std::fmt::Display| Diagnostic::error(Code::File, format!("`{pattern}` cannot be searched: {why}"));
    let found = glob_with(pattern, OPTIONS).map_err(|error| fault(&error.msg))?.take(MAX_FILES + 1);
    let found: Vec<_> = found.collect::<Result<_, _>>().map_err(|error| fault(&error))?;
    match found.len() > MAX_FILES {
        true => Err(Diagnostic::error(Code::Limit, format!("`{pattern}` has more than {MAX_FILES} files"))),
        false => Ok(found),
    }
}
