//! One file of C99 with a fixed step, which allocates nothing and keeps all that changes in one struct.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::rounded;

use super::names::identifier;
use super::plan::Named;
use super::writer::{Routine, Writer};
use super::{Language, joined, lines};

const C: Language = Language::C;

pub fn write(writer: &Writer, warnings: &mut Vec<Diagnostic>) -> String {
    let plan = writer.plan;
    let tuning = &writer.plan.tuning;
    let name = identifier(writer.request.stem);
    let upper = name.to_uppercase();
    let kind = format!("{name}_model");
    // Only our own text passes through here.
    let with_model_name =
        |text: &str| joined(text.split("MODEL_").map(|piece| piece.replace("MODEL", &kind)), &format!("{name}_"));
    if tuning.stop / tuning.fixed_step > 1e7 {
        let message =
            format!("the model is stiff, and a fixed step must be as short as {} s", rounded(tuning.fixed_step, 1));
        warnings.push(Diagnostic::warning(Code::UnstableStep, message).with_hint("soften or remove its fastest mode"));
    }
    let heading = writer.heading(&[
        "Written by Halfarrow, in C99. It allocates nothing. All values are in SI units.",
        &format!("To try it: cc -D{upper}_MAIN FILE.c -lm. To use it as a header, define {upper}_HEADER first."),
    ]);
    let counts = format!(
        "enum {{ STATES = {}, EVENTS = {}, PERIODS = {}, EDGES = {} }};\n",
        plan.states.len(),
        plan.events.len(),
        plan.periods.len(),
        edges(writer).len()
    );
    let just_after = format!(
        "/* A condition that starts on its threshold is read at this time. */\nstatic const double JUST_AFTER = {:?};\n",
        tuning.just_after
    );
    let mut parts = vec![
        heading,
        declarations(writer, &name),
        format!("#ifndef {upper}_HEADER\n#include <math.h>\n#include <stddef.h>\n\n{counts}"),
    ];

    parts.extend(plan.is_hybrid().then_some(just_after));

    let rates = writer.routine(plan.rates.clone(), false);
    let titles = plan.states.iter().map(|state| format!("der({})", writer.title(state.symbol)));
    let head = with_model_name("static void rates(const MODEL *m, double t, const double x[], double dx[])");
    // `fmax` and comparisons would hide a loop that has failed.
    let checks = Vec::from_iter(
        rates.loops.iter().map(|&at| format!("if (isnan({})) dx[0] = NAN;", writer.loops()[at].unknowns[0])),
    );
    let mut body =
        vec![function(&head, "m t x", [statements(writer, &rates), entries("dx", &rates, titles), checks].concat())];
    body.extend(plan.is_hybrid().then(|| discrete(writer, &kind)).into_iter().flatten());
    let starting = starting(writer, &with_model_name);
    let outputs = writer.routine(plan.outputs.iter().map(|output| output.value), false);
    let now = vec!["const double t = m->t, *const x = m->x;\n(void)t, (void)x, (void)y;".into()];
    let results = entries("y", &outputs, writer.labels());
    body.push(function(
        &with_model_name("void MODEL_outputs(const MODEL *m, double y[])"),
        "",
        [now, statements(writer, &outputs), results].concat(),
    ));

    parts.extend(helpers(writer, &(body.concat() + &starting.concat())));
    parts.extend(body);
    parts.push(with_model_name(include_str!("runtime/advance.c.txt")));
    parts.push(with_model_name(if plan.is_hybrid() {
        include_str!("runtime/hybrid.c.txt")
    } else {
        include_str!("runtime/smooth.c.txt")
    }));
    parts.extend(starting);
    parts.push(format!("#ifdef {upper}_MAIN\n#include <stdio.h>\n\n{}#endif\n#endif\n", trial(writer, &name)));
    parts.join("\n")
}

