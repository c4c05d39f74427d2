use foretick::sim::{Link, Trace, TraceFormat};

use crate::game::*;

const CLEAN: &str = "time_ms,rtt_ms\n0,47.1\n1000,\n2000,1250\n";
const SAMPLES: [(Micros, Option<Micros>); 3] = [
    (0, Some(47_100)),
    (1_000_000, None),
    (2_000_000, Some(1_250_000)),
];

#[test]
fn tables_as_people_save_them_read_like_the_clean_one() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}")
            .encode_utf16()
            .flat_map(unit)
            .collect::<Vec<_>>()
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
    for bytes in texts
        .map(Vec::from)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert_eq!(
            Trace::parse(&bytes).unwrap().samples(),
            SAMPLES,
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn utf16_with_no_byte_order_mark_is_refused_with_advice() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let error =
            Trace::parse(&CLEAN.encode_utf16().flat_map(unit).collect::<Vec<_>>()).unwrap_err();
        assert!(
            error
                .to_string()
                .contains("UTF-16 with no byte-order mark; save it as CSV in UTF-8")
        );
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
        assert_eq!(
            Trace::parse(output.as_bytes()).unwrap().samples(),
            SAMPLES,
            "{output}"
        );
    }
    let lost_at_the_end =
        b"64 bytes from a: icmp_seq=1 ttl=63 time=4 ms\n4 packets transmitted, 1 received\n";
    assert_eq!(Trace::parse(lost_at_the_end).unwrap().loss(), 0.75);
}

#[test]
fn tables_with_dates_units_and_marks_read_like_the_clean_one() {
    let texts = [
        "timestamp,rtt_ms\n2024-02-29 23:59:59,47.1\n2024-03-01 00:00:00,\n2024-03-01T01:00:01.000+01:00,1250\n",
        "Date,Time,Ping (ms)\n3/1/26,11:59:59 PM,47.1\n3/2/26,12:00:00 AM,\n3/2/26,12:00:01 AM,1250\n",
        "Time;Delay\n31.12.2026 23:59:59,5;47,1 ms\n01.01.2027 00:00:00,5;\n01.01.2027 00:00:01,5;1,25s\n",
        "time_ms,rtt_ms,lost\n0,47.1,0\n1000,0,1\n2000,1250,0\n",
        "ts,latency_us,Success\n1798235940000,47100,True\n1798235941000,-1,False\n1798235942000,1250000,True\n",
        "time_s,rtt_ms,delay_ms,loss\n0,47.1,9,0\n1,,9,0.5\n2,1250,9,0.33\n",
        "  sent_time(ms)   delay(ms)  speed(m/s)\n      0   47.1  1\n   1000    NaN  2\n   2000   1250  3\n",
    ];
    for text in texts {
        assert_eq!(
            Trace::parse(text.as_bytes()).map(|it| it.samples().to_vec()),
            Ok(SAMPLES.to_vec()),
            "{text}"
        );
    }
}

#[test]
fn the_user_can_name_columns_units_and_the_interval() {
    let mut format = TraceFormat::default();
    (format.time, format.time_unit, format.rtt, format.rtt_unit) =
        (Some("2"), Some("s"), Some("1"), Some("ms"));
    assert_eq!(
        Trace::parse_as(b"47.1,0\n,1\n1250,2\n", &format)
            .unwrap()
            .samples(),
        SAMPLES
    );
    (format.time, format.rtt, format.lost) = (Some("Zeit"), Some("hin und zurück"), Some("weg"));
    let named = "zeit\tweg\tHin und zurück\n0\t0\t47.1\n1\t1\t0\n2\t0\t1250\n";
    assert_eq!(
        Trace::parse_as(named.as_bytes(), &format)
            .unwrap()
            .samples(),
        SAMPLES
    );
    assert!(
        Trace::parse_as(CLEAN.as_bytes(), &format)
            .unwrap_err()
            .cause
            .contains("no header has Zeit")
    );
    let mut format = TraceFormat::default();
    format.interval = Some(200 * MS);
    assert_eq!(
        Trace::parse_as(b"a: seq=0 time=1 ms\na: seq=2 time=1 ms\n", &format)
            .unwrap()
            .samples()[2]
            .0,
        400 * MS
    );
}

