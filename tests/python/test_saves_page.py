import re


def test_the_fork_goes_on_without_the_match(root, capsys):
    (code,) = re.findall(
        r"```python\n(.*?)```", (root / "docs/saves.md").read_text(), re.DOTALL
    )
    exec(code, {"__name__": "builtins"})
    assert capsys.readouterr().out == "10.0 12.0\n"
