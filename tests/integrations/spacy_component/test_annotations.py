import json
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.core.document import Alternative
from bridging_plugin.integrations.spacy_component.annotations import set_annotations
from bridging_plugin.integrations.spacy_component.component import words_of

READER = """
import sys, spacy
from spacy.tokens import DocBin

(doc,) = DocBin().from_disk(sys.argv[1]).get_docs(spacy.blank("en").vocab)
(link,) = doc._.bridging
anaphor, antecedent, types, score = link.anaphor, link.antecedent, link.types, link.score
print(anaphor.text, anaphor.label_, antecedent.start, antecedent.end, types, score)
print([span.label_ for span in doc.spans["mentions"]], end=" ")
print(*(list(group) for key, group in doc.spans.items() if key.startswith("coref_clusters_")))
print([name for name in ("transformers", "bridging_plugin.resolver") if name in sys.modules])
"""


@pytest.fixture
def doc():
    """spaCy's tokens 0, 4 and 7 are white space."""
    doc = spacy.blank("en")("\nAna bought a\nboat.  The mast hit her.")
    words = words_of(doc)
    boat, mast = Mention(2, 4, 1, "new"), Mention(5, 7, 2, "bridging")
    result = Document(
        "d",
        [[word.text for word in words]],
        mentions=[Mention(8, 9, 0, "old"), mast, boat, Mention(0, 1, 0, "new")],
        bridging=[BridgingLink(mast, boat, ["entity-meronomy"], 0.75)],
    )
    set_annotations(doc, words, result)
    return doc


def places(spans):
    return [(span.start, span.end, span.label_) for span in spans]


def clusters(doc):
    return [group for key, group in doc.spans.items() if key.startswith("coref_clusters_")]


def test_spans_count_spacys_tokens(doc):
    assert {key: places(doc.spans[key]) for key in ("mentions", "bridging", "bridging_links")} == {
        "mentions": [(1, 2, "new"), (3, 6, "new"), (8, 10, "bridging"), (11, 12, "old")],
        "bridging": [(8, 10, "bridging")],
        "bridging_links": [(8, 10, "bridging"), (3, 6, "new")],
    }
    assert list(map(places, clusters(doc))) == [[(1, 2, "new"), (11, 12, "old")]]
    (link,) = doc._.bridging
    assert places([link.anaphor, link.antecedent]) == [(8, 10, "bridging"), (3, 6, "new")]
    assert (link.types, link.score) == (["entity-meronomy"], 0.75)


