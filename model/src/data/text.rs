//! From bytes to text, for every kind of file.

use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};

/// Reads UTF-8, UTF-16 with its byte-order mark, and the Windows-1252 of spreadsheets and LTspice. The library follows
/// a mark and takes it off, so the encoding that is named here holds only for a file with none.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or(WINDOWS_1252, |_| UTF_8).decode(bytes).0
}

#[test]
fn every_encoding_gives_the_same_text() {
    let text = "1µ, 20 °C";
    let wide = |order: fn(u16) -> [u8; 2]| Vec::from_iter("\u{feff}1µ, 20 °C".encode_utf16().flat_map(order));
    let marked = "\u{feff}1µ, 20 °C".as_bytes();
    for bytes in [text.as_bytes(), marked, b"1\xb5, 20 \xb0C", &wide(u16::to_le_bytes), &wide(u16::to_be_bytes)] {
        assert_eq!(decode(bytes), text);
    }
}
