"""`foretick schema`: typed declarations from a schema's document, and what differs between two documents."""

import argparse
import json
from pathlib import Path

from ..._errors import SchemaError
from ..._schema.document import Json
from ..._schema.schema import Schema
from . import python, rust, typescript
from .differences import differences

WRITERS = {"rust": rust.write, "python": python.write, "typescript": typescript.write}
ABOUT = "write a schema's typed declarations, or say what differs between two schemas"
#: Twice what a document may have, since its file may be in UTF-16.
MOST_BYTES = 2 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a schema's JSON document; alone, it is checked"
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "new",
        metavar="NEW",
        nargs="?",
        help="its next version; exits with 1 if old clients cannot join",
    )
    what.add_argument(
        "--to", choices=WRITERS, help="print FILE's declarations in this language"
    )


def read(path: str) -> tuple[str, Json]:
    """Its hash, and the document in the core's own form."""
    with Path(path).open("rb") as file:
        data = file.read(MOST_BYTES + 4)
    try:
        if len(data) > MOST_BYTES + 2:
            raise SchemaError("the document is larger than 1 MiB")
        if Path(path).suffix in (".py", ".js", ".mjs", ".ts", ".rs"):
            raise SchemaError(
                "this takes a document, which `to_json` or `JSON.stringify(schema)` gives"
            )
        schema = Schema.from_json(data)
    except SchemaError as error:
        raise SchemaError(f"{path}: {str(error).removeprefix('schema: ')}") from None
    return schema.hash, json.loads(schema.to_json())


def run(given: argparse.Namespace) -> int:
    old_hash, old = read(given.file)
    if given.to:
        print(WRITERS[given.to](old), end="")
    elif not given.new:
        print(f"The schema can work. Its hash is {old_hash}.")
    else:
        new_hash, new = read(given.new)
        print(*(list(differences(old, new)) or ["Nothing differs."]), sep="\n")
        if old_hash != new_hash:
            print(
                f"Old clients cannot join: the hash was {old_hash}, and is {new_hash}."
            )
            return 1
        print(f"Old clients can still join: the hash is still {old_hash}.")
    return 0
