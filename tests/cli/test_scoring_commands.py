"""`bridging score`, `compare` and `errors`, on one story with three systems' annotations."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest

from bridging_plugin.cli.main import main

STORY = "Ana bought a boat . | The mast was cracked . | The sail hid the sun ."
ANA, BOAT, MAST, SAIL, SUN = range(5)
SPANS = [(0, 1), (2, 4), (5, 7), (10, 12), (13, 15)]
SYSTEMS = {
    "gold": ("new new bridging bridging new", {MAST: BOAT, SAIL: BOAT}),
    "good": ("new new bridging bridging new", {MAST: BOAT, SAIL: MAST}),
    "poor": ("new new new bridging bridging", {SAIL: ANA, SUN: BOAT}),
}


def record(system, id):
    statuses, links = SYSTEMS[system]
    return {
        "id": id,
        "sentences": [sentence.split() for sentence in STORY.split("|")],
        "mentions": [
            {"start": start, "end": end, "entity": start, "status": status}
            for (start, end), status in zip(SPANS, statuses.split(), strict=True)
        ],
        "bridging": [{"anaphor": a, "antecedent": b, "types": ["part"]} for a, b in links.items()],
    }


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, records):
        (tmp_path / name).write_text("".join(json.dumps(x) + "\n" for x in records))

    for system in SYSTEMS:
        write(f"{system}.jsonl", [record(system, id) for id in "xyz"])
    return write


@pytest.fixture
def bridging(write, capsys):
    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def words(output):
    return [" ".join(line.split()) for line in output.splitlines()]


def test_score_as_json(bridging):
    output = bridging("score gold.jsonl poor.jsonl --json")
    scores = json.loads(output.out)
    assert output.err == ""
    assert scores["signature"].startswith("match:exact|singletons:yes|events:harsh|filter:none|")
    assert scores["recognition"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert (scores["resolution"]["f1"], scores["is_accuracy"], scores["conll"]) == (0, 0.6, 1)
    assert scores["intervals"]["recognition"]["f1"] == [0.5, 0.5]
    assert scores["confusion"]["new"] == {"bridging": 3, "new": 6}


def test_score_as_text(bridging):
    lines = words(bridging("score gold.jsonl good.jsonl --confusion").out)
    assert "Bridging resolution 50.0 50.0 50.0 50.0 to 50.0" in lines
    assert "Antecedent selection: 50.0 (3 of 6 recognized anaphors)" in lines
    assert "part 6 100.0 50.0" in lines
    assert lines[-3:] == ["Gold \\ predicted bridging new", "bridging 6 0", "new 0 9"]
    assert "Gold \\ predicted" not in bridging("score gold.jsonl good.jsonl").out


def test_each_setting_reaches_the_signature(bridging):
    flags = "--match head --no-singletons --event-antecedents --gold-coreference-filter"
    signature = "match:head|singletons:no|events:allowed|filter:gold-coreference-oracle|"
    assert signature in bridging(f"score gold.jsonl good.jsonl {flags}").out


def test_intervals_follow_the_seed_and_not_the_order_of_files(bridging, write):
    ids = "abcdefghijkl"
    write(
        "mixed.jsonl", [record(system, id) for system, id in zip([*SYSTEMS] * 4, ids, strict=True)]
    )
    write("forward.jsonl", [record("gold", id) for id in ids])
    write("backward.jsonl", [record("gold", id) for id in ids[::-1]])
    forward, backward, reseeded = (
        json.loads(bridging(f"score {gold} mixed.jsonl --json --rounds 20").out)["intervals"]
        for gold in ("forward.jsonl", "backward.jsonl", "forward.jsonl --seed 1")
    )
    assert forward == backward != reseeded


def test_two_formats_each_named(bridging, tmp_path):
    cells = ["(0)", "-", "(1", "1)", "-", "(2", "2)", "-", "-", "-", "(1", "1)", "-", "-", "-", "-"]
    tokens = STORY.replace("|", "").split()
    rows = "".join(f"x 0 {i} {x} {cells[i]}\n" for i, x in enumerate(tokens))
    (tmp_path / "key.dat").write_text(f"#begin document (x);\n{rows}\n#end document\n")
    (tmp_path / "response.txt").write_text(json.dumps(record("good", "x")))
    command = "score key.dat response.txt --from conll --predicted-from jsonl"
    lines = words(bridging(command).out)
    assert "Mentions 80.0 100.0 88.9 -" in lines
    assert (
        "Not annotated on both sides: Bridging recognition, Bridging resolution, IS accuracy"
        in lines
    )
    command = "score response.txt key.dat --from conll --gold-from jsonl --json"
    assert json.loads(bridging(command).out)["mentions"]["recall"] == 0.8


@pytest.mark.parametrize(
    "command", ["score gold.jsonl", "errors gold.jsonl", "compare gold.jsonl good.jsonl"]
)
def test_a_layer_missing_from_some_predictions_is_reported(bridging, write, command):
    records = [record("gold", id) for id in "xyz"]
    del records[1]["bridging"]
    write("partial.jsonl", records)
    warning = "no bridging annotation in 1 of the documents: scored as empty"
    assert warning in bridging(f"{command} partial.jsonl").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score gold.jsonl short.jsonl", "gold.jsonl:2: gold document 'y' is missing"),
        ("compare gold.jsonl good.jsonl short.jsonl", "missing from the predictions of system B"),
        ("score gold.jsonl bare.jsonl", "share no annotated layer"),
        ("errors bare.jsonl gold.jsonl", "the gold documents have no bridging annotation"),
        ("errors gold.jsonl bare.jsonl --to html", "the predictions have no bridging annotation"),
        ("errors gold.jsonl good.jsonl --to html --json", "either JSON or html"),
        ("score gold.jsonl nowhere.jsonl", "nowhere.jsonl: no such file"),
        ("score - -", "only one input"),
        (
            "compare gold.jsonl good.jsonl poor.jsonl --metric conll --swap mention",
            "--swap document",
        ),
    ],
)
def test_refusals_take_one_line(bridging, write, command, message):
    write("short.jsonl", [record("gold", "x")])
    write("bare.jsonl", [{"id": id, "sentences": record("gold", id)["sentences"]} for id in "xyz"])
    output = bridging(command, status=1)
    assert message in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)


@pytest.mark.parametrize(
    ("options", "swap", "difference", "p_value"),
    [
        # Three documents, each with two mentions whose status only A gets right.
        ("--metric is_accuracy --swap mention", "mention", 0.4, 2 / 64),
        ("--metric is_accuracy", "document", 0.4, 2 / 8),
        ("", "document", 0.5, 2 / 8),
        ("--metric recognition --swap mention", "mention", 0.5, 2 / 64),
        ("--metric conll", "document", 0, 1),
        ("--metric lea", "document", 0, 1),
    ],
)
def test_compare(bridging, options, swap, difference, p_value):
    result = json.loads(bridging(f"compare gold.jsonl good.jsonl poor.jsonl --json {options}").out)
    assert (result["swap"], result["p_value"]) == (swap, p_value)
    assert result["difference"] == pytest.approx(difference)
    assert result["interval"] == pytest.approx([difference] * 2)  # The documents are alike.


def test_compare_as_text(bridging):
    assert words(bridging("compare gold.jsonl poor.jsonl good.jsonl --swap document").out)[1:] == [
        "Metric: resolution F1",
        "A: 0.00 poor.jsonl",
        "B: 50.00 good.jsonl",
        "Difference: -50.00 A - B",
        "Interval: -50.00 to -50.00 95%, by resampling documents",
        "p-value: 0.25 two-sided; swaps per document, exact, 8 in all",
    ]


def test_errors_as_text(bridging):
    lines = words(bridging("errors gold.jsonl poor.jsonl --examples 1").out)
    assert "Anaphors: 6 gold, 6 predicted, 3 recognized, 0 resolved" in lines
    assert "== Missed anaphors (recall errors): 3 (50.0% of gold anaphors)" in lines
    start = lines.index("x, token 10: gold bridging, predicted bridging")
    assert lines[start + 1 :] == [
        "anaphor: [The sail] hid the sun .",
        "gold: Ana bought [a boat] .",
        "predicted: [Ana] bought a boat .",
        "",
        "== Anaphors whose antecedent is no mention: 0",
    ]


def test_errors_as_json(bridging):
    spurious = json.loads(bridging("errors gold.jsonl poor.jsonl --json").out)["spurious"]
    assert spurious["by_gold_status"] == {"new": 3}
    assert [case["anaphor"]["text"] for case in spurious["examples"]] == ["the sun"] * 3


def test_the_commands_import_no_slow_library(write):
    script = """
