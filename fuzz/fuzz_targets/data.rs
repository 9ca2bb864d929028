//! Any data file either has an error, or has a finite number or a gap in each row of each column that is read.
#![no_main]

use halfarrow_model::data::{Layout, Sheet};

const MAX_COLUMNS: usize = 4;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for layout in [Layout::Series, Layout::Cases] {
        let Ok(sheet) = Sheet::open("fuzz.csv", bytes, layout, &["x", "k", "m", "R", "C.e"], |_| true) else {
            continue;
        };
        let columns = 0..sheet.names().len().min(MAX_COLUMNS);
        for name in sheet.names().take(MAX_COLUMNS) {
            assert!(sheet.find(name).map_or(true, |column| column < sheet.names().len()));
        }
        let time = sheet.time_column().unwrap_or(0);
        let numbers = Vec::from_iter(columns.clone().filter(|&column| !sheet.is_text(column)));
        let reads = match layout {
            Layout::Cases => vec![(numbers.len(), sheet.read_cases(&numbers))],
            Layout::Series => Vec::from_iter(columns.map(|column| match column % 2 {
                0 => (2, sheet.read_series(&[column, time])),
                _ => (2, sheet.read_history(&[time, column])),
            })),
        };
        for (count, read) in reads {
            let Ok((lines, columns)) = read else { continue };
            assert!(columns.len() == count && lines.is_sorted());
            for column in columns {
                assert_eq!(column.values.len(), lines.len());
                assert!(column.values.iter().flatten().all(|value| value.is_finite()), "{column:?}");
            }
        }
    }
});
