//! Fonts, colours and spacing.

use std::sync::Arc;

use egui::epaint::text::{FallbackRequest, FontInsert, FontPriority, InsertFontFamily};
use egui::{Color32, FontData, FontDefinitions, FontFamily, FontId, RichText, TextStyle, Ui, vec2};
use halfarrow_draw::ink::{Flag, Ink, Theme};
use halfarrow_draw::{font, math};

const REGULAR: &str = "Inter";
const STRONG: &str = "Inter SemiBold";

/// Takes effect from the next frame, so it is called before the first.
pub fn install(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    let mut add = |name: &str, data: FontData| fonts.font_data.insert(name.to_owned(), Arc::new(data));
    add(REGULAR, FontData::from_static(font::REGULAR));
    add(STRONG, FontData::from_static(font::STRONG));
    let mut named = vec![STRONG];
    for (name, bytes) in math::fonts() {
        add(name, FontData::from_owned(bytes));
        named.push(name);
    }
    fonts.families.entry(FontFamily::Monospace).or_default().push(REGULAR.to_owned());
    let text = fonts.families.entry(FontFamily::Proportional).or_default();
    text.insert(0, REGULAR.to_owned());
    let fallbacks = text.clone();
    for name in named {
        fonts
            .families
            .insert(FontFamily::Name(name.into()), [name.to_owned()].into_iter().chain(fallbacks.clone()).collect());
    }
    context.set_fonts(fonts);
    context.add_font_provider(Arc::new(|request: &FallbackRequest<'_>| {
        let font = font::system_font(request.cluster.chars().next()?)?;
        let data = FontData { index: font.index, ..FontData::from_static(font.bytes) };
        let family = InsertFontFamily { family: request.family.clone(), priority: FontPriority::Lowest };
        Some(FontInsert::new(&font.name, data, vec![family]))
    }));

    context.options_mut(|options| {
        options.fallback_theme = egui::Theme::Light;
        // A field must hand over its text before a drag elsewhere changes the selection.
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses;
    });
    context.all_styles_mut(|style| {
        style.text_styles.insert(TextStyle::Body, FontId::proportional(13.0));
        style.text_styles.insert(TextStyle::Button, FontId::proportional(13.0));
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.5));
        style.text_styles.insert(TextStyle::Heading, FontId::new(16.0, strong_family()));
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.button_padding = vec2(7.0, 3.0);
        style.spacing.interact_size.y = 22.0;
        // A bar that is always there shows that there is more to see.
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        let visuals = &mut style.visuals;
        let theme = if visuals.dark_mode { Theme::Dark } else { Theme::Light };
        visuals.widgets.noninteractive.fg_stroke.color = colour_in(Ink::Bond(None), theme);
        visuals.widgets.inactive.fg_stroke.color = colour_in(Ink::Bond(None), theme);
        visuals.weak_text_color = Some(colour_in(Ink::Caption, theme));
        visuals.error_fg_color = colour_in(Ink::Flag(Flag::Error), theme);
        visuals.warn_fg_color =
            if theme == Theme::Dark { Color32::from_rgb(255, 179, 71) } else { Color32::from_rgb(184, 98, 0) };
        visuals.widgets.inactive.bg_stroke = visuals.widgets.noninteractive.bg_stroke;
        // A blinking caret would redraw an idle window.
        visuals.text_cursor.blink = false;
        if theme == Theme::Light {
            visuals.panel_fill = Color32::from_rgb(245, 246, 248);
            visuals.widgets.noninteractive.bg_stroke.color = Color32::from_rgb(215, 219, 226);
            visuals.widgets.inactive.bg_stroke.color = Color32::from_rgb(205, 210, 218);
            visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(252, 252, 253);
            visuals.widgets.inactive.bg_fill = Color32::from_rgb(215, 219, 226);
            visuals.selection.bg_fill = Color32::from_rgb(198, 222, 252);
        } else {
            visuals.panel_fill = Color32::from_rgb(32, 35, 41);
            visuals.extreme_bg_color = Color32::from_rgb(21, 23, 28);
            visuals.window_fill = Color32::from_rgb(38, 42, 49);
            visuals.widgets.noninteractive.bg_stroke.color = Color32::from_rgb(58, 63, 73);
            visuals.widgets.inactive.bg_stroke.color = Color32::from_rgb(70, 76, 88);
            visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(48, 53, 62);
            visuals.widgets.inactive.bg_fill = Color32::from_rgb(66, 72, 84);
            visuals.selection.bg_fill = Color32::from_rgb(36, 82, 138);
        }
    });
}

pub fn colour(ui: &Ui, ink: Ink) -> Color32 {
    colour_in(ink, of(ui))
}

pub fn of(ui: &Ui) -> Theme {
    if ui.visuals().dark_mode { Theme::Dark } else { Theme::Light }
}

fn colour_in(ink: Ink, theme: Theme) -> Color32 {
    let [red, green, blue] = ink.colour(theme);
    Color32::from_rgb(red, green, blue)
}

/// For what is selected or pointed at.
pub fn accent(ui: &Ui) -> Color32 {
    if ui.visuals().dark_mode { Color32::from_rgb(108, 178, 255) } else { Color32::from_rgb(11, 98, 196) }
}

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).family(strong_family())
}

pub fn strong_family() -> FontFamily {
    FontFamily::Name(STRONG.into())
}
