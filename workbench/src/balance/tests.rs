use halfarrow_core::analyse;
use halfarrow_draw::ink::{Ink, Theme};
use halfarrow_draw::picture::Item;
use halfarrow_model::examples;
use halfarrow_sim::{Program, Settings};
use kurbo::{Rect, Shape as _, Size};

use super::*;
use crate::testing::{LOSSLESS, OSCILLATOR, played};

fn sum(streams: &[Stream]) -> f64 {
    streams.iter().map(|stream| stream.energy).sum()
}

#[test]
fn a_sankeys_flows_add_up_and_are_the_audits_on_every_example() {
    for example in examples::all() {
        let playback = played(example.text, Settings::default());
        let graph = &playback.analysis.graph;
        let run = &playback.run;
        let audit = playback.run.audit.as_ref().unwrap();
        for [from, to] in [[0, 500], [40, 41], [100, 333]] {
            let [before, after] = [from, to].map(|row| EnergySnapshot::at_row(run, audit, row));
            let sankey = Sankey::new(graph, audit, &before, &after);
            assert!((sum(&sankey.givers) - sum(&sankey.takers)).abs() <= 1e-12 * audit.scale, "{}", example.name);
            let net = |role: Role| {
                let of = |streams: &[Stream]| {
                    streams.iter().filter(|stream| stream.role == role).map(|stream| stream.energy).sum::<f64>()
                };
                of(&sankey.takers) - of(&sankey.givers)
            };
            let [a, b] = [from, to].map(|row| audit.history[row]);
            let expected = [a.supplied - b.supplied, b.stored - a.stored, b.dissipated - a.dissipated];
            for (role, expected) in [Role::Source, Role::Store, Role::Resistor].into_iter().zip(expected) {
                assert!((net(role) - expected).abs() <= 1e-12 * audit.scale, "{}: {role:?}", example.name);
            }
        }
    }
}

#[test]
fn a_sankeys_bars_are_as_tall_as_their_energies_and_stay_on_the_page() {
    let playback = played(OSCILLATOR, Settings { stop: Some(0.1), ..Settings::default() });
    let graph = &playback.analysis.graph;
    let run = &playback.run;
    let audit = playback.run.audit.as_ref().unwrap();
    let sankey = Sankey::new(graph, audit, &EnergySnapshot::at_start(audit), &EnergySnapshot::at_end(run, audit));
    let (picture, spots) = sankey.picture(Size::new(600.0, 200.0), Theme::Light);
    assert_eq!(Vec::from_iter(spots.iter().map(|spot| &spot.1[..])), ["spring", "m", "b"]);
    let is_bar = |colour| [Ink::Stored(255), Ink::Lost(255)].iter().any(|ink| ink.colour(Theme::Light) == colour);
    let bars = picture.items.iter().filter_map(|item| match item {
        Item::Fill(path, colour) if is_bar(*colour) => Some(path.bounding_box()),
        _ => None,
    });
    let bars = Vec::from_iter(bars);
    assert!(bars.len() == 3 && bars.iter().all(|bar| Rect::new(0.0, 0.0, 600.0, 200.0).contains_rect(*bar)));
    for (bar, account) in bars.iter().zip([1, 0, 2].map(|index| &audit.accounts[index])) {
        assert!((bar.height() / bars[0].height() - (account.energy / audit.accounts[1].energy).abs()).abs() < 1e-9);
    }
}

#[test]
fn the_stack_ends_on_the_supply_line_but_for_the_residual() {
    for text in examples::all().iter().map(|example| example.text).chain([OSCILLATOR]) {
        let euler = Settings { solver: halfarrow_sim::Solver::Euler, step: Some(0.005), ..Settings::default() };
        let playback = played(text, if text == OSCILLATOR { euler } else { Settings::default() });
        let run = &playback.run;
        let audit = playback.run.audit.as_ref().unwrap();
        let chart = energy_chart("", &playback.analysis.graph, run, audit);
        let stack = &chart.panels[0];
        let layers = chart.panels[0].layers();
        assert!(layers.iter().flat_map(|layer| &layer.0.points).all(|point| point.y >= -1e-9 * audit.scale));
        for (row, top) in layers.last().unwrap().1[1].iter().enumerate() {
            let gap = stack.series[0].points[row].y - top.y;
            assert!((gap - audit.history[row].residual).abs() <= 1e-12 * audit.scale);
            assert_eq!(chart.panels[1].series[0].points[row].y, audit.history[row].residual);
        }
        let faults = chart.panels[1].marks.iter().filter(|mark| matches!(mark, halfarrow_draw::chart::Mark::Dot(..)));
        assert_eq!(faults.count(), usize::from(text == OSCILLATOR));
    }
}

