"""Each language's public API, as sorted lines of `name: declaration`."""

import dataclasses
import html
import inspect
import json
import re
import sys

import foretick

#: Where each command that Node runs lists its flags.
NODE_COMMANDS = {
    "npm run arena": "bindings-node/examples/web/server.ts",
    "cluster server": "bindings-node/examples/cluster/server.ts",
    "firmware-demo/run": "firmware-demo/rig/main.mjs",
}


def _text(markup):
    return re.sub(
        r"\s+",
        " ",
        html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))),
    ).strip()


def rust(docs):
    """From rustdoc's pages, which need no nightly compiler."""
    for page in re.findall(
        r'<li><a href="([^"#]+\.html)">', (docs / "all.html").read_text()
    ):
        markup = (docs / page).read_text()
        kind, name = page.rpartition("/")[2].split(".")[:2]
        name = "::".join([*page.split("/")[:-1], name])
        # What every type has, and who implements a trait, depend on the compiler's version.
        markup = re.split(
            r'<h2 id="(?:synthetic-impl|blanket-impl|foreign-impls|implementors|deref-m)',
            markup,
        )[0]
        own, _, traits = markup.partition('<h2 id="trait-implementations"')
        declaration = _text(
            re.search(r'<pre class="rust item-decl">(.*?)</pre>', own, re.DOTALL)[1]
        )
        yield f"{name}: {re.sub(r' *[{=].*', '', declaration) if kind != 'type' else declaration}"
        members = r'id="(?:method|tymethod|variant|structfield|associated\w+)\.([\w]+)[^"]*".*?(?:<h[34] class="code-header">|<code>)(.*?)</(?:h[34]|code)>'  # noqa: E501
        for member, header in re.findall(members, own, re.DOTALL):
            yield f"{name}::{member}: {_text(header).replace(' ⓘ', '')}"
        for header in re.findall(
            r'<h3 class="code-header">(impl.*?)</h3>', traits, re.DOTALL
        ):
            if not re.search(r"Structural|TrivialClone", header):
                yield f"{name}: {_text(header)}"


def javascript(types):
    """From the declarations of what the entry points export, and of the types that those mention."""
    declarations = {}
    for file in sorted(types.rglob("*.d.ts")):
        text = re.sub(r"/\*\*.*?\*/", "", file.read_text(), flags=re.DOTALL)
        text = text.replace('"', "'")
        for block in re.split(
            r"\n(?=(?:export|declare|type|interface|import)\b)", text
        ):
            if found := re.match(
                r"\s*(?:export )?(?:declare )?(?:class|interface|type|const|let|function) (\w+)",
                block,
            ):
                declarations[file.name, found[1]] = block

    def exports(name):
        text = next(types.rglob(f"{name}.d.ts")).read_text().replace('"', "'")
        for source in re.findall(r"export \* from '[./\w]*/([\w-]+)\.js'", text):
            yield from exports(source)
        for names, source in re.findall(
            r"export (?:type )?\{([^}]*)\}(?: from '[./\w]*/([\w-]+)\.js')?", text
        ):
            for it in re.findall(r"(?:type )?(\w+)", names):
                yield next(
                    key
                    for key in [(f"{source}.d.ts", it), *declarations]
                    if key[1] == it and key in declarations
                )
        yield from (
            (f"{name}.d.ts", it)
            for it in re.findall(r"export (?:declare )?\w+ (\w+)", text)
        )

    keys = list(
        {*exports("node"), *exports("colyseus"), *exports("rapier"), *exports("webrtc")}
    )
    for entry in (
        "node",
        "browser",
        "browser-client",
        "colyseus",
        "rapier",
        "webrtc",
        "webrtc-client",
    ):
        yield from (f"{name}: from {entry}" for _, name in exports(entry))
    # A type that is not exported is public all the same if an exported one mentions it, as settings are.
    for key in keys:
        mentioned = set(re.findall(r"(?<![.\w'])[A-Z]\w+", declarations[key]))
        known = {name for _, name in keys}
        keys += [it for it in declarations if it[1] in mentioned - known]

    for key in keys:
        head, *rest = re.split(r"\n {4}(?=[^ }])", declarations[key].strip())
        is_listed = re.search(r"\b(class|interface) ", head)
        yield f"{key[1]}: {' '.join((head if is_listed else declarations[key]).split())}"
        for member in rest if is_listed else ():
            if found := re.match(r"(?:(?:readonly|get|set|static) )*(\w+)", member):
                yield f"{key[1]}.{found[1]}: {' '.join(member.removesuffix('}').split())}"


