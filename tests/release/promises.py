"""Whether a listing of the API still serves every program that a released listing served."""

import ast
import re
from collections import defaultdict


def _unwrapped(signature):
    """rustdoc puts each parameter of a long signature on a line of its own."""
    return signature.replace("( ", "(").replace(", )", ")")


def _rust(old, new):
    """Every `Record` is an `AnyRecord`, so a bound may be loosened to that."""
    looser = re.sub(r": Record\b", ": AnyRecord", old).replace(
        "trait Record: Copy + 'static", "trait Record: AnyRecord + Copy"
    )
    return any(
        _unwrapped(new) in (it, it.replace("pub fn", "pub const fn")) for it in map(_unwrapped, (old, looser))
    )


def _parameters(signature):
    """How each parameter is passed, its name and its default."""
    text = re.sub(r"<\w+>", "...", signature.removeprefix("class"))
    given = ast.parse(f"def f{text}: pass").body[0].args
    named = [("position", it) for it in given.posonlyargs] + [("either", it) for it in given.args]
    defaults = [None] * (len(named) - len(given.defaults)) + given.defaults + given.kw_defaults
    named += [("keyword", it) for it in given.kwonlyargs]
    found = [
        (how, it.arg, value and ast.unparse(value)) for (how, it), value in zip(named, defaults, strict=True)
    ]
    return found + [(how, "", "none") for how, it in [("*", given.vararg), ("**", given.kwarg)] if it]


def _python(old, new):
    if old == new or not (old.endswith(")") and new.endswith(")")):
        return old == new
    old, new = _parameters(old), _parameters(new)
    by_position = [it for it in old if it[0] in ("position", "either")]
    is_kept = new[: len(by_position)] == by_position and set(old) <= set(new)
    return is_kept and all(default for *_, default in set(new) - set(old))


def _tree(tokens):
    """A list of tokens, in which each bracket is a list of its own that begins with its opening."""
    found = []
    for token in tokens:
        if token in ")]}":
            break
        found.append([token, *_tree(tokens)] if token in "([{" else token)
    return found


def _split(tree, *marks):
    pieces = [[]]
    for item in tree:
        if item in marks:
            pieces.append([])
        else:
            pieces[-1].append(item)
    return [piece for piece in pieces if piece]


def _type(old, new):
    """A union may gain alternatives, a tuple of names may gain names, and anything optional may be added."""
    for mark in ("=", ":", "|"):
        olds, news = _split(old, mark), _split(new, mark)
        if mark == "|" and len(news) > 1:
            return all(any(_type(it, other) for other in news) for it in olds)
        if len(olds) > 1:
            return len(olds) == len(news) and all(map(_type, olds, news))
    return len(old) == len(new) and all(map(_item, old, new))


def _item(old, new):
    if isinstance(old, str) or isinstance(new, str) or old[0] != new[0]:
        return old == new
    olds, news = _split(old[1:], ",", ";"), _split(new[1:], ",", ";")
    if old[0] == "(":
        is_kept, added = len(olds) <= len(news) and all(map(_type, olds, news)), news[len(olds) :]
    else:
        is_kept = all(any(_type(it, other) for other in news) for it in olds)
        added = [other for other in news if not any(_type(it, other) for it in olds)]
    return is_kept and (old[0] == "[" or all("?" in it[:3] for it in added))


def _plain(declaration):
    """How a function takes its options apart is its own affair, and it may pick more of them."""
    text = re.sub(r"\{ [\w, ]+ \}\?:", "options?:", declaration.removeprefix("export ").rstrip(";"))
    return re.sub(r"(options\?: Pick<\w+), ([^>]*)>", r"\1, [\2]>", text)


def _javascript(old, new):
    if old.startswith("export type ClientEvent"):
        # A program only reads events, so one may gain a member: here each counts as optional.
        old, new = (re.sub(r"(\w): ", r"\1?: ", it) for it in (old, new))
    trees = [_tree(iter(re.findall(r"'[^']*'|\"[^\"]*\"|\w+|=>|\S", _plain(it)))) for it in (old, new)]
    return _type(*trees)


def _by_name(lines):
    found = defaultdict(list)
    for name, _, declaration in (line.partition(": ") for line in lines):
        found[name].append(declaration)
    return found


def _demands_more(language, name, declaration, released):
    """Whether a new member breaks programs that match or build the whole of its released type."""
    if language == "rust":
        owner = name.rpartition("::")[0]
        is_closed = any(it.startswith(("pub enum", "pub struct")) for it in released.get(owner, ()))
        has_parts = any(
            other.startswith(f"{owner}::") and not it[0].startswith("pub ") for other, it in released.items()
        )
        is_enum = any(it.startswith("pub enum") for it in released.get(owner, ()))
        return is_closed and (has_parts or is_enum) and not declaration.startswith("pub ")
    owner, _, member = name.rpartition(".")
    is_given = owner in released and re.search(
        r"(Options|Settings|Room|Member)$|^(Transport|Definition)$", owner
    )
    return language == "javascript" and is_given and f"{member}?" not in declaration


#: The library makes these, and `docs/api.md` says that their constructors are not promised.
HANDED_OUT = ("ClientStats", "PlayerStats", "ServerStats", "SecureDrops", "Field")


def broken(language, released, now):
    """The released lines that no line of today's covers, and today's that ask more of a released program."""
    covers = {"rust": _rust, "python": _python, "javascript": _javascript}.get(language, str.__eq__)
    released, now = _by_name(released), _by_name(now)
    for name, declarations in released.items():
        for old in declarations:
            is_promised = not (language == "python" and name in HANDED_OUT)
            if is_promised and not any(covers(old, new) for new in now.get(name, ())):
                yield f"{name}: {old}"
    for name in now.keys() - released.keys():
        yield from (f"new {name}: {it}" for it in now[name] if _demands_more(language, name, it, released))
