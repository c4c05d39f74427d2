use std::fmt::Write;

use foretick::raw::{EVENT_TYPES, FIELD_OPTIONS, FieldType, Named, Value};
use foretick::{Despawn, Disconnect, Role, Status};

use crate::lists::{self, Entry, NOTICE};

fn quoted<'n>(names: impl IntoIterator<Item = &'n &'n str>) -> String {
    names
        .into_iter()
        .map(|name| format!("\"{name}\""))
        .collect::<Vec<_>>()
        .join(", ")
}

fn members(out: &mut String, entries: &[Entry]) {
    for Entry { name, doc, value } in entries {
        let of = match value {
            Value::Flag(_) => "bool",
            Value::Count(_) => "int",
            Value::Smoothing(_) => "Smoothing",
            Value::MaybeDuration(_) => "float | None",
            _ => "float",
        };
        writeln!(out, "    {name}: {of}\n    \"\"\"{doc}\"\"\"").unwrap();
    }
}

pub fn file() -> String {
    let mut out = format!("\"\"\"{NOTICE}\"\"\"\n\n# ruff: noqa: E501\n# fmt: off\n\n");
    out += "from dataclasses import dataclass\nfrom typing import Any, Literal, TypedDict\n\nfrom ._settings import Smoothing\n\n";
    let lists = [
        ("Disconnect", Disconnect::NAMES),
        ("Status", Status::NAMES),
        ("Role", Role::NAMES),
        ("DespawnCause", Despawn::NAMES),
        ("FieldType", FieldType::NAMES),
    ];
    for (name, names) in lists {
        writeln!(out, "{name} = Literal[{}]", quoted(names)).unwrap();
    }
    writeln!(
        out,
        "FIELD_OPTIONS = ({})",
        quoted(FIELD_OPTIONS.iter().map(|(name, _)| name))
    )
    .unwrap();
    for (name, names) in [
        ("EachFieldType", FieldType::NAMES),
        ("EachEvent", EVENT_TYPES),
    ] {
        writeln!(out, "\n\nclass {name}(TypedDict):\n    \"\"\"A dict of this type does not type-check while it lacks one.\"\"\"\n").unwrap();
        names
            .iter()
            .for_each(|name| writeln!(out, "    {name}: Any").unwrap());
    }
    for (name, entries) in lists::settings(1e6) {
        let base = if name == "SharedSettings" {
            "TypedDict"
        } else {
            "SharedSettings"
        };
        writeln!(
            out,
            "\n\nclass {name}({base}, total=False):\n    \"\"\"Times are seconds.\"\"\"\n"
        )
        .unwrap();
        members(&mut out, &entries);
    }
    for (name, entries) in lists::statistics() {
        out += "\n\n@dataclass(frozen=True, kw_only=True)\n";
        writeln!(
            out,
            "class {name}:\n    \"\"\"Times are seconds, and counts run from the start.\"\"\"\n"
        )
        .unwrap();
        members(&mut out, &entries);
    }
    out
}
