"""What a review costs and gains, from stored predictions and a language model's recorded answers.

    bridging predict GOLD --threshold 0 --alternatives 5 -o PREDICTED
    python benchmarks/review.py ask PREDICTED FOLDER           # the requests, and their tokens
    python benchmarks/review.py record PREDICTED REPLIES... --labeller NAME
    python benchmarks/review.py results PREDICTED RESULTS      # the record as a batch's results
    python benchmarks/review.py fit GOLD PREDICTED             # on training documents
    python benchmarks/review.py score GOLD PREDICTED

The record, `review_answers.tsv`, holds token spans and no text. An answer in it names a mention,
so it fits any later question that offers that mention's entity.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import insertions
import numpy as np

from bridging_plugin.cli.main import main as bridging
from bridging_plugin.cli.reports import percent, table
from bridging_plugin.core.document import Document, Mention
from bridging_plugin.formats import read_documents
from bridging_plugin.review import scores
from bridging_plugin.review.answers import Answers, Choice, Reply
from bridging_plugin.review.batch import Results
from bridging_plugin.review.passage import Passage, passages
from bridging_plugin.review.questions import Option, Question, Questions
from bridging_plugin.scoring import Counts, ScoreSettings, difference_interval, pair_documents, pool
from bridging_plugin.scoring.counts import count_layer
from bridging_plugin.scoring.matching import Matching
from bridging_plugin.scoring.measures import headline

ANSWERS = Path(__file__).with_name("review_answers.tsv")
HEADER = """\
# Model-labelled by {}.
# A document, a kind of question, and its answers: a mention's tokens, ">", and those of the
# mention chosen, or N or X, with "?" for a doubt.
"""
TOKENIZER = "openai-community/gpt2"
FILE_SIZE = 60_000  # In characters.
HOW_TO_ANSWER = """\
This file holds several passages, each under its id. Answer each apart from the others. In place \
of JSON, write one plain text file: each passage's id on a line, and under it that passage's \
answers, one a line, without quotes:

