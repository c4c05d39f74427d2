use std::fmt::Write;

use foretick::parts::Decay;
use foretick::raw::{
    EVENT_TYPES, ErrorClass, FIELD_OPTIONS, FieldType, Form, Group, LAYERS, Named, Value,
};
use foretick::sim::LinkProfile;
use foretick::{Despawn, Disconnect, Predict, Role, Status, Work};

use crate::lists::{self, Entry, NOTICE};

fn camel(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap().to_string();
    words.fold(first, |all, word| {
        all + &word[..1].to_uppercase() + &word[1..]
    })
}

fn quoted(names: &[&str], between: &str) -> String {
    names
        .iter()
        .map(|name| format!("'{}'", camel(name)))
        .collect::<Vec<_>>()
        .join(between)
}

fn members(out: &mut String, entries: &[Entry], mark: &str) {
    for Entry { name, doc, value } in entries {
        let of = match value {
            Value::Flag(_) => "boolean",
            Value::Smoothing(_) => "Smoothing",
            Value::MaybeDuration(_) => "number | undefined",
            _ => "number",
        };
        let doc = doc.split('`').enumerate().map(|(at, piece)| {
            if at % 2 == 1 {
                camel(piece)
            } else {
                piece.into()
            }
        });
        writeln!(
            out,
            "  /** {} */\n  {}{mark}: {of};",
            doc.collect::<Vec<_>>().join("`"),
            camel(name)
        )
        .unwrap();
    }
    out.push_str("}\n");
}

pub fn file() -> String {
    let mut out = format!("// {NOTICE}\nimport type {{ Smoothing }} from './smoothing.js';\n\n");
    let lists = [
        ("REASONS", Disconnect::NAMES),
        ("STATUSES", Status::NAMES),
        ("ROLES", Role::NAMES),
        ("CAUSES", Despawn::NAMES),
        ("WORK", Work::NAMES),
        ("GROUPS", Group::NAMES),
        ("PREDICTORS", Predict::NAMES),
        ("DECAYS", Decay::NAMES),
        ("FIELD_TYPES", FieldType::NAMES),
        ("NAMES", LinkProfile::NAMES),
    ];
    for (name, names) in lists {
        writeln!(
            out,
            "export const {name} = [{}] as const;",
            quoted(names, ", ")
        )
        .unwrap();
    }
    out += "\n/** Why a connection ended, or never began. */\nexport type Disconnect = (typeof REASONS)[number];\n";
    out += "export type FieldType = (typeof FIELD_TYPES)[number];\n";
    writeln!(
        out,
        "export type EventType = {};",
        quoted(EVENT_TYPES, " | ")
    )
    .unwrap();
    writeln!(
        out,
        "export type ErrorClass = {};",
        quoted(ErrorClass::NAMES, " | ")
    )
    .unwrap();

    let layers =
        LAYERS.map(|(sort, length, _)| format!("{sort}: '{}'", length.unwrap_or_default()));
    out += "\n/** What can be put around a field, and what its length is called. */\n";
    writeln!(
        out,
        "export const LAYERS = {{ {} }} as const;",
        layers.join(", ")
    )
    .unwrap();

    out += "\nexport const FIELD_OPTIONS = {\n";
    for (name, form) in FIELD_OPTIONS {
        let form = match form {
            Form::Flag(_) => "'flag'".into(),
            Form::Number(_) => "'number'".into(),
            Form::Axes(_) => "'axes'".into(),
            Form::Range(_) => "'range'".into(),
            Form::OneOf(names, _) => format!("[{}]", quoted(names, ", ")),
        };
        writeln!(out, "  {}: {form},", camel(name)).unwrap();
    }
    out += "} as const;\n\nexport type SettingSort = 'count' | 'number' | 'duration' | 'flag' | 'smoothing';\n";
    for (name, settings) in [
        ("SERVER", lists::server_settings()),
        ("CLIENT", lists::client_settings()),
    ] {
        writeln!(
            out,
            "\nexport const {name}_SETTINGS: Record<string, SettingSort> = {{"
        )
        .unwrap();
        for Entry { name, value, .. } in settings {
            let sort = format!("{value:?}")
                .split('(')
                .next()
                .unwrap()
                .to_lowercase();
            writeln!(out, "  {}: '{sort}',", camel(&name)).unwrap();
        }
        out += "};\n";
    }
    for (name, entries) in lists::settings(1e3) {
        let base = if name == "SharedSettings" {
            ""
        } else {
            " extends SharedSettings"
        };
        writeln!(
            out,
            "\n/** Times are milliseconds. */\nexport interface {name}{base} {{"
        )
        .unwrap();
        members(&mut out, &entries, "?");
    }
    for (name, entries) in lists::statistics() {
        writeln!(
            out,
            "\n/** Times are milliseconds, and counts run from the start. */\nexport interface {name} {{"
        )
        .unwrap();
        members(&mut out, &entries, "");
    }
    out
}