#[test]
fn activity_is_the_integral_of_absolute_power() {
    // In one period each store is filled twice and emptied twice, with 0.5 J each time.
    let playback = played(LOSSLESS, Settings { stop: Some(std::f64::consts::TAU / 10.0), ..Settings::default() });
    assert!(
        playback
            .ranking
            .iter()
            .all(|activity| (activity.joules - 2.0).abs() < 1e-3 && (activity.share - 0.5).abs() < 1e-4)
    );

    let playback = played(examples::find("dc-motor").unwrap().text, Settings::default());
    let rows = activity_rows(&playback.analysis.graph, &playback.ranking);
    let ranked = Vec::from_iter(rows.iter().map(|row| (&row[1][..], !row[4].is_empty())));
    assert_eq!(ranked, [("Ra", false), ("La", false), ("b", true), ("J", true)]);
}

#[test]
fn a_resistor_that_passes_heat_on_is_ranked_by_that_heat() {
    // 10 W go in for 20 s, and the block keeps 200 J × (1 − 1/e) of them.
    let text = r#"{"halfarrow": 1, "simulation": {"stop": 20},
        "elements": {"V": {"type": "Se", "value": 10}, "coil": {"type": "RS", "value": 10}, "T": {"type": 0},
            "block": {"type": "C", "value": "20 J/K", "initial": {"e": 300}}, "wall": {"type": 1},
            "leak": {"type": "R", "value": 1}, "air": {"type": "Se", "value": 300}},
        "bonds": [["V", "coil"], ["coil", "T"], ["T", "block"], ["T", "wall"], ["wall", "leak"], ["wall", "air"]]}"#;
    let playback = played(text, Settings { stop: Some(20.0), ..Settings::default() });
    let expected = [200.0, 200.0 * (1.0 - (-1.0_f64).exp()), 200.0 * (-1.0_f64).exp()];
    assert!(
        playback
            .ranking
            .iter()
            .zip(expected)
            .all(|(activity, expected)| (activity.joules / expected - 1.0).abs() < 1e-4)
    );
    assert_eq!(playback.power_overlay(20.0).elements["coil"].1, "passes heat on");
}

#[test]
fn each_method_scales_an_oscillators_energy_by_its_own_factor() {
    let analysis = analyse(&halfarrow_model::parse_model(LOSSLESS).0.unwrap(), &[]);
    let program = Program::compile(&analysis.graph, analysis.system.as_ref().unwrap());
    let comparison = program.compare_methods(&Settings { stop: Some(1.0), ..Settings::default() }, &mut |_| true);
    assert_eq!(Vec::from_iter(comparison.trials[..2].iter().map(|trial| trial.step)), [0.01, 0.0025]);
    // The squared size of each method's growth factor at z = jωh.
    let factors: [fn(f64) -> f64; 4] =
        [|x| 1.0 + x * x, |x| 1.0 / (1.0 + x * x), |_| 1.0, |x| 1.0 - x.powi(6) / 72.0 + x.powi(8) / 576.0];
    for ((trials, factor), chart) in comparison.trials.chunks(2).zip(factors).zip(method_charts(&comparison)) {
        for (trial, curve) in trials.iter().zip(&chart.panels[0].series) {
            let energy = 0.5 * factor(10.0 * trial.step).powf(1.0 / trial.step);
            assert!((trial.made.unwrap() - (energy - 0.5)).abs() < 1e-6, "{:?}", trial.solver);
            assert!((curve.points.last().unwrap().y - energy).abs() < 1e-9);
        }
    }
    let deeds = Vec::from_iter(method_rows(&comparison).into_iter().step_by(2).map(|row| row[2][..5].to_owned()));
    assert_eq!(deeds, ["makes", "loses", "keeps", "keeps"]);
}
