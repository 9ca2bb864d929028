use kurbo::Point;

use super::axis::FittedAxis;
use super::{Axis, Scale, thinned};

#[test]
fn thinning_keeps_every_spike_and_both_ends() {
    let x = Vec::from_iter((0..1_000_000).map(f64::from));
    let mut y = vec![0.0; x.len()];
    (y[123_457], y[123_458], y[777_777]) = (5.0, -3.0, 1e-3);
    let points = thinned(&x, &y);
    assert!(points.len() <= 8000 && points.is_sorted_by(|a, b| a.x < b.x));
    for row in [0, 123_457, 123_458, 777_777, 999_999] {
        assert!(points.contains(&Point::new(x[row], y[row])), "{row}");
    }
}

#[test]
fn ticks_are_round_and_the_title_has_the_prefix() {
    let ruler = |unit, scale, ends| {
        let ruler = FittedAxis::new(&Axis { scale, ..Axis::new("x", unit) }, ends, 5.0);
        let labels = Vec::from_iter(ruler.ticks.into_iter().map(|tick| tick.1).filter(|label| !label.is_empty()));
        format!("{}: {}", ruler.title, labels.join(" "))
    };
    assert_eq!(ruler(Some("A"), Scale::Linear, [-1e-6, 6.5e-6]), "x (µA): 0 2 4 6");
    assert_eq!(ruler(Some("m³"), Scale::Linear, [-1e-3, 1e-3]), "x (10⁻³ m³): −1.0 −0.5 0 0.5 1.0");
    assert_eq!(ruler(Some("K"), Scale::Linear, [300.0, 300.003]), "x (K): 300.000 300.001 300.002 300.003");
    assert_eq!(ruler(None, Scale::Degrees, [-190.0, 10.0]), "x: −180 −135 −90 −45 0");
    assert_eq!(ruler(None, Scale::Logarithmic, [-12.0, 12.0]), "x: 10⁻¹⁰ 10⁻⁵ 10⁰ 10⁵ 10¹⁰");
}
