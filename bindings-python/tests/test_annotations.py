import foretick as ft
import pytest


class Tool(ft.Record):
    wear: int = ft.integer(0, 9)


class Stats(ft.Record):
    luck: float


@pytest.mark.parametrize(
    ("annotation", "field", "cure"),
    [
        (int, ft.player(), "`int | None`"),
        (Tool, ft.optional(Tool), "`Tool | None`"),
        (list[Stats], ft.list(Tool, 3), "`list[Tool]`"),
        (list[int], ft.array(ft.entity(), 3), "`list[int | None]`"),
        (str, ft.uint64(), "`int`"),
        (list[Tool], [], "list(Item, 8)"),
        (Tool | None, None, "optional(Item)"),
    ],
)
def test_an_annotation_that_contradicts_its_field_is_refused_with_the_right_one(
    annotation, field, cure
):
    with pytest.raises(ft.SchemaError) as raised:
        type(
            "Hero",
            (ft.Kind,),
            {"__annotations__": {"thing": annotation}, "thing": field},
        )
    assert "Hero.thing" in str(raised.value) and cure in str(raised.value)


def test_a_copy_of_a_class_is_read_by_name_as_any_other_copy_is():
    assert Tool(wear=3)["wear"] == 3
    with pytest.raises(ft.UnknownNameError, match="waer"):
        Tool()["waer"]
