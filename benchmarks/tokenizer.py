"""How far plain-text tokenization agrees with a CoNLL-U corpus's words and sentences.

    python benchmarks/tokenizer.py gum/dep/dev [--differences 50]

Each document's text is given as it was written, with a blank line between paragraphs. A word or a
sentence is right when it covers exactly the characters that it does in the corpus.
"""

import argparse
import time
from collections import Counter
from itertools import pairwise

from bridging_plugin.core.document import Document, Span
from bridging_plugin.formats import read_documents
from bridging_plugin.text.tokenizer import tokenize


def sentence_spans(document: Document) -> list[Span]:
    offsets = document.offsets
    return [(offsets[a][0], offsets[b - 1][1]) for a, b in pairwise(document.sentence_starts)]


def differences(gold: Document, ours: Document) -> list[str]:
    """Each stretch between shared boundaries that the two split differently."""
    ends = [{end for _, end in document.offsets} for document in (gold, ours)]
    found = []
    for start, end in pairwise([0, *sorted(ends[0] & ends[1])]):
        cuts = [[start, *(c for c in range(start + 1, end + 1) if c in side)] for side in ends]
        if cuts[0] != cuts[1]:
            sides = [" ".join(gold.text[a:b].strip() for a, b in pairwise(cut)) for cut in cuts]
            found.append(f"{sides[0]!r:<40} ours: {sides[1]!r}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--differences", type=int, default=0, help="list the most frequent ones")
    arguments = parser.parse_args()
    corpus = list(read_documents(arguments.corpus, "conllu"))
    tokenize("Importing spaCy is not timed.")
    started = time.process_time()
    pairs = [(gold, tokenize(gold.text)) for gold in corpus]
    seconds = time.process_time() - started
    for name, spans in (("words", lambda d: d.offsets), ("sentences", sentence_spans)):
        right = sum(len(set(spans(gold)) & set(spans(ours))) for gold, ours in pairs)
        wanted, found = (sum(len(spans(pair[side])) for pair in pairs) for side in (0, 1))
        scores = (right / found, right / wanted, 2 * right / (found + wanted))
        print("{:<10} P {:.2%}  R {:.2%}  F {:.2%}".format(name, *scores))
    print(f"{sum(len(ours.tokens) for _, ours in pairs) / seconds:,.0f} tokens a CPU second")
    counted = Counter(line for pair in pairs for line in differences(*pair))
    for line, number in counted.most_common(arguments.differences):
        print(f"{number:>5} {line}")


if __name__ == "__main__":
    main()