passage-0123456789abcdef
P1 N
Q2 B?
+ 2 the landlord < 1 a flat"""
THRESHOLDS = [0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]
BINS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]
FOLDS = 5

Record = dict[tuple[str, str], dict[str, str]]
"""By document and kind of question, the answer about each mention."""


def all_passages(documents: Iterable[Document]) -> Iterator[Passage]:
    return (passage for document in documents for passage in passages(Questions(document)))


def run(*command: object) -> None:
    bridging(["review", *map(str, command)])


# Asking


def ask(arguments: argparse.Namespace) -> None:
    folder, file = arguments.folder, arguments.folder / "requests.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    run(arguments.predicted, "--model", "reviewer", "--write-questions", file)
    requests = [json.loads(line) for line in file.read_text().splitlines()]
    parts: list[str] = []
    for request in requests:
        instructions, passage = (message["content"] for message in request["body"]["messages"])
        text = f"\n\n=== {request['custom_id']}\n{passage}"
        if not parts or len(parts[-1]) + len(text) > FILE_SIZE:
            parts.append(f"{instructions}\n\n{HOW_TO_ANSWER}")
        parts[-1] += text
    for old in folder.glob("questions-*.txt"):
        old.unlink()
    for number, part in enumerate(parts, 1):
        (folder / f"questions-{number:02}.txt").write_text(f"{part}\n", encoding="utf-8")
    print(f"{len(requests)} requests, also in {len(parts)} text files")
    report_cost([request["body"] for request in requests], arguments)


def report_cost(bodies: list[dict], arguments: argparse.Namespace) -> None:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))
    parts = {
        "instructions": [body["messages"][0]["content"] for body in bodies],
        "schemas": [json.dumps(body["response_format"]) for body in bodies],
        "passages": [body["messages"][1]["content"] for body in bodies],
    }
    sizes = {name: sum(len(tokenizer.encode(text)) for text in own) for name, own in parts.items()}
    tokens = [
        token for document in read_documents(arguments.predicted) for token in document.tokens
    ]
    words, total = sum(any(map(str.isalnum, token)) for token in tokens), sum(sizes.values())
    print(f"GPT-2's tokens: {total:,};", ", ".join(f"{n:,} in {name}" for name, n in sizes.items()))
    print(f"Tokens a word: {total / words:.2f}, for {words:,} words", end="; ")
    print(f"{total / len(tokens):.2f} if punctuation marks are words too")


# The record


def span(mention: Mention) -> str:
    return f"{mention.start}-{mention.end}"


def kind_of(question: Question) -> str:
    return "bridging" if question.link else "pronoun"


def places(passage: Passage, option: Option) -> list[str]:
    """How the record may name an option: by its own mention, or another of its entity."""
    if option.mention is None:
        return [f"context{option.context_entity}"]
    return [*map(span, [option.mention, *passage.source.names.cluster(option.mention)])]


def read_record(file: Path) -> tuple[Record, str]:
    """With the name of its author."""
    first, *lines = file.read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    record = {(id, kind): dict(x.split(">") for x in own.split()) for id, kind, own in rows}
    return record, first.removeprefix("# Model-labelled by ").removesuffix(".")


def record(arguments: argparse.Namespace) -> None:
    """The replies are text files as `ask` describes them, or a batch's results."""
    results = Results(file for file in arguments.replies if file.suffix == ".jsonl")
    for file in (file for file in arguments.replies if file.suffix != ".jsonl"):
        _, *parts = re.split(r"(passage-[0-9a-f]{16})", file.read_text(encoding="utf-8"))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            results.replies.setdefault(name, []).append(Reply(text))
    documents = list(read_documents(arguments.predicted))
    new: Record = defaultdict(dict)
    for passage in all_passages(documents):
        answers, name = results.answers(passage), passage.source.document.id
        if gaps := sorted(passage.questions.keys() - answers.choices.keys()):
            print(f"INCOMPLETE: {passage.id} ({name}) lacks a usable answer to", *gaps)
        for number, (letter, doubtful) in answers.choices.items():
            question = passage.questions[number]
            option = question.options.get(letter)
            chosen = places(passage, option)[0] if option else letter
            new[name, kind_of(question)][span(question.mention)] = chosen + "?" * doubtful
        for anaphor, antecedent in answers.additions:
            new[name, "added"]["{}-{}".format(*anaphor)] = "{}-{}".format(*antecedent)
    old = read_record(arguments.answers)[0] if arguments.answers.exists() else {}
    replaced = {name for name, _ in new}
    kept = {key: own for key, own in old.items() if key[0] not in replaced} | new
    rows = (
        "\t".join([*key, " ".join(f"{mention}>{answer}" for mention, answer in own.items())])
        for key, own in sorted(kept.items())
    )
    text = HEADER.format(arguments.labeller) + "\n".join(rows) + "\n"
    arguments.answers.write_text(text, encoding="utf-8")
    for kind in ("bridging", "pronoun", "added"):
        print(f"{kind}: {sum(len(own) for key, own in new.items() if key[1] == kind):,} answers")
    named = sum(reply.text.count("<") for own in results.replies.values() for reply in own)
    print(f"Links named, with those that quote no mentions of ours: {named:,}")
    print(f"Replies to other passages: {len(results.replies) - len(results.used)}")


def recorded_entries(passage: Passage, record: Record, additions: bool) -> list[str]:
    """What the language model would have written about a passage, as far as the record goes."""
    document, entries = passage.source.document, []
    for number, question in passage.questions.items():
        answer = record.get((document.id, kind_of(question)), {}).get(span(question.mention), "")
        letters = {key: key for key in "NX"} | {
            place: letter
            for letter, option in question.options.items()
            for place in places(passage, option)
        }
        if letter := letters.get(answer.rstrip("?")):
            entries.append(f"{number} {letter}{'?' * answer.endswith('?')}")
    quotes = {
        span(mention): f"{line} {' '.join(mention.text.replace('<', ' ').split())}"
        for mention in document.mentions
        for line, (start, end) in passage.lines.items()
        if start <= mention.start < end
    }
    for anaphor, antecedent in record.get((document.id, "added"), {}).items() if additions else ():
        if anaphor in quotes and antecedent in quotes:
            entries.append(f"+ {quotes[anaphor]} < {quotes[antecedent]}")
    return entries


def write_results(predicted: str, answers: Path, file: Path, additions: bool = True) -> None:
    record, labeller = read_record(answers)
    with file.open("w", encoding="utf-8") as stream:
        for passage in all_passages(read_documents(predicted)):
            content = json.dumps({"answers": recorded_entries(passage, record, additions)})
            choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
            response = {"status_code": 200, "body": {"model": labeller, "choices": [choice]}}
            print(json.dumps({"custom_id": passage.id, "response": response}), file=stream)


