"""How often a head that is guessed from a mention's words is its dependency root.

    python benchmarks/heads.py data/gum-conllu/dev

The mentions and parses are the corpus's. The rules see only each mention's words.
"""

import argparse
from collections import Counter
from dataclasses import replace

from bridging_plugin.answers.names import plain_words
from bridging_plugin.answers.phrases import guess_head
from bridging_plugin.formats import read_documents
from bridging_plugin.text.heads import find_head, surface_head

RULES = {"shown": "guess_head, which predictions show", "fed": "surface_head, which models read"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", help="CoNLL-U files with mentions and dependencies")
    counts = {"all": Counter[str](), "longer than a word": Counter[str]()}
    for document in read_documents(parser.parse_args().corpus):
        if document.dependencies is None or not document.mentions:
            parser.error(f"document {document.id!r} lacks dependencies or mentions")
        for mention in document.mentions:
            start, end = mention.extent[0]
            root = find_head(document, replace(mention, head=None, minimal=None))
            shown = start + guess_head(plain_words(document, mention))
            fed = surface_head(document.tokens, start, end)
            for group in list(counts.values())[: 1 + (end - start > 1)]:
                group.update(mentions=1, shown=shown == root, fed=fed == root)
    for name, group in counts.items():
        print(f"{group['mentions']:,} mentions, {name}")
        for rule, title in RULES.items():
            print(f"  {group[rule] / group['mentions']:.1%}  {title}")


if __name__ == "__main__":
    main()
