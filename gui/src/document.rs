//! The model being edited, and its history. Nothing here knows how it is viewed.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use halfarrow_draw::diagram::{Diagram, Findings};
use halfarrow_draw::layout::{lay_out, lay_out_roughly};
use halfarrow_draw::math::Typesetter;
use halfarrow_exchange::files::beside;
use halfarrow_model::assignment::Assignment;
use halfarrow_model::data::Files;
use halfarrow_model::definition::Definition;
use halfarrow_model::edit::simplify;
use halfarrow_model::wiring::Wiring;
use halfarrow_model::{Layout, Model, SavedView, edit, names_a_file};
use kurbo::Point;

use crate::inside::Inside;

const MAX_UNDO_STEPS: usize = 1000;

pub struct Document {
    root: Arc<Model>,
    inside: Inside,
    /// What is drawn: `root`, or the component of the instance that is open.
    model: Arc<Model>,
    wiring: Arc<Wiring>,
    /// By node: the file's position, or else an automatic one.
    positions: Vec<Point>,
    is_rough: bool,
    revision: Revision,
    /// The model without its layout. It stays the same while things are only moved, so nothing is worked out again.
    physics: (Revision, Arc<Model>),
    past: VecDeque<Arc<Model>>,
    future: Vec<Arc<Model>>,
    path: Option<PathBuf>,
    saved: Arc<Model>,
    is_modified: bool,
    view: DocumentView,
    /// What there is to say of an edit, until it is dismissed.
    pub news: Option<News>,
}

/// What the panels of results show. It is saved with the model, but is no step of its history.
#[derive(Default)]
struct DocumentView {
    current: SavedView,
    saved: SavedView,
    /// Whether it has come from a file, and the panels have yet to take it up.
    is_loaded: bool,
}

pub enum News {
    /// It was not made, since it changes a graph that comes from the schematic. This would be the model with it.
    GraphIsDerived(Box<Model>),
    SchematicDropped,
    /// A command was not carried out, since an assignment hides its result.
    Hidden,
    GraphReplaced,
    /// With what there is to say of a netlist that was pasted.
    Imported(String),
    /// With the reason.
    ViewUnreadable(String),
}

