//! A script for SciPy, with the matrices of a linear model for SymPy and python-control.

use halfarrow_symbolic::Symbol;

use super::expression::Spelling;
use super::writer::{Matrix, Routine, Writer};
use super::{Language, joined, lines};

const PY: Language = Language::Python;

const OWN_FOLDER_LAST: &str = "if __name__ == \"__main__\":
    sys.path.append(sys.path.pop(0))  # Or a script named signal.py, say, would hide the module that SciPy needs.
";

pub fn write(writer: &Writer) -> String {
    let plan = writer.plan;
    let imports = if plan.is_hybrid() { "from types import SimpleNamespace\n\n" } else { "" };
    let heading = writer.heading(&[
        "Written by Halfarrow. It needs NumPy and SciPy, and Matplotlib for the plot.",
        "All values are in SI units.",
    ]);
    let mut parts = vec![format!(
        "{heading}\nimport sys\n\n{OWN_FOLDER_LAST}\n{imports}import numpy as np\nfrom scipy.integrate import solve_ivp\n\n{}",
        constants(writer)
    )];
    let held =
        writer.valued(&plan.held).map(|(discrete, value)| format!("{} = {value}", writer.reference(discrete.symbol)));
    let starts = writer.valued(&plan.states).map(|(state, value)| (value, writer.describe(state)));
    parts.push(format!("def start():\n    \"\"\"The states at t = 0.\"\"\"\n{}{}", lines(4, held), returned(starts)));
    let rates = writer.routine(plan.rates.clone(), false);
    let titles = plan.states.iter().map(|state| format!("der({})", writer.title(state.symbol)));
    parts.push(function(writer, "rates", &rates) + &returned(rates.results.iter().cloned().zip(titles)));
    let outputs = writer.routine(plan.outputs.iter().map(|output| output.value), false);
    parts.push(function(writer, "outputs", &outputs) + &returned(outputs.results.iter().cloned().zip(writer.labels())));
    parts.extend(plan.is_hybrid().then(|| discrete(writer)).into_iter().flatten());
    parts.extend(linear(writer));
    let runtime = [
        (!plan.loops.is_empty(), include_str!("runtime/loop.py.txt")),
        (!writer.tables.is_empty(), include_str!("runtime/table.py.txt")),
        (true, include_str!("runtime/integrate.py.txt")),
        (plan.is_hybrid(), include_str!("runtime/hybrid.py.txt")),
        (!plan.is_hybrid(), include_str!("runtime/smooth.py.txt")),
        (true, include_str!("runtime/main.py.txt")),
    ];
    parts.extend(runtime.into_iter().filter(|helper| helper.0).map(|helper| helper.1.to_owned()));
    parts.join("\n\n")
}

fn constants(writer: &Writer) -> String {
    let plan = writer.plan;
    let tuning = &writer.plan.tuning;
    let parameters = writer.valued(&plan.parameters).map(|(parameter, value)| {
        format!("{} = {}{}", writer.name(parameter.symbol), with_point(value), PY.remark(&writer.remark(parameter)))
    });
    let tables = writer
        .tables
        .iter()
        .map(|(name, rows)| format!("{name} = np.array([\n{}])", lines(4, rows.iter().map(|row| format!("{row:?},")))));
    let strings = |texts: &mut dyn Iterator<Item = String>| joined(texts.map(|text| PY.string(&text)), ", ");
    // Matplotlib sets what stands between dollar signs as mathematics.
    let plain = |text: &str| text.replace('$', "\\$");
    let periods = format!(
        "PERIODS = [{}]\nheld = SimpleNamespace()  # What only samples and events change.\n\
         JUST_AFTER = {:?}  # A condition that starts on its threshold is read at this time.\n",
        writer.numbers(plan.periods.clone()).join(", "),
        tuning.just_after,
    );
    format!(
        "# Parameters\n{}\nTITLE = {}\nSTATES = [{}]\nOUTPUTS = [{}]\nLABELS = [{}]\nSTOP = {:?}\n\
         # No step crosses these times, at which something switches. Plain numbers among them do not follow the parameters.\nEDGES = [{}]\n\
         OPTIONS = dict(method=\"{}\", rtol=1e-9, atol=[{}], max_step=STOP/{})\n\
         FIRINGS = []  # The name and time of each event that fired in the last run.\n{}",
        lines(0, parameters.chain(tables)),
        PY.string(&plain(writer.request.title)),
        strings(&mut writer.shown_states().iter().map(|state| writer.title(state.symbol).into())),
        strings(&mut plan.outputs.iter().map(|output| output.name.clone())),
        strings(&mut writer.labels().map(|label| plain(&label))),
        tuning.stop,
        writer.edges().join(", "),
        if tuning.needs_implicit { "BDF" } else { "RK45" },
        tuning.atol.join(", "),
        tuning.least_steps,
        if plan.is_hybrid() { &periods } else { "" },
    )
}

/// Python's whole numbers grow past what NumPy takes.
fn with_point(value: String) -> String {
    if value.parse::<i128>().is_ok() { value + ".0" } else { value }
}

fn returned(items: impl Iterator<Item = (String, String)>) -> String {
    format!("    return [\n{}    ]\n", lines(8, items.map(|(value, remark)| format!("{value},{}", PY.remark(&remark)))))
}

fn function(writer: &Writer, name: &str, routine: &Routine) -> String {
    format!("def {name}(t, x):\n{}", lines(4, statements(writer, routine)))
}

