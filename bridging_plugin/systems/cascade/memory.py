"""What a batch's earlier passages leave to the next."""

from collections.abc import Sequence
from typing import Any, TypeVar

import torch

from bridging_plugin.core.document import Document
from bridging_plugin.systems.cascade.chains import Chains, Entities
from bridging_plugin.systems.cascade.cues import Cue, Cues
from bridging_plugin.systems.cascade.features import Mentions
from bridging_plugin.systems.cascade.settings import CascadeSettings
from bridging_plugin.systems.cascade.stages import Vectors

Table = TypeVar("Table", Mentions, Vectors, Entities)


class Memory:
    """Their last mentions, as candidates, and all their entities."""

    def __init__(self, settings: CascadeSettings, documents: Sequence[Document]) -> None:
        self.reach = settings.coreference_candidates
        self.chains = Chains(self.reach)
        self._cues = list(map(Cues, documents)) if settings.decoding.cues else None
        self._tables: dict[type, Any] = {}

    def extend(self, new: Table) -> Table:
        """The remembered rows of that kind of table, followed by the `new` ones."""
        kind, joined = type(new), new
        if kind in self._tables:
            joined = kind(*map(torch.cat, zip(self._tables[kind], new, strict=True)))
        self._tables[kind] = [column[-self.reach :].detach() for column in joined]
        return joined

    def cues(self, new: Mentions, person_chances: list[float]) -> list[Cue] | None:
        if self._cues is None:
            return None
        columns = (column.tolist() for column in (new.documents, new.starts, new.ends))
        rows = zip(*columns, person_chances, strict=True)
        return [self._cues[document].of(*mention) for document, *mention in rows]
