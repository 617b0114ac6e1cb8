"""How often the explicit text of a long manual or article names the whole that a part belongs to.

    python benchmarks/topic.py [MODEL] [--link-threshold 0.3] [--topic | --no-topic] [--show]

The texts in `topic_texts` are invented and model-labelled. `{the blade>mower/R40}` is a part of
what the text or section is about, in a paragraph that does not name that whole, and either word is
a right answer. `{the lid<box}` is a part of something nearer. Choose on `tuning` alone.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bridging_plugin import Document, Resolver
from bridging_plugin.formats import read_documents

TEXTS = Path(__file__).with_name("topic_texts")
MARK = re.compile(r"\{(.*?)([<>])(.*?)\}")
KINDS = {">": "part of the topic", "<": "part of something nearer"}


def unmarked(path: Path) -> Document:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(MARK.sub(r"\1", path.read_text(encoding="utf-8")), encoding="utf-8")
        return next(iter(read_documents(copy)))


def outcomes(
    marked: str, document: Document, threshold: float | None
) -> Iterator[tuple[str, str, str]]:
    """The kind, outcome and words of each part, and of each other phrase that is given a topic."""
    written = {
        own.mention.start_char: own
        for own in document.insertions(pronouns=False, link_threshold=threshold)
    }
    topics = "/".join(mark[3] for mark in MARK.finditer(marked) if mark[2] == ">")
    for mark in MARK.finditer(marked):
        own = written.pop(len(MARK.sub(r"\1", marked[: mark.start()])), None)
        if own is None:
            yield KINDS[mark[2]], "nothing", mark[1]
        elif _names(own.text, mark[3]):
            yield KINDS[mark[2]], "right", mark[1] + own.text
        else:
            outcome = "wrong topic" if _names(own.text, topics) else "wrong"
            yield KINDS[mark[2]], outcome, mark[1] + own.text
    for own in written.values():
        outcome = "a topic" if _names(own.text, topics) else "something else"
        yield "unlabelled phrase", outcome, own.mention.text + own.text


def _names(text: str, answers: str) -> bool:
    return any(answer.lower() in text.lower() for answer in answers.split("/"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?")
    parser.add_argument("--link-threshold", type=float, help="by default, the explicit text's own")
    parser.add_argument("--show", action="store_true", help="print what each phrase was given")
    parser.add_argument(
        "--topic", action=argparse.BooleanOptionalAction, help="in place of decoding.topic"
    )
    arguments = parser.parse_args()
    resolver = Resolver.load(arguments.model)
    if arguments.topic is not None:
        annotator = resolver._annotator
        decoding = annotator.settings.decoding.model_copy(update={"topic": arguments.topic})
        annotator.settings = annotator.settings.model_copy(update={"decoding": decoding})
    for half in ("tuning", "held_out"):
        counts: Counter[tuple[str, str]] = Counter()
        for path in sorted((TEXTS / half).iterdir()):
            marked, document = path.read_text(encoding="utf-8"), resolver(unmarked(path))
            for kind, outcome, words in outcomes(marked, document, arguments.link_threshold):
                counts[kind, outcome] += 1
                if arguments.show:
                    print(path.name, kind, outcome, words, sep="\t")
        for (kind, outcome), count in sorted(counts.items()):
            print(half, kind, outcome, count, sep="\t")


if __name__ == "__main__":
    main()
