"""The core and JavaScript each read schema documents. They must agree on any."""

import copy
import json

import foretick as ft

DOCUMENTS = ["tests/stored/0.1/schema.json", "tests/inventory/odd.json"]
NUMBERS = [-1, 0, 1, 0.5, 1e-60, 4097, 2**31, 1e39]
WORDS = ["", "x", "id", "7", "Infinity", "real", "list", "owner", "é" * 17]
OTHERS = [None, True, False, [], [1, 2], [2, 1, 3], ["a", "a"], {}]
READ = """
    import { readFileSync } from 'node:fs';
    import { Schema, ForetickError } from 'foretick';
    const verdicts = JSON.parse(readFileSync(0, 'utf8')).map((text) => {
        try {
            return Schema.fromJSON(text).hash;
        } catch (error) {
            if (error instanceof ForetickError) return null;
            throw error;
        }
    });
    console.log(JSON.stringify(verdicts));
"""


def changes(value, way=""):
    """Each copy of a value in which one thing is replaced, added or gone, with what that is."""
    for other in [*NUMBERS, *WORDS, *OTHERS]:
        yield f"{way} = {other!r}", other
    if isinstance(value, dict):
        yield f"{way} has one more key", value | {"extra": 1}
        keys = list(value)
    else:
        keys = range(len(value)) if isinstance(value, list) else []
    for key in keys:
        without = copy.copy(value)
        del without[key]
        yield f"{way}/{key} is gone", without
        for what, member in changes(value[key], f"{way}/{key}"):
            changed = copy.copy(value)
            changed[key] = member
            yield what, changed


def verdict(text):
    try:
        return ft.Schema.from_json(text).hash
    except ft.ForetickError:
        return None


def test_both_take_the_same_documents_and_give_the_same_hashes(root, run):
    texts = {
        f"{file}: {what}": json.dumps(changed)
        for file in DOCUMENTS
        for what, changed in changes(json.loads((root / file).read_text()))
    }
    given = json.dumps(list(texts.values()))
    from_node = run("node", "--input-type=module", "-e", READ, cwd=root, input=given)
    theirs = dict(zip(texts, json.loads(from_node), strict=True))
    ours = {what: verdict(text) for what, text in texts.items()}
    assert [(it, ours[it], theirs[it]) for it in texts if ours[it] != theirs[it]] == []
    assert 100 < list(ours.values()).count(None) < len(ours) - 100
