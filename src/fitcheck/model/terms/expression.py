"""The tree of an expression."""

from collections.abc import Iterator
from typing import NamedTuple


class Expression(NamedTuple):
    """A node. `operation` names a function, or is one of these.

    column   `value` is its position in the table
    number   `value` is the number
    word     a label or a date, or else a mistake
    lag      `value` is how many rows back
    in       the first argument is compared with each of the others
    noise    `value` numbers a seeded random column
    """

    operation: str
    arguments: tuple["Expression", ...] = ()
    value: float = 0
    text: str = ""
    """As typed, without quotes or spare spaces."""

    def nodes(self, lagged: bool = True) -> Iterator["Expression"]:
        """This node and all below it. What lies inside a lag is optional."""
        yield self
        if lagged or self.operation != "lag":
            for argument in self.arguments:
                yield from argument.nodes(lagged)

    def columns(self, lagged: bool = True) -> list[int]:
        found = (node for node in self.nodes(lagged) if node.operation == "column")
        return list(dict.fromkeys(int(node.value) for node in found))

    @property
    def has_lag(self) -> bool:
        return any(node.operation == "lag" for node in self.nodes())


def column_node(position: int, name: str) -> Expression:
    return Expression("column", (), position, name)