#[test]
fn windows_is_read_in_any_language_and_encoding() {
    let outputs: [&[u8]; 5] = [
        b"Ping wird ausgef\x81hrt f\x81r a mit 32 Bytes Daten:\r\nAntwort von a: Bytes=32 Zeit=47,1ms TTL=117\r\n\
          Zeit\x81berschreitung der Anforderung.\r\nAntwort von a: Bytes=32 Zeit=1250ms TTL=117\r\n\r\nPing-Statistik f\x81r a:\r\n\
          Pakete: Gesendet = 3, Empfangen = 2, Verloren = 1\r\n(33% Verlust),\r\nCa. Zeitangaben in Millisek.:\r\n\
          Minimum = 47ms, Maximum = 1250ms, Mittelwert = 648ms\r\nSTRG-C\r\n^C\r\nC:\\>",
        "Envoi d’une requête 'Ping' a avec 32 octets de données :\nRéponse de a : octets=32 temps=47.1 ms TTL=5\n\
         Délai d’attente de la demande dépassé.\nRéponse de fe80::1%12 : temps=1250 ms\n".as_bytes(),
        "Обмен пакетами с a по с 32 байтами данных:\nОтвет от a: число байт=32 время=47.1мс TTL=5\n\
         Превышен интервал ожидания для запроса.\nОтвет от a: число байт=32 время=1250мс TTL=5\n".as_bytes(),
        b"\x8e\xe2 a: \xa1\xa0\xa9\xe2=32 \xa2\xe0\xa5\xac\xef=47.1\xac\xe1 TTL=5\n\x8f\xe0\xa5 \xa8.\n\x8e\xe2 a: \xa1\xe2=32 \xa2\xef=1250\xac\xe1 TTL=5\n",
        "正在 Ping a 具有 32 字节的数据:\n来自 a 的回复: 字节=32 时间=47.1ms TTL=5\n请求超时。\n来自 a 的回复: 字节=32 时间=1250ms TTL=5\n".as_bytes(),
    ];
    for output in outputs {
        assert_eq!(
            Trace::parse(output).map(|it| it.samples().to_vec()),
            Ok(SAMPLES.to_vec()),
            "{}",
            String::from_utf8_lossy(output)
        );
    }
}

#[test]
fn any_stamp_or_else_the_summary_gives_the_times() {
    let read = |text: &str| {
        let trace = Trace::parse(text.as_bytes()).unwrap();
        (
            trace.samples().len(),
            trace.loss(),
            trace.samples().last().unwrap().0,
        )
    };
    let stamps = [
        ["2026-12-31 23:59:59.9", "2027-01-01 00:00:00.3"],
        ["23:59:59.900000", "00:00:00.300000"],
        ["[2026-12-25T21:00:00,1Z]", "[2026-12-25T21:00:00,5Z]"],
        ["Dec 25 21:00:00.1", "Dec 25 21:00:00.5"],
        [
            "Fri Dec 25 09:00:00.1 PM UTC 2026:",
            "Fri Dec 25 09:00:00.5 PM UTC 2026:",
        ],
        ["12/25/2026 9:00:00.1 PM -", "12/25/2026 9:00:00.5 PM -"],
        ["1798235940.1", "1798235940.5"],
    ];
    for [first, last] in stamps {
        let text = format!(
            "{first} 64 bytes from 1::21:00:00: icmp_seq=1 ttl=5 time=9 ms\n{last} 64 bytes from a: icmp_seq=4 ttl=5 time=9 ms\n"
        );
        assert_eq!(read(&text), (4, 0.5, 400 * MS), "{first}");
    }
    let fping = "[7.1] a : [0], 64 bytes, 9.0 ms (9.0 avg, 0% loss)\n[7.8] a : [1], timed out (9.0 avg, 50% loss)\n\
                 [7.5] a : [2], 64 bytes, 9.0 ms (9.0 avg, 33% loss)\n\na : xmt/rcv/%loss = 4/2/50%, min/avg/max = 9/9/9\n";
    assert_eq!(read(fping), (4, 0.5, 600 * MS));
    let middle = "PING a (b) 56(84) Bytes an Daten.\n64 Bytes von a: icmp_seq=4 ttl=5 Zeit=9 ms\n\n--- a Statistiken ---\n";
    assert_eq!(read(middle), (4, 0.75, 3 * SECOND));
    assert_eq!(
        read(&format!(
            "{middle}5 Pakete übertragen, 1 empfangen, 80% Paketverlust, Zeit 800ms\n"
        )),
        (5, 0.8, 800 * MS)
    );
    // Lines that were cut from the start of a file are no losses.
    assert_eq!(
        read(
            "a: icmp_seq=8 time=9 ms\n9 packets transmitted, 9 received, 0% packet loss, time 80ms\n"
        ),
        (1, 0.0, 0)
    );
}

