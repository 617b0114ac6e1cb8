"""Leaving out the links of a stored prediction that have a low score."""

from bridging_plugin.core.document import Document


def above(document: Document, threshold: float) -> Document:
    """A copy with the links that reach `threshold`."""
    links = document.bridging or []
    kept = [link for link in links if link.reaches(threshold)]
    return document if len(kept) == len(links) else document.with_links(kept)
