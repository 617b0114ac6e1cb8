"""Leaving out the links of a stored prediction that have a low score."""

from dataclasses import replace

from bridging_plugin.document import Document

# The statuses that claim a link, also as subclasses such as `mediated/bridging`.
LINKED_STATUSES = ("bridging", "comparative")


def above(document: Document, threshold: float) -> Document:
    """A copy without the links that score less than `threshold`. Accepted links stay, and
    so do those without a score.

    A bridging or comparative mention that loses its last link becomes `old` if its entity was
    mentioned before, and otherwise `new`, or `other` among BASHI's classes. The model's own second
    choice is not stored.
    """
    links = document.bridging or []
    kept = [
        link for link in links if link.accepted or link.score is None or link.score >= threshold
    ]
    if len(kept) == len(links):
        return document
    unlinked = {id(link.anaphor) for link in links} - {id(link.anaphor) for link in kept}
    copies = {id(mention): replace(mention) for mention in document.mentions or ()}
    first = "other" if any(m.status == "other" for m in copies.values()) else "new"
    for cluster in document.clusters:
        for place, mention in enumerate(cluster):
            if id(mention) in unlinked and (mention.status or "").endswith(LINKED_STATUSES):
                copies[id(mention)].status = "old" if place else first
    splits = document.split_antecedents and [
        replace(
            s, anaphor=copies[id(s.anaphor)], antecedents=[copies[id(m)] for m in s.antecedents]
        )
        for s in document.split_antecedents
    ]
    kept = [
        replace(link, anaphor=copies[id(link.anaphor)], antecedent=copies.get(id(link.antecedent)))
        for link in kept
    ]
    return replace(
        document, mentions=list(copies.values()), bridging=kept, split_antecedents=splits
    )
