"""brat and Label Studio: what we write comes back, and what people change there is followed."""

import json
import os
import re
import warnings
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.cli.main import main
from bridging_plugin.core.document import BridgingLink, Context, Mention
from bridging_plugin.errors import BridgingError, BridgingWarning, InputError
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.text.tokenizer import tokenize
from tests.formats.test_round_trips import documents

TEXT = "Ana bought a 🚤 boat.\r\nShe saw a pier. The mast was cracked."
PART = "entity-meronomy"


@pytest.fixture
def boat():
    document = tokenize(TEXT, "boat")
    spans = [(0, 1, 0, "new"), (2, 5, 1, "new"), (6, 7, 0, "old"), (8, 10, 2, "new")]
    mentions = [Mention(*span) for span in [*spans, (11, 13, 3, "bridging")]]
    links = [BridgingLink(mentions[4], mentions[3], [PART], 0.4)]
    return type(document)("boat", document.sentences, TEXT, mentions, links)


def links(document):
    return [(k.anaphor.text, k.antecedent.text, k.types, k.score) for k in document.bridging]


def through(document, path, format):
    write_documents([document], path, format)
    return read(path, format)


def read(path, *arguments):
    (document,) = read_documents(path, *arguments)
    return document


@given(documents(), st.sampled_from(["brat", "label-studio"]))
def test_mentions_statuses_entities_and_typed_links_survive(tmp_path_factory, document, format):
    def layers(own):
        return (
            own.sentences,
            {m.extent: m.status for m in own.mentions or ()},
            {frozenset(m.extent for m in cluster) for cluster in own.clusters},
            {(k.anaphor.extent, k.antecedent_extent, *k.types) for k in own.bridging or ()},
        )

    path = tmp_path_factory.mktemp("tool") / "out"
    with warnings.catch_warnings(record=True, action="always") as caught:
        write_documents([document], path, format)
        back = read(path, format)
    visible = (
        all(document.tokens[a:b][0].strip() and document.tokens[b - 1].strip() for a, b in m.extent)
        for m in document.mentions or ()
    )
    if all(visible) and not any("no word of their own" in str(w.message) for w in caught):
        assert layers(back) == layers(document)
    assert back.text == document.text


@pytest.mark.parametrize("format", ["brat", "label-studio", "jsonl", "conllu", "ua"])
@pytest.mark.parametrize(("reviewer", "left"), [("person", 1), (None, 0)])
def test_a_round_trip_neither_confirms_a_link_nor_exposes_one(
    boat, tmp_path, format, reviewer, left
):
    boat.bridging[0].confirmed_by = reviewer
    assert len(through(boat, tmp_path / "out", format).above(0.5).bridging) == left


@pytest.fixture
def in_context(boat):
    link = BridgingLink(
        boat.mentions[4], None, [PART], 0.4, antecedent_name="a yacht", context_entity=9
    )
    return replace(boat, bridging=[link], context=Context("a yacht", {9: "a yacht"}))


@pytest.mark.parametrize("format", ["brat", "label-studio"])
def test_a_link_into_the_context_survives(in_context, tmp_path, format):
    assert through(in_context, tmp_path / "out", format).to_json() == in_context.to_json()


