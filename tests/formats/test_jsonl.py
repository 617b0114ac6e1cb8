import io
import json
from copy import deepcopy
from dataclasses import fields

import pytest

from bridging_plugin.core.document import BridgingLink, Dependency, Document, Mention, NamedEntity
from bridging_plugin.errors import InputError
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.formats.jsonl import from_json, to_json
from bridging_plugin.formats.schema import DocumentRecord, LinkRecord, MentionRecord

WORDS = {"sentences": [["Ana", "bought", "a", "boat"]]}
TWO = {**WORDS, "mentions": [{"start": 0, "end": 1}, {"start": 2, "end": 4}]}


def read_text(tmp_path, text):
    path = tmp_path / "in.jsonl"
    path.write_text(text)
    return list(read_documents(path))


def test_format_version_1_opens_whole(fixtures):
    """The sample is frozen: files that users already have must keep opening."""
    path = fixtures / "jsonl/version_1.jsonl"
    boat, syntax = read_documents(path)
    stored = [json.loads(line) | {"version": 2} for line in path.read_text().splitlines()]
    assert [to_json(boat), to_json(syntax)] == stored
    part, event = boat.bridging
    assert (part.anaphor.parts, part.anaphor.extra) == (((10, 12), (15, 17)), {"checked": True})
    assert (part.antecedent.text, part.antecedent.head, part.antecedent.minimal) == (
        "a boat",
        5,
        (5, 6),
    )
    assert (part.types, part.score, part.rule) == (["entity-meronomy"], 0.75, "part")
    assert (event.antecedent, event.antecedent_span, event.anaphor.referring) == (
        None,
        (8, 9),
        False,
    )
    assert (event.extra, boat.extra) == ({"note": "an event"}, {"source": {"page": 7}})
    assert [m.text for m in boat.split_antecedents[0].antecedents] == ["Ana", "Omar"]
    assert syntax.dependencies[0][:2] == [Dependency(1, "nsubj"), Dependency(None, "root")]
    assert syntax.named_entities == [NamedEntity(0, 1, "PERSON")]
    assert syntax.extra == {}


def test_absent_layers_stay_absent():
    assert to_json(from_json({**WORDS, "mentions": None}, "d")) == {
        "version": 2,
        "id": "d",
        "text": "Ana bought a boat",
        **WORDS,
    }


def test_yu_and_poesio_ends_are_inclusive(fixtures):
    [document] = read_documents(fixtures / "jsonl/yu_poesio.jsonlines")
    assert document.id == "nw_cart"
    assert [[m.text for m in c] for c in document.clusters] == [
        ["Omar", "He"],
        ["a cart"],
        ["the wheels"],
    ]
    [link] = document.bridging
    assert (link.anaphor.text, link.antecedent.text, document.extra) == ("the wheels", "a cart", {})


def test_mentions_by_characters_cut_our_own_tokens():
    record = {"document": "A  houseboat sank.", "mentions": [{"start_char": 8, "end_char": 12}]}
    document = from_json(record, "d")
    assert document.tokens == ["A", "house", "boat", "sank", "."]
    assert [(m.start, m.end, m.text) for m in document.mentions] == [(2, 3, "boat")]


def test_documents_without_ids_are_numbered(tmp_path):
    documents = read_text(
        tmp_path, '{"sentences": []}\n\n{"sentences": []}\n{"id": 7, "sentences": []}'
    )
    assert [document.id for document in documents] == ["in", "in-2", "7"]


