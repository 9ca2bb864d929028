//! One function file, which both MATLAB and Octave run. The two disagree on where a script may have its functions.

mod naming;

use halfarrow_model::diagnostic::{Code, Diagnostic};

use super::writer::{Matrix, Routine, Writer};
use super::{Language, joined, lines};

const M: Language = Language::Matlab;

pub fn write(writer: &Writer, warnings: &mut Vec<Diagnostic>) -> Result<String, Box<Diagnostic>> {
    let plan = writer.plan;
    let tuning = &writer.plan.tuning;
    let stem = writer.request.stem;
    let name = naming::function_name(stem, warnings)?;
    if tuning.is_extreme {
        let fault = Diagnostic::warning(Code::UnstableStep, "the model is so stiff that `ode15s` may stall on it");
        warnings.push(fault.with_hint("soften its fastest mode, as with a larger `leak` in a valve or a diode"));
    }
    let (more, returned) = if plan.linear.is_some() {
        (", A, B, C, D", "    [A, B, C, D] = state_space(p);\n")
    } else {
        (", fired", "    fired = firings;\n")
    };
    let heading = writer.heading(&[
        "Written by Halfarrow, for MATLAB and Octave. All values are in SI units.",
        &format!("{name} alone prints the final values and plots the run. [t, x, y{more}] = {name} returns it."),
    ]);
    let mut parts = vec![
        format!(
            "function [t, x, y{more}] = {}()\n{}  p = parameters();\n  [times, states, values, firings] = simulate(p);\n  \
             if nargout == 0\n    show(times, states, values, firings, p);\n  else\n    [t, x, y] = deal(times, states, values);\n{returned}  end\nend\n",
            naming::MAIN,
            lines(2, [heading]),
        ),
        parameters(writer),
    ];
    let held =
        writer.valued(&plan.held).map(|(discrete, value)| format!("{} = {value};", writer.reference(discrete.symbol)));
    let starts = writer.valued(&plan.states).map(|(state, value)| (value, writer.describe(state)));
    parts.push(function("[x, p] = start(p)", held.chain(column("x", starts))));
    let rates = writer.routine(plan.rates.clone(), false);
    let titles = plan.states.iter().map(|state| format!("der({})", writer.title(state.symbol)));
    parts.push(computing(writer, "dx", "rates", &rates, titles));
    let outputs = writer.routine(plan.outputs.iter().map(|output| output.value), false);
    parts.push(computing(writer, "y", "outputs", &outputs, writer.labels()));
    parts.extend(plan.is_hybrid().then(|| discrete(writer)).into_iter().flatten());
    parts.extend(loop_functions(writer));
    parts.extend(state_space(writer));
    let (solver, slope) = if tuning.is_stiff { ("ode15s", ", 'InitialSlope', inside(from, x)") } else { ("ode45", "") };
    let atol = tuning.atol.join("; ");
    let steps = tuning.least_steps;
    let options = format!(
        "options = odeset('RelTol', 1e-8, 'AbsTol', [{atol}], 'MaxStep', min(p.STOP/{steps}, to - from), 'Refine', 1{slope});"
    );
    let inside = "% Time is kept a hair inside, so that an input that jumps at either end is seen from within.\n\
                  inside = @(t, x) rates(min(max(t, from*(1 + 1e-12) + 1e-100), to*(1 - 1e-12)), x, p);";
    let why = tuning.is_stiff.then(|| "% The model is stiff, so ode45 would be very slow.".to_owned());
    let call = format!("[t, x] = {solver}(inside, [from, to], x, options);");
    parts.push(function(
        "[t, x] = integrate(from, to, x, p)",
        [inside.into(), options].into_iter().chain(why).chain([call]),
    ));
    let runtime = [
        (parts.iter().any(|part| part.contains("choose(")), include_str!("../runtime/choose.m.txt")),
        (!plan.loops.is_empty(), include_str!("../runtime/loop.m.txt")),
        (!writer.tables.is_empty(), include_str!("../runtime/table.m.txt")),
        (plan.is_hybrid(), include_str!("../runtime/hybrid.m.txt")),
        (!plan.is_hybrid(), include_str!("../runtime/smooth.m.txt")),
        (true, include_str!("../runtime/show.m.txt")),
    ];
    parts.extend(runtime.into_iter().filter(|helper| helper.0).map(|helper| helper.1.to_owned()));
    Ok(naming::with_main_named(&parts.join("\n"), &name))
}

