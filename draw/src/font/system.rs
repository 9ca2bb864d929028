//! The system's fonts for Chinese, Japanese and Korean, which are too large to bundle. Nothing is read until such a
//! character is drawn.

use std::sync::{LazyLock, OnceLock};

use fontdb::{Database, FaceInfo, ID, Style, Weight};
use ttf_parser::Face;

use super::{SystemFont, is_east_asian};

/// The same character has another form in each of these languages. The first is for all others.
const USUAL: [(&[&str], [&str; 3]); 4] = [
    (&[], ["Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei"]),
    (&["ja"], ["Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic"]),
    (&["ko"], ["Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic"]),
    (&["zh-TW", "zh-HK", "zh-Hant"], ["Noto Sans CJK TC", "PingFang TC", "Microsoft JhengHei"]),
];

struct Installed {
    database: Database,
    /// Those with any of the three scripts, the best first. Each is read when it is first needed.
    faces: Vec<(ID, OnceLock<Option<SystemFont>>)>,
}

static INSTALLED: LazyLock<Installed> = LazyLock::new(|| {
    let mut database = Database::new();
    database.load_system_fonts();
    let locale = sys_locale::get_locale().unwrap_or_default();
    let own = USUAL.iter().filter(|(languages, _)| languages.iter().any(|language| locale.starts_with(language)));
    let usual = Vec::from_iter(own.chain(&USUAL).flat_map(|(_, families)| *families));
    let rank = |face: &FaceInfo| {
        let place = usual.iter().position(|usual| face.families.iter().any(|(family, _)| family == usual));
        let look = (face.style != Style::Normal, face.weight.0.abs_diff(Weight::NORMAL.0));
        (place.is_none(), look, place, face.post_script_name.clone())
    };
    let mut faces = Vec::from_iter(database.faces().filter(|face| has_any(&database, face.id, &['一', 'あ', '가'])));
    faces.sort_by_cached_key(|face| rank(face));
    Installed { faces: faces.into_iter().map(|face| (face.id, OnceLock::new())).collect(), database }
});

fn has_any(database: &Database, id: ID, characters: &[char]) -> bool {
    let has = |bytes: &[u8], index| {
        // A font of pictures has glyphs, and no outlines.
        let is_drawn = |face: &Face, character| face.glyph_bounding_box(face.glyph_index(character)?);
        Face::parse(bytes, index).is_ok_and(|face| characters.iter().any(|&it| is_drawn(&face, it).is_some()))
    };
    database.with_face_data(id, has) == Some(true)
}

/// The font that has a Chinese, Japanese or Korean character.
pub fn system_font(character: char) -> Option<&'static SystemFont> {
    let Installed { database, faces } = is_east_asian(character).then(|| &*INSTALLED)?;
    faces.iter().find_map(|(id, font)| {
        if font.get().is_none() && !has_any(database, *id, &[character]) {
            return None;
        }
        let read = || {
            // It is kept for as long as the program runs.
            let (bytes, index) = database.with_face_data(*id, |bytes, index| (&*bytes.to_vec().leak(), index))?;
            let name = database.face(*id)?.post_script_name.clone();
            Some(SystemFont { name, bytes, index, face: Face::parse(bytes, index).ok()? })
        };
        font.get_or_init(read).as_ref().filter(|font| font.face.glyph_index(character).is_some())
    })
}
