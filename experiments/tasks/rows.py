"""The result of a task that picks rows of the user's table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 20


@dataclass
class Rows:
    """Some rows of a table. Their number is the task's answer."""

    table: Any
    places: Tensor | np.ndarray
    added: dict[str, Any]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.places)

    def frame(self, most: int | None = None) -> "pd.DataFrame":
        import pandas as pd

        places = self.places[:most]
        if isinstance(self.table, Tensor):
            rows = pd.DataFrame(self.table[places].cpu().numpy()).rename(columns=str)
            rows.insert(0, "row", places.tolist())
        else:
            rows = self.table.iloc[places].rename(columns=str)
            rows = rows.reset_index() if any(rows.index.names) else rows
        return rows.assign(**{name: values[:most].tolist() for name, values in self.added.items()})

    def preview(self) -> str:
        rest = [f"and {len(self) - SHOWN_ROWS:,} more; output=FILE writes them all"] * (len(self) > SHOWN_ROWS)
        shown = self.frame(SHOWN_ROWS).to_string(index=False).splitlines() if len(self) else []
        return "\n".join([*shown, *rest, *self.notes]).replace("\n", "\n" + " " * 10)
