//! The CPU time of one frame of the whole editor while part of a graph of 2,000 elements is dragged, up to and
//! including the triangles that go to the graphics card. Run it with `cargo bench -p halfarrow-gui`.

use std::time::{Duration, Instant};

use eframe::App;
use egui::{Context, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, vec2};
use halfarrow_gui::Editor;
use halfarrow_model::{Bond, Element, Kind, Model};

const ELEMENTS: usize = 2000;
const FRAMES: usize = 200;
const PATIENCE: Duration = Duration::from_secs(10);

fn main() {
    println!("{ELEMENTS} elements, {FRAMES} frames at 1920×1080; the aim is under 16 ms");
    println!("{:<14}{:<12}{:>10}{:>10}{:>10}", "dragged", "view", "median", "worst", "drop");
    for (view, zoom_steps) in [("all of it", 0), ("small text", 4), ("close", 10)] {
        for (dragged, selects_all) in [("one junction", false), ("everything", true)] {
            let (mut frames, drop) = measure(zoom_steps, selects_all);
            frames.sort();
            let [median, worst, drop] =
                [frames[FRAMES / 2], frames[FRAMES - 1], drop].map(|time| 1e3 * time.as_secs_f64());
            println!("{dragged:<14}{view:<12}{median:>7.2} ms{worst:>7.2} ms{drop:>7.2} ms");
        }
    }
}

/// An RC ladder, wound into rows so that it fills the canvas.
fn ladder() -> Model {
    const PER_ROW: usize = 70;
    let mut model = Model::default();
    let mut add = |name: String, kind: Kind, at: [f64; 2], from: Option<String>| {
        let value = (!kind.is_junction()).then(|| "1".into());
        model.elements.insert(name.clone(), Element { value, ..Element::new(kind) });
        model.layout.positions.insert(name.clone(), at);
        model.bonds.extend(from.map(|from| Bond::new(from, name)));
    };
    add("j0".into(), Kind::Se, [-130.0, 0.0], None);
    for index in 1..ELEMENTS / 2 {
        let row = (index - 1) / PER_ROW;
        let step = (index - 1) % PER_ROW;
        let [x, y] = [130.0 * if row.is_multiple_of(2) { step } else { PER_ROW - 1 - step } as f64, 240.0 * row as f64];
        let (junction, kind) = if index % 2 == 1 { (Kind::One, Kind::R) } else { (Kind::Zero, Kind::C) };
        add(format!("j{index}"), junction, [x, y], Some(format!("j{}", index - 1)));
        add(format!("{}{index}", kind.name()), kind, [x + 40.0, y - 110.0], Some(format!("j{index}")));
    }
    add("load".into(), Kind::C, [-130.0, 3480.0], Some(format!("j{}", ELEMENTS / 2 - 1)));
    model.simulation.stop = Some("1".into());
    model
}

struct Window {
    context: Context,
    editor: Editor,
}

impl Window {
    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0)));
        let start = Instant::now();
        let input = RawInput { screen_rect, events, ..RawInput::default() };
        let mut output = self.context.run_ui(input, |ui| self.editor.ui(ui, &mut eframe::Frame::_new_kittest()));
        std::hint::black_box(self.context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point));
        output.drop_without_applying_deltas();
        start.elapsed()
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        for pressed in [true, false] {
            self.frame(vec![Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }]);
        }
    }

    fn button(&mut self, pos: Pos2, pressed: bool) -> Duration {
        self.frame(vec![Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        }])
    }
}

/// The frames of a drag, and the slower of the two that end it.
fn measure(zoom_steps: usize, selects_all: bool) -> (Vec<Duration>, Duration) {
    let context = Context::default();
    let mut window = Window { editor: Editor::new(&context, ladder(), None), context };
    // The results of so large a model take a while, and a user would not wait for them either.
    let start = Instant::now();
    while start.elapsed() < PATIENCE
        && (0..3).any(|_| {
            window.frame(vec![]);
            window.editor.is_busy()
        })
    {
        std::thread::sleep(Duration::from_millis(100));
    }
    (0..zoom_steps).for_each(|_| window.press(Modifiers::NONE, Key::Plus));
    let mut places =
        (0..2000_u16).map(f32::from).map(|step| Pos2::new(550.0 + step * 309.0 % 499.0, 200.0 + step * 113.0 % 271.0));
    let start = places.find(|&at| {
        window.frame(vec![Event::PointerMoved(at)]);
        window.editor.link_mut().pointed.as_ref().is_some_and(|name| name.starts_with('j'))
    });
    let start = start.expect("a junction is in view");
    window.button(start, true);
    window.button(start, false);
    if selects_all {
        window.press(Modifiers::COMMAND, Key::A);
    }
    let before = window.editor.model().layout.positions.clone();
    window.button(start, true);
    let along = |frame: usize| start + vec2(10.0, 10.0) + vec2(0.7, 0.2) * frame as f32;
    let frames = (0..FRAMES).map(|frame| window.frame(vec![Event::PointerMoved(along(frame))])).collect();
    let drop = window.button(along(FRAMES), false).max(window.frame(vec![]));
    let after = window.editor.model();
    let moved = after.layout.positions.iter().filter(|(name, at)| before[*name] != **at).count();
    // One that is let go on another is bonded to it instead.
    assert_eq!(moved + after.bonds.len() - (ELEMENTS - 1), if selects_all { ELEMENTS } else { 1 });
    (frames, drop)
}