def test_links_follow_later_merges(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
        retokenizer.merge(doc[9:11])
    (link,) = doc._.bridging
    assert (link.anaphor.text, link.antecedent.text) == ("The mast hit", "a\nboat")


def test_span_groups_follow_later_merges_and_splits(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
    (stored,) = DocBin(docs=[doc]).get_docs(doc.vocab)
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["A", "n", "a"], heads=[doc[0]] * 3)
    for copy in (doc, stored, doc.copy(), Doc(doc.vocab).from_json(doc.to_json())):
        mentions = [span.text for span in copy.spans["mentions"]]
        assert mentions == ["Ana", "bought a\nboat", "The mast", "her"]
        assert [span.text for span in clusters(copy)[0]] == ["Ana", "her"]
        assert links(copy) == [("The mast", "bridging", "bought a\nboat", *LINK[3:])]


def test_a_second_run_replaces_only_our_results(doc):
    doc.spans["theirs"] = [doc[1:2]]
    words = words_of(doc)
    set_annotations(doc, words, Document("d", [[w.text for w in words]], mentions=[], bridging=[]))
    assert [key for key, group in doc.spans.items() if group] == ["theirs"]
    assert doc._.bridging == []


def test_an_unseen_doc_has_no_layer():
    assert spacy.blank("en")("A boat.")._.bridging is None


def test_a_new_process_reads_a_docbin_without_imports_or_a_model(doc, tmp_path):
    DocBin(docs=[doc]).to_disk(tmp_path / "docs.spacy")
    command = [sys.executable, "-c", READER, tmp_path / "docs.spacy"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).splitlines() == [
        "The mast bridging 3 6 ['entity-meronomy'] 0.75",
        "['new', 'new', 'bridging', 'old'] [Ana, her]",
        "[]",
    ]


def links(doc):
    return [
        (k.anaphor.text, k.anaphor.label_, k.antecedent.text, k.types, k.score)
        for k in doc._.bridging
    ]


LINK = ("The mast", "bridging", "a\nboat", ["entity-meronomy"], 0.75)


def test_links_survive_json_and_joining(doc):
    copy = Doc(spacy.blank("en").vocab).from_json(json.loads(json.dumps(doc.to_json())))
    assert links(copy) == [LINK]
    assert links(Doc(spacy.blank("en").vocab).from_bytes(copy.to_bytes())) == [LINK]
    joined = Doc.from_docs([doc, doc])
    assert links(joined) == [LINK, LINK]
    assert [link.antecedent.start for link in joined._.bridging] == [3, 3 + len(doc)]


@pytest.mark.parametrize(("start", "end", "kept"), [(3, 10, [LINK]), (4, 13, []), (0, 9, [])])
def test_a_part_keeps_the_links_with_both_ends_in_it(doc, start, end, kept):
    assert links(doc[start:end].as_doc(copy_user_data=True)) == kept


@pytest.fixture
def review():
    doc = spacy.blank("en")("The lid broke.  It hit the cat, and the spout fell.")
    lid, it, cat, spout = Mention(0, 2, 1), Mention(4, 5, 1), Mention(6, 8, 2), Mention(10, 12, 3)
    links = [
        BridgingLink(lid, None, [], 0.9, antecedent_name="a kettle", context_entity=0),
        BridgingLink(spout, it, antecedent_name="The lid", alternatives=[Alternative(cat, 0.25)]),
    ]
    words = words_of(doc)
    result = Document("d", [[w.text for w in words]], doc.text, [lid, it, cat, spout], links)
    set_annotations(doc, words, result)
    return doc


def test_names_alternatives_and_links_into_the_context_survive_copies(review):
    stored = DocBin().from_bytes(DocBin(docs=[review]).to_bytes())
    copies = [
        review,
        *stored.get_docs(review.vocab),
        Doc(review.vocab).from_json(review.to_json()),
        Doc.from_docs([review, review]),
    ]
    for copy in copies:
        lid, spout = copy._.bridging[-2:]
        assert (lid.antecedent, lid.antecedent_name) == (None, "a kettle")
        assert (spout.antecedent.text, spout.antecedent_name) == ("It", "The lid")
        ((other, score),) = spout.alternatives
        assert (other.text, spout.anaphor.start - other.start, score) == ("the cat", 4, 0.25)
    for copy in copies[:2]:
        assert clusters(copy)[0].attrs["name"] == "The lid"
        assert copy._.bridging_document.explicit_text(link_threshold=0.8).startswith(
            "The lid [of the kettle] broke.  It [the lid] hit"
        )


def annotated(nlp, text, score=0.5, name=None, not_annotated=None):
    """The first and third words corefer, and the last is linked to the first."""
    doc = nlp(text)
    first, last = Mention(0, 1, 0, "new"), Mention(len(doc) - 1, len(doc), 1, "bridging")
    link = BridgingLink(last, first, [], score, antecedent_name=name, confirmed_by="a model")
    layers = ([], []) if not_annotated else ([first, Mention(2, 3, 0, "old"), last], [link])
    result = Document("d", [[t.text for t in doc]], text, *layers, not_annotated=not_annotated)
    set_annotations(doc, list(doc), result)
    return doc


def test_joined_documents_keep_their_clusters_apart():
    nlp = spacy.blank("en")
    docs = [annotated(nlp, "We said we left"), annotated(nlp, "Ana said she stayed")]
    for parts in (docs, list(DocBin(docs=docs).get_docs(nlp.vocab))):
        joined = Doc.from_docs(parts)
        assert [[s.text for s in c] for c in clusters(joined)] == [["We", "we"], ["Ana", "she"]]
        assert [link.anaphor.text for link in joined._.bridging] == ["left", "stayed"]


def test_the_vocabulary_does_not_grow_with_links_and_copies_lose_nothing():
    nlp, text = spacy.blank("en"), "We said we left"
    annotated(nlp, text)
    size = len(nlp.vocab.strings)
    for number in range(1, 30):
        score, name = 1 / number, f'Zoë\'s\n"{chr(60 + 3 * number)}" ' + "x" * number
        copy = Doc(nlp.vocab).from_json(annotated(nlp, text, score, name).to_json())
        (link,) = copy._.bridging
        assert (link.score, link.antecedent_name, link.confirmed_by) == (score, name, "a model")
    assert len(nlp.vocab.strings) == size


def test_a_document_that_was_passed_over_says_why_in_every_copy():
    nlp = spacy.blank("en")
    doc = annotated(nlp, "Das Boot sank", not_annotated="it is German")
    english = annotated(nlp, "We said we left")
    (stored,) = DocBin(docs=[doc]).get_docs(spacy.blank("en").vocab)
    copies = [doc, stored, Doc(nlp.vocab).from_json(doc.to_json()), Doc.from_docs([english, doc])]
    assert {copy._.bridging_not_annotated for copy in copies} == {"it is German"}
    assert (doc._.bridging, stored._.bridging_document.not_annotated) == ([], "it is German")
    assert english._.bridging_not_annotated is None
    set_annotations(doc, list(doc), Document("d", [["Das", "Boot", "sank"]], None, [], []))
    assert doc._.bridging_not_annotated is None


def test_a_docbin_of_version_0_1_opens_whole_and_joins_a_later_one(fixtures):
    nlp = spacy.blank("en")
    (old,) = DocBin().from_disk(fixtures / "version_0_1.spacy").get_docs(nlp.vocab)
    assert [span.text for span in old.spans["coref_clusters_1"]] == ["Ana", "her"]
    assert old._.bridging_document.bridging[0].anaphor.text == "The mast"
    joined = Doc.from_docs([old, annotated(nlp, "We said we left")])
    assert links(joined) == [*links(old), ("left", "bridging", "We", [], 0.5)]
    assert links(old) == [("The mast", "bridging", "a boat", ["entity-meronomy"], 0.75)]
    link = old._.bridging[0]
    assert (link.antecedent_name, link.alternatives[0][0].text) == ("a boat", "Ana")


def test_links_that_the_first_release_stored_can_be_read():
    doc = spacy.blank("en")("A boat. The mast.")
    doc.spans["bridging"] = []
    doc.spans["bridging"].attrs["links"] = [((8, 16, "bridging"), (0, 6, "new"), [], 0.5)]
    assert links(doc) == [("The mast", "bridging", "A boat", [], 0.5)]
    assert doc._.bridging_document is None
