"""brat and Label Studio: what we write comes back, and what people change there is followed."""

import json
import re
import warnings
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.cli.main import main
from bridging_plugin.document import BridgingLink, Mention
from bridging_plugin.errors import BridgingError, BridgingWarning, InputError
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.formats.text import tokenize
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

    def test_an_unchanged_task_gives_the_document_back(self, boat, task, export):
        assert read(export(task)).to_json() == boat.to_json()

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
