"""`foretick schema`, and documents between languages. After changing what it writes, run with BLESS=1."""

import json
import os
import shutil
import sys

import foretick as ft
import pytest
from foretick.__main__ import main

ARENA, INVENTORY, ODD = (
    "firmware-demo/rules/arena.json",
    "tests/inventory/schema.json",
    "tests/inventory/odd.json",
)


@pytest.fixture
def tool(capsys, root, monkeypatch):
    monkeypatch.chdir(root)

    def tool(*arguments):
        code = main(["schema", *map(str, arguments)])
        said = capsys.readouterr()
        return code, said.out + said.err

    return tool


@pytest.mark.parametrize(
    ("document", "language", "file"),
    [
        (ARENA, "rust", "firmware-demo/rules/src/schema.rs"),
        (ARENA, "python", "bindings-python/examples/arena_schema.py"),
        (ARENA, "typescript", "bindings-node/examples/web/schema.ts"),
        (INVENTORY, "rust", "tests/inventory/schema.rs"),
        # The Rust tests compile and lint this one, and compare its hash.
        (ODD, "rust", "tests/inventory/odd.rs"),
    ],
)
def test_the_committed_declarations_are_what_it_writes(
    tool, root, document, language, file
):
    code, written = tool(document, "--to", language)
    if os.environ.get("BLESS"):
        (root / file).write_text(written)
    assert (code, written) == (0, (root / file).read_text())


@pytest.mark.parametrize("document", [ARENA, INVENTORY, ODD])
def test_what_it_writes_passes_the_linters_and_keeps_the_hash(
    tool, root, run, document
):
    expected = ft.Schema.from_json((root / document).read_bytes()).hash
    folder = root / "target/declared"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    python, typescript = folder / "declared.py", folder / "declared.ts"
    python.write_text(tool(document, "--to", "python")[1])
    typescript.write_text(tool(document, "--to", "typescript")[1])
    for command in (
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy", "--strict"],
    ):
        run(*command, python)
    run("npx", "oxlint", "--deny-warnings", "--no-ignore", typescript)
    run(
        "npx",
        "tsc",
        "--ignoreConfig",
        "--strict",
        "--module",
        "nodenext",
        "--rootDir",
        folder,
        typescript,
    )

    from_python = run(
        sys.executable,
        "-c",
        "import declared; print(declared.schema.to_json())",
        cwd=folder,
    )
    script = """
        import { readFileSync } from 'node:fs';
        import { Schema } from 'foretick';
        import { schema } from './declared.js';
        const read = [0, process.argv[1]].map((file) => Schema.fromJSON(readFileSync(file, 'utf8')));
        console.log(JSON.stringify([schema, ...read].map((it) => [it.hash, it])));
    """
    from_node = run(
        "node",
        "--input-type=module",
        "-e",
        script,
        root / document,
        cwd=folder,
        input=from_python,
    )
    for its_hash, written in json.loads(from_node):
        assert its_hash == ft.Schema.from_json(written).hash == expected


def test_it_says_what_differs_and_whether_old_clients_can_join(tool, root, tmp_path):
    def against(*changes):
        text = (root / INVENTORY).read_text()
        for old, new in changes:
            text = text.replace(old, new)
        (tmp_path / "new.json").write_text(text, "utf-16")
        code, said = tool(INVENTORY, tmp_path / "new.json")
        *lines, verdict = said.splitlines()
        assert verdict.startswith(
            ("Old clients can still join", "Old clients cannot join")[code]
        )
        return code, lines

    assert against(('"stash"', '"Stash_"')) == (0, ["Nothing differs."])
    assert against(('"watched": true, ', "")) == (
        0,
        ["entities.hero.bag: watched was true, is the default"],
    )
    changes = [
        ("999", "99"),
        ('"uint32"', '"int64"'),
        ('"line"', '"new\\nline"'),
        ('"tickRate": 30', '"tickRate": 60'),
    ]
    assert against(*changes) == (
        1,
        [
            "tickRate: was 30, is 60",
            "entities.hero.bag.count: max was 999, is 99",
            "entities.hero.stash: its type was uint32, is int64",
            "messages.chat.line: removed",
            'messages.chat."new\\nline": added',
        ],
    )
    swapped = against(('"loot"', '"x"'), ('"polish"', '"loot"'), ('"x"', '"polish"'))
    assert swapped == (1, ["input: the order was loot, polish; it is polish, loot"])


def test_a_damaged_document_is_refused_with_its_file_and_path(tool, root, tmp_path):
    for line in (root / "tests/inventory/damage.txt").read_text().splitlines()[1:]:
        old, new, expected = line.split(" | ")
        (tmp_path / "bad.json").write_text(
            (root / INVENTORY).read_text().replace(old, new, 1)
        )
        code, said = tool(tmp_path / "bad.json", "--to", "rust")
        assert code == 2 and "bad.json" in said and expected in said


def test_the_manuals_document_can_work(root):
    ft.Schema.from_json(
        (root / "docs/reference/schema.md")
        .read_text()
        .split("```json")[1]
        .split("```")[0]
    )


@pytest.mark.parametrize("checker", ["mypy", "pyright"])
def test_type_checkers_find_each_mistake_in_a_game_and_nothing_else(root, run, checker):
    file = root / "tests/python/typed_game.py"
    wrong = {
        number
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if line.endswith("# wrong")
    }
    command = {
        "mypy": ["mypy", "--strict"],
        "pyright": ["npx", "pyright", "--pythonpath", sys.executable],
    }[checker]
    with pytest.raises(Exception, match="exit status 1") as failure:
        run(*command, file)
    lines = [line for line in failure.value.stdout.splitlines() if " error: " in line]
    assert {int(line.split(":")[1]) for line in lines} == wrong
