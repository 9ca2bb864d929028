use halfarrow_symbolic::Curve;

use super::*;

/// The rows that have a reading: the times, and the column `x` or else the last.
fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Vec<f64>>, String> {
    read_named("file", bytes.as_ref())
}

fn read_named(name: &str, bytes: &[u8]) -> Result<Vec<Vec<f64>>, String> {
    let suits = |sheet: &Sheet| sheet.find("x").is_ok();
    let sheet = Sheet::open(name, bytes, Layout::Series, &[], suits).map_err(|fault| fault.message.plain())?;
    let wanted = [sheet.time_column().unwrap_or(0), sheet.find("x").unwrap_or(sheet.names().len() - 1)];
    let (lines, columns) = sheet.read_history(&wanted).map_err(|fault| fault.message.plain())?;
    let rows = || (0..lines.len()).filter(|&row| columns[1].values[row].is_some());
    Ok(columns.iter().map(|column| rows().filter_map(|row| column.values[row]).collect()).collect())
}

/// The columns `R` and `V`, as far as the file has them.
fn cases(bytes: impl AsRef<[u8]>) -> Result<Vec<Vec<Option<f64>>>, String> {
    let sheet = Sheet::open("file", bytes.as_ref(), Layout::Cases, &["R", "V"], |_| true);
    let sheet = sheet.map_err(|fault| fault.message.plain())?;
    let wanted = Vec::from_iter(["R", "V"].into_iter().filter_map(|name| sheet.find(name).ok()));
    let (_, columns) = sheet.read_cases(&wanted).map_err(|fault| fault.message.plain())?;
    Ok(columns.into_iter().map(|column| column.values).collect())
}

