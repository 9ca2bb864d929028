//! Clock times, dates and Unix times, as seconds from the earliest row.

use chrono::{Datelike, FixedOffset, NaiveDate};

use super::title::is_among;

/// The row at fault, and what is wrong with it, to follow "which".
pub type Unclear = (usize, &'static str);

/// All are tried on a column, and those that read it must agree. `%B` takes a month's short name too.
const DATES: [&str; 12] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
];
const DAY: f64 = 86_400.0;

/// Whole seconds and their fraction, apart so that a late date costs no digits.
#[derive(Clone, Copy, Default)]
struct Instant(i64, f64);

struct Stamp<'a> {
    date: &'a str,
    /// In UTC, if it has a zone.
    time: Instant,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Hours,
    /// `02:59.7`, which starts again each hour.
    Minutes,
    /// `14:02`, which is read as hours and minutes, but could be minutes and seconds.
    Pair,
}

pub fn is_stamp(cell: &str) -> bool {
    let has_date = |stamp: Stamp| stamp.date.is_empty() || DATES.iter().any(|form| day(stamp.date, form).is_some());
    (4..64).contains(&cell.len()) && Stamp::split(cell).is_some_and(has_date)
}

/// Whether it is a date with no time of day.
pub fn is_date(cell: &str) -> bool {
    !cell.contains(':') && is_stamp(cell)
}

/// `title` may say how to read them, as `mm:ss` or `dd/mm/yyyy` do.
pub fn elapsed(cells: &[&str], title: &str) -> Result<Vec<f64>, Unclear> {
    const UNLIKE: &str = "is not a time like those above it";
    let stamps = cells.iter().enumerate().map(|(row, cell)| Stamp::split(cell).ok_or((row, UNLIKE)));
    let stamps = stamps.collect::<Result<Vec<_>, _>>()?;
    let title = title.to_lowercase();
    let Some(first) = stamps.first() else { return Ok(Vec::new()) };
    if let Some(row) = stamps.iter().position(|stamp| stamp.date.is_empty() != first.date.is_empty()) {
        return Err((row, UNLIKE));
    }
    if first.date.is_empty() {
        return times_of_day(&stamps, &title);
    }
    let is_ruled_out = |form: &str| match (title.find("dd"), title.find("mm")) {
        (Some(day), Some(month)) => !form.contains('B') && (day < month) != (form.find("%d") < form.find("%m")),
        _ => false,
    };
    let mut furthest = 0;
    let read = |form: &&str| {
        let mut last = ("", 0);
        let instants = stamps.iter().enumerate().map(|(row, stamp)| {
            furthest = furthest.max(row);
            if stamp.date != last.0 {
                last = (stamp.date, day(stamp.date, form)?);
            }
            Some(Instant(last.1 * 86_400 + stamp.time.0, stamp.time.1))
        });
        Some(from_earliest(&instants.collect::<Option<Vec<_>>>()?))
    };
    let mut readings = Vec::from_iter(DATES.iter().filter(|form| !is_ruled_out(form)).filter_map(read));
    let is_ordered = |times: &Vec<f64>| times.is_sorted() || times.iter().rev().is_sorted();
    if readings.iter().any(is_ordered) {
        readings.retain(is_ordered);
    }
    let times = readings.pop().ok_or((furthest, UNLIKE))?;
    match readings.iter().find_map(|other| (0..times.len()).find(|&row| other[row] != times[row])) {
        Some(row) => Err((row, "may have its day or its month first")),
        None => Ok(times),
    }
}

/// Times with no date, which start again at midnight.
fn times_of_day(stamps: &[Stamp], title: &str) -> Result<Vec<f64>, Unclear> {
    let has = |shape| stamps.iter().any(|stamp| stamp.shape == shape);
    let is_minutes =
        has(Shape::Minutes) || (title.contains("m:s") || title.contains("min:s")) && !title.contains("h:m");
    if !is_minutes && !has(Shape::Hours) && !title.contains("h:m") {
        return Err((0, "may be hours and minutes, or minutes and seconds"));
    }
    let instant = |stamp: &Stamp| match stamp.shape {
        Shape::Pair if is_minutes => Instant(stamp.time.0 / 60, 0.0),
        _ => stamp.time,
    };
    let mut times = from_earliest(&Vec::from_iter(stamps.iter().map(instant)));
    let period = if is_minutes && !has(Shape::Hours) { 3600.0 } else { DAY };
    // Each step is taken the short way round the dial. Most of them show which way the file runs.
    let turns = Vec::from_iter(times.windows(2).map(|pair| (-(pair[1] - pair[0]) / period).round()));
    let steps = times.windows(2).zip(&turns).map(|(pair, turn)| pair[1] - pair[0] + turn * period);
    let direction = steps.filter(|&step| step != 0.0).map(f64::signum).sum::<f64>().signum();
    if !times.is_sorted() && times.iter().all(|&time| time < period) {
        let mut added = 0.0;
        let instants = stamps.iter().zip([0.0].iter().chain(&turns)).map(|(stamp, &turn)| {
            added += if turn == direction { turn * period } else { 0.0 };
            Instant(instant(stamp).0 + added as i64, instant(stamp).1)
        });
        times = from_earliest(&Vec::from_iter(instants));
    }
    Ok(times)
}

