"""No stage imports a feature, and no file imports itself by way of others, in any of the three languages."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

#: The features that lean on another, and why.
LEANS_ON = {
    (
        "big_messages",
        "messages",
    ): "a big message is sent, ordered and heard as any message is",
    ("levels", "messages"): "a level is announced and answered by a message",
    ("messages", "teams"): "a message to a team keeps who was in it",
    ("quaternions", "blending"): "a quaternion is one more sort of value to blend",
}
#: What stands above the features, and so may name them: the exports, and recordings and saves of their state.
ABOVE_FEATURES = {(), ("raw",), ("recording",), ("saves",), ("testing",)}
#: Where features are turned on, and where their state has its place.
LIST, STATE = ("features", "list"), ("features", "state")


def rust_uses(text):
    """Each path that a file's `use` items name, with the braces multiplied out."""
    text = re.sub(r"//.*", "", text.split("#[cfg(test)]\nmod tests {")[0])
    item = re.compile(r"\buse ([\w:{},*\s]+);")
    pending = item.findall(text)
    # A path that is spelled out where it is used is an import too.
    pending += re.findall(r"(?<!\$)\bcrate(?:::\w+)+", item.sub("", text))
    while pending:
        use = pending.pop()
        if group := re.search(r"([\w:]*)\{([^{}]*)\}", use):
            names = [
                group[1] + name.strip() for name in group[2].split(",") if name.strip()
            ]
            pending.append(use[: group.start()] + ",".join(names) + use[group.end() :])
        else:
            yield from (
                path.split()[0].split("::") for path in use.split(",") if path.strip()
            )


def rust_imports(source):
    files = {}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        files[tuple(part for part in parts if part not in ("mod", "lib"))] = (
            file.read_text()
        )
    uses = {module: list(rust_uses(text)) for module, text in files.items()}

    def home(module, path):
        """The module that defines what `path` names, through any re-exports."""
        if (
            path[0] not in ("crate", "super", "self")
            and (*module, path[0]) not in files
        ):
            return None
        for name in path:
            if name in ("crate", "super"):
                module = module[:-1] if name == "super" else ()
            elif (*module, name) in files:
                module = (*module, name)
            else:
                again = next(
                    (use for use in uses[module] if use[-1] == name and len(use) > 1),
                    None,
                )
                return (again and home(module, again)) or module
        return module

    return {
        module: {home(module, use) for use in uses[module]} - {None, module}
        for module in files
    }


def assert_no_circle(imports):
    assert sum(map(len, imports.values())) > len(imports) / 2, (
        "the imports were not found"
    )
    TopologicalSorter(imports).prepare()


@pytest.fixture(scope="module")
def core(root):
    return rust_imports(root / "core/src")


def feature_of(module):
    is_feature = module[:1] == ("features",) and module[:2] not in (LIST, STATE)
    return module[1] if is_feature and module[1:] else None


def test_no_stage_imports_a_feature(core):
    found = {
        (module, other)
        for module, others in core.items()
        for other in others
        if feature_of(other) and module[:1] != ("features",)
    }
    assert {module[:1] for module, _ in found} >= {(), ("raw",)}, (
        "the imports were not found"
    )
    assert {it for it in found if it[0][:1] not in ABOVE_FEATURES} == set()
    assert {module for module in core if LIST in core[module]} == {
        ("client", "build"),
        ("server", "build"),
    }


def test_a_feature_imports_another_only_for_a_stated_reason(core):
    pairs = {
        (feature_of(module), feature_of(other))
        for module in core
        for other in core[module]
    }
    assert {pair for pair in pairs if all(pair) and pair[0] != pair[1]} == set(LEANS_ON)


def test_the_core(core):
    def is_held(module, other):
        """A side holds its features' state and its hooks, and those are handed that side."""
        is_hook = module[-1:] == ("state",) and other in [
            (*module[:-1], "hooks"),
            (*module[:-1], "observer"),
        ]
        return is_hook or other in (LIST, STATE)

    imports = {
        module: {other for other in others if not is_held(module, other)}
        for module, others in core.items()
    }
    # These two only export what `host` adds to them.
    for module in [("sim",), ("transport", "secure")]:
        imports[module] = {it for it in imports[module] if it[:1] != ("host",)}
    assert_no_circle(imports)
    folders = {}
    for module, others in imports.items():
        # The tests' harness plays whole matches, from within any folder.
        folders.setdefault(module[:1], set()).update(
            other[:1] for other in others if other[:1] not in (module[:1], ("testing",))
        )
    assert_no_circle(folders)


@pytest.mark.parametrize(
    "crate", ["bindings-node", "bindings-python", "firmware-demo/handheld"]
)
def test_other_rust(root, crate):
    assert_no_circle(rust_imports(root / crate / "src"))


def test_typescript(root):
    pattern = r'^(?:import|export) [^;]*? from "(\.[\w./-]+)\.js"'
    assert_no_circle(
        {
            file: {
                (file.parent / f"{path}.ts").resolve()
                for path in re.findall(pattern, file.read_text(), re.M)
            }
            for file in (root / "bindings-node/ts").rglob("*.ts")
        }
    )


def python_imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = file.parents[node.level - 1].joinpath(
                *(node.module or "").split(".")
            )
            paths = [base, *(base / it.name for it in node.names)]
            yield from (path.with_suffix(".py") for path in paths)


def test_python(root):
    files = set((root / "bindings-python/foretick").rglob("*.py"))
    assert_no_circle({file: files.intersection(python_imports(file)) for file in files})
