"""Annotated documents from a small notation: `{words|entity}` or `{words|entity type score}`."""

import re
from dataclasses import replace

from bridging_plugin import BridgingLink, Mention
from bridging_plugin.text.tokenizer import tokenize

MARK = re.compile(r"\{|\|([^{}|]*)\}")


def annotated(notation, *links, read=tokenize, **layers):
    """A link is `(anaphor's entity, antecedent's entity, type, score)`, between first mentions."""
    opened, found, removed = [], [], 0
    for mark in MARK.finditer(notation):
        if mark[0] == "{":
            opened.append(mark.start() - removed)
        else:
            found.append((opened.pop(), mark.start() - removed, *mark[1].split(), None, None))
        removed += len(mark[0])
    words = read(MARK.sub("", notation))
    starts, ends = ([span[side] for span in words.offsets] for side in (0, 1))
    mentions = [
        Mention(
            starts.index(start),
            ends.index(end) + 1,
            int(entity),
            attributes={"entity_type": type} if type else {},
            coreference_score=score and float(score),
        )
        for start, end, entity, type, score, *_ in sorted(found, key=lambda own: own[:2])
    ]
    first = {mention.entity: mention for mention in reversed(mentions)}
    bridging = [BridgingLink(first[a], first[b], [type], score) for a, b, type, score in links]
    return replace(words, mentions=mentions, bridging=bridging, **layers)


def boat():
    return annotated(
        "{Ana|0} bought {a boat|1}. {She|0} sailed {it|1} home. {The mast|2} was cracked.",
        (2, 1, "entity-meronomy", 0.9),
    )