def test_one_indented_document_is_read(tmp_path):
    [document] = read_text(tmp_path, json.dumps(TWO, indent=2))
    assert document.mentions[1].text == "a boat"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({**WORDS, "version": 3}, "format version 3.*upgrade"),
        ({**WORDS, "version": True}, "version should be a valid integer"),
        ({**WORDS, "version": 2, "not_annotated": 1}, "should be a valid string.*reserved"),
        ({**WORDS, "version": 2, "user_keys": {"a": [1]}}, "user_keys must give a key"),
        ({**WORDS, "version": 2, "user_keys": ["a"]}, "user_keys should be a valid dict"),
        ({"text": "a <b>", "version": 2, "markup": [[2, 5]]}, "goes with 'sentences'"),
        ({"body": "Hi"}, "needs 'text' or 'sentences', but this has 'body'"),
        ({"sentences": ["Ana bought"]}, r"sentences\[0\] should be a valid list"),
        ({**WORDS, "mentions": [[0, 1]]}, r"mentions\[0\] should be an object"),
        (
            {**WORDS, "mentions": [{"start": "0", "end": 1}]},
            r"mentions\[0\].start should .* is '0'",
        ),
        (
            {**WORDS, "mentions": [{"start": 0, "end": True}]},
            r"mentions\[0\].end should .* is True",
        ),
        ({**WORDS, "mentions": [{"start": 0, "end": 1, "entity": 1.5}]}, "string or an integer"),
        ({**WORDS, "mentions": [{"start": 0, "end": 1, "minimal": ["0", 1]}]}, r"minimal\[0\]"),
        ({**WORDS, "mentions": [{"start": 0}]}, "needs 'start' and 'end'"),
        ({**WORDS, "mentions": [{"start": 3, "end": 3}]}, "empty or outside"),
        ({**WORDS, "mentions": [{"start_char": 1, "end_char": 3}]}, "start_char 1, but .* 'Ana'"),
        ({**WORDS, "mentions": [{"start": 2, "end": 3, "text": "a boat"}]}, "ends are exclusive"),
        ({**WORDS, "mentions": [{"start": 0, "end": 1}] * 2}, "same span"),
        ({**TWO, "bridging": [{"anaphor": 1, "antecedent": -1}]}, "uses mention -1"),
        ({**TWO, "bridging": [{"anaphor": 1, "antecedent": 1}]}, "to itself"),
        ({**TWO, "bridging": [{"antecedent": 1}]}, r"bridging\[0\].anaphor is missing"),
        ({**WORDS, "text": "Ana sold a boat"}, "token 1 is 'bought'"),
        ({"sentences": [["cut \ud83d"]]}, "half of a surrogate pair"),
        ({**WORDS, "clusters": [], "bridging_pairs": [[[2, 3], [0, 0]]]}, "is in no cluster"),
    ],
)
def test_bad_records(record, message):
    with pytest.raises(InputError, match=f"^here:3: .*{message}"):
        from_json(record, "d", "here:3")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a", "x": NaN}', "NaN and Infinity are not allowed"),
        ('{"text": "a\\ud83d"}', "half of a surrogate pair"),
        ('{"x": ' + "[" * 100_000, "nested too deeply"),
        ('{"text": "a",', "one whole line"),
        ('[{"text": "a"}]', "a document is a JSON object.*jq"),
    ],
    ids=["nan", "surrogate", "deep", "cut", "array"],
)
def test_bad_lines(tmp_path, line, message):
    with pytest.raises(InputError, match=f"in.jsonl:2: .*{message}"):
        read_text(tmp_path, f'{{"sentences": []}}\n{line}\n')


def test_output_is_one_line_of_standard_json():
    stream = io.StringIO()
    write_documents([from_json({"sentences": [["é\u2028\x85"]]}, "d")], stream, "jsonl")
    [line] = stream.getvalue().splitlines()
    assert "é" in line
    assert json.loads(line)["text"] == "é\u2028\x85"
    with pytest.raises(InputError, match="NaN or infinity"):
        write_documents([from_json({**WORDS, "x": float("inf")}, "d")], stream, "jsonl")


def holding(part, keys, version):
    """A record whose document, first mention or link has these keys too."""
    mentions = [{"start": token, "end": token + 1} for token in range(3)]
    link = {"anaphor": 2, "antecedent": 1, "score": 0.5}
    record = {"sentences": [list("abc")], "mentions": mentions, "bridging": [link]} | version
    {"document": record, "mention": mentions[0], "link": link}[part].update(keys)
    return record


