"""How results look at a prompt and in a notebook."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Table: TypeAlias = tuple[Sequence[str], Sequence[Sequence[Any]]]

_MOST_ROWS = 20


def _cell(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return np.array2string(value.ravel(), threshold=12, max_line_width=1000)
    return "" if value is None else str(value)


class Displayed:
    """Shows as one line and, in a notebook, as that line above a table."""

    def _summary(self) -> str:
        raise NotImplementedError

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<cinch.{type(self).__name__} {self._summary()}>"

    def _repr_html_(self) -> str:
        from html import escape

        def line(tag: str, cells: Sequence[Any]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(_cell(c))}</{tag}>" for c in cells) + "</tr>"

        heads, rows = self._table()
        page = f"<p><b>{escape(self._summary())}</b></p>"
        if rows:
            body = "".join(line("td", row) for row in rows[:_MOST_ROWS])
            page += f"<table><thead>{line('th', heads)}</thead><tbody>{body}</tbody></table>"
        if len(rows) > _MOST_ROWS:
            page += f"<p>and {len(rows) - _MOST_ROWS} more rows</p>"
        return page
