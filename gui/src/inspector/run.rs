//! The settings of a run.

use egui::Ui;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::{Simulation, Tolerance, Value};
use halfarrow_sim::{Settings, Solver};

use super::form::{Form, section, text_of, typed, word_choice};
use super::names::Scope;
use super::table::{GAP, remove_button, value_width};
use crate::field::Field;

/// The editor has no flag that could make up for a setting.
pub(super) fn faults(simulation: &Simulation) -> Vec<Diagnostic> {
    Settings::from_model(simulation).map_or_else(
        |faults| faults,
        |settings| {
            let lacks_step = settings.solver.fixed_order().is_some() && settings.step.is_none();
            let fault = || Diagnostic::error(Code::Syntax, format!("`{}` needs a step", settings.solver.name()));
            lacks_step.then(|| fault().at(["simulation", "step"])).into_iter().collect()
        },
    )
}

impl Form<'_> {
    pub(super) fn run_settings(&mut self, ui: &mut Ui) {
        let mut run = self.model.simulation.clone();
        let usual = Settings::default();
        let tip = "Left empty, the run goes on until the model has settled or repeats itself.";
        self.setting(ui, ["Stop time", "stop", "automatic", tip], Some("s"), &mut run.stop);

        let path = ["simulation", "points"];
        let points = run.points.map(|points| points.to_string()).unwrap_or_default();
        let field = Field::new(ui, "Points", &points).hint(usual.points.to_string());
        let field = field.tip("How many times are recorded. It does not change the accuracy.");
        if let Some(text) = self.row(ui, "Points", &path, Scope::Text, field) {
            match text.parse::<f64>().ok().filter(|&count| count >= 2.0 && count.fract() == 0.0) {
                None if !text.is_empty() => {
                    _ = self.attempt(&path, &text, |_| Err("Give a whole number, 2 or more.".into()))
                }
                count => run.points = count.map(|count| count as u64),
            }
        }

        let label = ("From", "The initial values, or the steady state with the inputs as they are before t = 0.");
        run.from = word_choice(ui, label, run.from.as_deref(), Simulation::STARTS).or(run.from);
        let label = ("Solver", "auto changes method when the model turns stiff. The last four take a fixed step.");
        run.solver = word_choice(ui, label, run.solver.as_deref(), Simulation::SOLVERS).or(run.solver);
        if run.step.is_some()
            || run.solver.as_deref().and_then(Solver::from_name).and_then(Solver::fixed_order).is_some()
        {
            self.setting(
                ui,
                ["Step", "step", "e.g. 1 ms", "The step of a fixed-step solver."],
                Some("s"),
                &mut run.step,
            );
        }

        ui.separator();
        section(ui, "Tolerances", |_| {});
        let hint = format!("{:e}", usual.rtol);
        let tip = "The error allowed in a step, as a fraction of each state.";
        self.setting(ui, ["Relative", "rtol", &hint, tip], None, &mut run.rtol);
        self.absolute_tolerance(ui, &mut run.atol);
        ui.separator();
        section(ui, "Outputs", |_| {});
        self.outputs(ui, &mut run.outputs);
        if run != self.model.simulation {
            self.document.edit(|model| model.simulation = run);
        }
    }

    fn setting(
        &mut self,
        ui: &mut Ui,
        [title, key, hint, tip]: [&str; 4],
        unit: Option<&str>,
        value: &mut Option<Value>,
    ) {
        let field = Field::new(ui, title, text_of(value.as_ref())).hint(hint).tip(tip).unit(unit.map(Into::into));
        if let Some(text) = self.row(ui, title, &["simulation", key], Scope::Text, field) {
            *value = typed(text);
        }
    }

    /// The file has one for all states or a list by state, so typing either clears the other.
    fn absolute_tolerance(&mut self, ui: &mut Ui, tolerance: &mut Option<Tolerance>) {
        let (all, by_state) = match tolerance.clone() {
            Some(Tolerance::All(value)) => (Some(value), Default::default()),
            Some(Tolerance::ByState(values)) => (None, values),
            None => Default::default(),
        };
        let mut new_all = all.clone();
        let mut new_by_state = by_state.clone();
        let hint = if by_state.is_empty() { "from each state's change" } else { "by state, below" };
        self.setting(
            ui,
            ["Absolute", "atol", hint, "One for all states. Or give them by state, below."],
            None,
            &mut new_all,
        );
        self.pairs(ui, &["simulation", "atol"], "Tolerance", Scope::Text, &mut new_by_state);
        if new_all != all {
            *tolerance = new_all.map(Tolerance::All);
        } else if new_by_state != by_state {
            *tolerance = (!new_by_state.is_empty()).then_some(Tolerance::ByState(new_by_state));
        }
    }

    fn outputs(&mut self, ui: &mut Ui, outputs: &mut Vec<String>) {
        let count = outputs.len();
        outputs.push(String::new());
        for (index, output) in outputs.iter_mut().enumerate() {
            let place = index.to_string();
            let title = format!("Output {}", index + 1);
            let path = ["simulation", "outputs", &place];
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = GAP;
                let field =
                    Field::new(ui, &title, output).hint("a variable or expression to record").width(value_width(ui));
                if let Some(text) = self.field(ui, &path, Scope::Anything, field) {
                    *output = text;
                }
                if index < count && remove_button(ui, &title.to_lowercase()) {
                    output.clear();
                }
            });
            self.faults_at(ui, &path);
        }
        outputs.retain(|output| !output.is_empty());
    }
}
