"""What every result can do."""

from collections.abc import Collection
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

    def __str__(self) -> str:
        return self.to_frame().to_string(index=False, na_rep="")

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, na_rep="")


def plain(value: object, without: Collection[str] = ()) -> Any:
    """Dataclasses, tuples and mappings as the dicts and lists of JSON."""
    if value is None or isinstance(value, str | float | int):
        return value
    if is_dataclass(value):
        keys = (pair for pair in _keys(cast(Any, type(value))) if pair[0] not in without)
        return {key: plain(getattr(value, name), without) for key, name in keys}
    if isinstance(value, tuple):
        return [plain(item, without) for item in value]
    return {key: plain(item) for key, item in cast(dict[str, object], value).items()}


@cache
def _keys(kind: Any) -> list[tuple[str, str]]:
    shown = [field.name for field in fields(kind) if field.metadata.get("json", True)]
    return [(name.removesuffix("_"), name) for name in shown]