def part_of(document, part):
    return {"document": document, "mention": document.mentions[0], "link": document.bridging[0]}[
        part
    ]


def stored(document):
    return Document.from_json(json.dumps(document.to_json()))


earlier = pytest.mark.parametrize("version", [{}, {"version": 1}])


@earlier
@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("mention", "coreference_score", 1),
        ("mention", "head_guessed", True),
        ("link", "antecedent_name", "b"),
        ("link", "chosen_by", "judge"),
        ("link", "confirmed_by", "judge"),
    ],
)
def test_a_key_of_the_second_release_becomes_our_field(part, key, value, version):
    document = Document.from_json(holding(part, {key: value}, version))
    for own in (part_of(document, part), part_of(stored(document), part)):
        assert (getattr(own, key), own.extra) == (value, {})


@earlier
@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("document", "not_annotated", "yet"),
        ("document", "markup", "html"),
        ("document", "markup", [[0, 1]]),
        ("document", "given_context", {"text": "a", "page": 2}),
        ("mention", "reviewed_by", "Ana"),
        ("mention", "coreference_score", 7),
        ("mention", "coreference_score", True),
        ("mention", "head_guessed", False),
        ("link", "doubted_by", "Ana"),
        ("link", "confirmed_by", ["Ana"]),
        ("link", "chosen_by", 7),
        ("link", "antecedent_name", None),
        ("link", "context_entity", 3),
        ("link", "alternatives", ["a"]),
        ("link", "alternatives", [{"antecedent": 9, "score": 0.25}]),
    ],
)
def test_a_users_key_with_a_later_name_stays_theirs_and_in_its_place(part, key, value, version):
    document = Document.from_json(holding(part, {key: value}, version))
    for copy in (document, stored(document), stored(stored(document))):
        assert part_of(copy, part).extra == {key: value}
        part_of(copy := deepcopy(copy), part).extra = {}
        assert copy == Document.from_json(holding(part, {}, version))
    record = document.to_json()
    parts = {"document": record, "mention": record["mentions"][0], "link": record["bridging"][0]}
    assert parts[part][key] == value


@pytest.mark.parametrize(("version", "accepted"), [(None, True), (1, False), (2, True)])
def test_no_person_confirmed_a_link_that_version_1_stored(version, accepted):
    own = {"confirmed_by": "person"}
    document = Document.from_json(holding("link", own, {"version": version}))
    for [link] in (document.bridging, stored(document).bridging):
        assert (link.accepted, link.extra) == (accepted, {} if accepted else own)


def test_our_field_and_a_users_key_of_one_name_both_survive():
    own = {"doubted_by": "Ana", "input_doubted_by": 1, "user_keys": {"score": "score"}}
    document = Document.from_json(holding("link", own, {}))
    document.bridging[0].doubted_by = "judge"
    assert document.to_json()["bridging"][0]["doubted_by"] == "judge"
    [link] = stored(document).bridging
    assert (link.doubted_by, link.score, link.extra) == ("judge", 0.5, own)


@pytest.mark.parametrize(
    ("kind", "record"),
    [(Mention, MentionRecord), (BridgingLink, LinkRecord), (Document, DocumentRecord)],
)
def test_every_field_is_stored(kind, record):
    unstored = {"extra", "place", "tokens", "offsets"}
    names = {own.name for own in fields(kind) if own.name[0] != "_"} - unstored
    assert names <= {key.removeprefix("given_") for key in record.model_fields}


def test_explicit_text_keeps_a_key_of_the_users_that_it_needs():
    document = Document.from_json({"text": "Hi", "bridging": [], "insertions": 3})
    stream = io.StringIO()
    write_documents([document], stream, "explicit", as_json=True)
    record = json.loads(stream.getvalue())
    assert (record["insertions"], record["input_insertions"]) == ([], 3)