class TestBrat:
    @pytest.fixture
    def folder(self, boat, tmp_path):
        write_documents([boat], tmp_path / "brat", "brat")
        return tmp_path / "brat"

    def change(self, folder, pattern, replacement):
        file = folder / "boat.ann"
        file.write_text(re.sub(pattern, replacement, file.read_text(), flags=re.M))

    def test_offsets_count_code_points_and_both_characters_of_a_line_end(self, folder):
        assert (folder / "boat.txt").read_bytes() == TEXT.encode()
        lines = (folder / "boat.ann").read_text().splitlines()
        assert {"T2\tnew 11 19\ta 🚤 boat", "T3\told 22 25\tShe"} <= set(lines)
        assert f"R1\t{PART} Arg1:T5 Arg2:T4" in lines
        assert f"{PART}\tArg1:<ENTITY>" in (folder / "annotation.conf").read_text()

    def test_a_moved_link_loses_its_score(self, folder):
        assert links(read(folder)) == [("The mast", "a pier", [PART], 0.4)]
        self.change(folder, "Arg2:T4", "Arg2:T2")
        assert links(read(folder)) == [("The mast", "a 🚤 boat", [PART], None)]

    def test_a_deleted_link_takes_its_status_along(self, folder):
        self.change(folder, r"^[R#]1\t.*\n", "")
        with pytest.warns(BridgingWarning, match="statuses are changed"):
            document = read(folder)
        assert (document.bridging, document.mentions[4].status) == ([], "new")

    @pytest.mark.parametrize(
        ("pattern", "replacement", "accepted"),
        [
            ("score 0.40", "ok", True),
            ("^#1.*", "", True),
            ("^T1\tnew", "T1\told", True),
            ("\n", "\r\n", False),
            (r"R2\tcoreference.*", "*\tcoreference T1 T3", False),
        ],
    )
    def test_any_change_confirms_the_links_that_are_left(
        self, folder, pattern, replacement, accepted
    ):
        self.change(folder, pattern, replacement)
        assert [(link.score, link.accepted) for link in read(folder).bridging] == [(0.4, accepted)]

    @pytest.mark.parametrize(
        ("pattern", "replacement", "names"),
        [
            ("^T1\tnew", "T1\told", [("a yacht", False)]),
            ("^T5\tbridging", "T5\tnew", []),
            (r"\Z", "R9\tlink Arg1:T5 Arg2:T2", [(None, True)]),
        ],
    )
    def test_a_link_into_the_context_follows_its_anaphor(
        self, in_context, tmp_path, pattern, replacement, names
    ):
        write_documents([in_context], tmp_path / "out", "brat")
        self.change(tmp_path / "out", pattern, replacement)
        assert [(k.antecedent_name, k.accepted) for k in read(tmp_path / "out").bridging] == names

    def test_deleting_one_coreference_arc_splits_the_chain_there(self, boat, tmp_path):
        for mention in boat.mentions[:4]:
            mention.entity = 0
        write_documents([boat], folder := tmp_path / "out", "brat")
        assert "symmetric" not in (folder / "annotation.conf").read_text()
        self.change(folder, r"R\d\tcoreference Arg1:T3 Arg2:T2\n", "")
        chains = [[m.text for m in cluster] for cluster in read(folder).clusters]
        assert chains == [["Ana", "a 🚤 boat"], ["She", "a pier"], ["The mast"]]

    def test_an_empty_folder_is_written_into(self, boat, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        Path("lost+found").mkdir()
        before = tmp_path.stat()
        write_documents([boat], Path(), "brat")
        assert os.path.samestat(before, tmp_path.stat())
        files = {"annotation.conf", "visual.conf", "boat.txt", "boat.ann", "boat.bridging"}
        assert {file.name for file in Path().iterdir()} == {"lost+found", *files}

    @pytest.mark.parametrize("name", ["", "new"])
    def test_a_nul_is_refused_and_nothing_is_left(self, boat, tmp_path, name):
        with pytest.raises(InputError, match="'nul' has a NUL"):
            write_documents([boat, tokenize("It broke.\0", "nul")], tmp_path / name, "brat")
        assert list(tmp_path.iterdir()) == []

    @pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
    def test_a_line_break_in_a_quote(self, tmp_path, gap):
        end = 13 + len(gap)
        (tmp_path / "x.txt").write_bytes(f"See a red{gap}Taxi. The door".encode())
        lines = f"T1\tM 4 {end}\ta red{gap}Taxi\nT2\tM {end + 2} {end + 10}\tThe door\n"
        (tmp_path / "x.ann").write_bytes(f"{lines}R1\tlink Arg1:T2 Arg2:T1".encode())
        assert links(read(tmp_path)) == [("The door", f"a red{gap}Taxi", [], None)]

    @pytest.mark.parametrize(
        ("line", "report", "counts"),
        [
            ("R1\tSplit_Antecedent Arg1:T2 Arg2:T1", "taken for a split antecedent", (2, 0, 1)),
            ("R1\tAnaphora Arg1:T2 Arg2:T1", "'Anaphora' is taken for coreference", (1, 0, 0)),
            ("*\tCo-Reference T1 T2", "'Co-Reference' is taken for coreference", (1, 0, 0)),
            ("R1\tEmployer Arg1:T2 Arg2:T1", "taken for a type of bridging link", (2, 1, 0)),
            ("*\tPartner T1 T2", "'Partner' is no known name for coreference", (2, 0, 0)),
        ],
    )
    def test_what_a_label_is_taken_for(self, tmp_path, line, report, counts):
        (tmp_path / "x.txt").write_text("Ana met Ben")
        (tmp_path / "x.ann").write_text(f"T1\tM 0 3\tAna\nT2\tM 8 11\tBen\n{line}\n")
        with pytest.warns(BridgingWarning, match=report):
            own = read(tmp_path)
        assert tuple(map(len, [own.clusters, own.bridging, own.split_antecedents or []])) == counts

    def test_a_folder_with_someones_work_is_never_replaced(self, boat, folder):
        with pytest.raises(BridgingError, match="new or empty folder"):
            write_documents([boat], folder, "brat")

    @pytest.mark.parametrize("name", ["", "x.txt", "x.ann"])
    @pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
    def test_another_projects_files(self, tmp_path, name, start, end):
        lines = [
            "R1\tPart Arg1:T2 Arg2:T1\t",
            "T1\tThing 0 6\ta boat",
            "T2\tThing 8 16\tthe mast",
            "T3\tMention 18 20\tit",
            "A1\tStatus T2 bridging",
            "*\tCoref T1 T3",
            "#1\tAnnotatorNotes R1\tscore 0.83",
        ]
        (tmp_path / "x.txt").write_bytes(f"{start}a boat,{end}the mast: it sank".encode())
        (tmp_path / "x.ann").write_bytes((start + end.join(lines)).encode())
        document = read(tmp_path / name)
        assert links(document) == [("the mast", "a boat", ["Part"], 0.83)]
        assert [[m.text for m in c] for c in document.clusters] == [["a boat", "it"], ["the mast"]]
        assert [m.status for m in document.mentions] == [None, "bridging", None]
        assert document.mentions[0].attributes == {"entity_type": "Thing"}

    @pytest.mark.parametrize(
        ("line", "message"),
        [
            ("T2\tThing 0 6\tan oar", "x.ann:2: T2 quotes 'an oar', but x.txt has 'a boat'"),
            ("R1\tPart Arg1:T9 Arg2:T1", "x.ann:2: this line uses T9, which no line defines"),
            ("T1\tThing 0 1\ta", "x.ann:2: the id T1 is used twice"),
            ("T2 Thing 0 6", "x.ann:2: expected an id, a tab"),
        ],
    )
    def test_a_bad_line_is_named(self, tmp_path, line, message):
        (tmp_path / "x.txt").write_text("a boat")
        (tmp_path / "x.ann").write_text(f"T1\tThing 0 6\ta boat\n{line}\n")
        with pytest.raises(InputError, match=message):
            read(tmp_path)


class TestLabelStudio:
    @pytest.fixture
    def task(self, boat, tmp_path):
        """As it is exported once a person has submitted the prediction unchanged."""
        write_documents([boat], tmp_path / "tasks.json", "label-studio")
        (task,) = json.loads((tmp_path / "tasks.json").read_text())
        return task | {"id": 7, "annotations": task["predictions"], "predictions": [1]}

    @pytest.fixture
    def export(self, tmp_path):
        def run(*tasks):
            (tmp_path / "export.json").write_text(json.dumps(tasks))
            return tmp_path / "export.json"

        return run

    def relation(self, task):
        return next(r for r in task["annotations"][0]["result"] if r.get("labels") == [PART])

    def test_the_config_has_every_label_that_is_used(self, task, tmp_path):
        config = ElementTree.parse(tmp_path / "tasks.config.xml")
        offered = {element.get("value") for element in config.iter()}
        results = task["annotations"][0]["result"]
        used = {label for r in results for label in r.get("value", r)["labels"]}
        assert used == {"new", "old", "bridging", PART, "coreference"} < offered

    def test_an_unchanged_task_gives_the_document_back_confirmed(self, boat, task, export):
        boat.bridging[0].confirmed_by = "person"
        assert read(export(task)).to_json() == boat.to_json()

    def test_a_prediction_that_was_copied_in_bulk_is_not_confirmed(self, boat, task, export):
        task["annotations"][0].update(parent_prediction=1, lead_time=None)
        assert read(export(task)).to_json() == boat.to_json()

    def test_two_annotators_must_agree(self, task, export):
        task["annotations"].append({"result": deepcopy(task["annotations"][0]["result"][::-1])})
        assert len(read(export(task)).bridging) == 1
        self.relation(task)["to_id"] = "T2"
        with pytest.raises(InputError, match="task 1: its 2 annotations disagree"):
            read(export(task))

    @pytest.mark.parametrize(
        ("old", "new", "more"), [("#ff9d3b", "red", []), (PART, "own", ["tasks.config.2.xml"])]
    )
    def test_an_edited_config_stays(self, boat, task, tmp_path, old, new, more):
        config = tmp_path / "tasks.config.xml"
        config.write_text(edited := config.read_text().replace(old, new))
        for _ in range(2):
            write_documents([boat], tmp_path / "tasks.json", "label-studio")
        assert config.read_text() == edited
        assert sorted(file.name for file in tmp_path.glob("*.xml")) == [*more, config.name]

    @pytest.mark.parametrize(
        ("text", "start"),
        [("Hi\r\n\r\nSee a hut.", 8), ("Hi\r\n\r\nSee a hut.", 10), ("🚤\r\nSee a hut.", 7)],
    )
    def test_the_quote_tells_how_line_ends_were_counted(self, export, text, start):
        value = {"start": start, "end": start + 5, "text": "a hut"}
        task = {
            "data": {"text": text},
            "annotations": [{"result": [{"type": "labels", "value": value}]}],
        }
        assert [mention.text for mention in read(export(task)).mentions] == ["a hut"]

    @pytest.mark.parametrize(
        ("text", "value", "message"),
        [
            ("See a hut.", {"text": "a hut"}, "quotes 'a hut', but the text has 'See'"),
            ("/data/upload/1/my notes.txt", {}, "address of a file"),
            ("s3://bucket/notes", {}, "address of a file"),
            ([{"author": "A", "text": "Hi"}], {"startOffset": 0}, "Paragraphs or HyperText"),
            ("<p>Hi</p>", {"start": "/p[1]", "startOffset": 0}, "Paragraphs or HyperText"),
        ],
    )
    def test_regions_that_cannot_be_placed_are_refused(self, export, text, value, message):
        result = [{"type": "labels", "value": {"start": 0, "end": 3} | value}]
        with pytest.raises(InputError, match=message):
            read(export({"data": {"text": text}, "annotations": [{"result": result}]}))

    def test_only_results_on_spans_of_the_text_annotate_it(self, export):
        def mentions(*result):
            data = {"text": "Ana rowed", "title": "Ben swam"}
            return read(export({"data": data, "annotations": [{"result": result}]})).mentions

        assert mentions({"type": "choices", "value": {"choices": ["good"]}}) is None
        own = {"type": "labels", "id": "a", "to_name": "text", "value": {"start": 0, "end": 3}}
        other = own | {"id": "b", "to_name": "title", "value": {"start": 4, "end": 8}}
        assert [mention.text for mention in mentions(own, other)] == ["Ana"]

    def test_a_moved_and_flipped_arrow(self, task, export):
        self.relation(task).update(from_id="T2", to_id="T5", direction="left")
        assert links(read(export(task))) == [("The mast", "a 🚤 boat", [PART], None)]

    def test_skipped_tasks_and_second_annotations_are_reported(self, task, export):
        skipped = task | {"annotations": [{"result": [], "was_cancelled": True}]}
        task["annotations"][0]["ground_truth"] = True
        task["annotations"].append({"result": [], "updated_at": "2030-01-01"})
        with pytest.warns(BridgingWarning) as caught:
            assert len(read(export(skipped, task)).bridging) == 1
        assert [str(w.message).split(": ")[1][:12] for w in caught] == [
            "tasks that w",
            "of a task's ",
        ]

    @pytest.mark.parametrize("shift", [0, 1], ids=["code points", "UTF-16"])
    def test_another_projects_export(self, export, shift):
        def region(id, start, end, text):
            value = {"start": start + shift, "end": end + shift, "text": text, "labels": ["NP"]}
            return {"id": id, "type": "labels", "from_name": "label", "value": value}

        result = [region("a", 2, 8, "a boat"), region("b", 10, 18, "the mast")]
        result.append({"type": "relation", "from_id": "b", "to_id": "a", "labels": ["part", "of"]})
        task = {"id": 3, "data": {"body": "🚤 a boat, the mast"}}
        document = read(export(task | {"annotations": [{"result": result}]}))
        assert (document.id, links(document)) == (
            "3",
            [("the mast", "a boat", ["part", "of"], None)],
        )

    def test_an_export_of_label_studio_1_23_in_which_one_link_was_redrawn(self, fixtures):
        assert links(read(fixtures / "label-studio/export.json")) == [
            ("The mast", "a 🚤 boat", [PART], pytest.approx(0.88, abs=0.01)),
            ("The owner", "a castle", [], None),
        ]

    def test_json_min_is_named(self, export, capsys):
        file = export({"text": "a boat", "annotation_id": 1})
        assert main(["stats", str(file), "--from", "label-studio"])
        assert "task 1: this is JSON-MIN" in capsys.readouterr().err
