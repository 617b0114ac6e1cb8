"""The table code is in `scoring`. This is what `adaptation` takes from it."""

from bridging_plugin.scoring.typesetting import markdown

__all__ = ["markdown"]
