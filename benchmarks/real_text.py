"""Writes documents as they were written, with no tokens or sentences, to predict and score on.

    python benchmarks/real_text.py data/gum-conllu/dev > real.jsonl
    bridging predict real.jsonl --model best | bridging score data/gumbridge/dev -

Each document is the `# text` lines of one of GUM's CoNLL-U files, joined by spaces.
"""

import argparse
import json
import re
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of CoNLL-U files, one per document")
    files = sorted(parser.parse_args().folder.glob("*.conllu"))
    if not files:
        parser.error("the folder has no .conllu file")
    for file in files:
        sentences = re.findall(r"(?m)^# text = (.*)", file.read_text(encoding="utf-8"))
        print(json.dumps({"id": file.stem, "text": " ".join(sentences)}))


if __name__ == "__main__":
    main()