fn statements(writer: &Writer, routine: &Routine) -> Vec<String> {
    let states = routine.states.iter().map(|&at| format!("{} = x[{at}]", writer.name(writer.plan.states[at].symbol)));
    let inputs = writer.valued(routine.inputs.iter().copied());
    let inputs =
        inputs.map(|(input, value)| format!("{} = {value}{}", writer.name(input.symbol), PY.remark(&input.remark)));
    let loops = routine.loops.iter().flat_map(|&at| {
        let algebraic_loop = &writer.loops()[at];
        let unknowns = algebraic_loop.unknowns.join(", ");
        let slopes = algebraic_loop.slopes.iter().map(|row| format!("[{}]", row.join(", ")));
        let result =
            format!("return (\n    [{}],\n    [{}],\n)", algebraic_loop.residuals.join(", "), joined(slopes, ", "));
        let guesses = algebraic_loop.guesses.join(", ");
        let sizes = algebraic_loop.sizes.join(", ");
        defined(&algebraic_loop.before).chain([
            format!("def equations({unknowns}):\n{}", lines(4, defined(&algebraic_loop.within).chain([result]))),
            format!("[{unknowns}] = solve_loop(equations, guess=[{guesses}], sizes=[{sizes}])"),
        ])
    });
    states.chain(inputs).chain(loops).chain(defined(&routine.definitions)).collect()
}

fn defined(definitions: &[(String, String)]) -> impl Iterator<Item = String> {
    definitions.iter().map(|(name, value)| format!("{name} = {value}"))
}

/// The samples and the events.
fn discrete(writer: &Writer) -> Vec<String> {
    let plan = writer.plan;
    let groups = plan.samples.iter().map(|group| {
        let routine = writer.routine(group.iter().map(|sample| sample.value), false);
        let taken = group.iter().zip(&routine.results).map(|(sample, value)| {
            format!("{value} if is_due(t, PERIODS[{}]) else {},", sample.period, writer.reference(sample.target))
        });
        let targets = joined(group.iter().map(|sample| writer.reference(sample.target)), ", ");
        lines(4, statements(writer, &routine).into_iter().chain([format!("[{targets}] = [\n{}]", lines(4, taken))]))
    });
    let groups = String::from_iter(groups);
    let mut parts = vec![format!("def take_samples(t, x):\n    \"\"\"Reads the samples that are due.\"\"\"\n{groups}")];
    for (name, truths) in writer.event_truths() {
        let names = plan.events.iter().map(|event| event.name.clone());
        parts.push(function(writer, name, &truths) + &returned(truths.results.iter().cloned().zip(names)));
    }
    for (event, name) in plan.events.iter().zip(&writer.event_names) {
        let routine = writer.routine(event.set.iter().map(|pair| pair.1), false);
        let target = |symbol: Symbol| {
            writer.state_index(symbol).map_or_else(|| writer.reference(symbol).into(), |at| format!("x[{at}]"))
        };
        let targets = joined(event.set.iter().map(|pair| target(pair.0)), ", ");
        let set = (!event.set.is_empty()).then(|| format!("{targets} = {}", routine.results.join(", ")));
        let end = if event.stops { "return True  # It stops the run." } else { "return False" };
        parts.push(function(writer, name, &routine) + &lines(4, set.into_iter().chain([end.into()])));
    }
    parts.push(format!(
        "EVENTS = [{}]\nEVENT_NAMES = [{}]\n",
        writer.event_names.join(", "),
        writer.event_titles().join(", ")
    ));
    parts
}

fn linear(writer: &Writer) -> Vec<String> {
    let Some((_, inputs)) = &writer.plan.linear else { return vec![] };
    let states = writer.plan.states.iter().map(|state| state.symbol);
    // The statements that come first, and the arguments.
    let matrices = |spelling: &mut Spelling, kind: &str| {
        let matrix = |Matrix { rows, width }| match (rows.len() * width, kind) {
            (0, "np.array") => format!("np.zeros(({}, {width})),", rows.len()),
            (0, _) => format!("sp.zeros({}, {width}),", rows.len()),
            _ => format!("{kind}([\n{}]),", lines(4, rows.iter().map(|row| format!("[{row}],")))),
        };
        let spelt = writer.matrices(spelling);
        spelt.map(|(parts, matrices)| (lines(4, defined(&parts)), lines(8, matrices.map(matrix)))).unwrap_or_default()
    };
    let (parts, arrays) = writer.spelling(|spelling| matrices(spelling, "np.array"));
    let numeric = format!(
        "def state_space():\n    \"\"\"A, B, C and D. For python-control: control.ss(*state_space()).\"\"\"\n{}{parts}    return (\n{arrays}    )\n",
        lines(4, writer.vectors().into_iter().flatten().map(|line| PY.comment(&line))),
    );
    let symbolic = writer.spelling(|spelling| {
        spelling.language = Language::SymPy;
        let symbol = |variable: Symbol| format!("sp.Symbol(\"{}\")", writer.name(variable));
        let parameters = Vec::from_iter(writer.plan.parameters.iter().map(|parameter| {
            let is_plain = spelling.arena.symbols(&[parameter.value]).is_empty();
            format!("{} = {}", writer.name(parameter.symbol), if is_plain { symbol(parameter.symbol) } else { spelling.number(parameter.value) })
        }));
        let column = |symbols: Vec<Symbol>| format!("sp.Matrix({}, 1, [{}])", symbols.len(), joined(symbols.iter().map(|&variable| symbol(variable)), ", "));
        let (parts, matrices) = matrices(spelling, "sp.Matrix");
        format!(
            "def symbolic():\n    \"\"\"The same in SymPy, with the rates, the outputs and the transfer matrix G(s).\"\"\"\n    \
             import sympy as sp\n\n{}{parts}    return in_symbols(\n        {},\n        {},\n{matrices}    )\n",
            lines(4, parameters),
            column(states.collect()),
            column(inputs.clone()),
        )
    });
    vec![numeric, symbolic, include_str!("runtime/symbols.py.txt").into()]
}
