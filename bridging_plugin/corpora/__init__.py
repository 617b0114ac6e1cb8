"""Corpora as they are distributed, and the XML and folder trees that they come in."""
