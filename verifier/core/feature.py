"""A column of the user's table, which is one column of the design or one for each of its levels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    """`levels` is None for numbers and booleans, else the sorted one-hot levels."""

    name: str
    levels: tuple[str, ...] | None

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of its columns in the design."""
        return (self.name,) if self.levels is None else tuple(f"{self.name}={level}" for level in self.levels)