def _signature(function):
    """Without annotations, which print differently from one Python to the next."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return "()"
    return str(
        inspect.Signature(
            [it.replace(annotation=it.empty) for it in parameters if it.name != "self"]
        )
    )


def python(module=foretick, prefix=""):
    # `list` is public too, though a star does not import it.
    for name in [*module.__all__, *["list"] * (module is foretick)]:
        value, path = getattr(module, name), prefix + name
        if inspect.ismodule(value):
            yield from python(value, f"{path}.")
        elif inspect.isclass(value):
            ours = [it for it in value.__mro__ if it.__module__.startswith("foretick")]
            is_plain = issubclass(value, Exception | float)
            yield f"{path}: class{[it.__name__ for it in value.__bases__] if is_plain else _signature(value)}"
            members = {
                member
                for it in ours
                for member in [*vars(it), *inspect.get_annotations(it)]
            }
            members |= (
                {it.name for it in dataclasses.fields(value)}
                if dataclasses.is_dataclass(value)
                else set()
            )
            if inspect.isfunction(value.__init__) and not dataclasses.is_dataclass(
                value
            ):
                members |= set(
                    re.findall(r"self\.(\w+)(?=[^=(\n]*=)", inspect.getsource(value))
                )
            for member in (it for it in members if not it.startswith("_")):
                found = getattr(value, member, None)
                yield f"{path}.{member}: {_signature(found) if callable(found) else 'attribute'}"
        else:
            yield f"{path}: {_signature(value) if callable(value) else 'constant'}"
    if not prefix:
        options = foretick._schema.fields.VectorOptions.__annotations__
        yield from (f"VectorOptions.{key}: option" for key in options)


def commands(root, run):
    """Commands with their flags, npm's scripts and entry points, and Cargo's features."""

    def flags(name, program, says_commands):
        text = run(*program, "--help")
        yield f"{name}: command"
        yield from (
            f"{name} {flag}: flag"
            for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
        )
        for command in says_commands(text):
            yield from flags(f"{name} {command}", [*program, command], lambda _: ())

    def claps(text):
        listed = text.partition("Commands:")[2].partition("Options:")[0]
        return set(re.findall(r"^  (\S+)", listed, re.MULTILINE)) - {"help"}

    def argparses(text):
        return re.search(r"\{(.*?)\}", text)[1].split(",")

    yield from flags("arena", ["cargo", "run", "--quiet", "--locked", "--"], claps)
    yield from flags("foretick", [sys.executable, "-m", "foretick"], argparses)
    for name, file in NODE_COMMANDS.items():
        block = r"(?ms)^( *)[\w ]*options(?::| =) \{(.*?)^\1\}"
        options = re.search(block, (root / file).read_text())[2]
        yield from (
            f"{name} --{flag}: flag"
            for flag in re.findall(r'([\w-]+)"?: (?:text\(|\{)', options)
        )
    package = json.loads((root / "package.json").read_text())
    yield from (f"npm run {script}: command" for script in package["scripts"])
    yield from (f"foretick{path[1:]}: entry point" for path in package["exports"])
    features = re.search(
        r"\[features\](.*?)\n\[", (root / "core/Cargo.toml").read_text(), re.DOTALL
    )[1]
    for feature in re.findall(r"^([\w-]+) =", features, re.MULTILINE):
        if not feature.startswith("unstable-"):
            yield f"{feature}: Cargo feature"