fn declarations(writer: &Writer, name: &str) -> String {
    let plan = writer.plan;
    let upper = name.to_uppercase();
    let group = |list: &[Named], title: &str, remark: &str| {
        let fields = list
            .iter()
            .map(|variable| format!("double {};{}", writer.name(variable.symbol), C.remark(&writer.remark(variable))));
        (!list.is_empty()).then(|| format!("struct {{\n{}}} {title};{}", lines(4, fields), C.remark(remark)))
    };
    let states = joined(plan.states.iter().map(|state| writer.title(state.symbol)), ", ");
    let [events, periods] = [plan.events.len(), plan.periods.len()].map(|count| count + 1);
    let fields = [
        group(&plan.parameters, "p", "The parameters."),
        group(&plan.inputs, "u", "The inputs, while follows_waveforms is 0."),
        Some(
            "int follows_waveforms;  /* While it is 1, the inputs are the model's own functions of time. */\ndouble t;"
                .into(),
        ),
        Some(format!("double x[{}];{}", plan.states.len(), C.remark(&states))),
        Some(format!(
            "double edges[{}], next_edge;  /* Times at which something switches. */",
            edges(writer).len() + 1
        )),
        group(&plan.held, "held", "What only samples and events change."),
        plan.is_hybrid()
            .then(|| format!("double periods[{periods}], taken[{periods}];\nint was_true[{events}], start_status;")),
        plan.is_hybrid().then(|| {
            let names = joined(plan.events[..plan.own_events].iter().map(|event| &event.name), ", ");
            let remark = C.comment(&format!("How often each event has fired, and when it last did: {names}"));
            format!("{remark}\nunsigned long fired[{events}];\ndouble fired_at[{events}];")
        }),
    ];
    format!(
        "#define {upper}_OUTPUTS {}\n#define {upper}_STEP {:?}  /* A step that follows the model's own run closely. */\n\n\
         typedef struct {{\n{}}} {name}_model;\n\n\
         /* Sets the parameters to the model's values, and starts. */\nvoid {name}_init({name}_model *m);\n\
         /* Goes back to t = 0. Call it after changing a parameter, since others and the start may follow from it. */\n\
         void {name}_start({name}_model *m);\n\
         /* Returns 0; 1 if an event has ended the run; or -1 if the states have no finite value. */\n\
         int {name}_step({name}_model *m, double dt);\n{}\nvoid {name}_outputs(const {name}_model *m, double y[]);\n",
        plan.outputs.len(),
        plan.tuning.fixed_step,
        lines(4, fields.into_iter().flatten()),
        C.comment(&joined(writer.labels(), ", ")),
    )
}

/// A step that begins or ends where the states switch may read the wrong side, which costs an error of the order of its
/// length. So an edge that is known only as a number has a short step on each side.
fn edges(writer: &Writer) -> Vec<String> {
    let tuning = &writer.plan.tuning;
    let around = tuning.edges.iter().flat_map(|time| [-0.01, 0.01].map(|side| time + side * tuning.fixed_step));
    writer.edges().into_iter().chain(around.map(|time| format!("{time:.13e}"))).collect()
}

/// A compiler warns of a helper that is not used.
fn helpers(writer: &Writer, body: &str) -> Vec<String> {
    let words = std::collections::HashSet::<&str>::from_iter(
        body.split(|character: char| !character.is_alphanumeric() && character != '_'),
    );
    let most = writer.plan.loops.iter().map(|entry| entry.0.unknowns.len()).max();
    let mut parts = Vec::from_iter(words.contains("PI").then(|| "#define PI 3.14159265358979323846\n".to_owned()));
    parts.extend(
        words
            .contains("sign")
            .then(|| "static inline double sign(double x) {\n    return (x > 0.0) - (x < 0.0);\n}\n".into()),
    );
    parts.extend(
        most.map(|most| format!("enum {{ MAX_UNKNOWNS = {most} }};\n\n{}", include_str!("runtime/loop.c.txt"))),
    );
    parts.extend((!writer.tables.is_empty()).then(|| include_str!("runtime/table.c.txt").into()));
    parts.extend(writer.tables.iter().map(|(name, rows)| {
        let rows = rows.iter().map(|row| format!("{{{}}},", joined(row.map(|value| format!("{value:?}")), ", ")));
        format!("static const double {name}[][5] = {{\n{}}};\n", lines(4, rows))
    }));
    parts
}

/// `idle` are the arguments that it may not read.
fn function(head: &str, idle: &str, body: impl IntoIterator<Item = String>) -> String {
    let idle = (!idle.is_empty()).then(|| joined(idle.split(' ').map(|name| format!("(void){name}")), ", ") + ";");
    format!("{head} {{\n{}}}\n", lines(4, idle.into_iter().chain(body)))
}

