"""The two overlap tokens. They come from words and spans, never from a label."""

from typing import Literal, NamedTuple

from bridging_plugin.core.document import Document
from bridging_plugin.text.heads import find_head

Answer = Literal["yes", "no", "NA"]

PRONOUNS = frozenset(
    """i me my mine myself you your yours yourself yourselves he him his himself she her hers
    herself it its itself we us our ours ourselves they them their theirs themselves themself
    oneself this that these those""".split()  # noqa: SIM905
)


class Overlap(NamedTuple):
    """Whether a mention in an earlier sentence has the same string, and the same head word."""

    string: Answer
    head: Answer


def find_overlaps(document: Document) -> list[Overlap]:
    """One for each of `document.mentions`. Case is ignored, and a pronoun gets NA twice."""
    mentions = document.mentions or []
    words = [token.lower() for token in document.tokens]
    sentences = [document.sentence_of_token[mention.start] for mention in mentions]
    strings = [
        " ".join(word for start, end in mention.extent for word in words[start:end])
        for mention in mentions
    ]
    heads = [words[find_head(document, mention)] for mention in mentions]
    answers = zip(strings, _repeats(strings, sentences), _repeats(heads, sentences), strict=True)
    return [
        Overlap("NA", "NA") if string in PRONOUNS else Overlap(same_string, same_head)
        for string, same_string, same_head in answers
    ]


def _repeats(keys: list[str], sentences: list[int]) -> list[Answer]:
    pairs = list(zip(keys, sentences, strict=True))
    first_sentence = dict(sorted(pairs, reverse=True))
    return ["yes" if first_sentence[key] < sentence else "no" for key, sentence in pairs]