fn from_earliest(instants: &[Instant]) -> Vec<f64> {
    let earliest = instants.iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).copied().unwrap_or_default();
    // To the nanosecond, which undoes the rounding of the two fractions.
    let since =
        |instant: &Instant| ((instant.0 - earliest.0) as f64 * 1e9 + ((instant.1 - earliest.1) * 1e9).round()) / 1e9;
    instants.iter().map(since).collect()
}

/// Counts numbers that are dates from the earliest, which is returned. `is_bare` says that the title gave no unit, so
/// that they may still be Unix milliseconds or a spreadsheet's days.
pub fn count_from_start(times: &mut [Option<f64>], name: &str, is_bare: bool) -> Result<f64, &'static str> {
    // The years 1998 to 2100, and 2000 to 2050.
    const UNIX: std::ops::Range<f64> = 9e8..4.1e9;
    const SPREADSHEET: std::ops::Range<f64> = 36_526.0..54_789.0;
    let values = || times.iter().flatten().copied();
    let low = values().fold(f64::INFINITY, f64::min);
    let high = values().fold(0.0, f64::max);
    let ticks = if is_bare { &[1.0, 1e3, 1e6, 1e9][..] } else { &[1.0] };
    let unix = ticks.iter().find(|&ticks| UNIX.contains(&(low / ticks)) && high - low < low / 10.0);
    let is_days = is_bare && SPREADSHEET.contains(&low) && high - low < 400.0 && name != "t";
    // Rounded to the microsecond and the millisecond, since a float of such a size holds little more.
    let (tick, resolution) = match unix {
        Some(ticks) => (1.0 / ticks, 1e6),
        None if is_days && name.get(..4).is_some_and(|start| is_among("date", start)) => (DAY, 1e3),
        None if is_days => return Err("may be seconds, or a spreadsheet's dates"),
        None => return Ok(0.0),
    };
    times.iter_mut().flatten().for_each(|time| *time = ((*time - low) * tick * resolution).round() / resolution);
    Ok(low * tick)
}

/// The day's number. A year that comes first has all its digits.
fn day(date: &str, form: &str) -> Option<i64> {
    let date = NaiveDate::parse_from_str(date, form).ok()?;
    (date.year() >= 1000 || !form.starts_with("%Y")).then(|| date.num_days_from_ce().into())
}

impl<'a> Stamp<'a> {
    /// The date is not yet checked, since only the whole column shows its form.
    fn split(cell: &'a str) -> Option<Self> {
        let Some((head, rest)) = cell.split_once(':') else {
            return cell.contains(['-', '/', '.', ' ']).then_some(Self {
                date: cell,
                time: Instant(0, 0.0),
                shape: Shape::Hours,
            });
        };
        let date = head.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let (rest, zone) = rest
            .split_at(rest.find(|sign: char| !sign.is_ascii_digit() && !":.,".contains(sign)).unwrap_or(rest.len()));
        // Some loggers put a third colon before the milliseconds.
        let third = rest.rsplit_once(':').filter(|(before, after)| before.contains(':') && after.len() == 3);
        let (fields, fraction) = third.or_else(|| rest.split_once(['.', ','])).unwrap_or((rest, ""));
        let sixtieths =
            |field: &str| field.parse::<u8>().ok().filter(|&value| value <= 60 && field.len() <= 2).map(i64::from);
        let first = i64::from(head[date.len()..].parse::<u32>().ok()?);
        let (mut seconds, mut shape) = match fields.split_once(':') {
            Some((minutes, seconds)) => (3600 * first + 60 * sixtieths(minutes)? + sixtieths(seconds)?, Shape::Hours),
            None if fraction.is_empty() => (3600 * first + 60 * sixtieths(fields)?, Shape::Pair),
            None => (60 * first + sixtieths(fields)?, Shape::Minutes),
        };
        for word in zone.split_whitespace() {
            shape = Shape::Hours;
            if is_among("am pm", word) {
                seconds += 43_200 * (i64::from(is_among("pm", word)) - i64::from(first >= 12));
            } else if !is_among("z utc gmt", word) {
                let offset = if word.len() == 3 { format!("{word}:00").parse() } else { word.parse::<FixedOffset>() };
                seconds -= i64::from(offset.ok()?.local_minus_utc());
            }
        }
        let time = Instant(seconds, format!("0.{fraction}").parse().ok()?);
        Some(Self { date: date.trim_end_matches(['T', ' ', ',', '_']), time, shape })
    }
}
