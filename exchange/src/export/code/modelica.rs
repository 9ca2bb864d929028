//! One flat Modelica model, which needs no library.

use halfarrow_sim::rounded;
use halfarrow_symbolic::{Expr, Function, Node, Symbol};
use indexmap::IndexMap;

use super::expression::Spelling;
use super::names::Names;
use super::plan::Named;
use super::writer::Writer;
use super::{Language, joined, lines};

const MO: Language = Language::Modelica;

const LOOK_UP: &str = "function look_up \"A row holds where its piece starts, and a cubic in the distance from there\"
  input Real table[:, 5];
  input Real x;
  output Real y;
protected
  Integer row = 1;
  Real along;
algorithm
  for next in 2:size(table, 1) loop
    row := if table[next, 1] <= x then next else row;
  end for;
  along := x - table[row, 1];
  y := table[row, 2] + along*(table[row, 3] + along*(table[row, 4] + along*table[row, 5]));
end look_up;";

pub fn write(writer: &Writer) -> String {
    let plan = writer.plan;
    let name = Names::new(MO).claim(writer.request.stem);
    let unknowns = plan.loops.iter().flat_map(|entry| entry.0.residuals.iter().copied());
    let delayed = plan.delays.iter().flat_map(|delay| [delay.input, delay.time]);
    let roots =
        plan.rates.iter().copied().chain(plan.outputs.iter().map(|output| output.value)).chain(delayed).chain(unknowns);
    // One spelling serves both, since all their names share one scope.
    let (routine, (conditions, clauses)) =
        writer.spelling(|spelling| (writer.routine_in(spelling, roots.collect(), false), discrete(writer, spelling)));
    let mut results = routine.results.iter();

    let described = |kind: &str, named: &Named, rest: String| {
        format!("{kind} {}{rest} {};", writer.name(named.symbol), MO.string(&writer.describe(named)))
    };
    let deciding = deciding_parameters(writer);
    let mut declarations = Vec::from_iter(writer.valued(&plan.parameters).map(|(parameter, value)| {
        let line = described("parameter Real", parameter, format!(" = {value}"));
        if deciding.contains(&parameter.symbol) {
            format!("{} annotation(Evaluate = true);", line.trim_end_matches(';'))
        } else {
            line
        }
    }));
    declarations.extend(writer.tables.iter().map(|(name, rows)| {
        let rows = rows.iter().map(|row| joined(row.map(|value| format!("{value:?}")), ", "));
        format!("parameter Real {name}[:, 5] = [\n  {}];", joined(rows, ";\n  "))
    }));
    declarations.extend(writer.valued(&plan.states).zip(&plan.tuning.atol).map(|((state, value), atol)| {
        let nominal = rounded(1e10 * atol.parse().unwrap_or(1e-10), 1);
        described("Real", state, format!("(start = {value}, fixed = true, nominal = {nominal})"))
    }));
    declarations.extend(
        writer
            .valued(&plan.held)
            .map(|(discrete, value)| described("discrete Real", discrete, format!("(start = {value}, fixed = true)"))),
    );
    declarations
        .extend(writer.valued(&plan.inputs).map(|(input, value)| described("Real", input, format!(" = {value}"))));
    let unknowns = plan.loops.iter().flat_map(|(block, sizes)| block.unknowns.iter().zip(sizes));
    declarations.extend(unknowns.map(|(&unknown, extent)| {
        let start = rounded(extent.first, 6);
        let nominal = rounded(extent.peak, 2);
        format!("Real {}(start = {start}, nominal = {nominal});", writer.name(unknown))
    }));
    declarations.extend(plan.delays.iter().map(|delay| format!("Real {};", writer.name(delay.symbol))));
    declarations.extend(routine.definitions.iter().map(|(name, value)| format!("Real {name} = {value};")));

    let mut equations = Vec::from_iter(
        plan.states
            .iter()
            .zip(&mut results)
            .map(|(state, rate)| format!("der({}) = {rate};", writer.name(state.symbol))),
    );
    for ((name, label), value) in writer.output_names.iter().zip(writer.labels()).zip(&mut results) {
        // One that is a state or a named part is there already.
        declarations.extend((name != value).then(|| format!("output Real {name} = {value} {};", MO.string(&label))));
    }
    for delay in &plan.delays {
        let [input, time] = [(); 2].map(|()| results.next().expect("each root has a result"));
        let initial = writer.spelling(|spelling| spelling.number(delay.initial));
        // Modelica must be told how long a delay that varies can be, and one longer than the run reads nothing of it.
        let lag = match plan.arena.varies(delay.time) {
            true => format!("min(max({time}, 0), {0:?}), {0:?}", plan.tuning.stop),
            false => time.clone(),
        };
        equations.push(format!(
            "{} = if time < {time} then {initial} else delay({input}, {lag});",
            writer.name(delay.symbol)
        ));
    }
    equations.extend(results.map(|residual| format!("0 = {residual};")));
    let edges = writer.edges();
    if !edges.is_empty() {
        declarations.push("discrete Real edges_passed(start = 0, fixed = true) \"Keeps a step from crossing a time at which something switches\";".into());
        let passed = joined(edges.iter().map(|edge| format!("time >= {edge}")), ", ");
        equations.push(format!("when {{{passed}}} then\n  edges_passed = pre(edges_passed) + 1;\nend when;"));
    }
    let body = lines(2, declarations.into_iter().chain(conditions))
        + "equation\n"
        + &lines(2, equations.into_iter().chain(clauses));
    let has_pi =
        body.split(|character: char| !character.is_alphanumeric() && character != '_').any(|word| word == "pi");
    let helpers = [(!writer.tables.is_empty(), LOOK_UP), (has_pi, "constant Real pi = 3.14159265358979323846;")];
    // `Interval` only spaces the rows, and the standard has no limit on a step, which could pass over a narrow bump.
    let step = plan.tuning.stop / plan.tuning.least_steps as f64;
    format!(
        "{}model {name} {}\n{}{body}  annotation(experiment(StopTime = {:?}, Tolerance = 1e-8, Interval = {step:?}),\n    \
         __OpenModelica_simulationFlags(maxStepSize = \"{step:?}\"));\nend {name};\n",
        writer.heading(&["Written by Halfarrow. All values are in SI units."]),
        MO.string(writer.request.title),
        lines(2, helpers.into_iter().filter(|helper| helper.0).map(|helper| helper.1)),
        plan.tuning.stop,
    )
}

