use std::path::{Path, PathBuf};
use std::time::Duration;

use egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Role, pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use halfarrow_gui::Editor;
use halfarrow_model::{Model, examples, parse_model};

pub struct User {
    pub window: Harness<'static, Editor>,
    /// How many keys and buttons have been pressed.
    pub gestures: usize,
}

/// A place on the canvas, by column and row.
pub fn spot(column: u8, row: u8) -> Pos2 {
    pos2(220.0 + 160.0 * f32::from(column), 90.0 + 120.0 * f32::from(row))
}

impl User {
    pub fn with(model: Model, path: Option<PathBuf>) -> Self {
        let builder = Harness::builder().with_size([1366.0, 768.0]).with_step_dt(0.05).with_max_steps(200);
        let window = builder.build_eframe(|setup| {
            // What is seen must not depend on the speed of the machine.
            Editor::limit_unasked_work(&setup.egui_ctx, Duration::MAX);
            Editor::new(&setup.egui_ctx, model, path)
        });
        let mut user = Self { gestures: 0, window };
        user.wait();
        // The graph has the whole canvas, unless a test asks for the schematic.
        if user.model().schematic.as_ref().is_some_and(|schematic| schematic.has_own_graph) {
            user.click("View: Graph");
            user.gestures = 0;
        }
        user
    }

    /// As the program starts, with preferences and unsaved work kept in `folder`. With no file it has its start page.
    pub fn at_home(folder: &Path, file: Option<&Path>) -> Self {
        let mut user = Self::with(file.map(on_disk).unwrap_or_default(), file.map(Path::to_owned));
        let context = user.window.ctx.clone();
        user.window.state_mut().remember_in(&context, folder);
        if file.is_none() {
            user.window.state_mut().show_start_page();
        }
        user.wait();
        user
    }

    pub fn with_empty_canvas() -> Self {
        Self::with(Model::default(), None)
    }

    pub fn with_example(name: &str) -> Self {
        Self::with_text(examples::find(name).unwrap().text)
    }

    pub fn with_text(text: &str) -> Self {
        Self::with(parse_model(text).0.unwrap(), None)
    }

    pub fn model(&self) -> &Model {
        self.window.state().model()
    }

