use halfarrow_symbolic::Curve;

use super::*;

fn read(text: &str) -> Result<Vec<Vec<f64>>, String> {
    let sheet = Sheet::parse("file", text).map_err(|fault| fault.message)?;
    let wanted = [("t", 0), ("x", 1)].map(|(name, place)| sheet.find(name).unwrap_or(place));
    let (_, columns) = sheet.read(&wanted).map_err(|fault| fault.message)?;
    Ok(columns.into_iter().map(|column| column.values.into_iter().flatten().collect()).collect())
}

#[test]
fn every_way_of_saving_gives_the_same_numbers() {
    for text in [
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
    ] {
        assert_eq!(read(text), Ok(vec![vec![0.0, 0.3], vec![-1.5, 1200.0]]), "{text:?}");
    }
}

#[test]
fn what_is_in_doubt_is_refused() {
    for (text, cause) in [
        ("t;x\n1;1.200\n2;1.300\n", "`1.200` on line 2, whose mark"),
        ("t\tx\n1\t1,200\n2\t1,300\n", "`1,200` on line 2, whose mark"),
        ("t,x\n0,5,1,25\n", "4 cells on line 2"),
        ("t;x\n0.5;1,25\n", "`1,25` on line 2"),
        ("t,x\r\n\r\n0,n/a\r\n1,2\r\n2,3\r\n", "`n/a` on line 3"),
        ("t,x\n0,1\n#N/A,#N/A\n2,3\n", "`#N/A` on line 3"),
        ("t,x\n0,1\n1,inf\n", "`inf` on line 3"),
        ("t (jiffies),x\n0,1\n", "column `t (jiffies)`"),
        ("Operator,Ann\nh,V\n0,1\n", "names or units on line 2"),
        ("t [ms] x [m]\n0 1\n", "titles that do not match"),
        ("t,x\n0,1\n1,2\n3k,2u\n", "`3k` on line 4"),
        ("t,x\n1k,1u\n1,2\n2,3\n", "`1k` on line 2"),
        ("id,t,x\n#1,0,1\n2,1,2\n3,2,3\n", "`#` on line 2"),
        ("t,x [m]\n0,1\n1,2\nt,x [mm]\n2,3\n", "second header on line 4"),
        ("t,x\n", "no row with two numbers"),
    ] {
        assert!(read(text).as_ref().is_err_and(|message| message.contains(cause)), "{text:?}: {:?}", read(text));
    }
}

#[test]
fn every_binary_sequence_has_the_full_length() {
    for bits in SEQUENCE_BITS {
        // Then each pattern of that many bits, but for all low, comes once in a period.
        let (noise, length) = (Noise::binary("u", None, bits), (1_usize << bits) - 1);
        let (mut seen, mut window) = (vec![false; length + 1], 0);
        for at in 0..length + bits as usize - 1 {
            window = (window << 1 | usize::from(noise.value(at as f64, 0, 0) > 0.0)) & length;
            seen[window] |= at + 1 >= bits as usize;
        }
        assert!(seen[1..].iter().all(|&seen| seen), "{bits} bits");
    }
}