fn parameters(writer: &Writer) -> String {
    let plan = writer.plan;
    let tuning = &writer.plan.tuning;
    let values = writer.valued(&plan.parameters).map(|(parameter, value)| {
        format!("{} = {value};{}", writer.reference(parameter.symbol), M.remark(&writer.remark(parameter)))
    });
    let numbers = |values: &[f64]| joined(values.iter().map(|value| format!("{value:?}")), ", ");
    let tables = writer
        .tables
        .iter()
        .map(|(name, rows)| format!("p.{name} = [\n{}];", lines(2, rows.iter().map(|row| numbers(row)))));
    let strings = |texts: &mut dyn Iterator<Item = String>| joined(texts.map(|text| M.string(&text)), ", ");
    let run = [
        " ".into(),
        format!("p.TITLE = {};", M.string(writer.request.title)),
        format!(
            "p.STATES = {{{}}};",
            strings(&mut writer.shown_states().iter().map(|state| writer.title(state.symbol).into()))
        ),
        format!("p.OUTPUTS = {{{}}};", strings(&mut plan.outputs.iter().map(|output| output.name.clone()))),
        format!("p.LABELS = {{{}}};", strings(&mut writer.labels())),
        format!("p.STOP = {:?};", tuning.stop),
        format!(
            "% No step crosses these times, at which something switches. Plain numbers among them do not follow the parameters.\np.EDGES = [{}];",
            writer.edges().join(", ")
        ),
    ];
    let discrete = plan.is_hybrid().then(|| {
        let events = joined(writer.event_names.iter().map(|name| format!("@{name}")), ", ");
        format!(
            "p.PERIODS = [{}];\np.EVENTS = {{{events}}};\np.EVENT_NAMES = {{{}}};\n\
             p.JUST_AFTER = {:?};  % A condition that starts on its threshold is read at this time.",
            writer.numbers(plan.periods.clone()).join(", "),
            writer.event_titles().join(", "),
            tuning.just_after,
        )
    });
    function("p = parameters()", values.chain(tables).chain(run).chain(discrete))
}

fn function(head: &str, body: impl IntoIterator<Item = String>) -> String {
    format!("function {head}\n{}end\n", lines(2, body).replace("   \n", "\n"))
}

/// One statement for each entry, since a space within brackets can part two of them.
fn column(name: &str, entries: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let entries = entries.zip(1..).map(|((value, remark), at)| format!("{name}({at}) = {value};{}", M.remark(&remark)));
    let mut statements = Vec::from_iter(entries);
    statements.insert(0, format!("{name} = zeros({}, 1);", statements.len()));
    statements
}

fn computing(
    writer: &Writer,
    result: &str,
    name: &str,
    routine: &Routine,
    remarks: impl Iterator<Item = String>,
) -> String {
    let results = column(result, routine.results.iter().cloned().zip(remarks));
    function(&format!("{result} = {name}(t, x, p)"), [statements(writer, routine), results].concat())
}

fn statements(writer: &Writer, routine: &Routine) -> Vec<String> {
    let states =
        routine.states.iter().map(|&at| format!("{} = x({});", writer.name(writer.plan.states[at].symbol), at + 1));
    let inputs = writer.valued(routine.inputs.iter().copied());
    let inputs =
        inputs.map(|(input, value)| format!("{} = {value};{}", writer.name(input.symbol), M.remark(&input.remark)));
    let loops = routine.loops.iter().flat_map(|&at| {
        let algebraic_loop = &writer.loops()[at];
        let [guesses, sizes] = [&algebraic_loop.guesses, &algebraic_loop.sizes].map(|entries| entries.join("; "));
        let call = format!("z = solve_loop(@(z) {}, [{guesses}], [{sizes}]);", loop_call(writer, at));
        defined(&algebraic_loop.before).chain([call]).chain(unpacked(&algebraic_loop.unknowns))
    });
    states.chain(inputs).chain(loops).chain(defined(&routine.definitions)).collect()
}