    /// Until the work is done and the window asks for no more frames.
    pub fn wait(&mut self) {
        for _ in 0..30_000 {
            self.window.step();
            if !self.window.state().is_busy() && self.window.run_ok().is_some() && !self.window.state().is_busy() {
                return;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        panic!("the window never came to rest");
    }

    /// For what another thread or program brings about.
    #[track_caller]
    pub fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..1000 {
            self.wait();
            if is_done(self) {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("it never happened, and the window shows {:#?}", self.texts());
    }

    pub fn point_at(&mut self, at: Pos2) {
        self.window.hover_at(at);
        self.window.run_steps(2);
    }

    pub fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    pub fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.gestures += 1;
        self.window.key_press_modifiers(modifiers, key);
        self.wait();
    }

    pub fn write(&mut self, text: &str) {
        self.window.event(Event::Text(text.into()));
        self.wait();
    }

    pub fn button(&mut self, pos: Pos2, pressed: bool) {
        self.gestures += usize::from(pressed);
        self.window.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.window.step();
    }

    pub fn click_at(&mut self, at: Pos2) {
        self.point_at(at);
        self.button(at, true);
        self.button(at, false);
        self.wait();
        // Long enough that the next click is not a double one.
        self.window.run_steps(8);
    }

    pub fn click(&mut self, label: &str) {
        self.click_at(self.place_of(label));
    }

    /// Clicks a path of entries in a menu that stays open, and closes it.
    pub fn set_options(&mut self, menu: &str, entries: &[&str]) {
        [menu].iter().chain(entries).for_each(|label| self.click(label));
        self.press(Key::Escape);
    }

    pub fn start_dragging(&mut self, from: Pos2, to: Pos2) {
        self.point_at(from);
        self.button(from, true);
        (1..=4_u8).for_each(|step| self.point_at(from.lerp(to, f32::from(step) / 4.0)));
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.start_dragging(from, to);
        self.button(to, false);
        self.wait();
    }

    pub fn place(&mut self, key: Key, at: Pos2) {
        self.point_at(at);
        self.press(key);
    }

    /// Types a name, and a value unless it is empty, for the element at a place.
    pub fn name(&mut self, at: Pos2, name: &str, value: &str) {
        self.point_at(at);
        self.press(Key::Enter);
        self.write(name);
        if !value.is_empty() {
            self.press(Key::Tab);
            self.write(value);
        }
        self.press(Key::Enter);
    }

    pub fn field<'a>(&'a self, label: &'a str) -> egui_kittest::Node<'a> {
        let is_field = |role| matches!(role, Role::TextInput | Role::MultilineTextInput);
        let found = self.window.query_all_by_label(label).find(|node| is_field(node.accesskit_node().role()));
        found.unwrap_or_else(|| panic!("no field is labelled {label:?} among {:#?}", self.texts()))
    }

    /// Replaces the text of a field, and leaves the keyboard in it.
    pub fn start_filling(&mut self, label: &str, text: &str) {
        self.field(label).scroll_to_me();
        self.wait();
        self.click_at(self.field(label).rect().center());
        self.press_with(Modifiers::COMMAND, Key::A);
        self.write(text);
    }

    pub fn fill(&mut self, label: &str, text: &str) {
        self.start_filling(label, text);
        self.press(Key::Enter);
    }

    /// What a menu's entry puts on the clipboard.
    pub fn copy(&mut self, entry: &str) -> String {
        let at = self.place_of(entry);
        self.point_at(at);
        self.button(at, true);
        self.button(at, false);
        let commands = self.window.output().platform_output.commands.clone();
        self.wait();
        let copied = |command| if let OutputCommand::CopyText(text) = command { Some(text) } else { None };
        commands.into_iter().find_map(copied).unwrap()
    }

    pub fn undo(&mut self) {
        self.press_with(Modifiers::COMMAND, Key::Z);
    }

    /// The middle of the last thing with this label, which is the one in front.
    pub fn place_of(&self, label: &str) -> Pos2 {
        let found = self.window.query_all_by_label(label).last();
        found.unwrap_or_else(|| panic!("nothing is labelled {label:?} among {:#?}", self.texts())).rect().center()
    }

    /// Everything that a screen reader would say.
    pub fn texts(&self) -> Vec<String> {
        let nodes = self.window.query_all_by(|node| node.role() != Role::TextRun);
        nodes.flat_map(|node| [node.accesskit_node().label(), node.value()]).flatten().collect()
    }

    pub fn can_see(&self, text: &str) -> bool {
        self.texts().iter().any(|shown| shown.contains(text))
    }

    /// That one of the texts is just this.
    #[track_caller]
    pub fn must_see(&self, text: &str) {
        let texts = self.texts();
        assert!(texts.iter().any(|shown| shown == text), "{text:?} is not among {texts:#?}");
    }

    /// The texts that come next after this one, such as the cells of a table, which go by columns.
    #[track_caller]
    pub fn texts_after<const N: usize>(&self, text: &str) -> [String; N] {
        self.must_see(text);
        let mut later = self.texts().into_iter().skip_while(|shown| shown != text).skip(1);
        std::array::from_fn(|_| later.next().unwrap_or_default())
    }

    /// The first text that contains this.
    #[track_caller]
    pub fn read(&self, text: &str) -> String {
        let texts = self.texts();
        let found = texts.iter().find(|shown| shown.contains(text));
        found.unwrap_or_else(|| panic!("{text:?} is not among {texts:#?}")).clone()
    }
}

pub fn on_disk(path: &Path) -> Model {
    parse_model(&std::fs::read_to_string(path).unwrap()).0.unwrap()
}
