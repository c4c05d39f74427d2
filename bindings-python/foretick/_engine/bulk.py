"""One field of many entities as a NumPy array, with a row for each entity."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import InvalidValueError, wrong
from .records import Row

Array = NDArray[Any]


def _numeric(record: Row, field: str) -> tuple[int, int, str, tuple[int, ...]]:
    cell, codec = record.field(field)
    if codec.dtype is None:
        raise InvalidValueError(
            f"{codec.name} is not made of numbers, so it cannot be copied in bulk"
        )
    return cell, codec.cells, codec.dtype, codec.shape


def read(record: Row, which: str, field: str) -> Array:
    if field == "id":
        return np.array(record.core.ids(record.number, which), np.uint32)
    cell, cells, dtype, shape = _numeric(record, field)
    # The core keeps each cell as a column, so this view saves turning them into rows.
    columns = record.core.read(record.number, which, cell, cells)
    count = len(columns) // (4 * cells)
    rows: Array = np.ndarray((count, cells), dtype, columns, 0, None, "F")
    return rows if len(shape) == 1 else rows.reshape(count, *shape)


def write(record: Row, field: str, values: ArrayLike) -> None:
    cell, cells, dtype, shape = _numeric(record, field)
    name, count = (
        f"{record.name}.{field}",
        len(record.core.ids(record.number, "stepped")),
    )
    try:
        numbers = np.broadcast_to(np.asarray(values, np.float64), (count, *shape))
    except (TypeError, ValueError):
        raise wrong(name, f"numbers in the shape {(count, *shape)}", values) from None
    if not (np.abs(numbers) <= 3.4e38).all() or (
        dtype == "int32" and (numbers % 1).any()
    ):
        raise wrong(
            name, "whole numbers" if dtype == "int32" else "finite numbers", values
        )
    if dtype == "int32":
        numbers = numbers.clip(-(2**31), 2**31 - 1)
    record.core.write(
        record.number,
        cell,
        cells,
        numbers.astype(dtype).reshape(count, cells).T.tobytes(),
    )
