use egui::{Event, Key, Modifiers, Pos2};
use egui_kittest::kittest::Queryable;
use halfarrow_model::{parse_model, write_model};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::user::{User, spot};

/// Something that is drawn, or a place on the canvas.
#[derive(Clone, Debug)]
enum Target {
    Part(Index),
    Place(u8, u8),
}

#[derive(Clone, Debug)]
enum Gesture {
    Key(Key, Target),
    Command(Key),
    Click(Target),
    Drag(Target, Target, Modifiers, Key),
    Name(Target, &'static str, &'static str),
    Note(Target, &'static str),
    CopyAndPaste(bool, Target),
}

fn gesture() -> impl Strategy<Value = Gesture> {
    use Key::*;
    let target = || prop_oneof![3 => any::<Index>().prop_map(Target::Part), 1 => (0..5_u8, 0..3_u8).prop_map(|(x, y)| Target::Place(x, y))];
    let element = || select(vec![Num0, Num1, E, F, R, C, I, T, G, H, M]);
    let texts = || select(vec!["x", "ω_1", "J", "2 kg", "say \"so\" \\ é", "1/(", "0.10"]);
    let modifiers = select(vec![Modifiers::NONE, Modifiers::SHIFT]);
    prop_oneof![
        3 => (element(), target()).prop_map(|(key, at)| Gesture::Key(key, at)),
        3 => (select(vec![X, Delete, A, O, ArrowLeft, ArrowDown]), target()).prop_map(|(key, at)| Gesture::Key(key, at)),
        3 => select(vec![A, D, G, J, L, Z, Y]).prop_map(Gesture::Command),
        2 => target().prop_map(Gesture::Click),
        5 => (target(), target(), modifiers, element()).prop_map(|(from, to, held, key)| Gesture::Drag(from, to, held, key)),
        2 => (target(), texts(), texts()).prop_map(|(at, name, value)| Gesture::Name(at, name, value)),
        1 => (target(), texts()).prop_map(|(at, text)| Gesture::Note(at, text)),
        1 => (any::<bool>(), target()).prop_map(|(cuts, at)| Gesture::CopyAndPaste(cuts, at)),
    ]
}

fn place(user: &User, target: &Target) -> Pos2 {
    let canvas = user.window.get_by_label("Canvas").rect().shrink(30.0);
    let centres = user.window.query_all_by_role(egui::Role::GraphicsSymbol).map(|node| node.rect().center());
    let parts: Vec<Pos2> = centres.filter(|&centre| canvas.contains(centre)).collect();
    match target {
        Target::Part(index) if !parts.is_empty() => *index.get(&parts),
        Target::Part(_) => canvas.center(),
        Target::Place(column, row) => canvas.clamp(spot(*column, *row)),
    }
}

fn make(user: &mut User, gesture: &Gesture) {
    match gesture {
        Gesture::Key(key, at) => user.place(*key, place(user, at)),
        Gesture::Command(key) => user.press_with(Modifiers::COMMAND, *key),
        Gesture::Click(at) => user.click_at(place(user, at)),
        Gesture::Drag(from, to, held, key) => {
            user.drag_with(*held, place(user, from), place(user, to));
            if user.can_see("Add: ") {
                user.press(*key);
            }
        }
        Gesture::Name(at, name, value) => {
            user.name(place(user, at), name, value);
            user.press(Key::Escape);
        }
        Gesture::Note(at, text) => {
            user.place(Key::N, place(user, at));
            user.write(text);
            user.press(Key::Enter);
        }
        Gesture::CopyAndPaste(cuts, at) => {
            if let Some(text) = user.clip(if *cuts { Event::Cut } else { Event::Copy }) {
                user.paste(&text, place(user, at));
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, max_shrink_iters: 24, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_edits_undo_to_the_first_file_and_survive_saving_and_opening(
        example in select(vec!["dc-motor", "geared-inertias", "wheatstone-bridge", "mass-spring-damper", "geared-drive"]),
        gestures in prop::collection::vec(gesture(), 4..14),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.bg.json");
        let first = write_model(&parse_model(halfarrow_model::examples::find(example).unwrap().text).0.unwrap());
        std::fs::write(&path, &first).unwrap();
        let mut user = User::with(parse_model(&first).0.unwrap(), Some(path.clone()));
        let save = |user: &mut User| {
            user.press_with(Modifiers::COMMAND, Key::S);
            std::fs::read_to_string(&path).unwrap()
        };
        for gesture in &gestures {
            make(&mut user, gesture);
            let text = save(&mut user);
            let opened = parse_model(&text).0;
            prop_assert_eq!(opened.as_ref(), Some(user.model()));
            prop_assert_eq!(write_model(&opened.unwrap()), text);
        }
        let (last, mut steps) = (save(&mut user), 0);
        // No gesture here makes more than two steps.
        for _ in 0..2 * gestures.len() {
            let before = write_model(user.model());
            user.undo();
            if write_model(user.model()) == before {
                break;
            }
            steps += 1;
        }
        prop_assert_eq!(save(&mut user), first);
        (0..steps).for_each(|_| user.press_with(Modifiers::COMMAND, Key::Y));
        prop_assert_eq!(save(&mut user), last);
    }
}