fn entries(name: &str, routine: &Routine, remarks: impl Iterator<Item = String>) -> Vec<String> {
    let each = routine.results.iter().zip(remarks).enumerate();
    each.map(|(at, (value, remark))| format!("{name}[{at}] = {value};{}", C.remark(&remark))).collect()
}

fn statements(writer: &Writer, routine: &Routine) -> Vec<String> {
    let states = routine
        .states
        .iter()
        .map(|&at| format!("const double {} = x[{at}];", writer.name(writer.plan.states[at].symbol)));
    let inputs = writer.valued(routine.inputs.iter().copied());
    let inputs = inputs.map(|(input, value)| {
        format!("const double {0} = m->follows_waveforms ? {value} : m->u.{0};", writer.name(input.symbol))
    });
    let loops = routine.loops.iter().map(|&at| {
        let algebraic_loop = &writer.loops()[at];
        let taken =
            lines(0, algebraic_loop.unknowns.iter().enumerate().map(|(at, name)| format!("{name} = newton.z[{at}];")));
        let residuals =
            algebraic_loop.residuals.iter().enumerate().map(|(at, value)| format!("newton.residuals[{at}] = {value};"));
        let slopes = algebraic_loop.slopes.iter().enumerate().flat_map(|(row, entries)| {
            entries.iter().enumerate().map(move |(column, value)| format!("newton.slopes[{row}][{column}] = {value};"))
        });
        let count = algebraic_loop.unknowns.len();
        let guesses = algebraic_loop.guesses.join(", ");
        let sizes = algebraic_loop.sizes.join(", ");
        let block = [
            format!("Newton newton = {{.count = {count}, .z = {{{guesses}}}, .sizes = {{{sizes}}}}};"),
            format!(
                "do {{\n{}}} while (newton_goes_on(&newton));",
                lines(
                    4,
                    [taken.clone()].into_iter().chain(defined(&algebraic_loop.within)).chain(residuals).chain(slopes)
                )
            ),
            taken,
        ];
        format!(
            "double {};\n{{\n{}}}",
            algebraic_loop.unknowns.join(", "),
            lines(4, defined(&algebraic_loop.before).chain(block))
        )
    });
    states.chain(inputs).chain(loops).chain(defined(&routine.definitions)).collect()
}

fn defined(definitions: &[(String, String)]) -> impl Iterator<Item = String> {
    definitions.iter().map(|(name, value)| format!("const double {name} = {value};"))
}

/// Statements in a scope of their own, which work out all the new values and then do something with them.
fn changing(writer: &Writer, routine: &Routine, changes: impl Iterator<Item = String>) -> String {
    let new = (!routine.results.is_empty()).then(|| {
        format!("const double y[] = {{\n{}}};", lines(4, routine.results.iter().map(|result| format!("{result},"))))
    });
    format!("{{\n{}}}", lines(4, statements(writer, routine).into_iter().chain(new).chain(changes)))
}

fn discrete(writer: &Writer, kind: &str) -> [String; 5] {
    let plan = writer.plan;
    let is_due = |period: &dyn std::fmt::Display| format!("m->taken[{period}]*m->periods[{period}] <= t");
    let groups = plan.samples.iter().map(|group| {
        let taken = group.iter().enumerate().map(|(at, sample)| {
            format!("if ({}) {} = y[{at}];", is_due(&sample.period), writer.reference(sample.target))
        });
        let any =
            joined(std::collections::BTreeSet::from_iter(group.iter().map(|sample| is_due(&sample.period))), " || ");
        format!(
            "if ({any}) {}",
            changing(writer, &writer.routine(group.iter().map(|sample| sample.value), false), taken)
        )
    });
    let counting = format!("for (int k = 0; k < PERIODS; k++) m->taken[k] += {};", is_due(&'k'));
    let [conditions, on_threshold, fires_initially] = writer.event_truths().map(|(name, truths)| {
        let results = entries("is_true", &truths, plan.events.iter().map(|event| event.name.clone()));
        let head = format!("static void {name}(const {kind} *m, double t, const double x[], int is_true[])");
        function(&head, "m t x is_true", [statements(writer, &truths), results].concat())
    });
    let cases = plan.events.iter().enumerate().map(|(number, event)| {
        let set = event.set.iter().enumerate().map(|(at, &(symbol, _))| match writer.state_index(symbol) {
            Some(state) => format!("m->x[{state}] = y[{at}];"),
            None => format!("{} = y[{at}];", writer.reference(symbol)),
        });
        let routine = writer.routine(event.set.iter().map(|pair| pair.1), false);
        let block = changing(writer, &routine, set.chain(event.stops.then(|| "return 1;".into())));
        format!("{}\nif (event == {number}) {block}", C.comment(&event.name))
    });
    let now = "const double t = m->t, *const x = m->x;\n(void)t, (void)x;".to_owned();
    [
        function(
            &format!("static void take_samples({kind} *m, double t, const double x[])"),
            "x",
            groups.chain([counting]),
        ),
        conditions,
        on_threshold,
        fires_initially,
        function(
            &format!("static int fire({kind} *m, int event)"),
            "event",
            [now].into_iter().chain(cases).chain(["return 0;".into()]),
        ),
    ]
}

