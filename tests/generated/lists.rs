//! The core's settings and statistics, in a form that is easy to print.

use foretick::raw::{Listed, Value};
use foretick::secure::SecureDrops;
use foretick::{ClientConfig, ClientStats, PlayerStats, ServerConfig, ServerStats};

pub const NOTICE: &str = "Generated from the core's lists by tests/generated. Do not edit.";

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub doc: String,
    pub value: Value<'static>,
}

fn entries(listed: &dyn Listed) -> Vec<Entry> {
    let mut found = Vec::new();
    listed.list(&mut |item| {
        // A rustdoc link is left as its text.
        let doc = item.doc.split("](").enumerate().map(|(at, piece)| {
            if at == 0 {
                piece
            } else {
                piece.split_once(')').unwrap().1
            }
        });
        let value = match item.value {
            Value::Flag(it) => Value::Flag(it),
            Value::Count(it) => Value::Count(it),
            Value::Number(it) => Value::Number(it),
            Value::Duration(it) => Value::Duration(it),
            Value::MaybeDuration(it) => Value::MaybeDuration(it),
            Value::Smoothing(it) => Value::Smoothing(it),
            Value::MaybeCount(_) | Value::Text(_) | Value::Word(_) => {
                unreachable!("only events have these")
            }
        };
        found.push(Entry {
            name: item.name.join("_"),
            doc: doc.collect::<String>().replace('[', "").trim().into(),
            value,
        });
    });
    found
}

pub fn statistics() -> [(&'static str, Vec<Entry>); 4] {
    [
        ("ClientStats", entries(&ClientStats::default())),
        ("ServerStats", entries(&ServerStats::default())),
        ("PlayerStats", entries(&PlayerStats::default())),
        ("SecureDrops", entries(&SecureDrops::default())),
    ]
}

pub fn server_settings() -> Vec<Entry> {
    entries(&ServerConfig::new())
}

pub fn client_settings() -> Vec<Entry> {
    entries(&ClientConfig::new())
}

/// Whether that default stands for one that the engine works out.
pub fn is_automatic(count: i64) -> bool {
    [foretick::AUTO as i64, foretick::AUTO_SEED.into()].contains(&count)
}

/// The settings that both sides have, the server's own and the client's own. Each text ends with the default,
/// with times in units of `micros`.
pub fn settings(micros: f64) -> [(&'static str, Vec<Entry>); 3] {
    let with_default = |mut entry: Entry| {
        let default = match entry.value {
            Value::Count(count) if !is_automatic(count) => count.to_string(),
            Value::Number(number) if number.is_finite() => number.to_string(),
            Value::Duration(time) => (time as f64 / micros).to_string(),
            _ => return entry,
        };
        entry.doc += &format!(" The default is {default}.");
        entry
    };
    let [server, client] = [server_settings(), client_settings()]
        .map(|all| Vec::from_iter(all.into_iter().map(with_default)));
    let own = |these: &[Entry], others: &[Entry]| {
        these
            .iter()
            .filter(|entry| others.iter().all(|other| other.name != entry.name))
            .cloned()
            .collect()
    };
    let shared = server.iter().filter_map(|entry| {
        let other = client.iter().find(|other| other.name == entry.name)?;
        let both = format!("On the server: {} On a client: {}", entry.doc, other.doc);
        Some(Entry {
            doc: if entry.doc == other.doc {
                entry.doc.clone()
            } else {
                both
            },
            ..entry.clone()
        })
    });
    [
        ("SharedSettings", shared.collect()),
        ("ServerSettings", own(&server, &client)),
        ("ClientSettings", own(&client, &server)),
    ]
}
