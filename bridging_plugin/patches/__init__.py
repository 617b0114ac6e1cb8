"""Everything that patches AllenNLP 2.10.1, and nothing else.

`bridging_plugin.pth` calls `install` when Python starts, so this module imports nothing heavy.
The patches run only in a process that imports AllenNLP, straight after its `__init__.py`.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class _AllenNlpFinder:
    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name != "allennlp":
            return None
        from importlib import import_module
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: "ModuleType") -> None:
            execute(module)
            # In this order: each imports parts of AllenNLP that need the patches before it.
            for name in ("imports", "archives", "training", "recovery", "commands"):
                import_module(f"{__name__}.{name}").patch()

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


def install() -> None:
    if not any(isinstance(finder, _AllenNlpFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _AllenNlpFinder())