#[test]
fn a_broken_or_ambiguous_file_gets_its_line_and_cause() {
    let cases = [
        (
            "time_ms,rtt_ms\n0,1\n\n\n5,fast\n",
            "line 5: rtt_ms: \"fast\" is not a number",
        ),
        (
            "title\ntime,rtt\n0,1\n",
            "line 3: time: the column has no unit",
        ),
        (
            "time_ms;rtt_ms\n0;1,234\n",
            "line 2: rtt_ms: \"1,234\" could have a decimal mark or a thousands separator",
        ),
        (
            "time_ms,rtt_ms\n0,47,1\n",
            "line 2: the row has more cells than the header",
        ),
        (
            "time_ms,rtt_ms\n9,1\n5,1\n",
            "line 3: the time goes backwards",
        ),
        (
            "time_ms,rtt_ms\n0,-1\n",
            "line 2: a round trip of -1 ms is impossible",
        ),
        (
            "time_ms,rtt_ms\n0,1\n5",
            "line 3: the row ends before its rtt_ms cell",
        ),
        (
            "time_ms,rtt_ms,ping_ms\n0,1,2\n",
            "line 1: both \"rtt_ms\" and \"ping_ms\"",
        ),
        (
            "Antwort von a: Bytes=32 Zeit=bald TTL=117\n",
            "line 1: cannot read the time",
        ),
        (
            "time_ms,rtt_ms\n0,31\n1,0\n",
            "line 3: a round trip of zero among long ones may mark a loss",
        ),
        (
            "time,rtt_ms\nnoon:ish,3\n",
            "line 2: time: \"noon:ish\" is not a time",
        ),
        (
            "a : [0], 64 bytes, 1 ms\nb : [0], 64 bytes, 2 ms\n",
            "line 2: a second host",
        ),
        (
            "time_ms   rtt_ms   n\n0   1\n",
            "line 2: the row has fewer cells",
        ),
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
    [50, 51, 53]
        .into_iter()
        .for_each(|second| link.send(second * SECOND, &[0]));
    let arrivals: Vec<_> =
        std::iter::from_fn(|| link.receive(Micros::MAX).map(|(at, _)| at)).collect();
    assert_eq!(arrivals, [50_023_550, 53_023_550]);
}

#[test]
fn a_link_has_the_faults_of_its_profile() {
    let mut link = Link::new(LinkProfile::BURSTY.duplicates(0.1), 1).unwrap();
    let copies: Vec<_> = (0..100_000)
        .map(|n| (link.send(n * SECOND, &[]), intercept(&mut link).len()).1)
        .collect();
    let count = |wanted| copies.iter().filter(|&&copies| copies == wanted).count() as f64;
    let bursts = copies
        .windows(2)
        .filter(|pair| pair[0] > 0 && pair[1] == 0)
        .count() as f64;
    assert!(
        (count(0) / 1e5 - 0.05).abs() < 0.005
            && (count(0) / bursts - 4.0).abs() < 0.3
            && (count(2) / 95e3 - 0.1).abs() < 0.01
    );
}

#[test]
fn a_match_recovers_from_stalls_that_deliver_late() {
    // As on a weak mobile link: nothing is lost, but all that is sent in the stall comes at its end.
    let stall = |time: Micros| {
        if (5 * SECOND..14 * SECOND).contains(&time) {
            14 * SECOND - time
        } else {
            0
        }
    };
    let trace =
        Trace::new((0..400).map(|n| (n * 50 * MS, Some(30 * MS + stall(n * 50 * MS))))).unwrap();
    let server = ServerConfig::new().press_timeout(10 * SECOND);
    let mut sim = Setup {
        server,
        ..setup(LinkProfile::from_trace(trace), nothing)
    }
    .build();
    sim.run_with(56 * SECOND, |sim, _| {
        sim.input(3.0, sim.now() / (200 * MS) % 2 == 0)
    })
    .unwrap();
    let missed = sim.client(0).stats().missed_inputs;
    sim.input(0.0, false);
    sim.run(4 * SECOND).unwrap();
    assert_eq!(
        (
            sim.true_ship().shots as u64,
            sim.client(0).stats().missed_inputs
        ),
        (sim.client(0).stats().presses, missed)
    );
    assert_same_world(&sim, 0);
}

fn times_of(text: &str) -> Result<Vec<i64>, String> {
    let trace = Trace::parse(text.as_bytes()).map_err(|error| error.to_string())?;
    Ok(trace
        .samples()
        .iter()
        .map(|(time, _)| time / 1_000_000)
        .collect())
}

#[test]
fn a_date_is_read_where_the_file_shows_how_and_is_never_dropped() {
    let table = |dates: [&str; 2]| {
        times_of(&format!(
            "time,avg ping\n{},21\n{},23\n",
            dates[0], dates[1]
        ))
    };
    assert_eq!(
        table(["12/03/2026 21:00:00", "14/03/2026 21:00:00"]),
        Ok(vec![0, 172_800])
    );
    assert_eq!(
        table(["03/12/2026 21:00:00", "03/14/2026 21:00:00"]),
        Ok(vec![0, 172_800])
    );
    assert_eq!(
        table(["01/03/2026 23:59:59", "02/03/2026 00:00:01"]),
        Ok(vec![0, 2])
    );
    for dates in [
        ["01/03/2026 21:00:00", "02/03/2026 21:00:00"],
        ["Mar 1 21:00:00", "Mar 3 21:00:01"],
    ] {
        assert!(table(dates).unwrap_err().contains("more than one way"));
    }
}

#[test]
fn runs_of_ping_follow_each_other_and_colours_and_details_are_no_probes() {
    let run = |host| {
        format!(
            "PING {host} (192.0.2.1) 56(84) bytes of data.\n64 bytes: icmp_seq=1 time=\x1b[32m21 ms\x1b[0m\n64 bytes: icmp_seq=\x1b[1;33m2\x1b[0m time=150 ms\n"
        )
    };
    let [first, other] = ["a", "b"].map(run);
    assert_eq!(
        times_of(&format!("21:00:00\n{first}21:00:09\n{first}{first}")),
        Ok(vec![0, 1, 9, 10, 11, 12])
    );
    assert!(
        times_of(&format!("{first}{other}"))
            .unwrap_err()
            .contains("second host")
    );
    let trace = Trace::parse(first.as_bytes()).unwrap();
    assert_eq!(
        (trace.loss(), trace.quantile(0.99), trace.assumed_interval()),
        (0.0, 150_000, Some(1_000_000))
    );
    let reply = "Reply from 192.0.2.1: bytes=32 time=21ms TTL=63\n    Route: 198.51.100.1 ->\n           198.51.100.2\n";
    assert_eq!(
        times_of(&format!("Pinging a with 32 bytes of data:\n{reply}{reply}")),
        Ok(vec![0, 1])
    );
}

#[test]
fn a_spreadsheets_error_is_not_taken_for_a_comment() {
    let commented = CLEAN.replace("\n1000", "\n#TODO\n# Look at this!\n1000");
    assert_eq!(
        Trace::parse(commented.as_bytes()).unwrap().samples(),
        SAMPLES
    );
    for cell in ["#DIV/0!", "#N/A", "#NAME?"] {
        let error = Trace::parse(CLEAN.replace("2000", cell).as_bytes()).unwrap_err();
        assert!(error.to_string().contains("line 4"), "{error}");
    }
}
