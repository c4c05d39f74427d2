//! Users' files: raw bytes, and damaged copies of each format.

use foretick::sim::{Link, LinkProfile, Motion, Trace};

use crate::Script;

const VALID: [&str; 6] = [
    "time_ms,entity,x (cm),y,z\n0,ball,1.5,-2,0\n40,7,,,\n40,ball,2,-2,1\n",
    "time_ms,rtt_ms\n0,47.1\n100,\n200,40\n",
    "A title\r\n\r\n\"RTT (s)\";Note;Time (s)\r\n0,05;\"a;b\";1.000,5\r\nNaN;;1.001,5\r\n",
    "PING a (::1)\n[17.5] 64 bytes from a: icmp_seq=65535 ttl=5 time=3.1 ms\n[19.5] 64 bytes from a: icmp_seq=2 ttl=5 time=9 ms (DUP!)\n9 packets transmitted, 2 received\n",
    "64 bytes from a: icmp_seq=0 ttl=5 time=3.1 ms\nRequest timeout for icmp_seq 1\n64 bytes from a: icmp_seq=1 ttl=5 time=1300 ms\n",
    "Pinging a with 32 bytes of data:\r\nReply from a: bytes=32 time<1ms TTL=5\r\nRequest timed out.\r\nReply from a: bytes=32 time=7ms TTL=5\r\n",
];

pub fn files(data: &[u8]) {
    let script = &mut Script(data);
    let mut damaged = VALID[usize::from(script.byte()) % VALID.len()]
        .as_bytes()
        .to_vec();
    (0..3).for_each(|_| script.damage(&mut damaged));
    for bytes in [data, &damaged] {
        for track in Motion::parse(bytes)
            .map(|motion| motion.tracks)
            .unwrap_or_default()
        {
            assert!(track[0].0 >= 0 && track.is_sorted_by_key(|sample| sample.0));
        }
        match Trace::parse(bytes) {
            Ok(trace) => {
                assert!(trace.loss() < 1.0 && trace.quantile(0.5) <= trace.quantile(0.99));
                let mut link = Link::new(LinkProfile::from_trace(trace), 1).unwrap();
                [0, 1, i64::MAX]
                    .into_iter()
                    .for_each(|now| link.send(now, b"x"));
            }
            Err(error) => assert!(!error.cause.is_empty()),
        }
    }
}
