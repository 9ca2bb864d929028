//! A model whose equations are derived when they are first needed, and then kept.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use halfarrow_core::graph::{Graph, Mode, set_values};
use halfarrow_core::system::System;
use halfarrow_core::tuning::Tunable;
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::{Model, Simulation};
use halfarrow_sim::Program;
use self_cell::self_cell;

/// So many choices of outputs are kept: one for each of the editor's panels, and one to spare.
const MAX_KEPT: usize = 4;

/// What every job is asked of. Threads can share it.
pub struct Compiled {
    /// For pictures and documents.
    pub title: String,
    /// What was wrong in reading the model. Every outcome starts with these, and an error among them prevents an answer.
    pub diagnostics: Vec<Diagnostic>,
    origin: Origin,
    /// With no outputs.
    bare: OnceLock<Arc<Derived>>,
    /// The latest first.
    by_outputs: Mutex<Vec<(Vec<String>, Arc<Derived>)>>,
}

enum Origin {
    Written(Arc<Model>),
    /// Another with one value changed. Few jobs need the changed model itself.
    Retuned {
        original: Arc<Compiled>,
        tunable: Tunable,
        model: OnceLock<Arc<Model>>,
    },
}

/// The equations for one choice of outputs, and their compiled code once a run has needed it.
pub struct Derived {
    pub analysis: Arc<Analysis>,
    pub(crate) simulation: Simulation,
    pub(crate) visited: OnceLock<Vec<(Mode, Option<f64>)>>,
    program: OnceLock<OwnedProgram>,
}

self_cell!(
    struct OwnedProgram {
        owner: Arc<Analysis>,
        #[covariant]
        dependent: Program,
    }
);

impl Compiled {
    pub fn new(model: impl Into<Arc<Model>>, title: String) -> Self {
        Self::of(Origin::Written(model.into()), title)
    }

    /// The same model at another value. It shares this one's equations, unless the value changes their structure.
    pub fn retuned(self: &Arc<Self>, tunable: Tunable) -> Self {
        Self::of(Origin::Retuned { original: self.clone(), tunable, model: OnceLock::new() }, self.title.clone())
    }

    fn of(origin: Origin, title: String) -> Self {
        Self { title, diagnostics: Vec::new(), origin, bare: OnceLock::new(), by_outputs: Mutex::default() }
    }

    pub fn model(&self) -> &Arc<Model> {
        match &self.origin {
            Origin::Written(model) => model,
            Origin::Retuned { original, tunable, model } => model.get_or_init(|| {
                let mut model = Model::clone(original.model());
                set_values(&mut model, &[(tunable.name.clone(), tunable.text())]);
                Arc::new(model)
            }),
        }
    }

    /// The model's defaults for a run.
    pub fn simulation(&self) -> &Simulation {
        &self.written().simulation
    }

    /// Those that are chosen, or else the model's own.
    pub fn outputs(&self, chosen: &[String]) -> Vec<String> {
        self.written().outputs(chosen)
    }

    fn written(&self) -> &Model {
        match &self.origin {
            Origin::Written(model) => model,
            Origin::Retuned { original, .. } => original.written(),
        }
    }

    /// Once this has been called with no outputs, other outputs are read from those equations, and nothing is derived again.
    pub fn derive(&self, outputs: &[String]) -> Arc<Derived> {
        let derive = || Arc::new(Derived::new(self.analyse(outputs), self.simulation().clone()));
        if outputs.is_empty() {
            return self.bare.get_or_init(derive).clone();
        }
        // The lock is not held while deriving, so that one slow job does not hold up the others.
        let kept = || self.by_outputs.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().iter().find(|(known, _)| known == outputs).map(|(_, derived)| derived.clone());
        known.unwrap_or_else(|| {
            let derived = derive();
            let mut kept = kept();
            kept.insert(0, (outputs.into(), derived.clone()));
            kept.truncate(MAX_KEPT);
            derived
        })
    }

    fn analyse(&self, outputs: &[String]) -> Analysis {
        let reused = match &self.origin {
            Origin::Retuned { original, tunable, .. } => original.derive(outputs).analysis.retuned(tunable),
            Origin::Written(_) => self.bare.get().and_then(|bare| bare.analysis.with_outputs(outputs)),
        };
        reused.unwrap_or_else(|| analyse(self.model(), outputs))
    }
}

/// A job is given one only if the model is solved.
impl Derived {
    pub(crate) fn new(analysis: Analysis, simulation: Simulation) -> Self {
        Self { analysis: Arc::new(analysis), simulation, visited: OnceLock::new(), program: OnceLock::new() }
    }

    pub fn graph(&self) -> &Graph {
        &self.analysis.graph
    }

    pub(crate) fn system(&self) -> &System {
        solved(&self.analysis)
    }

    /// `None` if the model has an error.
    pub fn compile(&self) -> Option<&Program<'_>> {
        self.analysis.system.is_some().then(|| self.program())
    }

    pub(crate) fn program(&self) -> &Program<'_> {
        let compile = || OwnedProgram::new(self.analysis.clone(), |held| Program::compile(&held.graph, solved(held)));
        self.program.get_or_init(compile).borrow_dependent()
    }
}

fn solved(analysis: &Analysis) -> &System {
    analysis.system.as_ref().expect("a job stops before this where the model has an error")
}