fn starting(writer: &Writer, with_model_name: &dyn Fn(&str) -> String) -> [String; 2] {
    let plan = writer.plan;
    let (plain, derived): (Vec<&Named>, Vec<&Named>) =
        plan.parameters.iter().partition(|parameter| plan.arena.symbols(&[parameter.value]).is_empty());
    let set = |list: Vec<&Named>| {
        Vec::from_iter(
            writer.valued(list).map(|(parameter, value)| format!("{} = {value};", writer.reference(parameter.symbol))),
        )
    };
    let states = writer
        .valued(&plan.states)
        .enumerate()
        .map(|(at, (state, value))| format!("m->x[{at}] = {value};{}", C.remark(&writer.describe(state))));
    let periods = writer.numbers(plan.periods.clone()).into_iter().enumerate();
    let periods = periods.map(|(at, period)| format!("m->periods[{at}] = {period};\nm->taken[{at}] = 0.0;"));
    let first = plan.is_hybrid().then(|| "take_samples(m, 0.0, m->x);\nstart_events(m);".to_owned());
    let start = [
        set(derived),
        vec!["m->t = m->next_edge = 0.0;".into()],
        edges(writer).iter().enumerate().map(|(at, edge)| format!("m->edges[{at}] = {edge};")).collect(),
        states.collect(),
        set(plan.held.iter().collect()),
        periods.chain(first).collect(),
    ];
    let inputs =
        writer.valued(&plan.inputs).map(|(input, value)| format!("m->u.{} = {value};", writer.name(input.symbol)));
    let begin = [
        "m->follows_waveforms = 1;".into(),
        with_model_name("MODEL_start(m);"),
        "const double t = 0.0;\n(void)t;".into(),
    ];
    [
        function(&with_model_name("void MODEL_start(MODEL *m)"), "", start.concat()),
        function(&with_model_name("void MODEL_init(MODEL *m)"), "", set(plain).into_iter().chain(begin).chain(inputs)),
    ]
}

/// A `main` that makes the model's own run.
fn trial(writer: &Writer, name: &str) -> String {
    let upper = name.to_uppercase();
    let stop = writer.plan.tuning.stop;
    let states =
        writer.shown_states().iter().enumerate().map(|(at, state)| (writer.title(state.symbol), format!("m.x[{at}]")));
    let outputs = writer.plan.outputs.iter().enumerate().map(|(at, output)| (&output.name[..], format!("y[{at}]")));
    let mut seen = std::collections::HashSet::new();
    let printed = states.chain(outputs).filter(|column| seen.insert(column.0));
    let printed = printed.map(|(title, value)| format!("printf(\"%s = %.10g\\n\", {}, {value});", C.string(title)));
    let run = format!(
        "{name}_model m;\ndouble y[{upper}_OUTPUTS + 1];\nconst double steps = ceil({stop:?}/{upper}_STEP - 1e-6);\nint status = 0;\n\
         {name}_init(&m);\nfor (double k = 0.0; k < steps && status == 0; k++) status = {name}_step(&m, {stop:?}/steps);\n\
         {name}_outputs(&m, y);\nprintf(\"%s t = %.10g\\n\", status < 0 ? \"The step failed at\" : \"At\", m.t);"
    );
    let firings = writer.event_titles().into_iter().enumerate().map(|(at, title)| {
        format!("if (m.fired[{at}]) printf(\"%s last fired at %.10g\\n\", {title}, m.fired_at[{at}]);")
    });
    function("int main(void)", "", [run].into_iter().chain(printed).chain(firings).chain(["return status < 0;".into()]))
}
