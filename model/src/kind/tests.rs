use super::*;

#[test]
fn every_spelling_names_one_kind() {
    for kind in Kind::elements() {
        assert_eq!(Kind::from_name(&kind.name().to_lowercase()), Some(kind));
        let modulated = Kind::from_name(&format!("M{}", kind.name()));
        assert_eq!(modulated, kind.description().may_be_modulated.then_some(kind));
    }
    assert!(Kind::spellings().iter().all(|spelling| Kind::from_name(spelling).is_some()));
    assert_eq!(Kind::from_name("component"), None);
}

/// The compiler sees that a description is complete, and this that its fields agree.
#[test]
fn each_description_is_consistent() {
    for kind in Kind::elements() {
        let description = kind.description();
        let rule = description.causal_rule;
        let requirements = [
            ("a source sets its bond's effort or flow", !kind.is_source() || kind.imposed().is_some()),
            ("a source takes a value", !kind.is_source() || kind.takes_value()),
            ("only a one-port has fixed causality", kind.imposed().is_none() || kind.ports() == Ports::One),
            ("stores, and only stores, integrate", kind.is_store() == (rule == CausalRule::Integral)),
            ("only a store takes an energy", kind.is_store() || !kind.takes_energy()),
            ("only stores and junctions have a state", kind.is_store() || kind.is_junction() == kind.state().is_some()),
            ("a multiport store numbers its ports", kind.is_multiport_store() == (kind.ports() == Ports::Numbered)),
            ("only a junction takes any bonds", kind.is_junction() == (kind.ports() == Ports::Any)),
            ("an inverse is that of a value", kind.takes_value() || !kind.takes_inverse()),
            ("a ratio needs two ports", !kind.takes_value() || kind.value_aspect().is_some() || kind.is_two_port()),
            (
                "a transformer or gyrator has two ports",
                !matches!(rule, CausalRule::Transformer | CausalRule::Gyrator) || kind.is_transducer(),
            ),
            ("the format has its version", (1..=crate::FORMAT_VERSION).contains(&description.format_version)),
        ];
        for (requirement, holds) in requirements {
            assert!(holds, "{kind:?}: {requirement}");
        }
    }
}
