import pytest

from bridging_plugin.core.document import BridgingLink, Document, Mention


@pytest.fixture(scope="session")
def annotate():
    """Build a document of the tokens w0, w1, ... whose mentions are single tokens.

    `entities` has a word per token: its entity, `-` for no mention, or `?` for a mention without
    an entity; `|` ends a sentence. `status` has a word per token too. A link is (anaphor's token,
    antecedent's token), perhaps followed by a dictionary of its other fields.
    """

    def build(entities, links=None, status=None, id="d"):
        words = entities.replace("|", " ").split()
        labels = status.split() if status else ["-"] * len(words)
        mentions = {
            token: Mention(
                token, token + 1, None if word == "?" else word, None if label == "-" else label
            )
            for token, (word, label) in enumerate(zip(words, labels, strict=True))
            if word != "-"
        }
        tokens = (f"w{token}" for token in range(len(words)))
        sentences = [[next(tokens) for _ in part.split()] for part in entities.split("|")]
        bridging = None if links is None else [_link(mentions, *link) for link in links]
        return Document(id, sentences, mentions=list(mentions.values()), bridging=bridging)

    return build


def _link(mentions, anaphor, antecedent, fields=()):
    span = None if antecedent in mentions else (antecedent, antecedent + 1)
    return BridgingLink(
        mentions[anaphor], mentions.get(antecedent), antecedent_span=span, **dict(fields)
    )