def results(arguments: argparse.Namespace) -> None:
    write_results(arguments.predicted, arguments.answers, arguments.results)


# Fitting


def with_gold(arguments: argparse.Namespace) -> tuple[list[Document], list[Document]]:
    """The predictions, and those of the gold documents that they are for."""
    predicted = sorted(read_documents(arguments.predicted), key=lambda document: document.id)
    gold = {document.id: document for document in read_documents(arguments.gold)}
    assert all(gold[own.id].tokens == own.tokens for own in predicted), "predict from gold tokens"
    return [gold[document.id] for document in predicted], predicted


def is_right(judge: insertions.Judge, anaphor: Mention, antecedent: Mention | None) -> bool:
    """As resolution is scored."""
    entities = judge.wanted["bridging"].get(anaphor.extent, [])
    return antecedent is not None and any(
        m.extent == antecedent.extent for e in entities for m in e
    )


def examples(gold: Document, predicted: Document, record: Record) -> Iterator[tuple]:
    """For each option and named link: its weights' name, its evidence, and whether it is right."""
    judge = insertions.Judge(gold, predicted, predicted)
    mentions = {(mention.start, mention.end): mention for mention in predicted.mentions}
    proposed = {link.anaphor.extent for link in predicted.bridging}
    for passage in all_passages([predicted]):
        text = "\n".join(recorded_entries(passage, record, additions=True))
        answers = Answers().updated(passage, Reply(text))
        for number, choice in answers.choices.items():
            yield from option_examples(judge, passage.questions[number], choice)
        for anaphor, antecedent in (map(mentions.get, each) for each in answers.additions):
            if passage.source.names.cluster(anaphor)[0] is anaphor:
                row = scores.addition_evidence(anaphor.extent in proposed)
                yield "ADDITION_WEIGHTS", row, is_right(judge, anaphor, antecedent), True


def option_examples(judge: insertions.Judge, question: Question, choice: Choice) -> Iterator[tuple]:
    """The last field says whether the option can be the one that is kept."""
    for letter, row in scores.evidence(question, choice).items():
        option = question.options[letter]
        contends = option.is_own or letter == choice.letter
        if question.link:
            yield "LINK_WEIGHTS", row, is_right(judge, question.mention, option.mention), contends
        else:
            right = judge.outcome("pronoun", question.mention, option.name.mention, 0).right
            yield "PRONOUN_WEIGHTS", row, right, contends


def fit(arguments: argparse.Namespace) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss
    from sklearn.model_selection import GroupKFold, cross_val_predict

    record, found = read_record(arguments.answers)[0], defaultdict(list)
    for gold, predicted in zip(*with_gold(arguments), strict=True):
        for name, *example in examples(gold, predicted, record):
            found[name].append((*example, gold.id))
    constants = []
    for name, own in sorted(found.items()):
        rows, right, contends, documents = map(np.array, zip(*own, strict=True))
        # The other options only ever become alternatives, and outnumber these several times.
        rows, right, documents = rows[contends], right[contends], documents[contends]
        if min(len(set(documents[right])), len(set(documents[~right]))) < FOLDS:
            print(f"\n{name}: too few answers to fit")
            continue
        model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000)
        chances = cross_val_predict(
            model, rows, right, groups=documents, cv=GroupKFold(FOLDS), method="predict_proba"
        )[:, 1]
        today = 1 / (1 + np.exp(-rows @ getattr(scores, name)))
        print(f"\n{name}: {len(rows):,} options in {len(set(documents))} documents")
        print(f"Log loss: {log_loss(right, chances):.4f} cross-validated by document,", end=" ")
        print(f"and {log_loss(right, today):.4f} with the weights in the code")
        report_calibration(chances, right)
        weights = ", ".join(f"{weight:.2f}" for weight in model.fit(rows, right).coef_[0])
        constants.append(f"{name} = ({weights})")
    print("\nFor bridging_plugin/review/scores.py:", *constants, sep="\n")


def report_calibration(chances: np.ndarray, right: np.ndarray) -> None:
    bins, rows, error = np.digitize(chances, BINS[1:-1]), [], 0.0
    for number in sorted(set(bins)):
        own = bins == number
        size, mean, share = own.sum(), chances[own].mean(), right[own].mean()
        margin = 1.96 * np.sqrt(mean * (1 - mean) / size)
        error += abs(mean - share) * size / len(chances)
        figures = (f"{value:.3f}" for value in (mean, share, margin))
        rows.append([f"{BINS[number]} to {BINS[number + 1]}", int(size), *figures])
    print(*table(["Scores", "Number", "Mean", "Right", "95% margin"], rows), sep="\n")
    print(f"Mean gap: {error:.3f}")


