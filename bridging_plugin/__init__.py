"""Bridging links, coreference and information status in English text.

The names in `__all__` are the Python API. They load on first use, so that importing the package
does not import PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bridging_plugin.version import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from bridging_plugin import parts, registry
    from bridging_plugin.core.document import BridgingLink, Document, Mention
    from bridging_plugin.errors import BridgingError
    from bridging_plugin.resolver import Resolver
    from bridging_plugin.review.reviewer import Reviewer

__all__ = [
    "BridgingError",
    "BridgingLink",
    "Document",
    "Mention",
    "Resolver",
    "Reviewer",
    "parts",
    "registry",
]

_MODULES = {
    "BridgingError": "errors",
    "BridgingLink": "core.document",
    "Document": "core.document",
    "Mention": "core.document",
    "Resolver": "resolver",
    "Reviewer": "review.reviewer",
}


def __getattr__(name: str) -> Any:
    if name in ("parts", "registry"):
        return import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
