"""A result of `together` or `parity` with what only the files know, and its forms for programs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.parity import Parity
from verifier.api.together import Together
from verifier.core.joint.parity import ENDS, MEASURES
from verifier.report import left_out
from verifier.report.data_formats import SCHEMA, json_settings
from verifier.report.findings import Provenance, in_file
from verifier.report.tally import Groups
from verifier.tables.categories import value_text


@dataclass(frozen=True)
class TogetherFindings:
    found: Together
    provenance: Provenance
    conditions: Sequence[str] = ()
    """Of the group that was counted."""
    groups: Groups | None = None

    @property
    def verdict(self) -> str:
        """On the claim that no counted decision changes."""
        return "fragile" if self.found.attained else "unknown" if self.found.upper else "robust"

    def frame(self) -> pd.DataFrame:
        frame, groups = self.found.to_frame(), self.groups
        decisions = [None if pd.isna(value) else value_text(value) for value in frame["decision"]]
        frame = frame.assign(decision=np.array(decisions, dtype=object))
        if groups is None:
            return frame
        return frame.assign(group=np.array(groups.names, object)[groups.index[self.found.counted]])

    def by_group(self) -> list[dict[str, Any]]:
        """What the one witness does in each group. Another set of errors may do more to any one of them."""
        return [
            {
                "group": name,
                "decisions": len(rows),
                "fragile": int((rows["verdict"] == "fragile").sum()),
                "changed": int(rows["changed"].sum()),
            }
            for name, rows in self.frame().groupby("group")
        ]

    def document(self) -> dict[str, Any]:
        more = {"group": list(self.conditions), "by": self.groups and self.groups.column}
        fields = {"schema": SCHEMA, "settings": json_settings(self.found.settings, self.provenance, **more)}
        fields |= {"summary": self.found.summary} | ({"groups": self.by_group()} if self.groups else {})
        fields |= {"decisions": iter([self.frame()]), "witness": _rows(self.found.witness(), self.provenance)}
        return fields | left_out.json_field(self.provenance)


@dataclass(frozen=True)
class ParityFindings:
    found: Parity
    provenance: Provenance
    ladder: pd.DataFrame | None = None

    @property
    def verdict(self) -> str:
        return self.found.verdict

    def frame(self) -> pd.DataFrame:
        frame = self.found.to_frame() if self.ladder is None else self.ladder
        is_ratio = (frame["measure"] == "ratio").tolist()
        for name in ("fewest_errors_lower", "fewest_errors_upper"):
            frame = frame.assign(**{name: np.where(is_ratio, self.found.summary[name], np.array(None))})
        return frame

    def document(self) -> dict[str, Any]:
        """An infinite ratio is null."""
        found, compared = self.found, self.provenance.comparison
        comparison = compared and {"first": compared.first, "second": compared.second, "sizes": compared.sizes}
        witnesses = [{"of": "crossing", "bound": None, "rows": _rows(found.witness(), self.provenance)}]
        witnesses += [
            {"of": measure, "bound": end, "rows": _rows(found.witness(end, measure), self.provenance)}
            for measure in MEASURES
            for end in ENDS
        ]
        fields: dict[str, Any] = {
            "schema": SCHEMA,
            "settings": json_settings(found.settings, self.provenance, comparison=comparison),
            "summary": {name: None if value == math.inf else value for name, value in found.summary.items()},
            "groups": found.groups,
            **({} if self.ladder is None else {"ladder": iter([self.ladder])}),
            "witnesses": witnesses,
        }
        return fields | left_out.json_field(self.provenance)


def _rows(witness: pd.DataFrame | None, provenance: Provenance) -> Any:
    return None if witness is None else in_file(witness, provenance).to_dict("records")
