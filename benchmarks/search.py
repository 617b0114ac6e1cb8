"""How often a retriever puts the chunk that answers a question first, for three ways to index it.

    pip install bm25s
    bridging predict data/search/documents -o search.jsonl
    python benchmarks/search.py search.jsonl [--split dev] [--size 600]

`search_documents.py` makes the folder. The questions in `search_questions.tsv` are model-written,
without sight of any prediction. All three indexes have the same cuts, and hold every document of
the split. Choose on dev alone.
"""

import argparse
import csv
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import torch
from nltk.stem import SnowballStemmer
from tabulate import tabulate
from transformers import AutoModel, AutoTokenizer

from bridging_plugin.core.document import CHUNK_SIZE, Chunk, Document
from bridging_plugin.formats import read_documents

QUESTIONS = Path(__file__).with_name("search_questions.tsv")
MINILM, MINILM_TOKENS = "sentence-transformers/all-MiniLM-L6-v2", 256
INDEXES: dict[str, Callable[[Chunk], str]] = {
    "Raw": lambda chunk: chunk.source_text,
    "With headings": lambda chunk: f"{' > '.join(chunk.headings)}\n{chunk.source_text}",
    "Ours": lambda chunk: chunk.search_text,
}
Question = dict[str, str]


def bm25(questions: list[str], texts: list[str]) -> np.ndarray:
    """Scores of shape (questions, texts)."""
    stem = cache(SnowballStemmer("english").stem)
    terms = bm25s.tokenize([*questions, *texts], return_ids=False, show_progress=False)
    terms = [list(map(stem, own)) for own in terms]
    index = bm25s.BM25()
    index.index(terms[len(questions) :], show_progress=False)
    return np.stack([index.get_scores(own) for own in terms[: len(questions)]])


def minilm(questions: list[str], texts: list[str]) -> np.ndarray:
    return np.stack(list(map(embed, questions))) @ np.stack(list(map(embed, texts))).T


@cache
def encoder() -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM).eval()


@cache
@torch.inference_mode()
def embed(text: str) -> np.ndarray:
    """As the model's card has it: the mean of the tokens' states, scaled to length 1."""
    tokenizer, model = encoder()
    inputs = tokenizer(text, truncation=True, max_length=MINILM_TOKENS, return_tensors="pt")
    mean = model(**inputs).last_hidden_state[0].mean(0)
    return (mean / mean.norm()).numpy()


def answers(chunk: Chunk, question: Question) -> bool:
    """Whether it holds the middle of the answering sentence."""
    middle = (int(question["start_char"]) + int(question["end_char"])) // 2
    return chunk.document_id == question["id"] and chunk.start_char <= middle < chunk.end_char


def groups(questions: list[Question], chunks: list[Chunk]) -> dict[str, np.ndarray]:
    """A mask over the questions for each row. A subject is named if any long word of it is."""

    def stems(text: str) -> set[str]:
        return {word[:5] for word in re.findall(r"\w{3,}", text.lower())} - {"the", "and"}

    def is_named(question: Question, index: str) -> bool:
        chunk = next(chunk for chunk in chunks if answers(chunk, question))
        return bool(stems(question["subject"]) & stems(INDEXES[index](chunk)))

    indirect = np.array([question["kind"] != "named" for question in questions])
    in_chunk, with_headings = (
        np.array([is_named(question, index) for question in questions])
        for index in ("Raw", "With headings")
    )
    return {
        "A pronoun or a part": indirect & ~in_chunk,
        "… that no heading names": indirect & ~with_headings,
        "Named": ~indirect | in_chunk,
    }


def interval(gains: np.ndarray, documents: np.ndarray) -> str:
    """The mean gain in points, with a 95% bootstrap interval over documents."""
    numbers = np.unique(documents, return_inverse=True)[1]
    sums, counts = np.bincount(numbers, gains), np.bincount(numbers)
    draws = np.random.default_rng(0).integers(len(sums), size=(10_000, len(sums)))
    low, high = np.percentile(100 * sums[draws].sum(1) / counts[draws].sum(1), [2.5, 97.5])
    return f"{100 * gains.mean():+.1f} [{low:.1f}, {high:.1f}]"


def rows(questions: list[Question], chunks: list[Chunk]) -> Iterator[list[object]]:
    asked = [question["question"] for question in questions]
    documents = np.array([question["document"] for question in questions])
    masks = groups(questions, chunks)
    for name, retriever in (("BM25", bm25), ("MiniLM", minilm)):
        firsts = [retriever(asked, list(map(text, chunks))).argmax(1) for text in INDEXES.values()]
        right = np.array(
            [
                [answers(chunks[n], own) for n, own in zip(f, questions, strict=True)]
                for f in firsts
            ],
            dtype=float,
        )
        for group, mask in masks.items():
            shares = (f"{share:.1%}" for share in right[:, mask].mean(1))
            gain = interval((right[2] - right[1])[mask], documents[mask])
            yield [name, f"{group} ({mask.sum()})", *shares, gain]


def load(predicted: Path, split: str) -> tuple[list[Question], list[Document]]:
    with QUESTIONS.open(encoding="utf-8", newline="") as file:
        table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        questions = [
            own | {"id": Path(own["document"]).stem} for own in table if own["split"] == split
        ]
    wanted = {question["id"]: question["checksum"] for question in questions}
    documents = {own.id: own for own in read_documents(predicted) if own.id in wanted}
    for name, checksum in wanted.items():
        text = documents[name].text if name in documents else ""
        if not hashlib.sha256(text.encode()).hexdigest().startswith(checksum):
            sys.exit(f"{predicted} lacks the document {name}, or has another text for it")
    return questions, list(documents.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("predicted", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--size", type=int, default=CHUNK_SIZE)
    arguments = parser.parse_args()
    questions, documents = load(arguments.predicted, arguments.split)
    chunks = [chunk for document in documents for chunk in document.chunks(arguments.size)]
    print(f"{len(questions)} questions, {len(documents)} documents, {len(chunks)} chunks\n")
    headers = ["Retriever", "The subject in the chunk", *INDEXES, "Gain over headings"]
    print(tabulate(rows(questions, chunks), headers, "github"))


if __name__ == "__main__":
    main()
