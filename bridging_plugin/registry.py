"""The parts that configs and commands name, and to which other packages can add.

`docs/extending.md` says what each kind of part must be. Only an import adds a part, and only the
user or an installed entry point chooses what is imported: a name in an archive never does.
"""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from pkgutil import resolve_name, walk_packages
from typing import Any, TypeVar

import catalogue

from bridging_plugin.errors import BridgingError

__all__ = ["constraints", "formats", "heads", "losses", "models"]

ENTRY_POINT_GROUP = "bridging_plugin.parts"

Part = TypeVar("Part")


class Registry:
    """`own` gives this package's parts as `module:name`, so that each loads when it is used."""

    def __init__(self, kind: str, own: Mapping[str, str] | None = None) -> None:
        self._kind = kind
        self._own = dict(own or {})
        self._added = catalogue.create("bridging_plugin", kind)
        self._listeners: list[Callable[[str], None]] = []
        self.elsewhere: Callable[[], Mapping[str, Any]] = dict
        """Gives the parts of another registry, which count where their names are free."""

    def register(self, name: str) -> Callable[[Part], Part]:
        """A decorator that adds a part under a new name."""

        def add(part: Part) -> Part:
            if name in self._own or name in self._added.get_all():
                raise BridgingError(f"there is a {self._kind} called {name!r} already")
            self._added.register(name, func=part)
            for listener in self._listeners:
                listener(name)
            return part

        return add

    def names(self) -> list[str]:
        _import_installed()
        return [*self._own, *self._added.get_all()]

    def get(self, name: str) -> Any:
        if name in self._own:
            return resolve_name(f"bridging_plugin.{self._own[name]}")
        if name in (names := self.names()):
            return self._added.get(name)
        if name in (others := self.elsewhere()):
            return others[name]
        known = f" There are: {', '.join(names)}." if names else ""
        raise BridgingError(
            f"there is no {self._kind} called {name!r}.{known} If another package adds it, "
            "name that one with --include-package (in Python, import it first)"
        )

    def family(self, name: str) -> str | None:
        """The name of this package's class that a part is, or derives from, if there is one."""
        if name in self._own:
            return name
        if name not in self.names():
            other = self.elsewhere().get(name)
            return other and self.family(other.model_type)
        names = {self.get(own): own for own in self._own}
        return next((names[base] for base in self.get(name).__mro__ if base in names), None)

    def follow(self, listener: Callable[[str], None]) -> None:
        """Call `listener` with every name, now and whenever one is added."""
        for name in self.names():
            listener(name)
        self._listeners.append(listener)


models = Registry(
    "model type",
    {
        "cascade": "systems.cascade.annotator:CascadeAnnotator",
        "constrained_mtl": "systems.constrained_mtl.annotator:MultiTaskAnnotator",
        "pseudo_sentence_is": "systems.pseudo_sentence.annotator:PseudoSentenceAnnotator",
        "rule_based": "systems.rules.annotator:RuleAnnotator",
        "collective": "systems.status_baselines.collective:CollectiveAnnotator",
        "cascade_collective": "systems.status_baselines.collective:CascadeCollectiveAnnotator",
        "incremental_lstm": "systems.status_baselines.incremental:IncrementalAnnotator",
        "rules_svm": "systems.status_baselines.rules_svm:RulesSvmAnnotator",
    },
)
heads = Registry("head")
# In the order in which they apply: P5 reads the coreference scores that P2 and P4 have changed.
constraints = Registry(
    "constraint", {f"p{n}": f"systems.constrained_mtl.constraints:p{n}" for n in (2, 4, 1, 3, 5)}
)
losses = Registry(
    "loss",
    {
        "max_margin": "systems.constrained_mtl.losses:max_margin",
        "margin_likelihood": "systems.constrained_mtl.losses:margin_likelihood",
        "likelihood": "systems.constrained_mtl.losses:cost_free_likelihood",
        "joint_likelihood": "systems.constrained_mtl.losses:cost_free_likelihood",
    },
)
formats = Registry("format")


def include_package(name: str) -> None:
    """Import a package and its modules, from the current folder too, as AllenNLP's flag does."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        package = import_module(name)
        for module in walk_packages(getattr(package, "__path__", []), f"{name}."):
            if not module.name.endswith(".__main__"):
                import_module(module.name)
    except (ImportError, ValueError, TypeError) as error:
        raise BridgingError(f"cannot include the package {name!r}: {error}") from error


@cache
def _import_installed() -> None:
    for entry in metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except ImportError as error:
            raise BridgingError(
                f"cannot load {entry.value}, which an installed package offers as {entry.name!r}: "
                f"{error}. Fix that package, or uninstall it"
            ) from error
