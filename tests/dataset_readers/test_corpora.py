import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.dataset_readers.corpora import (
    GumBridgeReader,
    OntoNotesReader,
    excerpt,
    excerpts_of,
)
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents


def test_what_rested_on_the_text_before_is_dropped_or_moved():
    sentences = [["Ana", "boat"], ["It", "sank"], ["She", "mast", "home"]]
    ana, boat, it, she, mast, home = mentions = [
        Mention(token, token + 1, entity, status)
        for token, entity, status in [
            (0, 0, "new"),
            (1, 1, "new"),
            (2, 1, "old"),
            (4, 0, "old"),
            (5, 2, "bridging"),
            (6, 3, "bridging"),
        ]
    ]
    links = [BridgingLink(mast, boat), BridgingLink(home, ana)]
    whole = Document("d", sentences, mentions=mentions, bridging=links)

    two = excerpt(whole, 1, 3, lower_cased=True)
    assert {m.text: m.status for m in two.mentions} == {
        "it": None,
        "she": None,
        "mast": "bridging",
        "home": "bridging",
    }
    assert [(k.anaphor.text, k.antecedent.text) for k in two.bridging] == [
        ("mast", "it"),
        ("home", "she"),
    ]
    one = excerpt(whole, 2, 3)
    assert [k.anaphor.text for k in one.bridging] == ["home"]
    assert [m.status for m in one.mentions if m.text == "mast"] == [None]
    assert (it.status, she.start) == ("old", 4)


@given(st.integers(0, 30), st.integers(0, 5))
def test_excerpts_are_seeded_and_keep_their_mentions_words(fixtures, count, seed):
    documents = list(read_documents(fixtures / "gumbridge/train"))
    found = list(excerpts_of(documents, count, seed))
    assert found == list(excerpts_of(documents, count, seed))
    for own in found:
        (source,) = (d for d in documents if own.id.startswith(f"{d.id}:"))
        assert {m.text.lower() for m in own.mentions} <= {m.text.lower() for m in source.mentions}


def test_the_reader_leaves_genres_out_and_adds_short_texts(fixtures):
    reader = GumBridgeReader(exclude_genres=["news", "whow", "poem"], excerpts=2, scenes=3)
    with pytest.warns(BridgingWarning, match="no document's id starts with GUM_poem_"):
        ids = [document.id for document in reader.documents(str(fixtures / "gumbridge/train"))]
    assert ids[:2] == ["GUM_fiction_boat", "GUM_voyage_church"]
    assert [name.split(":")[0] in ids[:2] for name in ids[2:]] == [True] * 2 + [False] * 3


def test_ontonotes_files_without_coreference_are_left_out(tmp_path):
    def write(name, *cells):
        part = (
            "#begin document ({}); part 00{}\nd 0 0 Rain NN (TOP*) - - - - (X) {}\n#end document\n"
        )
        parts = [part.format(name, number, cell) for number, cell in enumerate(cells)]
        (tmp_path / f"{name}.gold_conll").write_text("".join(parts))

    write("annotated", "(1)", "-")
    write("bare", "-", "-")
    write("held", "(1)")
    reader, path = OntoNotesReader(exclude=["held"]), str(tmp_path)
    assert [document.id for document in reader.documents(path)] == ["annotated", "annotated#001"]
    before = reader.fingerprint(path)
    write("held", "(2)")
    assert reader.fingerprint(path) == before
    write("annotated", "(1)", "(1)")
    assert reader.fingerprint(path) != before
