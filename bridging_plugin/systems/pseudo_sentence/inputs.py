"""A mention as `[CLS] overlap1 overlap2 sentence [SEP] mention [SEP]`.

The two overlap tokens come from words and spans, never from a label.
"""

from itertools import accumulate, chain
from typing import Any, Literal, NamedTuple, get_args

from bridging_plugin.core.document import Document, Mention, Span
from bridging_plugin.network.windows import word_pieces
from bridging_plugin.systems.pseudo_sentence.settings import InputSettings
from bridging_plugin.systems.rules.phrases import noun_phrases
from bridging_plugin.text.heads import find_head, surface_head

Answer = Literal["yes", "no", "NA"]

PRONOUNS = frozenset(
    """i me my mine myself you your yours yourself yourselves he him his himself she her hers
    herself it its itself we us our ours ourselves they them their theirs themselves themself
    oneself this that these those""".split()  # noqa: SIM905
)

OVERLAP_TOKENS = tuple(
    f"pre_overlap{slot}={answer}" for slot in (1, 2) for answer in get_args(Answer)
)
"""Named as in the paper's Table 6. The one at index k has the piece id -1 - k."""

NO_WORD = -1


class Overlap(NamedTuple):
    """Whether a mention in an earlier sentence has the same string, and the same head word."""

    string: Answer
    head: Answer


def find_heads(document: Document) -> list[int]:
    """Each mention's head token. A constituency tree decides where `find_head` would guess."""
    phrases = noun_phrases(document) if document.dependencies is None else {}
    is_noun = [tag.startswith("NN") for tag in chain.from_iterable(document.tags or ())]

    def head(mention: Mention) -> int:
        phrase = phrases.get(mention.extent[0])
        if phrase is None or mention.minimal or not (mention.head is None or mention.head_guessed):
            return find_head(document, mention)
        # A comma or a preposition before the first noun opens no postmodifier: "a big, red boat".
        nouns = is_noun[mention.start : phrase.core_end]
        start = mention.start + (nouns.index(True) if any(nouns) else 0)
        return surface_head(document.tokens, start, phrase.core_end)

    return list(map(head, document.mentions or ()))


def find_overlaps(document: Document) -> list[Overlap]:
    """One for each of `document.mentions`. Case is ignored, and a pronoun gets NA twice."""
    mentions = document.mentions or []
    words = [token.lower() for token in document.tokens]
    sentences = [document.sentence_of_token[mention.start] for mention in mentions]
    strings = [
        " ".join(word for start, end in mention.extent for word in words[start:end])
        for mention in mentions
    ]
    heads = [words[head] for head in find_heads(document)]
    answers = zip(strings, _repeats(strings, sentences), _repeats(heads, sentences), strict=True)
    return [
        Overlap("NA", "NA") if string in PRONOUNS else Overlap(same_string, same_head)
        for string, same_string, same_head in answers
    ]


def _repeats(keys: list[str], sentences: list[int]) -> list[Answer]:
    pairs = list(zip(keys, sentences, strict=True))
    first_sentence = dict(sorted(pairs, reverse=True))
    return ["yes" if first_sentence[key] < sentence else "no" for key, sentence in pairs]


class Window(NamedTuple):
    """One input to the encoder."""

    pieces: tuple[int, ...]
    first_segment: int
    """How many pieces there are up to and including the first separator."""
    words: tuple[int, ...]
    """Each piece's token in the document, or `NO_WORD`."""


class PseudoSentences:
    """For each of a document's mentions, by index, its windows."""

    def __init__(self, document: Document, tokenizer: Any, settings: InputSettings) -> None:
        self._document, self._settings = document, settings
        self._mentions = document.mentions or []
        self._overlaps = find_overlaps(document)
        self._opening, self._separator = tokenizer.cls_token_id, tokenizer.sep_token_id
        by_word = word_pieces(tokenizer, document.tokens)
        self._pieces = list(chain.from_iterable(by_word))
        self._word_of_piece = [word for word, pieces in enumerate(by_word) for _ in pieces]
        self._word_starts = [0, *accumulate(map(len, by_word))]

    def __len__(self) -> int:
        return len(self._mentions)

    def __getitem__(self, index: int) -> list[Window]:
        settings, mention = self._settings, self._mentions[index]
        opening = [self._opening]
        if settings.overlap:
            for slot, answer in enumerate(self._overlaps[index], start=1):
                opening.append(-1 - OVERLAP_TOKENS.index(f"pre_overlap{slot}={answer}"))
        room = settings.max_length - len(opening) - 2
        own: list[int] = []
        for part in mention.extent if settings.mention else ():
            own += self._positions(part)[: room - len(own)]
        contexts = self._contexts(mention, room - len(own))
        return [self._window(opening, context, own) for context in contexts]

    def _contexts(self, mention: Mention, room: int) -> list[range]:
        """The `room` pieces around the mention; then, for all previous text, earlier windows."""
        settings, document = self._settings, self._document
        if not settings.sentence or not room:
            return [range(0)]
        first = document.sentence_of_token[mention.start]
        last = document.sentence_of_token[mention.end - 1]
        previous = settings.previous_sentences
        first = 0 if previous == "all" else max(0, first - previous)
        text = self._positions(
            (document.sentence_starts[first], document.sentence_starts[last + 1])
        )
        if len(text) <= room:
            return [text]
        own = self._positions((mention.start, mention.end))
        centred = own.start - max(0, room - len(own)) // 2
        starts = [max(text.start, min(centred, text.stop - room))]
        while previous == "all" and starts[-1] > 0:
            starts.append(max(0, starts[-1] - min(settings.stride, room)))
        return [range(start, start + room) for start in starts]

    def _positions(self, tokens: Span) -> range:
        return range(self._word_starts[tokens[0]], self._word_starts[tokens[1]])

    def _window(self, opening: list[int], context: range, own: list[int]) -> Window:
        pieces, words = list(opening), [NO_WORD] * len(opening)
        for segment in (context, own):
            pieces += [*(self._pieces[position] for position in segment), self._separator]
            words += [*(self._word_of_piece[position] for position in segment), NO_WORD]
        return Window(tuple(pieces), len(opening) + len(context) + 1, tuple(words))
