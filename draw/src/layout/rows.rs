//! Folds a drawing that is a long strip into rows, which run to the right and to the left in turn.

use std::collections::HashMap;

use kurbo::{Point, Rect};

use super::placer::Placer;
use super::{Drawing, GAP, Net, ROW, round_up};

/// A strip up to this long can be read whole in a window.
pub(super) const LONGEST: f64 = 2400.0;
/// The width against the height that the rows are to have.
const ASPECT: f64 = 2.2;
/// How far a row may fall short or run over, to end at a better place.
const LEEWAY: f64 = 4.0 * ROW;

/// A node of the way from the left end to the right, with all that is nearer to it than to any other of them.
struct Station {
    nodes: Vec<usize>,
    x: f64,
    /// How many bonds join it and the earlier stations to the later ones.
    onward: isize,
}

pub(super) fn folded(net: &Net, drawing: Drawing) -> Drawing {
    let bounds = net.bounds(drawing.iter().copied()).unwrap_or_default();
    let pitch = round_up(bounds.height() + 0.5 * ROW).max(1.5 * ROW);
    let width = (ASPECT * pitch * bounds.width()).sqrt();
    if bounds.width() < LONGEST.max(1.5 * width) {
        return drawing;
    }
    let width = bounds.width() / (bounds.width() / width).round();
    let at = HashMap::from_iter(drawing.iter().copied());
    let stations = stations(net, &drawing, &at);
    let mut placer = Placer::new(net);
    let mut displaced = Vec::new();
    // A row has a node at x in the strip at `origin + way·x`.
    let (mut first, mut origin, mut way, mut drop) = (0, 0.0, 1.0, 0.0);
    while first < stations.len() {
        let goal = stations[first].x + width;
        let turn = (goal + LEEWAY < bounds.x1).then(|| best_turn(net, &stations, &at, first, goal)).flatten();
        let last = turn.unwrap_or(stations.len() - 1);
        for &node in stations[first..=last].iter().flat_map(|station| &station.nodes) {
            placer.put(node, Point::new(origin + way * at[&node].x, at[&node].y + drop));
        }
        if let Some(next) = stations.get(last + 1) {
            displaced.extend(stations[last].nodes.iter().chain(&next.nodes).filter(|&&node| net.is_leaf(node)));
            // Several bonds cannot share the upright, so they fan out to a place beyond the row's end.
            let end = if stations[last].onward > 1 { next.x + ROW } else { stations[last].x };
            origin += way * (end + next.x);
        }
        (first, way, drop) = (last + 1, -way, drop + pitch);
    }
    displaced.into_iter().for_each(|leaf| placer.mend_leaf(leaf));
    drawing.into_iter().filter_map(|(node, _)| Some((node, placer.position(node)?))).collect()
}

fn stations(net: &Net, drawing: &Drawing, at: &HashMap<usize, Point>) -> Vec<Station> {
    let inner = || drawing.iter().filter(|(node, _)| !net.is_leaf(*node));
    let by_x = |a: &&(usize, Point), b: &&(usize, Point)| a.1.x.total_cmp(&b.1.x);
    let [left, right] = [inner().min_by(by_x), inner().max_by(by_x)].map(|end| end.unwrap_or(&drawing[0]).0);
    let visits = net.walk(&[right], |_| true);
    let path = std::iter::successors(visits.iter().find(|visit| visit.node == left), |it| Some(&visits[it.parent?]));
    let path = Vec::from_iter(path.map(|visit| visit.node));
    let mut stations = Vec::from_iter(path.iter().map(|node| Station { nodes: vec![], x: at[node].x, onward: 0 }));
    let visits = net.walk(&path, |_| true);
    let mut places = HashMap::new();
    for (index, visit) in visits.iter().enumerate() {
        let place = visit.parent.map_or(index, |parent| places[&visits[parent].node]);
        places.insert(visit.node, place);
        stations[place].nodes.push(visit.node);
    }
    let mut onward = 0;
    for (place, station) in stations.iter_mut().enumerate() {
        let ends = station.nodes.iter().flat_map(|&node| &net.neighbours[node]);
        onward += ends.map(|end| places[end].cmp(&place) as isize).sum::<isize>();
        station.onward = onward;
    }
    stations
}

/// The station near `goal` that a row had best end with. The bond to the next goes straight down, so little should hang
/// below the one or stand above the other.
fn best_turn(net: &Net, stations: &[Station], at: &HashMap<usize, Point>, first: usize, goal: f64) -> Option<usize> {
    let in_the_way = |place: usize, side: f64, neighbour: Option<usize>| {
        let own = at[&stations[place].nodes[0]];
        let lane = Rect::new(own.x - GAP, own.y + side * 2.0 * GAP, own.x + GAP, own.y + side * LONGEST).abs();
        let weight = |&node: &usize| match net.is_leaf(node) && net.neighbours[node][0] == stations[place].nodes[0] {
            true => 1.0,
            false => 20.0,
        };
        let nodes =
            [place].into_iter().chain(neighbour).filter_map(|place| stations.get(place)).flat_map(|it| &it.nodes);
        nodes.filter(|node| net.rect(**node, at[node]).overlaps(lane)).map(weight).sum::<f64>()
    };
    let cost = |place: usize| {
        let crowding = in_the_way(place, 1.0, place.checked_sub(1)) + in_the_way(place + 1, -1.0, Some(place + 2));
        crowding + 30.0 * stations[place].onward as f64 + (stations[place].x - goal).abs() / LEEWAY
    };
    let near = (first + 1..stations.len() - 1).skip_while(|&place| stations[place].x < goal - LEEWAY);
    let near = near.take_while(|&place| stations[place].x < goal + LEEWAY);
    near.filter(|&place| stations[place].onward <= 2).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
}
