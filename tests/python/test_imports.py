"""No file imports itself by way of others, in any of the three languages."""

import re
from graphlib import TopologicalSorter


def rust_uses(text):
    """Each path that a file's `use` items name, with the braces multiplied out."""
    text = re.sub(r"//.*", "", text.split("#[cfg(test)]\nmod tests {")[0])
    pending = re.findall(r"\buse ([\w:{},*\s]+);", text)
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
    assert sum(map(len, imports.values())) > len(imports), "the imports were not found"
    TopologicalSorter(imports).prepare()


def test_the_core(root):
    imports = rust_imports(root / "core/src")
    assert_no_circle(imports)
    folders = {}
    for module, others in imports.items():
        folders.setdefault(module[:1], set()).update(
            other[:1] for other in others if other[:1] != module[:1]
        )
    assert_no_circle(folders)


def test_the_bindings(root):
    for binding in ("node", "python"):
        assert_no_circle(rust_imports(root / f"bindings-{binding}/src"))
    scripts = (root / "bindings-node/ts").glob("*.ts")
    assert_no_circle(
        {
            it.stem: set(re.findall(r"from '\./([\w-]+)\.js'", it.read_text()))
            for it in scripts
        }
    )
    modules = (root / "bindings-python/foretick").rglob("_[a-z]*.py")
    assert_no_circle(
        {
            it.stem: set(re.findall(r"^\s*from \.+(\w+)", it.read_text(), re.M))
            for it in modules
        }
    )
