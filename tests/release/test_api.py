"""What is public is promised. After adding to it, run this with BLESS=1, and read the difference."""

import os
import re

import listings
import promises
import pytest

LANGUAGES = ["rust", "javascript", "python"]
EVENT = "ClientEvent: export type ClientEvent = "


@pytest.fixture(scope="module", params=[*LANGUAGES, "commands"])
def listing(request, root, run):
    match request.param:
        case "rust":
            run("cargo", "doc", "--locked", "--no-deps", "-p", "foretick", "--features", "std,serial")
            lines = listings.rust(root / "target/doc/foretick")
        case "javascript":
            lines = listings.javascript(root / "bindings-node/dist/types")
        case "python":
            lines = listings.python()
        case _:
            lines = listings.commands(root, run)
    return request.param, sorted(set(lines))


def test_the_listing_is_the_api(listing, root):
    name, found = listing
    committed = root / f"tests/release/api-{name}.txt"
    if os.environ.get("BLESS"):
        committed.write_text("\n".join(found) + "\n", "utf-8")
    assert found == committed.read_text("utf-8").splitlines()


def test_nothing_released_is_removed_or_narrowed(listing, root):
    """Blessing never writes to `frozen`. Only a new release does, by copying the listings there."""
    name, found = listing
    released = (root / f"tests/release/frozen/{name}.txt").read_text("utf-8").splitlines()
    assert len(released) > 40
    assert list(promises.broken(name, released, found)) == []


@pytest.mark.parametrize(
    ("language", "released", "now", "holds"),
    [
        ("rust", "f: pub fn f(a: u8)", "f: pub const fn f(a: u8)", True),
        ("rust", "f: pub fn f(a: u8)", "f: pub fn f(a: u8, b: u8)", False),
        ("rust", "f: pub fn f(a: u8)", "g: pub fn g(a: u8)", False),
        ("rust", "f: pub fn f(a: u8)", "f: pub fn f( a: u8, )", True),
        ("rust", "E: pub enum E", "E: pub enum E\nE::B: B", False),
        ("rust", "E: #[non_exhaustive]pub enum E", "E: #[non_exhaustive]pub enum E\nE::B: B", True),
        ("rust", "S: pub struct S\nS::a: a: u8", "S: pub struct S\nS::a: a: u8\nS::b: b: u8", False),
        ("python", "f: (a, *, b=1)", "f: (a, c=2, *, d=3, b=1)", True),
        ("python", "f: (a, *, b=1)", "f: (a, *, b=2)", False),
        ("python", "f: (a, b=1)", "f: (a, *, b=1)", False),
        ("python", "f: (a)", "f: (a, *, b)", False),
        ("javascript", "f: f(a: { x?: 1; }): void;", "f: f(a: { y?: 2; x?: 1; }, b?: 2): void;", True),
        ("javascript", "f: f(a?: 1): void;", "f: f(a: 1): void;", False),
        ("javascript", "f: f(a: 1): void;", "f: f(a: 1, b: 2): void;", False),
        ("javascript", "f: f(a?: 1): void;", "f: f(b?: 2, a?: 1): void;", False),
        ("javascript", "T: type T = 'a' | 'b';", "T: type T = 'a' | { c: 1; } | 'b';", True),
        ("javascript", "T: type T = 'a' | 'b';", "T: type T = 'a';", False),
        ("javascript", "T: type T = { a: 1; };", "T: type T = { a: 1; b: 2; };", False),
        ("javascript", EVENT + "{ a: 1; };", EVENT + "{ a: 1; b: 2; };", True),
        ("javascript", EVENT + "{ a: 1; b: 2; };", EVENT + "{ a: 1; };", False),
        ("javascript", "N: const N: readonly ['a'];", "N: const N: readonly ['a', 'b'];", True),
        (
            "javascript",
            "XOptions: interface XOptions {",
            "XOptions: interface XOptions {\nXOptions.a: a: 1;",
            False,
        ),
    ],
)
def test_an_addition_keeps_the_promise_and_a_narrowing_breaks_it(language, released, now, holds):
    assert holds != bool(list(promises.broken(language, released.split("\n"), now.split("\n"))))


def test_the_table_of_names_has_no_hole_and_no_name_that_does_not_exist(root):
    rows = [
        line.split("|")[2:-1]
        for line in (root / "docs/api.md").read_text().splitlines()
        if line.startswith("| ")
    ]
    rows = [row for row in rows if row[0].strip() != "Rust"]
    assert len(rows) > 40
    for language, cells in zip(LANGUAGES, zip(*rows, strict=True), strict=True):
        words = set(re.findall(r"\w+", (root / f"tests/release/api-{language}.txt").read_text("utf-8")))
        words |= {"world", "server", "client", "ship", "pos", "x"}
        for cell in cells:
            names = re.findall(r"[A-Za-z_]\w*", " ".join(re.findall(r"`([^`]+)`", cell)))
            assert names and set(names) <= words, f"{language}: {cell}"
