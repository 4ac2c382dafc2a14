"""What every result can do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    import pandas as pd

SCHEMA = 1
NOT_IN_JSON = {"json": False}


@dataclass(frozen=True)
class Result:
    """The answer to one command."""

    def to_dict(self) -> dict[str, Any]:
        """The result as the command prints it with --json."""
        return {"schema": SCHEMA, **plain(self, self.unasked())}

    def unasked(self) -> Collection[str]:
        """The figures that are left out, as the call did not ask for them."""
        return ()

    def records(self) -> list[dict[str, Any]]:
        """The main table, a flat dict for each row."""
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        """The main table, as the command prints it with --format csv."""
        import pandas as pd

        return pd.DataFrame(self.records())

    # These two alone look up at the report layer: Python asks a result itself how it is shown.

    def __str__(self) -> str:
        from fitcheck.report.notebook import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from fitcheck.report.notebook import as_html

        return as_html(self)


def plain(value: object, without: Collection[str] = ()) -> Any:
    """Dataclasses, sequences and mappings as the dicts and lists of JSON.

    `without` names fields to leave out: 'cp' anywhere, or 'Model.cp' in that class alone.
    """
    if value is None or isinstance(value, str | float | int):
        return value
    if isinstance(value, Sequence):
        return [item if type(item) is str else plain(item, without) for item in value]
    if is_dataclass(value):
        keys = _keys(cast(Any, type(value)), tuple(without))
        return {key: plain(getattr(value, name), without) for key, name in keys}
    return {key: plain(item) for key, item in cast(dict[str, object], value).items()}


@cache
def _keys(kind: Any, without: tuple[str, ...]) -> list[tuple[str, str]]:
    names = [field.name for field in fields(kind) if field.metadata.get("json", True)]
    shown = [name for name in names if {name, f"{kind.__name__}.{name}"}.isdisjoint(without)]
    return [(name.removesuffix("_"), name) for name in shown]
