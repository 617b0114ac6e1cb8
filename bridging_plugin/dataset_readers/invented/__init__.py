"""Short training texts of kinds that GUMBridge lacks. All are invented and model-labelled.

They follow GUMBridge's conventions. `data/texts.txt` holds texts that were written one by one,
and `data/templates.txt` patterns that are filled from the tables beside it.
"""

from collections.abc import Iterator
from itertools import islice
from random import Random

from bridging_plugin.dataset_readers.invented.notation import parse
from bridging_plugin.dataset_readers.invented.templates import fill, lines_of
from bridging_plugin.document import Document

__all__ = ["invented_documents"]


def invented_documents(count: int, seed: int = 0) -> list[Document]:
    """`count` different texts: first the single ones, then each template in turn."""
    return list(islice(_documents(Random(seed)), count))


def _documents(random: Random) -> Iterator[Document]:
    for number, text in enumerate(lines_of("texts.txt")):
        yield parse(text, f"invented_text_{number}")
    seen: set[str] = set()
    while True:
        for template in lines_of("templates.txt"):
            document = parse(fill(template, random), f"invented_filled_{len(seen)}")
            if document.text not in seen:
                seen.add(document.text)
                yield document