/// Those that alone choose a branch. Unless the compiler chooses, it watches for events in both, and may divide by zero there.
fn deciding_parameters(writer: &Writer) -> Vec<Symbol> {
    let arena = &writer.plan.arena;
    let conditions = writer.plan.all_read().into_iter().filter_map(|node| match arena.node(node) {
        Node::Call(Function::If, parts) if arena.varies(node) && !arena.varies(parts[0]) => Some(parts[0]),
        _ => None,
    });
    arena.symbols(&Vec::from_iter(conditions))
}

/// The declarations of the events' conditions and of named parts, and the `when` clauses.
fn discrete(writer: &Writer, spelling: &mut Spelling) -> (Vec<String>, Vec<String>) {
    let plan = writer.plan;
    let read_before = |spelling: &mut Spelling, symbol: Symbol| {
        spelling.names.insert(symbol.expr(), format!("pre({})", writer.name(symbol)));
    };
    let held = plan.held.iter().map(|discrete| discrete.symbol);
    held.for_each(|symbol| read_before(spelling, symbol));
    let events = plan.events.iter().zip(&writer.event_names);
    let mut truths = Vec::from_iter(plan.events.iter().map(|event| event.when));
    let parts = spelling.name_parts(&mut truths, vec![]);
    let parts = spelling.definitions(&parts).into_iter().map(|(name, value)| format!("Real {name} = {value};"));
    let conditions = writer.event_names.iter().zip(truths);
    let conditions = conditions.map(|(name, truth)| format!("Boolean {name} = {};", spelling.truth(truth)));
    let mut declarations = Vec::from_iter(parts.chain(conditions));
    // The parts of a new value are worked out at the same instant, in a clause of their own.
    let mut value_when = |spelling: &mut Spelling, clauses: &mut Vec<String>, condition: &str, value: Expr| {
        let mut root = [value];
        let parts = spelling.name_parts(&mut root, vec![]);
        let parts = spelling.definitions(&parts);
        declarations.extend(parts.iter().map(|(name, _)| format!("discrete Real {name}(start = 0, fixed = true);")));
        let equations = lines(2, parts.iter().map(|(name, value)| format!("{name} = {value};")));
        clauses.extend((!parts.is_empty()).then(|| format!("when {condition} then\n{equations}end when;")));
        spelling.number(root[0])
    };

    // These may depend on what a clause sets, and Modelica has no loops through a `when`.
    let unknowns = plan.loops.iter().flat_map(|entry| entry.0.unknowns.iter().copied());
    plan.states.iter().map(|state| state.symbol).chain(unknowns).for_each(|symbol| read_before(spelling, symbol));
    // A variable may be set in only one clause, whose first branch wins. Among events, it is the last that does.
    let mut branches = IndexMap::<Symbol, Vec<String>>::new();
    let mut clauses = Vec::new();
    for (event, name) in events.rev() {
        for &(symbol, value) in &event.set {
            let target = writer.name(symbol);
            let value = value_when(spelling, &mut clauses, name, value);
            let change = if writer.state_index(symbol).is_some() {
                format!("reinit({target}, {value})")
            } else {
                format!("{target} = {value}")
            };
            branches.entry(symbol).or_default().push(format!("when {name} then\n  {change};\n"));
        }
        clauses.extend(
            event.stops.then(|| format!("when {name} then\n  terminate({});\nend when;", MO.string(&event.name))),
        );
    }
    for group in &plan.samples {
        for sample in group {
            let is_due = format!("sample(0, {})", spelling.number(plan.periods[sample.period]));
            let value = value_when(spelling, &mut clauses, &is_due, sample.value);
            let branch = format!("when {is_due} then\n  {} = {value};\n", writer.name(sample.target));
            branches.entry(sample.target).or_default().push(branch);
        }
        group
            .iter()
            .for_each(|sample| _ = spelling.names.insert(sample.target.expr(), writer.name(sample.target).into()));
    }
    for discrete in plan.held.iter().filter(|discrete| !branches.contains_key(&discrete.symbol)) {
        clauses.push(format!("when false then\n  {0} = pre({0});\nend when;", writer.name(discrete.symbol)));
    }
    clauses.extend(branches.values().map(|branches_of| branches_of.join("else") + "end when;"));
    (declarations, clauses)
}
