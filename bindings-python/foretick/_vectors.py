"""Vectors, rotations and angles."""

from ._core import Parts, Quat, Vec2, Vec3

__all__ = ["Angle", "Parts", "Quat", "Vec2", "Vec3"]


class Angle(float):
    """Radians that the parts blend along the shorter arc."""
