use std::io::IsTerminal;
use std::path::PathBuf;

use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic};

use crate::load::load;
use crate::report::{Outcome, Report};

/// Open the editor
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:\n  halfarrow edit quarter-car\n  halfarrow edit my-model.bg.json")]
pub struct Arguments {
    /// A model file, the name of a built-in example, a file to import, or a new file that ends in .json
    model: Option<PathBuf>,
    /// Start in practice, with the strokes and equations hidden
    #[arg(long)]
    practice: bool,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let is_new = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending == "json") && path.try_exists().is_ok_and(|exists| !exists)
    };
    let is_imported = |path: &PathBuf| halfarrow_exchange::import::is_foreign(path) && path.is_file();
    if !report.settings.is_empty() && arguments.model.as_ref().is_none_or(|path| is_new(path) || is_imported(path)) {
        let fault = Diagnostic::error(Code::Unsupported, "`--set` needs a model file that exists, or an example");
        return Err(fault.with_hint("for another program's file, give it to `halfarrow import`").into());
    }
    let (model, path) = match arguments.model {
        Some(path) if is_imported(&path) => (None, Some(path)),
        Some(path) if !is_new(&path) => {
            // Saving would drop a key that could not be read.
            let loaded = load(&path, report).and_then(|model| report.stop_on_errors().map(|()| model));
            let is_unseen = !(report.is_json() || std::io::stderr().is_terminal());
            if loaded.is_err() && is_unseen && report.settings.is_empty() {
                // Started from a file manager, so only a window can tell. With none, the file's fault is still the news.
                let _ = open(None, Some(path.clone()), false);
            }
            let model = loaded?;
            (Some(model), report.source.as_ref().is_some_and(|source| source.is_file).then_some(path))
        }
        path => (path.as_ref().map(|_| Model::default()), path),
    };
    Ok(open(model, path, arguments.practice).map_err(|cause| Diagnostic::error(Code::Unsupported, cause))?)
}

#[cfg(feature = "gui")]
use halfarrow_gui::run as open;

#[cfg(not(feature = "gui"))]
fn open(_: Option<Model>, _: Option<PathBuf>, _: bool) -> Result<(), String> {
    Err("this Halfarrow was built without the editor; `halfarrow --help` lists the commands".into())
}
