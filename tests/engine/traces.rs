use foretick::sim::{Link, Trace};

use crate::game::*;

const CLEAN: &str = "time_ms,rtt_ms\n0,47.1\n1000,\n2000,1250\n";
const SAMPLES: [(Micros, Option<Micros>); 3] =
    [(0, Some(47_100)), (1_000_000, None), (2_000_000, Some(1_250_000))];

#[test]
fn tables_as_people_save_them_read_like_the_clean_one() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace(',', "\t").replace('\n', "\r"),
        CLEAN.to_uppercase().replace('\n', "\n,\n\n"),
        format!("My link, at home\n\n{CLEAN}"),
        "Time (ms);RTT (ms)\n0;47,1\n1.000;\n2.000;1.250,0\n".to_owned(),
        "note,rtt_ms,time_s\n\"a, b\",47.1,5\nx,NaN,6\ny,\"1,250\",7".to_owned(),
    ];
    for bytes in texts.map(Vec::from).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        assert_eq!(Trace::parse(&bytes).unwrap().samples(), SAMPLES, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn utf16_with_no_byte_order_mark_is_refused_with_advice() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let error = Trace::parse(&CLEAN.encode_utf16().flat_map(unit).collect::<Vec<_>>()).unwrap_err();
        assert!(error.to_string().contains("UTF-16 with no byte-order mark; save it as CSV in UTF-8"));
    }
}

#[test]
fn the_output_of_every_ping_is_read() {
    let outputs = [
        "PING a (192.0.2.1) 56(84) bytes of data.\n64 bytes from a: icmp_seq=1 ttl=63 time=47.1 ms\n\
         64 bytes from a: icmp_seq=3 ttl=63 time=1250 ms\n64 bytes from a: icmp_seq=3 ttl=63 time=1300 ms (DUP!)\n\n\
         --- a ping statistics ---\n3 packets transmitted, 2 received, 33% packet loss, time 2003ms\n",
        "[100.047100] 64 bytes from a: icmp_seq=65535 ttl=63 time=47.1 ms\n[103.250000] 64 bytes from a: icmp_seq=1 ttl=63 time=1250 ms\n",
        "PING a: 56 data bytes\n64 bytes from a: icmp_seq=0 ttl=63 time=47.100 ms\nRequest timeout for icmp_seq 1\n\
         Request timeout for icmp_seq 2\n64 bytes from a: icmp_seq=2 ttl=63 time=1250.000 ms\n3 packets transmitted, 2 packets received\n",
        "Pinging a with 32 bytes of data:\r\nReply from a: bytes=32 time=47.1ms TTL=63\r\nRequest timed out.\r\n\
         Reply from a: bytes=32 time=1250ms TTL=63\r\n\r\nPing statistics for a:\r\nApproximate round trip times in milli-seconds:\r\n",
    ];
    for output in outputs {
        assert_eq!(Trace::parse(output.as_bytes()).unwrap().samples(), SAMPLES, "{output}");
    }
    let lost_at_the_end =
        b"64 bytes from a: icmp_seq=1 ttl=63 time=4 ms\n4 packets transmitted, 1 received\n";
    assert_eq!(Trace::parse(lost_at_the_end).unwrap().loss(), 0.75);
}

#[test]
fn a_broken_or_ambiguous_file_gets_its_line_and_cause() {
    let cases = [
        ("time_ms,rtt_ms\n0,1\n\n\n5,fast\n", "line 5: rtt_ms: \"fast\" is not a number"),
        ("title\ntime,rtt\n0,1\n", "line 2: a column has no unit"),
        (
            "time_ms;rtt_ms\n0;1,234\n",
            "line 2: rtt_ms: \"1,234\" could have a decimal mark or a thousands separator",
        ),
        ("time_ms,rtt_ms\n0,47,1\n", "line 2: the row has more cells than the header"),
        ("time_ms,rtt_ms\n9,1\n5,1\n", "line 3: the time goes backwards"),
        ("time_ms,rtt_ms\n0,-1\n", "line 2: a round trip of -1 ms is impossible"),
        ("time_ms,rtt_ms\n0,1\n5", "line 3: the row ends before its rtt_ms cell"),
        ("time_ms,rtt_ms,ping_ms\n0,1,2\n", "line 1: both \"rtt_ms\" and \"ping_ms\""),
        ("Antwort von a: Bytes=32 Zeit=14ms TTL=117\n", "line 1: a reply without \"time=\""),
        ("0,1\n", "no samples"),
        ("PK\x03\x04\0\0xl", "this is not a text file"),
    ];
    for (text, expected) in cases {
        let error = Trace::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(
        Trace::parse(&vec![b'\n'; sim::MAX_FILE_BYTES as usize + 1])
            .unwrap_err()
            .to_string()
            .contains("64 MiB")
    );
}

#[test]
fn a_link_replays_its_trace_over_and_over() {
    let mut link = Link::new(LinkProfile::from_trace(Trace::new(SAMPLES).unwrap()), 0).unwrap();
    [50, 51, 53].into_iter().for_each(|second| link.send(second * SECOND, &[0]));
    let arrivals: Vec<_> = std::iter::from_fn(|| link.receive(Micros::MAX).map(|(at, _)| at)).collect();
    assert_eq!(arrivals, [50_023_550, 53_023_550]);
}

#[test]
fn a_link_has_the_faults_of_its_profile() {
    let mut link = Link::new(LinkProfile::BURSTY.duplicates(0.1), 1).unwrap();
    let copies: Vec<_> =
        (0..100_000).map(|n| (link.send(n * SECOND, &[]), intercept(&mut link).len()).1).collect();
    let count = |wanted| copies.iter().filter(|&&copies| copies == wanted).count() as f64;
    let bursts = copies.windows(2).filter(|pair| pair[0] > 0 && pair[1] == 0).count() as f64;
    assert!(
        (count(0) / 1e5 - 0.05).abs() < 0.005
            && (count(0) / bursts - 4.0).abs() < 0.3
            && (count(2) / 95e3 - 0.1).abs() < 0.01
    );
}

#[test]
fn a_match_recovers_from_stalls_that_deliver_late() {
    // As on a weak mobile link: nothing is lost, but all that is sent in the stall comes at its end.
    let stall = |time: Micros| if (5 * SECOND..14 * SECOND).contains(&time) { 14 * SECOND - time } else { 0 };
    let trace = Trace::new((0..400).map(|n| (n * 50 * MS, Some(30 * MS + stall(n * 50 * MS))))).unwrap();
    let mut sim = setup(LinkProfile::from_trace(trace), nothing).build();
    sim.run_with(56 * SECOND, |sim, _| sim.input(3.0, sim.now() / (200 * MS) % 2 == 0)).unwrap();
    let missed = sim.client(0).stats().missed_inputs;
    sim.input(0.0, false);
    sim.run(4 * SECOND).unwrap();
    assert_eq!(
        (sim.true_ship().shots as u64, sim.client(0).stats().missed_inputs),
        (sim.client(0).stats().presses, missed)
    );
    assert_same_world(&sim, 0);
}