/// All the rows that are wrong, and not just the first.
fn assert_all<Case: std::fmt::Debug, Found: std::fmt::Debug>(
    cases: impl IntoIterator<Item = Case>,
    find: impl Fn(&Case) -> Found,
    is_right: impl Fn(&Case, &Found) -> bool,
) {
    let results = cases.into_iter().map(|case| (find(&case), case)).filter(|(found, case)| !is_right(case, found));
    let wrong = Vec::from_iter(results.map(|(found, case)| format!("{case:?} gives {found:?}")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn says<T>(found: &Result<T, String>, cause: &str) -> bool {
    found.as_ref().is_err_and(|message| message.contains(cause))
}

#[test]
fn every_way_of_saving_gives_the_same_numbers() {
    let texts = [
        "t,x\n0,-1.5\n0.3,1200\n",
        "T;X\r\n0;-1,5\r\n0,3;1.200,0\r\n",
        "t\tx\r0\t−1,5\r0,3\t1 200\r",
        "Bench 3, run 2\nRate,1000\n\nt,x,note\n\n0,-1.5,start\n,,\n0.3,\"1,200\",\nEnd of log\n",
        "sep=;\nx [km];t [ms]\n-0,0015;0\n1,2;300\n",
        "t (ms),x/km\n0,-1.5e-3\n300,1.2\n",
        "TIME [MS],X\n0,-1.5\n300,1200\n",
        "t,x\nms,km\n0,-0.0015\n300,1.2\n",
        "t,x\n-,-\n0,-1.5\n0.3,1200\n",
        "t_ms|x\n0|-1.5\n# a pause\nt_ms|x\n300|1200\n",
        "# t x\n  0    -1.5\n  0.3  1200\n",
        "# made by a script\n# t,x\n0, -1.5\n0.3, 1200\n",
        "0 -1,5\n0,3 1200\n",
        "t,x\nms,km\nSmp,Avg\n0,-0.0015\n300,1.2\n",
        "ms,km\nt,x\n0,-0.0015\n300,1.2\n",
        "t,x\n# ms,km\n0,-0.0015\n300,1.2\n",
        "t,x\n,km\n0,-0.0015\n0.3,1.2\n",
        "t in ms,x in km\n0,-0.0015\n300,1.2\n",
        "Gain,Rate\n1,50\n\nt,x\n0,-1.5\n0.3,1200\n2 rows\n",
        "Bench,two,runs\nt,x,25 °C\n0,-1.5,1\n0.3,1200,1\n",
        ",t,x\n0,0,-1.5\n1,0.3,1200\n",
        "time_ms,x_km\n0,-0.0015\n300,1.2\n",
        "time ms,x km\n0,-0.0015\n300,1.2\n",
        "TIME_MS,X_KM\n0,-0.0015\n300,1.2\n",
        "t,x\n0 ms,-1.5 m\n300 ms,1.2 km\n",
        "t;x\n0;-1,5m/s\n0,3;1200m/s\n",
        "| t | x |\n|---|---|\n| 0 | -1.5 |\n| 0.3 | 1200 |\n",
        "Rig,north\nstroke,Volts\n0,-1.5\n0.3,1200\n",
        "min,x\n0,-1.5\n0.005,1200\n",
        // Drop-outs.
        "t,x\n0,-1.5\n0.1,NaN\n0.15,n/a\n#N/A,#N/A\n0.2,--\n0.3,1200\n0.4,nan\n",
        "t,x\nms,km\n-100,NaN\n0,-0.0015\n300,1.2\n",
        "t,x\nNaN,NaN\n0,-1.5\n0.3,1200\n",
        // Footers.
        "t,x\n0,-1.5\n0.3,1200\nMean,599.25\nMax,1200\n",
        "t,x\n0,-1.5\n0.3,1200\n\nKeskiarvo,599.25\n",
        "t,x\n0,-1.5\n0.3,1200\n\n,599.25\n",
        "id,t,x\n1,0,-1.5\n2,0.3,1200\nAverage,0.15,599.25\nMax,0.3,1200\n",
        "id,t,x\n1,0,-1.5\n2,0.3,1200\nTotal,0.3,1198.5\n",
        "mode,t,x\navg,0,-1.5\navg,0.3,1200\n",
        "mode,t,x\nmin,0,-1.5\nmax,0.3,1200\n",
        // Loggers and instruments.
        "t,raw,x\nms,counts,km\n0,7,-0.0015\n300,8,1.2\n",
        "time,n,x\nUnits,,km\n0,7,-0.0015\n0.3,8,1.2\n",
        "Scale,0.5,1\nOffset,0,0\nTIME,a,x\n0,7,-1.5\n0.3,8,1200\n",
        "Start,2024-01-31,14:02:59\nEnd,2024-01-31,14:03:00\ntime,x\n14:02:59.9,-1.5\n14:03:00.2,1200\n",
        "2024-01-31,14:02:59\nt,x\n0,-1.5\n0.3,1200\n",
        "TOA5,Hut,CR300,8114\nTIMESTAMP,RECORD,x\nTS,RN,km\n,,Smp\n\"2024-01-31 14:02:59.9\",0,-0.0015\n\"2024-01-31 14:03:00.2\",1,1.2\n",
        // Clocks.
        "time,x\n14:02:59.850,-1.5\n14:03:00.150,1200\n",
        "time;x\n14:02:59,850;-1,5\n14:03:00,150;1200\n",
        "time,x\n14:02:59:850,-1.5\n14:03:00:150,1200\n",
        "14:02:59.85 -1.5\n14:03:00.15 1200\n",
        "Time (hh:mm:ss),x\n23:59:59.9,-1.5\n00:00:00.2,1200\n",
        "time,x\n11:59:59.9 AM,-1.5\n12:00:00.2 PM,1200\n",
        "time,x\n59:59.9,-1.5\n00:00.2,1200\n",
        "x,when\n-1.5,2023-12-31T23:59:59.9Z\n1200,2024-01-01T05:30:00.2+05:30\n",
        "Date,Time,x\n31.12.2023,23:59:59.9,-1.5\n01.01.2024,00:00:00.2,1200\n",
        "time,x\n1/2/24 9:00:00.9,-1.5\n1/2/24 9:00:01.2,1200\n",
        "time [dd/mm/yyyy],x\n01/02/2024 23:59:59.9,-1.5\n02/02/2024 00:00:00.2,1200\n",
        "time,x\n29-Feb-2024 23:59:59.9,-1.5\n01-Mar-2024 00:00:00.2,1200\n",
        "timestamp,x\n1706709779.85,-1.5\n1706709780.15,1200\n",
        "timestamp,x\n1706709779850,-1.5\n1706709780150,1200\n",
        "t [ms],x\n1706709779850,-1.5\n1706709780150,1200\n",
        "time,x\n1706709779850000000,-1.5\n1706709780150000000,1200\n",
        "date,x\n45322.5,-1.5\n45322.5000034722,1200\n",
    ];
    assert_all(texts, |text| read(text), |_, found| *found == Ok(vec![vec![0.0, 0.3], vec![-1.5, 1200.0]]));
    assert_eq!(read(b"t [\xb5s];x [\xb0C]\r\n0;0\r\n5;1,5\r\n"), Ok(vec![vec![0.0, 5e-6], vec![273.15, 274.65]]));
}

#[test]
fn times_count_from_the_earliest_row() {
    let cases: [(&str, &[f64]); 9] = [
        ("time,x\n2024-02-28,1\n2024-03-01,2\n", &[0.0, 172_800.0]),
        ("time,x\n\"Feb 28, 2023\",1\n\"Mar 1, 2023\",2\n", &[0.0, 86_400.0]),
        ("time,x\n01/02/2024,1\n13/02/2024,2\n", &[0.0, 1_036_800.0]),
        ("time,x\n00:00:01,1\n23:59:59,2\n23:59:50,3\n", &[11.0, 9.0, 0.0]),
        ("time,x\n08:00:00,1\n22:00:00,2\n02:00:00,3\n03:00:00,4\n", &[0.0, 50_400.0, 64_800.0, 68_400.0]),
        ("time,x\n0:00:00,1\n30:00:00,2\n", &[0.0, 108_000.0]),
        ("time [mm:ss],x\n14:02,1\n14:05,2\n", &[0.0, 3.0]),
        ("time [hh:mm],x\n14:02,1\n14:05,2\n", &[0.0, 180.0]),
        ("t,x\n40000,1\n40002,2\n", &[40_000.0, 40_002.0]),
    ];
    assert_all(cases, |case| read(case.0), |case, found| found.as_ref().is_ok_and(|columns| columns[0] == case.1));
}

/// What 1 under the title is in SI.
fn one_under(title: &str, names: &[&str]) -> Result<f64, String> {
    let text = format!("n;{title}\n1;1\n2;1\n");
    let sheet =
        Sheet::open("file", text.as_bytes(), Layout::Series, names, |_| true).map_err(|fault| fault.message.plain())?;
    Ok(sheet.read_series(&[0, 1]).map_err(|fault| fault.message.plain())?.1[1].values[0].unwrap())
}

#[test]
fn a_unit_is_read_wherever_the_title_has_it() {
    let sizes = [
        (1e5, "pressure_bar|Pressure Bar|PRESSURE_BAR|pressureBar|p, bar|p - bar|p_A/bar|p_in_bar|p_barg|bar"),
        (1e5, "p [bar] raw|p (bar) raw|p（bar）|p {bar}|p (in bar)|p in bar|V(out) (bar)|torsion_bar [bar]"),
        (1e3, "p kPa|p_kpa|P_KPA|P [KPA]|pressurekPa|force_kN|k_kN_m|stiffness_N_per_mm|k N/mm|k/(N/mm)|R_kohm"),
        (1e6, "p_MPa|p_mpa|P [MPA]|P [MW]"),
        (10.0, "F_daN"),
        (100.0, "p_mbar|P [MBAR]|p_hPa"),
        (1e-3, "x mm|x_mm|X_MM|X [MM]|x/mm|timeMs|t_msec|millis|current_ma|i_L/mA|mass_g|volume_l|v_mm_s|Channel A mV"),
        (1e-6, "t_us|x_µm|x_microns|area_mm2|C_uF"),
        (1.0 / 3.6, "speed_kmh|speed_km_h|speed km/h|speed_km/h|v_kph|km/h|Speed (KM/H)"),
        (0.3048, "v_fps|speed fps"),
        (1e-3, "v_mmps|Millivolts"),
        (1.0 / 6e4, "flow_lpm|flow_l_min|flow l/min|flow in l/min|Q_L_per_min"),
        (std::f64::consts::PI / 30.0, "n_rpm|rpm|RPM|Engine RPM|n [U/min]"),
        (274.15, "temp_C|T_C|T_oil_C|T_in_C|oil_degC|Oil Deg C|Temp (C)|T °C|T°C|tempC|temperature_c"),
        (60.0, "time_min|t_min|minutes"),
        (0.01, "duty %|duty_pct|duty_percent"),
        (9.80665, "accel_g|a [g]"),
        (4.4482216152605, "force_lbf|force_lb"),
        (1.0, "speed_m_s|speed_ms|torque_Nm|torque_nm|torque_N_m|force_N|time_s|p_Pa|P [PA]|m/s|T_K"),
        // These have none.
        (1.0, "T_in|p_in|flow_in|p_min|x_max|i_L|v_C|p_A|phase_C|i_ds|x_fl|v_rms|V_sec|flow_meter|V(in)|I(L)|abs(x)"),
        (1.0, "x_in [-]|x_ref|dx/dt|bar_force|x - L|CH2|times|Remarks"),
    ];
    let cases = sizes.into_iter().flat_map(|(size, titles)| titles.split('|').map(move |title| (title, size)));
    let is_right =
        |case: &(_, f64), found: &Result<f64, _>| found.as_ref().is_ok_and(|one| (one / case.1 - 1.0).abs() < 1e-14);
    assert_all(cases, |case| one_under(case.0, &[]), is_right);
    assert_eq!(one_under("x_mm", &["x_mm"]), Ok(1.0));
    assert_eq!(read("t,tank_B,tank_C\n0,1,2\n1,1,2\n").unwrap()[1], [2.0, 2.0]);
}

#[test]
fn a_title_that_may_hold_a_unit_is_refused() {
    let titles = "x_in|stroke_in|oil_C|T_f|T_min|m_g|thrust_g|fuel_L|p_atm|gain_dB|p_bar_raw|q_ml_h|power_mw|x:mm|Pressure K Pa|Travel Mm|VOLTAGE_MV|\
                  CURRENT [MA]|pressure(furlongs)|pressure/furlongs";
    assert_all(
        titles.split('|'),
        |title| one_under(title, &[]),
        |title, found| says(found, &format!("column `{title}`, but")),
    );
}

#[test]
fn no_case_is_dropped() {
    let texts = [
        "R,V\n1500,5\n2500,7.5\n",
        "R_kohm;V mV\n1,5;5000\n2,5;7500\n",
        "R,V\nkohm,V\n1.5,5\n2.5,7.5\n",
        "case,R,V\nlow,1.5 kohm,5 V\nhigh,2500ohm,7.5\n",
        "Version,3\nR,V\n1500,5\n# 2000,6\n2500,7.5\nEnd of list\n",
        "R,V\n1500,5\n2500,7.5\nMean,6.25\n",
        "case,R,V\na,1500,5\nb,2500,7.5\nTotal,4000,12.5\nMax,2500,7.5\n",
        "case,R,V\nmin,1500,5\nmax,2500,7.5\n,,\nMean,2000,6.25\nMade on bench 3,,\n",
    ];
    let both = Ok(vec![vec![Some(1500.0), Some(2500.0)], vec![Some(5.0), Some(7.5)]]);
    assert_all(texts, |text| cases(text), |_, found| *found == both);
    assert_eq!(cases("case,R\na,1\nb,\n"), Ok(vec![vec![Some(1.0), None]]));
    for cell in [
        "#REF!",
        "#N/A",
        "#¡VALOR!",
        "#NAME?",
        "TBD",
        "to be decided",
        "NaN",
        "N/A",
        "max",
        "?",
        "Err:502",
        "4k7",
        "10K",
    ] {
        let layouts = [
            ("R\n@\n1\n2\n", 2),
            ("R\n1\n@\n2\n", 3),
            ("R\n1\n2\n\n@\n", 5),
            ("R,V\n@,@\n1,2\n", 2),
            ("R,V\nohm,V\n@,@\n1,2\n", 3),
            ("R,V\n1,2\n@,@\n", 3),
            ("R,V\n1,2\n@\n", 3),
            ("R,V\n@,2\n", 2),
            ("case,R\nlight,@\nheavy,2\n", 2),
            ("case,R,V\nlight load,1,2\nheavy load,@,@\n", 3),
        ];
        let texts = layouts.map(|(text, line)| (text.replace('@', cell), format!("`{cell}` on line {line}")));
        assert_all(texts, |text| cases(&text.0), |text, found| says(found, &text.1));
    }
    assert_eq!(cases("case,R\na,1\nb,2\nc,4\nMean,2.33\n"), Ok(vec![vec![Some(1.0), Some(2.0), Some(4.0)]]));
    assert!(says(&cases("case,R\na,1\nb,2\ntotal,9\n"), "line 4 that seems to sum up"));
    assert!(says(&cases("case,R\nlow,1\nhigh,3\nmean,2\n"), "line 4 that seems to sum up"));
}

#[test]
fn a_workbook_is_read_as_it_is_shown() {
    let log = include_bytes!("../../../tests/cases/readings/workbook.xlsx");
    assert_eq!(read(log), Ok(vec![vec![0.0, 0.25, 1.0], vec![1e5, 1.125e5, 2e5]]));
    let runs = include_bytes!("../../../tests/broken/data/runs.xlsx");
    assert!(says(&read(runs), "on the sheets `Run 1`, `Run 2`, `Script` and `Broken`"));
    assert_eq!(read_named("runs.xlsx#run 2", runs), Ok(vec![vec![0.0, 90.0], vec![0.05, 0.125]]));
    assert_eq!(read_named("runs.xlsx#Run 1", runs), Ok(vec![vec![0.0, 1.0], vec![1.0, 2.0]]));
    assert!(says(&read_named("runs.xlsx#Script", runs), "`#UNCALCULATED!` on line 4"));
    assert!(says(&read_named("runs.xlsx#Broken", runs), "`#REF!` on line 3"));
    assert!(says(&read_named("runs.xlsx#Run 3", runs), "no sheet `Run 3`"));
    assert!(says(&read(&runs[..2000]), "not a sound workbook"));
}

#[test]
fn what_is_in_doubt_is_refused() {
    let cases = [
        ("t;x\n1;1.200\n2;1.300\n", "`1.200` on line 2, whose mark"),
        ("t\tx\n1\t1,200\n2\t1,300\n", "`1,200` on line 2, whose mark"),
        ("t,x\n0,5,1,25\n", "4 cells on line 2"),
        ("t;x\n0.5;1,25\n", "`1,25` on line 2"),
        ("t,x\r\n\r\n0,over\r\n1,2\r\n2,3\r\n", "`over` on line 3"),
        ("t,x\n0,1\n#REF!,#REF!\n2,3\n", "`#REF!` on line 3"),
        ("t,x\n0,1\n1,inf\n", "`inf` on line 3"),
        ("t (jiffies),x\n0,1\n", "column `t (jiffies)`"),
        ("Operator,Ann\nh,V\n0,1\n", "names or units on line 2"),
        ("t [ms] x [m]\n0 1\n", "titles that do not match"),
        ("t,x\n0,1\n1,2\n3k,2u\n", "`3k` on line 4"),
        ("t,x\n1k,1u\n1,2\n2,3\n", "`1k` on line 2"),
        ("id,t,x\n#1,0,1\n2,1,2\n3,2,3\n", "`#` on line 2"),
        ("id,t,x\n#1 cold,0,1\n2,1,2\n3,2,3\n", "`#` on line 2"),
        ("t,x [m]\n0,1\n1,2\nt,x [mm]\n2,3\n", "second header on line 4"),
        ("t,x\n", "no row with two numbers"),
        ("t,x\n0,1\n1,2\n#REF!,#REF!\n", "`#REF!` on line 4"),
        ("t,x\n0,1\n1,2\nTBD,3\n", "`TBD` on line 4"),
        ("t,x\n0,1\nMean,2\n2,3\n", "`Mean` on line 3"),
        ("t,x\n0,1 mm\n1,2\n2,3\n", "with a unit and without"),
        ("t,x [m]\n0,1\n1,2 kg\n", "`2 kg` on line 3"),
        ("time,x\n14:02,1\n14:03,2\n", "hours and minutes, or minutes and seconds"),
        ("time,x\n01/02/2024,1\n02/02/2024,2\n", "`02/02/2024` on line 3, which may have its day or its month first"),
        ("time,x\n2023-02-27,1\n2023-02-28,2\n2023-02-29,3\n", "`2023-02-29` on line 4"),
        ("time,x\n14:02:59,1\n14:03:00,2\n7,3\n", "`7` on line 4"),
        ("time,x\n45322.5,1\n45322.6,2\n", "seconds, or a spreadsheet's dates"),
        ("t,x_mm\ns,km\n0,1\n", "a second unit"),
        ("time ms x kPa\n0 1\n1 2\n", "titles that do not match"),
    ];
    assert_all(cases, |case| read(case.0), |case, found| says(found, case.1));
}

#[test]
fn every_binary_sequence_has_the_full_length() {
    for bits in SEQUENCE_BITS {
        // Then each pattern of that many bits, but for all low, comes once in a period.
        let noise = Noise::binary("u", None, bits);
        let length = (1_usize << bits) - 1;
        let mut seen = vec![false; length + 1];
        let mut window = 0;
        for at in 0..length + bits as usize - 1 {
            window = (window << 1 | usize::from(noise.value(at as f64, 0, 0) > 0.0)) & length;
            seen[window] |= at + 1 >= bits as usize;
        }
        assert!(seen[1..].iter().all(|&seen| seen), "{bits} bits");
    }
}
