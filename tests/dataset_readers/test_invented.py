import pytest

from bridging_plugin.dataset_readers.invented import invented_documents
from bridging_plugin.dataset_readers.invented.notation import parse
from bridging_plugin.errors import InputError


@pytest.fixture(scope="module")
def documents():
    return invented_documents(700)


def test_notation():
    document = parse(
        "[p1 I] rode [o2 [1 my] bike] in [t! May] // [2 It] shook . "
        "[o>2m The chain] broke , so [1 I] want [o>2c another bike] .",
        "bike",
    )
    assert [" ".join(sentence) for sentence in document.sentences] == [
        "I rode my bike in May",
        "It shook .",
        "The chain broke , so I want another bike .",
    ]
    assert [
        (m.text, m.entity, m.status, m.attributes["entity_type"]) for m in document.mentions
    ] == [
        ("I", 0, "accessible", "person"),
        ("my bike", 1, "new", "object"),
        ("my", 0, "old", "person"),
        ("May", 2, "accessible", "time"),
        ("It", 1, "old", "object"),
        ("The chain", 3, "bridging", "object"),
        ("I", 0, "old", "person"),
        ("another bike", 4, "comparative", "object"),
    ]
    assert [(k.anaphor.text, k.antecedent.text, k.types) for k in document.bridging] == [
        ("The chain", "It", ["entity-meronomy"]),
        ("another bike", "It", ["comparison-relative"]),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[o a bike", "not closed"),
        ("a bike]", "unexpected"),
        ("[x a bike]", "unexpected"),
        ("[1 it]", "needs a type"),
        ("[o1 a bike] [o1 it]", "takes no type"),
        ("[o1 the bell of [o>1m the bike]]", "no earlier antecedent"),
    ],
)
def test_bad_notation(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, "bad")


def test_the_seed_settles_the_texts(documents):
    assert invented_documents(200) == documents[:200]
    assert invented_documents(200, seed=1) != documents[:200]


def test_texts_are_distinct_short_and_filled(documents):
    assert len({d.text for d in documents}) == len({d.id for d in documents}) == 700
    for document in documents:
        assert 10 <= len(document.tokens) <= 70, document.text
        assert not set(document.text) & set("{}|[]>"), document.text


def test_statuses_agree_with_links_and_chains(documents):
    for document in documents:
        anaphors = {link.anaphor.extent for link in document.bridging}
        for first, *later in document.clusters:
            assert (first.status in {"bridging", "comparative"}) == (first.extent in anaphors)
            assert first.status != "old"
            assert all(m.status == "old" and m.extent not in anaphors for m in later)
        for link in document.bridging:
            assert link.antecedent.end <= link.anaphor.start
            assert link.antecedent.entity != link.anaphor.entity


def test_every_pronoun_is_a_mention(documents):
    pronouns = {"i", "me", "my", "you", "your", "he", "him", "his", "she", "her", "it", "its"}
    pronouns |= {"we", "us", "our", "they", "them", "their"}
    for document in documents:
        spans = {(m.start, m.end) for m in document.mentions}
        for index, token in enumerate(document.tokens):
            assert token.lower() not in pronouns or (index, index + 1) in spans, document.text
