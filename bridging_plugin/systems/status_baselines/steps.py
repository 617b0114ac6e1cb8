"""What the incremental LSTM reads: a sentence's words, and a slot after each mention."""

from typing import NamedTuple

from bridging_plugin.core.document import Document
from bridging_plugin.systems.status_baselines.repeats import repeats, scale
from bridging_plugin.systems.status_baselines.table import Features
from bridging_plugin.text.heads import find_head


class Step(NamedTuple):
    word: str
    """For a slot, the mention's head."""
    features: Features


class Stretch(NamedTuple):
    """The words since the last slot, or since the start of the sentence, and then one slot."""

    mention: int
    """The index in the document of the slot's mention."""
    opens_sentence: bool
    steps: list[Step]


def read_stretches(document: Document) -> list[Stretch]:
    """One for each mention, in the order of their ends. An inner one comes before an outer one."""
    mentions = document.mentions or []
    words = [token.lower() for token in document.tokens]
    heads = [find_head(document, mention) for mention in mentions]
    same_string = repeats(mentions, [tuple(words[m.start : m.end]) for m in mentions])
    same_head = repeats(mentions, [words[head] for head in heads])
    stretches, position = [], 0
    for index in sorted(range(len(mentions)), key=lambda i: (mentions[i].end, -mentions[i].start)):
        start, end, head = mentions[index].start, mentions[index].end, heads[index]
        sentence_start = document.sentence_starts[document.sentence_of_token[end - 1]]
        steps = [
            Step(words[token], [f"word={words[token]}", f"shape={_shape(document.tokens[token])}"])
            for token in range(max(position, sentence_start), end)
        ]
        slot = [
            f"string matches={min(same_string[index].times, 2)}",
            f"head matches={min(same_head[index].times, 2)}",
            f"length={scale(end - start)}",
            f"first={words[start]}",
            f"head={words[head]}",
            f"head shape={_shape(document.tokens[head])}",
            f"before={words[start - 1] if start > sentence_start else ''}",
        ]
        steps.append(Step(words[head], slot))
        stretches.append(Stretch(index, position <= sentence_start, steps))
        position = end
    return stretches


def _shape(token: str) -> str:
    if token[:1].isdigit():
        return f"digits {min(len(token), 5)}"
    return "capital" if token[:1].isupper() else "plural" if token.endswith("s") else ""
