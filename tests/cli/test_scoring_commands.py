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


@pytest.fixture
def runs(write, tmp_path):
    """Folders as `cross-validate` leaves them, with a fold for each document."""
    for name, systems in {"base": "poor poor", "new_5%": "good gold good"}.items():
        for seed, system in enumerate(systems.split(), 1):
            for fold, id in enumerate("zxy"):
                folder = f"runs/{name}/seed-{seed}/fold-{fold}"
                (tmp_path / folder).mkdir(parents=True)
                write(f"{folder}/test-predictions.jsonl", [record(system, id)])
    return tmp_path / "runs"


def test_a_table_of_folders_and_files(bridging, runs):
    output = bridging("compare gold.jsonl runs/base/ runs/new_5% good.jsonl")
    header, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in output.out.splitlines()[:5]
    )
    shown = [header.index(name) for name in ("", "Resolution F", "Difference", "p")]
    # Two seeds resolve half and one all. Of the 8 swaps, only none and all keep the gap.
    assert [[row[column] for column in shown] for row in rows] == [
        ["base", "0.0 ± 0.0 [0.0, 0.0]", "", ""],
        ["new_5%", "66.7 ± 28.9 [66.7, 66.7]", "+66.7 [+66.7, +66.7]", "0.250"],
        ["good", "50.0 [50.0, 50.0]", "+50.0 [+50.0, +50.0]", "0.250"],
    ]
    assert "on 3 test documents" in output.out and "over 2, 3, 1 seeds" in output.out
    assert output.err == ""


def test_more_seeds_are_no_more_evidence(bridging, runs, write):
    for fold, (system, id) in enumerate(zip(["gold", "good", "poor"], "zxy", strict=True)):
        for seed in (1, 2):
            write(f"runs/base/seed-{seed}/fold-{fold}/test-predictions.jsonl", [record(system, id)])
    for pair in ("{} good.jsonl", "good.jsonl {}"):
        one, two = (
            list(json.loads(bridging(f"compare gold.jsonl {own} --json").out)["runs"].values())[1]
            for own in map(pair.format, ("runs/base/seed-1", "runs/base"))
        )
        assert (one["p_values"], one["differences"]) == (two["p_values"], two["differences"])


def test_latex_by_flag_or_extension(bridging, runs):
    table = bridging("compare gold.jsonl runs/base runs/new_5% --metric lea --to latex").out
    bridging("compare gold.jsonl runs/base runs/new_5% --metric lea -o runs/base/table.tex")
    assert (runs / "base/table.tex").read_text() == table
    assert "\nnew\\_5\\% & 100.0 & " in table and " & LEA & Difference & p " in table


@pytest.mark.parametrize(
    "command", ["compare {} runs/base runs/base", "score {} poor.jsonl --only-predicted"]
)
def test_gold_documents_beyond_the_runs_are_counted(bridging, runs, write, command):
    write("all.jsonl", [record("gold", id) for id in "vxwyz"])
    output = bridging(command.format("all.jsonl"))
    assert "all.jsonl: 2 of its 5 documents have no prediction" in output.err
    assert output.out == bridging(command.format("gold.jsonl")).out


@pytest.mark.parametrize(
    ("removed", "command", "message"),
    [
        ("base/seed-2/fold-2/*", "", "runs/base: 1 of 6 folds are unfinished (seed-2/fold-2)"),
        ("*/*/fold-1", "", "2 of 6 folds are unfinished (seed-1/fold-1, seed-2/fold-1)"),
        ("base/*/fold-2", "", "'y' is missing from runs/base (seed 1), but not from runs/new_5%"),
        ("", "compare gold.jsonl runs/base good.jsonl --split dev", "use --split test"),
        ("", "compare gold.jsonl runs/base good.jsonl --swap mention", "two files alone"),
        ("", "compare gold.jsonl runs good.jsonl", "holds several runs"),
        ("", "compare short.jsonl runs/base runs/base", "is not among the gold documents"),
        ("", "compare gold.jsonl runs/base bare.jsonl", "bare has no bridging annotation"),
        ("", "score gold.jsonl runs/base", "has 2 seeds; name one"),
        ("", "score gold.jsonl short.jsonl", "use --only-predicted"),
    ],
)
def test_runs_that_cannot_be_compared(bridging, runs, write, removed, command, message):
    write("short.jsonl", [record("gold", "x")])
    write("bare.jsonl", [{"id": id, "sentences": record("gold", id)["sentences"]} for id in "xyz"])
    for path in list(runs.glob(removed or "nothing")):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    output = bridging(command or "compare gold.jsonl runs/base runs/new_5%", status=1)
    assert message in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)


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
