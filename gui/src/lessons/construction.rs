//! From the schematic to its bond graph, one step at a time. The two stand side by side in place of the canvas.

use egui::{Panel, Ui};
use halfarrow_draw::diagram::{Diagram, Findings};
use halfarrow_draw::layout::lay_out;
use halfarrow_draw::math::Typesetter;
use halfarrow_draw::scene::{Item, Owner, Scene, Shape, draw};
use halfarrow_draw::schematic::{draw_schematic, positions};
use halfarrow_model::Model;
use halfarrow_model::schematic::{Network, Schematic};
use halfarrow_workbench::teaching::{ConstructionStep, construction_steps};
use indexmap::IndexMap;
use kurbo::{Point, Rect};

use super::figure;
use super::stepper::{Stepper, say};
use crate::analyser::Checked;
use crate::document::Revision;
use crate::task::Task;

/// Each step is a whole graph, and no one follows more than these give.
const MAX_PARTS: usize = 60;
const PROCEDURE: &str = "Draw a junction for each node, put the elements between them, choose the directions of power, \
    remove the reference, and simplify.";

#[derive(Default)]
pub struct Construction {
    stepper: Stepper,
    pub task: Task<Revision, Lesson>,
}

pub struct Lesson {
    schematic: Scene,
    steps: Vec<Slide>,
}

struct Slide {
    title: String,
    text: String,
    scene: Scene,
    view: Rect,
    lit: Vec<Rect>,
}

impl Construction {
    /// Returns whether the next lesson is asked for.
    pub fn show(&mut self, ui: &mut Ui, checked: &Checked) -> bool {
        let model = checked.model.clone();
        let obstacle = match &model.schematic {
            None => Some("This lesson starts from a schematic. Open an example that has one, or draw your own."),
            Some(schematic) if schematic.parts.len() > MAX_PARTS => {
                Some("The schematic has too many parts to step through.")
            }
            Some(_) if !model.schematic_faults().is_empty() => {
                Some("The schematic is not whole yet. Close this panel to see what it lacks.")
            }
            Some(_) => None,
        };
        if let Some(obstacle) = obstacle {
            self.task = Task::default();
            ui.weak(obstacle);
            return false;
        }
        self.task.ask(ui.ctx(), checked.revision, move |_| Lesson::of(&model));
        let Some(lesson) = self.task.current() else { return false };
        ui.horizontal(|ui| self.stepper.buttons(ui, lesson.steps.len()));
        self.stepper.history(ui, |step| &lesson.steps[step].title);
        let mut goes_on = false;
        crate::widgets::scrolled(ui, |ui| {
            ui.add_space(6.0);
            say(ui, lesson.steps[..self.stepper.taken].last().map_or(PROCEDURE, |step| &step.text));
            if self.stepper.taken == lesson.steps.len() {
                ui.weak("No rule applies any more, so this is the bond graph.");
                goes_on = ui.button("Go on to causality").clicked();
            }
        });
        goes_on
    }

    /// Returns whether it has anything to show.
    pub fn show_stage(&self, ui: &mut Ui) -> bool {
        let Some(lesson) = self.task.answer() else { return false };
        let panel = Panel::left("lesson's schematic").frame(egui::Frame::NONE).resizable(false);
        panel.exact_size(0.38 * ui.available_width()).show(ui, |ui| {
            figure::show(ui, "The schematic", &lesson.schematic, lesson.schematic.bounds().unwrap_or_default(), &[]);
        });
        let step = self.stepper.taken.checked_sub(1).and_then(|step| lesson.steps.get(step));
        egui::CentralPanel::no_frame().show(ui, |ui| match step {
            Some(step) => {
                figure::show(ui, &format!("The graph so far: {}", step.title), &step.scene, step.view, &step.lit)
            }
            None => figure::show(ui, "The graph so far", &Scene::default(), Rect::ZERO, &[]),
        });
        true
    }
}