import sys
from bridging_plugin.cli.main import main
for command in ("score gold.jsonl", "errors gold.jsonl", "compare gold.jsonl good.jsonl"):
    assert main([*command.split(), "poor.jsonl"]) == 0
assert not {"torch", "spacy", "allennlp"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_words_can_be_ignored_but_not_their_number(bridging, write):
    masked = [record("gold", id) for id in "xyz"]
    masked[2]["sentences"][0][0] = "[WORD]"
    write("masked.jsonl", masked)
    assert "use --ignore-words" in bridging("score gold.jsonl masked.jsonl", status=1).err
    command = "score gold.jsonl masked.jsonl --json --ignore-words"
    assert json.loads(bridging(command).out)["resolution"]["f1"] == 1
    masked[2]["sentences"].append(["More"])
    write("masked.jsonl", masked)
    assert "16 and 17 tokens" in bridging(command, status=1).err


def test_errors_as_a_page(bridging, tmp_path):
    page = bridging("errors gold.jsonl poor.jsonl --to html").out
    assert "<title>Bridging errors: 3 documents</title>" in page
    assert bridging("errors gold.jsonl poor.jsonl -o errors.html").out == ""
    assert (tmp_path / "errors.html").read_text(encoding="utf-8") == page


COMMANDS = pytest.mark.parametrize(
    "command", ["score gold.jsonl", "errors gold.jsonl", "compare gold.jsonl poor.jsonl"]
)


@COMMANDS
def test_other_tokens_give_the_same_result_under_another_signature(bridging, write, command):
    records = [record("good", id) for id in "xyz"]
    records[1]["text"] = "Ana bought a boat.\n\nThe mast was cracked. The sail hid the sun."
    records[1]["sentences"][2][-3:-1] = ["the sun"]
    records[1]["mentions"][SUN]["end"] = 14
    write("recut.jsonl", records)
    same, recut = (
        json.loads(bridging(f"{command} {x}.jsonl --json").out) for x in ("good", "recut")
    )
    assert recut.pop("signature") == same.pop("signature").replace("|v", "|align:characters|v")
    # Examples quote the gold text, and here the common tokens are the gold ones.
    assert recut == same


@COMMANDS
def test_a_threshold_scores_what_convert_would_keep(bridging, write, command):
    records = [record("good", id) for id in "xyz"]
    for links in (x["bridging"] for x in records):
        links[0]["score"], links[1]["score"] = 0.5, 0.4
    write("scored.jsonl", records)
    bridging("convert scored.jsonl --threshold 0.5 -o kept.jsonl")
    whole, kept, cut = (
        json.loads(bridging(f"{command} {rest} --json").out)
        for rest in ("scored.jsonl", "kept.jsonl", "scored.jsonl --threshold 0.5")
    )
    assert kept != whole
    assert cut.pop("signature") == kept.pop("signature").replace("|v", "|threshold:0.5|v")
    assert cut == kept
    assert "that have no score" in bridging(f"{command} good.jsonl --threshold 0.5").err


def test_errors_as_a_table(bridging, write, tmp_path):
    for system in ("gold", "poor"):
        changed = record(system, "=x")
        changed["sentences"][0][0] = '@Ana,"'
        write(f"{system}.jsonl", [changed])
    bridging("errors gold.jsonl poor.jsonl -o errors.csv")
    with (tmp_path / "errors.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [list(row.values())[:5] for row in rows] == [
        ["'=x", "missed", "The mast", "a boat", ""],
        ["'=x", "wrong_antecedent", "The sail", "a boat", "'@Ana,\""],
        ["'=x", "spurious", "the sun", "", "a boat"],
    ]
    columns = ["gold_type", "gold_distance", "anaphor_context", "anaphor_start_char"]
    assert [rows[0][name] for name in columns] == ["part", "1", "[The mast] was cracked .", "23"]


@COMMANDS
def test_the_report_goes_to_a_file(bridging, tmp_path, command):
    assert bridging(f"{command} good.jsonl -o report.txt").out == ""
    assert (tmp_path / "report.txt").read_text() == bridging(f"{command} good.jsonl").out


@COMMANDS
@pytest.mark.parametrize(
    "rest",
    [
        "good.jsonl -o good.jsonl",
        "good.jsonl -o ./gold.jsonl",
        "good.jsonl -o linked/good.jsonl",
        "linked -o good.jsonl",
        "odd --predicted-from jsonl -o odd/good.dat",
        "corpus -o corpus/MMAX/Basedata/wsjarrau_0005_words.xml",
    ],
)
def test_no_input_is_replaced(bridging, fixtures, tmp_path, command, rest):
    shutil.copytree(fixtures / "arrau/RST_DTreeBank/dev", tmp_path / "corpus")
    for folder in ("linked", "odd"):
        (tmp_path / folder).mkdir()
    (tmp_path / "linked/good.jsonl").symlink_to(tmp_path / "good.jsonl")
    shutil.copy(tmp_path / "good.jsonl", tmp_path / "odd/good.dat")
    output = tmp_path / rest.split()[-1]
    before = output.read_bytes()
    assert "write to another file" in bridging(f"{command} {rest}", status=1).err
    assert output.read_bytes() == before


def test_a_difference_in_one_document_of_twenty_is_not_significant(bridging, write):
    def long(id, antecedent):
        mentions = [{"start": n, "end": n + 1, "entity": n} for n in range(16)]
        links = [{"anaphor": n, "antecedent": antecedent} for n in range(2, 16)]
        return {"id": id, "sentences": [["w"] * 16], "mentions": mentions, "bridging": links}

    write("a.jsonl", [long(id, 0) for id in range(20)])
    write("b.jsonl", [long(id, int(id == 7)) for id in range(20)])
    assert json.loads(bridging("compare a.jsonl a.jsonl b.jsonl --json").out)["p_value"] == 1


def test_an_accepted_link_is_scored_whatever_the_threshold(bridging, write):
    records = [record("gold", id) for id in "xyz"]
    for mast, sail in (own["bridging"] for own in records):
        mast |= {"score": 0.1, "confirmed_by": "person"}
        sail |= {"score": 0.1}
    write("a.jsonl", records)
    scores = json.loads(bridging("score gold.jsonl a.jsonl --threshold 0.5 --json").out)
    assert scores["resolution"]["recall"] == 0.5


@pytest.fixture
def escapes(write):
    """Files with a terminal's escapes in an id, a word, a status and a type."""
    for system in ("gold", "poor"):
        line = json.dumps(record(system, "x"))
        for word in ('"x', "mast", '"new', "part"):
            line = line.replace(word, word + r"\u001b[2J\u009b")
        write(f"{system}.jsonl", [json.loads(line)])


@pytest.mark.parametrize(
    "command",
    [
        "stats gold.jsonl",
        "score gold.jsonl poor.jsonl --confusion",
        "errors gold.jsonl poor.jsonl",
        "pairs gold.jsonl --type other",
        "convert gold.jsonl --to text",
    ],
)
def test_reports_and_messages_hold_no_escapes(bridging, escapes, command):
    shown = "".join(bridging(command))
    assert "[2J" in shown
    assert not {"\x1b", "\x9b"} & set(shown)


@pytest.mark.parametrize("format", ["jsonl", "csv", "explicit", "conllu"])
def test_a_terminal_gets_no_escapes_in_any_format(escapes, monkeypatch, format):
    screen = io.BytesIO()
    screen.isatty = lambda: True
    with monkeypatch.context() as patch:
        patch.setattr(os, "isatty", lambda _: True)
        patch.setattr(sys, "__stdout__", io.TextIOWrapper(screen))
        patch.setattr(sys, "stdout", sys.__stdout__)
        assert main(["convert", "gold.jsonl", "--to", format]) == 0
        shown = screen.getvalue().decode()
    assert r"mast\u001b[2J\u009b" in shown
    assert not {"\x1b", "\x9b"} & set(shown)
