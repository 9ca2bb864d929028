//! The Help menu: the manual, the keys and the version.

mod keys;
mod manual;
mod pages;
mod typesetting;

use egui::{Context, Id, Modal, Ui};
use halfarrow_model::FORMAT_VERSION;

use self::manual::Manual;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Manual,
    Tutorial,
    Functions,
    Keys,
    About,
}

#[derive(Default)]
pub struct Help {
    /// It stays beside the work, so that the tutorial can be followed.
    manual: Manual,
    dialog: Option<Topic>,
}

impl Topic {
    pub const ALL: [Self; 5] = [Self::Manual, Self::Tutorial, Self::Functions, Self::Keys, Self::About];

    pub fn title(self) -> &'static str {
        ["Manual", "Tutorial", "Functions", "Keys and gestures", "About Halfarrow"][self as usize]
    }
}

impl Help {
    pub fn open(&mut self, topic: Topic) {
        match topic {
            Topic::Manual => self.manual.open(pages::CONTENTS),
            Topic::Tutorial => self.manual.open("docs/tutorial.md"),
            Topic::Functions => self.manual.open("docs/functions.md"),
            Topic::Keys | Topic::About => self.dialog = Some(topic),
        }
    }

    pub fn is_modal(&self) -> bool {
        self.dialog.is_some()
    }

    pub fn show(&mut self, context: &Context) {
        self.manual.show(context);
        let Some(topic) = self.dialog else { return };
        let modal = Modal::new(Id::unique(topic.title())).show(context, |ui| {
            ui.heading(topic.title());
            if topic == Topic::Keys {
                keys::show(ui)
            } else {
                about(ui)
            }
            ui.button("Close").clicked()
        });
        self.dialog.take_if(|_| modal.inner || modal.should_close());
    }
}

fn about(ui: &mut Ui) {
    use std::env::consts::{ARCH, OS};
    ui.label(format!("Halfarrow {}, for {OS} on {ARCH}", env!("CARGO_PKG_VERSION")));
    ui.label(format!("It reads model files up to format {FORMAT_VERSION}."));
    ui.label(format!("Licence: {}", env!("CARGO_PKG_LICENSE")));
}

/// Help is written for Ctrl, where a Mac has Cmd.
fn with_own_keys(text: &str) -> String {
    if cfg!(target_os = "macos") { text.replace("Ctrl+", "Cmd+") } else { text.into() }
}