/// Identifies one state of one document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Document {
    pub fn new(model: Model, path: Option<PathBuf>) -> Self {
        let files = path.as_deref().map(beside).unwrap_or_default();
        let model = Arc::new(elaborated(model, &files));
        let wiring = Arc::new(Wiring::new(&model, &Definition::root(&model, &files)));
        let (positions, is_rough) = prompt_positions(&model, &wiring);
        Self {
            wiring,
            positions,
            is_rough,
            revision: Revision::next(),
            physics: (Revision::next(), Arc::new(physics(&model, files))),
            past: VecDeque::new(),
            future: vec![],
            path,
            saved: model.clone(),
            is_modified: false,
            view: DocumentView { current: model.view.clone(), saved: model.view.clone(), is_loaded: true },
            news: None,
            root: model.clone(),
            inside: Inside::default(),
            model,
        }
    }

    /// Changes what is drawn. It is one step of the history, unless it changes nothing.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Model) -> T) -> T {
        let pinned = self.pinned();
        let mut edited = pinned.clone();
        let result = change(&mut edited);
        if edited == pinned || !self.inside.can_edit() {
            return result;
        }
        edited.files = pinned.files.clone();
        let is_derived = pinned.schematic.as_ref().is_some_and(|schematic| !schematic.has_own_graph);
        let fits = edit::follow_graph_edit(&pinned, &mut edited);
        if !fits {
            edit::drop_schematic(&mut edited);
        } else if is_derived && edited.layout == pinned.layout {
            edited.layout = self.model.layout.clone();
        }
        self.unpin_signals(&mut edited);
        if !fits && is_derived {
            self.news = Some(News::GraphIsDerived(Box::new(edited)));
        } else {
            self.replace(self.inside.written_back(&self.root, edited));
            if !fits {
                self.news = Some(News::SchematicDropped);
            }
        }
        result
    }

    /// The same for the schematic, which the graph follows.
    pub fn edit_schematic<T>(&mut self, change: impl Fn(&mut Model) -> Result<T, String>) -> Result<T, String> {
        let placed = self.with_parts_placed();
        let mut edited = placed.clone();
        let result = edit::edit_schematic(&mut edited, change)?;
        if edited != placed && placed.schematic.is_some() {
            let [was_written, is_written] = [&placed, &edited].map(|it| it.schematic.iter().any(|it| it.has_own_graph));
            self.replace(edited);
            if was_written && !is_written {
                self.news = Some(News::GraphReplaced);
            }
        }
        Ok(result)
    }

    /// With the automatic positions of its schematic written down.
    pub fn with_parts_placed(&self) -> Model {
        let mut model = Model::clone(&self.model);
        place_parts(&mut model);
        model
    }

    /// Whether it holds nothing that the user made.
    pub fn is_blank(&self) -> bool {
        let schematic = self.root.schematic.as_ref().map(|_| Default::default());
        *self.root == Model { schematic, ..Model::default() }
    }

    /// Positions of signals need format 2, so a model stays without them while the automatic ones are just the same.
    fn unpin_signals(&self, edited: &mut Model) {
        if !self.model.layout.signals.is_empty() || edited.layout.signals.is_empty() {
            return;
        }
        let signals = std::mem::take(&mut edited.layout.signals);
        let wiring = Arc::new(Wiring::new(edited, &self.definition()));
        let mut automatic = edited.clone();
        wiring.pin(&mut automatic, &prompt_positions(edited, &wiring).0);
        if automatic.layout.signals != signals {
            edited.layout.signals = signals;
        }
    }

    /// Removes the needless junctions of what is drawn. Whatever reads one, also from outside, reads what stays.
    pub fn simplify(&mut self) {
        let Some(place) = self.inside.definition().and_then(|open| open.place.clone()) else {
            return self.edit(|model| *model = simplify(model));
        };
        let mut model = self.pinned();
        let read = edit::read_from_outside(&self.root, &place);
        model.simulation.outputs = read.clone();
        let mut simple = simplify(&model);
        if simple != model {
            let successors = std::mem::take(&mut simple.simulation.outputs);
            let mut root = self.inside.written_back(&self.root, simple);
            let successor =
                |name: &str, _| Some(successors[read.iter().position(|candidate| candidate == name)?].clone());
            edit::rename_from_outside(&mut root, &place, &successor);
            self.replace(root);
        }
    }

    /// With its automatic positions written down, or an edit would shift them.
    pub fn pinned(&self) -> Model {
        let mut pinned = Model::clone(&self.model);
        self.wiring.pin(&mut pinned, &self.positions);
        pinned
    }

    /// Gives a place to a signal that is only an output, and so is not drawn.
    pub fn show_signal(&mut self, name: &str) {
        let known = self.definition();
        self.edit(|model| {
            model.layout.signals.insert(name.into(), [0.0; 2]);
            let wiring = Arc::new(Wiring::new(model, &known));
            model.layout.signals.shift_remove(name);
            wiring.pin(model, &placed(model, &wiring, &wiring.given_positions(model)));
        });
    }

    /// Sets parameters and inputs by their full names, whatever is open.
    pub fn set_values(&mut self, values: &[(String, String)]) {
        let files = self.physics.1.files.clone();
        let change = |model: &mut Model| {
            model.files = files;
            halfarrow_core::graph::set_values(model, values);
            model.files = Default::default();
        };
        if self.inside.definition().is_none() {
            return self.edit(change);
        }
        let mut root = Model::clone(&self.root);
        change(&mut root);
        self.replace(root);
    }

    /// Draws the instance at the end of these names, or with none the whole model.
    pub fn open(&mut self, names: &[String]) {
        self.inside = Inside::find(&self.root, &self.physics.1.files, names.iter().map(String::as_str));
        self.show(self.root.clone());
    }

    pub fn inside(&self) -> &Inside {
        &self.inside
    }

    /// Whether a file with an instance of it, in what is drawn, could be read again.
    pub fn knows_component(&self, name: &str) -> bool {
        names_a_file(name.trim()) || self.definition().find(name).is_ok()
    }

    /// Belongs to the level that is drawn: the model, or the open component.
    pub fn definition(&self) -> Arc<Definition> {
        self.inside.definition().cloned().unwrap_or_else(|| Definition::root(&self.root, &self.physics.1.files))
    }

    /// Of the whole model. One step of the history too, unless the model is the same.
    pub fn replace(&mut self, model: Model) {
        let before = self.show(Arc::new(elaborated(model, &self.physics.1.files)));
        if before != self.root {
            // An edit that is still on offer would undo this one.
            self.news.take_if(|news| matches!(news, News::GraphIsDerived(_)));
            if self.past.len() == MAX_UNDO_STEPS {
                self.past.pop_front();
            }
            self.past.push_back(before);
            self.future.clear();
        }
    }

    /// The same, as part of the last step.
    pub fn amend(&mut self, model: Model) {
        self.show(Arc::new(model));
        self.future.clear();
    }

    /// The same for a model from a file, which brings its view.
    pub fn load(&mut self, model: Model) {
        self.view.is_loaded |= self.view.current.sections != model.view.sections;
        self.view.current = model.view.clone();
        self.replace(model);
    }

    pub fn take_loaded_view(&mut self) -> Option<SavedView> {
        std::mem::take(&mut self.view.is_loaded).then(|| self.view.current.clone())
    }

    pub fn view(&self) -> &SavedView {
        &self.view.current
    }

    pub fn set_view(&mut self, view: SavedView) {
        if !self.view.is_loaded {
            self.view.current = view;
        }
    }

    pub fn undo(&mut self) {
        if let Some(model) = self.past.pop_back() {
            self.news = None;
            let after = self.show(model);
            self.future.push(after);
        }
    }

    pub fn redo(&mut self) {
        if let Some(model) = self.future.pop() {
            self.news = None;
            let before = self.show(model);
            self.past.push_back(before);
        }
    }

    fn show(&mut self, model: Arc<Model>) -> Arc<Model> {
        let physics = physics(&model, self.physics.1.files.clone());
        if physics != *self.physics.1 {
            let has_only_moved =
                physics.schematic.is_some() && without_places(&physics) == without_places(&self.physics.1);
            self.physics = (if has_only_moved { self.physics.0 } else { Revision::next() }, Arc::new(physics));
        }
        self.inside = Inside::find(&model, &self.physics.1.files, self.inside.names());
        self.model = self.inside.definition().map_or(&model, |open| &open.model).clone();
        self.revision = Revision::next();
        self.is_modified = model != self.saved && !has_only_begun_practice(&model, &self.saved);
        let before = std::mem::replace(&mut self.root, model);
        self.wiring = Arc::new(Wiring::new(&self.model, &self.definition()));
        (self.positions, self.is_rough) = prompt_positions(&self.model, &self.wiring);
        before
    }

    /// Whether the automatic positions only stand in for those of [`placed`], which take too long for a frame.
    pub fn is_rough(&self) -> bool {
        self.is_rough
    }

    pub fn settle(&mut self, positions: Vec<Point>) {
        if positions != self.positions {
            (self.positions, self.revision) = (positions, Revision::next());
        }
        self.is_rough = false;
    }

    pub fn mark_saved(&mut self, path: PathBuf) {
        if self.path().map(Path::parent) != Some(path.parent()) {
            self.physics.1 = Arc::new(physics(&self.root, beside(&path)));
            if !self.root.files_named().is_empty() {
                self.read_data_again();
            }
        }
        (self.path, self.saved, self.is_modified) = (Some(path), self.root.clone(), false);
        self.view.saved = self.view.current.clone();
    }

    /// Another program has written this to the document's file.
    pub fn set_saved(&mut self, model: Model) {
        let model = elaborated(model, &self.physics.1.files);
        self.view.saved = model.view.clone();
        (self.is_modified, self.saved) = (model != *self.root, Arc::new(model));
    }

    /// The data files and components that the results may depend on.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let Some(folder) = self.path().and_then(Path::parent) else { return vec![] };
        let mut names = self.physics.1.files.asked();
        names.extend(self.root.files_named().into_iter().map(String::from));
        names.into_iter().map(|name| folder.join(name)).collect()
    }

    /// A data file has changed, so every result is out of date.
    pub fn read_data_again(&mut self) {
        self.physics.0 = Revision::next();
        if self.inside.definition().is_some() || self.root.schematic.is_some() {
            self.show(Arc::new(elaborated(Model::clone(&self.root), &self.physics.1.files)));
        }
    }

    /// Has the analysis follow the places of the schematic's parts too, if it was made before they moved.
    pub fn update_places(&mut self, (revision, analysed): (Revision, &Model)) {
        if revision == self.physics.0 && analysed.schematic != self.physics.1.schematic {
            self.physics.0 = Revision::next();
        }
    }

    pub fn root(&self) -> &Arc<Model> {
        &self.root
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// Of what is drawn.
    pub fn wiring(&self) -> &Arc<Wiring> {
        &self.wiring
    }

    /// Whether the part is drawn.
    pub fn has(&self, part: &edit::Part) -> bool {
        part.is_in(&self.model, &self.wiring)
    }

    pub fn positions(&self) -> &[Point] {
        &self.positions
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn physics(&self) -> (Revision, Arc<Model>) {
        self.physics.clone()
    }

    /// The whole model with its present layout, able to read the files that it names.
    pub fn as_drawn(&self) -> Model {
        Model { files: self.physics().1.files.clone(), ..Model::clone(self.root()) }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Choices in the panels count once the model has a file to keep them in. Looking at another tab never does.
    pub fn is_modified(&self) -> bool {
        let [current, saved] = [&self.view.current, &self.view.saved].map(|view| &view.sections);
        let differs = |&(key, _): &(&str, _)| key != "shown" && current.get(key) != saved.get(key);
        self.is_modified || (self.path.is_some() && SavedView::SECTIONS.iter().any(differs))
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn title(&self) -> String {
        let file = self.path().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
        file.or_else(|| self.root.name.clone()).unwrap_or_else(|| "Untitled".into())
    }
}

fn physics(model: &Model, files: Files) -> Model {
    let components =
        model.components.iter().map(|(name, component)| (name.clone(), Arc::new(physics(component, Files::default()))));
    Model { layout: Layout::default(), assignment: None, components: components.collect(), files, ..model.clone() }
}

/// There is nothing to lose until a task of practice has an answer.
fn has_only_begun_practice(model: &Model, saved: &Model) -> bool {
    let is_blank = |it: &Arc<Assignment>| it.model.is_none() && it.answers.as_ref().is_some_and(|all| all.is_empty());
    model.assignment.as_ref().is_some_and(is_blank) && Model { assignment: None, ..model.clone() } == *saved
}

fn without_places(model: &Model) -> Model {
    let mut model = model.clone();
    if let Some(schematic) = &mut model.schematic {
        schematic.parts.values_mut().for_each(|placement| placement.at = None);
        schematic.wires.iter_mut().for_each(|wire| wire.points.clear());
    }
    model
}

/// A model with a schematic keeps its `files`, since the symbols of its components may be in those.
fn elaborated(mut model: Model, files: &Files) -> Model {
    if model.schematic.is_some() {
        model.files = files.clone();
        model.elaborate();
    }
    model
}

/// Gives each part of the schematic that has no position its automatic one.
pub fn place_parts(model: &mut Model) {
    let network = edit::network_of(model);
    let Some(schematic) = &mut model.schematic else { return };
    for (name, placement) in network.parts.keys().zip(halfarrow_draw::schematic::placements(schematic, &network)) {
        schematic.parts[name] = placement;
    }
}

/// Whether the automatic layout is quick enough to run within a frame.
pub fn is_small(model: &Model) -> bool {
    model.elements.len() <= 60
}

/// By node, for a model that is no other's component.
pub fn positions(model: &Model) -> Vec<Point> {
    halfarrow_draw::scene::positions(model, &mut Typesetter::default())
}

/// By node: those that are `given`, and automatic ones for the rest.
pub fn placed(model: &Model, wiring: &Arc<Wiring>, given: &[Option<Point>]) -> Vec<Point> {
    lay_out(&plain_diagram(model, wiring), given)
}

/// Also says whether the positions are only a quick stand-in.
fn prompt_positions(model: &Model, wiring: &Arc<Wiring>) -> (Vec<Point>, bool) {
    let given = wiring.given_positions(model);
    match given.iter().copied().collect() {
        Some(complete) => (complete, false),
        None if is_small(model) => (placed(model, wiring, &given), false),
        None => (lay_out_roughly(&plain_diagram(model, wiring), &given), true),
    }
}

fn plain_diagram(model: &Model, wiring: &Arc<Wiring>) -> Diagram {
    Diagram::wired(model, wiring.clone(), &Findings::default(), &mut Typesetter::default())
}
