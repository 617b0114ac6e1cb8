"""Importing this package registers its parts."""

from my_parts import constraint, head, loss, model

__all__ = ["constraint", "head", "loss", "model"]
