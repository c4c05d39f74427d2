//! The manual's page of settings and statistics.

use std::fmt::Write;

use foretick::raw::Value;

use crate::lists::{self, Entry};

const HEAD: &str = "\
<!-- Generated from the core's lists by tests/generated. Do not edit. -->

# Settings and statistics

Give settings when you make a server or a client. Each line below sets the same two.

```text
new ft.Server(schema, step, { players: 8, maxRewind: 250 })                 // JavaScript
ft.Server(schema, step, players=8, max_rewind=0.25)                         # Python
Server::new(&SCHEMA, ServerConfig::new().players(8).max_rewind(250_000))    // Rust
```

JavaScript spells each name in camel case. Times are milliseconds in JavaScript, seconds in Python and microseconds in
Rust. A *block of the caller's* is [the storage of a firmware](../how-to/small-chip.md), which has no heap.
Rust nests the statistics of traffic and drops, so `sent_bytes` is `sent.bytes` there. One that is not known yet is an `Option`.
";

fn default_of(value: Value) -> String {
    match value {
        Value::Count(count) if lists::is_automatic(count) => "automatic".into(),
        Value::Count(count) => count.to_string(),
        Value::Flag(flag) => flag.to_string(),
        Value::Number(number) if number.is_infinite() => "no limit".into(),
        Value::Number(number) => number.to_string(),
        Value::Duration(time) if time >= 1_000_000 => format!("{} s", time as f64 / 1e6),
        Value::Duration(time) => format!("{} ms", time / 1000),
        _ => "[See here](engine.md#corrections)".into(),
    }
}

pub fn file() -> String {
    let mut out = String::from(HEAD);
    for (title, entries) in [
        ("The server's settings", lists::server_settings()),
        ("A client's settings", lists::client_settings()),
    ] {
        writeln!(
            out,
            "\n## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|"
        )
        .unwrap();
        for Entry { name, doc, value } in entries {
            writeln!(out, "| `{name}` | {} | {doc} |", default_of(value)).unwrap();
        }
    }
    let calls = [
        "`client.stats()`",
        "`server.stats()`",
        "`server.player_stats(player)`",
        "a UDP socket's `drops`",
    ];
    for ((name, entries), call) in lists::statistics().into_iter().zip(calls) {
        writeln!(
            out,
            "\n## {name}\n\nThese come from {call}.\n\n| Statistic | Meaning |\n|---|---|"
        )
        .unwrap();
        for Entry { name, doc, .. } in entries {
            writeln!(out, "| `{name}` | {doc} |").unwrap();
        }
    }
    out
}