# Scoring


def count_links(gold: list[Document], system: list[Document], threshold: float) -> list[Counts]:
    pairs = pair_documents(gold, (document.above(threshold) for document in system))
    return [count_layer(Matching(*pair, ScoreSettings()), "bridging") for pair in pairs]


def row(name: str, counts: list[Counts], before: list[Counts]) -> list[object]:
    total, gain = pool(counts), ""
    recognition, resolution = (float(headline(x, total)) for x in ("recognition", "resolution"))
    if counts is not before:
        gain = f"{100 * (resolution - float(headline('resolution', pool(before)))):+.1f}"
        if interval := difference_interval(counts, before, "resolution"):
            gain += f" [{percent(interval[0])}, {percent(interval[1])}]"
    links = [total["resolution.predicted"], total["resolution.correct"]]
    return [name, *links, recognition, resolution, gain]


def reviewed(arguments: argparse.Namespace, additions: bool) -> list[Document]:
    """Through `bridging review`, with every link kept."""
    with tempfile.TemporaryDirectory() as folder:
        file, output = Path(folder, "results.jsonl"), Path(folder, "reviewed.jsonl")
        write_results(arguments.predicted, arguments.answers, file, additions)
        run(arguments.predicted, "--read-answers", file, "--threshold", 0, "-o", output)
        return sorted(read_documents(output), key=lambda document: document.id)


def score(arguments: argparse.Namespace) -> None:
    gold, predicted = with_gold(arguments)
    own = threshold_of_fast() if arguments.own_threshold is None else arguments.own_threshold
    systems = {
        "Not reviewed": (predicted, own),
        "Reviewed": (reviewed(arguments, additions=False), scores.THRESHOLD),
        "Reviewed, with named links": (reviewed(arguments, additions=True), scores.THRESHOLD),
    }
    before, rows = count_links(gold, predicted, own), []
    for name, (documents, default) in systems.items():
        for threshold in sorted({*THRESHOLDS, default}):
            is_before = documents is predicted and threshold == own
            counts = before if is_before else count_links(gold, documents, threshold)
            label = f"{name}, at {threshold:g}{' (the default)' * (threshold == default)}"
            rows.append(row(label, counts, before))
    header = ["System", "Links", "Right", "Recognition F", "Resolution F", "Gain [95% interval]"]
    print(*table(header, rows), sep="\n")
    for name, (documents, default) in systems.items():
        print(f"\n== {name}")
        judged = [
            (link.score, is_right(judge, link.anaphor, link.antecedent))
            for judge, document in zip(
                map(insertions.Judge, gold, documents, documents), documents, strict=True
            )
            for link in document.bridging
            if documents is predicted or link.confirmed_by or link.chosen_by or link.doubted_by
        ]
        if judged:
            report_calibration(*map(np.array, zip(*judged, strict=True)))
        kept = [document.above(default) for document in documents]
        insertions.measure(gold, kept, grid=[0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])


def threshold_of_fast() -> float:
    from bridging_plugin.network.archive import read_archive  # These import PyTorch.
    from bridging_plugin.resolver import SHIPPED

    return read_archive(SHIPPED["fast"]).config["model"]["decoding"]["threshold"]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    steps = parser.add_subparsers(required=True)
    own = {step: steps.add_parser(step.__name__) for step in (ask, record, results, fit, score)}
    for step, each in own.items():
        each.set_defaults(step=step)
        if step in (fit, score):
            each.add_argument("gold")
        each.add_argument("predicted")
        each.add_argument("--answers", type=Path, default=ANSWERS, metavar="FILE")
    own[ask].add_argument("folder", type=Path)
    own[record].add_argument("replies", type=Path, nargs="+")
    own[record].add_argument("--labeller", default="a language model")
    own[results].add_argument("results", type=Path)
    own[score].add_argument("--own-threshold", type=float, help="the model's (default: fast's)")
    arguments = parser.parse_args(argv)
    if arguments.step not in (ask, record) and not arguments.answers.exists():
        parser.error(f"there is no {arguments.answers}; make it with `record`")
    arguments.step(arguments)


if __name__ == "__main__":
    main()