impl Lesson {
    fn of(model: &Model) -> Self {
        let Some(schematic) = &model.schematic else { return Self { schematic: Scene::default(), steps: Vec::new() } };
        let typesetter = &mut Typesetter::default();
        let steps = construction_steps(model, schematic);
        let mut diagram = |step: &ConstructionStep| {
            // The graph alone: signals come after it.
            let Model { elements, bonds, parameters, components, files, .. } = step.model.clone();
            let bare = Model { elements, bonds, parameters, components, files, ..Model::default() };
            let mut diagram = Diagram::new(&bare, &Findings::default(), typesetter);
            diagram.nodes.iter_mut().filter(|node| !node.kind.is_junction()).for_each(|node| node.caption.clear());
            diagram
        };
        let placed = |diagram: &Diagram| -> IndexMap<String, Point> {
            let keys = diagram.wiring.nodes.iter().map(|node| node.key.clone());
            keys.zip(lay_out(diagram, &vec![None; diagram.wiring.nodes.len()])).collect()
        };
        // Things stay where they are from step to step, so that each change can be followed.
        let whole = diagram(&steps[1]);
        let mut places = placed(&whole);
        let whole = draw(&whole, &Vec::from_iter(places.values().copied()));
        let (mut view, mut allowed) = (whole.bounds().unwrap_or_default(), crossings(&whole));
        let slide = |(index, step): (usize, &ConstructionStep)| {
            let diagram = diagram(step);
            let at = |places: &IndexMap<String, Point>| {
                diagram.wiring.nodes.iter().map(|node| places.get(&node.key).copied()).collect::<Option<Vec<_>>>()
            };
            let kept = at(&places).map(|positions| draw(&diagram, &positions));
            let mut scene = kept
                .filter(|scene| {
                    !step.has_directions
                        || (index + 1 < steps.len() && is_clear(&diagram, scene) && crossings(scene) <= allowed)
                })
                .unwrap_or_else(|| {
                    places = placed(&diagram);
                    let scene = draw(&diagram, &Vec::from_iter(places.values().copied()));
                    (view, allowed) = (scene.bounds().unwrap_or_default(), crossings(&scene));
                    scene
                });
            if !step.has_directions {
                without_half_arrows(&mut scene);
            }
            let lit = diagram.nodes.iter().zip(&scene.boxes).filter(|(node, _)| step.lit.contains(&node.name));
            Slide {
                title: step.title.clone(),
                text: step.text.clone(),
                lit: lit.map(|pair| pair.1.inflate(0.0, -2.0)).collect(),
                // A junction's name moves as its bonds do.
                view: scene.bounds().map_or(view, |bounds| bounds.union(view)),
                scene,
            }
        };
        Self { schematic: with_node_names(model, schematic), steps: steps.iter().enumerate().map(slide).collect() }
    }
}

/// The steps speak of every node by its name.
fn with_node_names(model: &Model, schematic: &Schematic) -> Scene {
    let mut network = Network::new(model, schematic);
    network.nodes.iter_mut().for_each(|node| node.is_named = true);
    draw_schematic(model, schematic, &network, &positions(schematic, &network)).scene
}

/// Whether no bond runs through a label other than its own two.
fn is_clear(diagram: &Diagram, scene: &Scene) -> bool {
    diagram.links.iter().zip(&scene.courses).all(|(link, course)| {
        let along =
            course.windows(2).flat_map(|pair| (0..=40).map(|step| pair[0].lerp(pair[1], f64::from(step) / 40.0)));
        let others = || scene.boxes.iter().enumerate().filter(|(node, _)| ![link.from, link.to].contains(node));
        !{ along }.any(|point| others().any(|(_, label)| label.inflate(4.0, 4.0).contains(point)))
    })
}

fn crossings(scene: &Scene) -> usize {
    let stretches = Vec::from_iter(scene.courses.iter().flat_map(|course| course.windows(2)));
    let parts = |line: &[Point], ends: &[Point]| {
        let side = |end: Point| (line[1] - line[0]).cross(end - line[0]);
        side(ends[0]) * side(ends[1]) < 0.0
    };
    let pairs = stretches.iter().enumerate().flat_map(|(index, a)| stretches[..index].iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| parts(a, b) && parts(b, a)).count()
}

fn without_half_arrows(scene: &mut Scene) {
    let mut is_drawn = vec![false; scene.courses.len()];
    scene.items.retain_mut(|Item { owner, shape, .. }| match (*owner, shape) {
        (Owner::Link(link), Shape::Line { points, .. }) => {
            points.clone_from(&scene.courses[link]);
            !std::mem::replace(&mut is_drawn[link], true)
        }
        (owner, _) => !matches!(owner, Owner::Link(_)),
    });
}