fn defined(definitions: &[(String, String)]) -> impl Iterator<Item = String> {
    definitions.iter().map(|(name, value)| format!("{name} = {value};"))
}

fn unpacked(unknowns: &[String]) -> impl Iterator<Item = String> {
    unknowns.iter().zip(1..).map(|(name, at)| format!("{name} = z({at});"))
}

fn loop_call(writer: &Writer, at: usize) -> String {
    let arguments = ["z", "t", "p"].into_iter().chain(writer.loops()[at].known.iter().map(String::as_str));
    format!("{}({})", writer.unused(&format!("loop{}", at + 1)), joined(arguments, ", "))
}

fn loop_functions(writer: &Writer) -> impl Iterator<Item = String> {
    writer.loops().iter().enumerate().map(|(at, algebraic_loop)| {
        let residuals =
            column("residuals", algebraic_loop.residuals.iter().map(|value| (value.clone(), String::new())));
        let slopes = format!("slopes = [\n{}];", lines(2, algebraic_loop.slopes.iter().map(|row| row.join(", "))));
        let body =
            unpacked(&algebraic_loop.unknowns).chain(defined(&algebraic_loop.within)).chain(residuals).chain([slopes]);
        function(&format!("[residuals, slopes] = {}", loop_call(writer, at)), body)
    })
}

/// The samples and the events.
fn discrete(writer: &Writer) -> Vec<String> {
    let plan = writer.plan;
    let groups = plan.samples.iter().flat_map(|group| {
        let routine = writer.routine(group.iter().map(|sample| sample.value), false);
        let taken = group.iter().zip(1..).map(|(sample, at)| {
            format!(
                "if is_due(t, p.PERIODS({}))\n  {} = new({at});\nend",
                sample.period + 1,
                writer.reference(sample.target)
            )
        });
        let new = column("new", routine.results.iter().map(|value| (value.clone(), String::new())));
        [statements(writer, &routine), new, taken.collect()].concat()
    });
    let mut parts = vec![function("p = take_samples(t, x, p)", groups)];
    for (name, truths) in writer.event_truths() {
        parts.push(computing(writer, "is_true", name, &truths, plan.events.iter().map(|event| event.name.clone())));
    }
    for (event, name) in plan.events.iter().zip(&writer.event_names) {
        let routine = writer.routine(event.set.iter().map(|pair| pair.1), false);
        let new = column("new", routine.results.iter().map(|value| (value.clone(), String::new())));
        let set = event.set.iter().zip(1..).map(|(&(symbol, _), at)| match writer.state_index(symbol) {
            Some(state) => format!("x({}) = new({at});", state + 1),
            None => format!("{} = new({at});", writer.reference(symbol)),
        });
        let body = [statements(writer, &routine), new, set.collect(), vec![format!("stops = {};", event.stops)]];
        parts.push(function(&format!("[x, p, stops] = {name}(t, x, p)"), body.concat()));
    }
    parts
}

fn state_space(writer: &Writer) -> Option<String> {
    let (parts, matrices) = writer.spelling(|spelling| writer.matrices(spelling))?;
    let matrices =
        ["A", "B", "C", "D"].into_iter().zip(matrices).map(|(name, Matrix { rows, width })| match rows.len() * width {
            0 => format!("{name} = zeros({}, {width});", rows.len()),
            _ => format!("{name} = [\n{}];", lines(2, rows)),
        });
    let vectors = writer.vectors().into_iter().flatten().map(|line| M.comment(&line));
    Some(function("[A, B, C, D] = state_space(p)", vectors.chain(defined(&parts)).chain(matrices)))
}
