//! The rough shape of a graph: places whose distances are those along the bonds, by stress majorisation
//! (Gansner, Koren and North).

use kurbo::{Affine, Point, Vec2};

/// `distances` are between all pairs of a connected graph. Each `start` may give another shape. It is turned so
/// that its edges come closest to level and upright.
pub(super) fn shape(distances: &[Vec<f64>], edges: &[[usize; 2]], start: usize) -> Vec<Point> {
    const SWEEPS: usize = 60;
    let count = distances.len();
    let best = |merit: &dyn Fn(usize) -> f64| (0..count).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(0);
    let west = best(&|node| distances[start][node]);
    let east = best(&|node| distances[west][node]);
    let north = best(&|node| {
        let (a, b) = (distances[west][node], distances[east][node]);
        a.min(b) + 0.01 * (a + b)
    });
    let south = best(&|node| distances[north][node] - (distances[west][node] - distances[east][node]).abs());
    let guess = |node: usize| {
        let offset = |a: usize, b: usize| (distances[a][node] - distances[b][node]) / 2.0;
        // Without this, two nodes with the same neighbours would stay on top of each other.
        Point::new(offset(west, east), offset(north, south)) + Vec2::from_angle(2.4 * (node + start) as f64) * 0.2
    };
    let mut places: Vec<Point> = (0..count).map(guess).collect();
    for node in (0..count).cycle().take(SWEEPS * count) {
        let mut sum = Vec2::ZERO;
        let mut weights = 0.0;
        for other in (0..count).filter(|&other| other != node) {
            let wanted = distances[node][other];
            let apart = places[node] - places[other];
            let weight = 1.0 / (wanted * wanted);
            sum += (places[other].to_vec2() + apart * (wanted / apart.length().max(1e-9))) * weight;
            weights += weight;
        }
        places[node] = (sum / weights).to_point();
    }
    let spans = || edges.iter().map(|&[a, b]| places[b] - places[a]);
    let slant = spans().map(|span| Vec2::from_angle(4.0 * span.angle())).sum::<Vec2>().angle() / 4.0;
    let length = spans().map(|span| span.length()).sum::<f64>() / edges.len() as f64;
    let upright = Affine::scale(1.0 / length) * Affine::rotate(-slant) * Affine::translate(-places[start].to_vec2());
    places.iter().map(|&place| upright * place).collect()
}

/// Draws each edge toward the level or upright unit step that is nearest to it, which makes a bulging mesh square.
pub(super) fn square_up(places: &mut [Point], neighbours: &[Vec<usize>]) {
    const SWEEPS: usize = 400;
    let step = |span: Vec2| match span.x.abs() > span.y.abs() {
        true => Vec2::new(span.x.signum(), 0.0),
        false => Vec2::new(0.0, span.y.signum()),
    };
    for node in (0..places.len()).cycle().take(SWEEPS * places.len()) {
        let wishes = neighbours[node].iter().map(|&other| places[other].to_vec2() + step(places[node] - places[other]));
        places[node] = (wishes.sum::<Vec2>() / neighbours[node].len() as f64).to_point();
    }
    let origin = places[0].to_vec2();
    places.iter_mut().for_each(|place| *place -= origin);
}
