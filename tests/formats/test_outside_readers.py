"""Our CoNLL-U before UD's validator, and our CoNLL-UA before the official scorer's rules."""

import io
import warnings
from collections import defaultdict
from itertools import accumulate, combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from udtools import Validator

from bridging_plugin.core.document import PERSON, BridgingLink, Document, Mention
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.text.tokenizer import tokenize


@st.composite
def documents(draw):
    """Mentions that nest, cross and share edges, with at most one link for an anaphor's entity."""
    lengths = draw(st.lists(st.integers(1, 7), min_size=1, max_size=2))
    starts = [0, *accumulate(lengths)]
    spans = [s for a, b in zip(starts, starts[1:]) for s in combinations(range(a, b + 1), 2)]  # noqa: B905, RUF007
    kinds = st.sampled_from([{}, {"entity_type": "place"}, {"entity_type": "ship"}])
    mentions = [
        Mention(*span, draw(st.integers(0, 5)), attributes=draw(kinds))
        for span in sorted(draw(st.sets(st.sampled_from(spans), max_size=8)))
    ]
    links = {
        later.entity: BridgingLink(later, earlier, ["part"], 0.5)
        for earlier, later in combinations(mentions, 2)
        if earlier.entity != later.entity and draw(st.booleans())
    }
    sentences = [["word"] * length for length in lengths]
    return Document("d", sentences, mentions=mentions, bridging=list(links.values()))


def written(documents, format):
    stream = io.StringIO()
    with warnings.catch_warnings(record=True, action="always") as caught:
        write_documents(documents, stream, format)
    return stream.getvalue(), [str(warning.message) for warning in caught]


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """The ids of the validator's errors, at its highest level and with its coreference checks."""
    file = tmp_path_factory.mktemp("validated") / "a.conllu"
    validator = Validator(lang="en", level=5, check_coref=True, output=None)

    def run(*documents):
        file.write_text(written(documents, "conllu")[0], encoding="utf-8")
        state = validator.validate_files([str(file)])
        return {incident.testid for incident in state.error_tracker if incident.is_error()}

    return run


@given(document=documents())
def test_the_validator_accepts_any_mentions(errors, document):
    assert errors(document, document) == set()


def test_the_validator_accepts_plain_text(errors):
    text = (
        ' "We can\'t  row\u200e," she said.\r\n\r\nThe ca\xadfé\xa0was\tshut\U000e0001 (again).\n'
    )
    assert errors(tokenize(text), tokenize("Hi")) == set()


@pytest.fixture
def again(tmp_path):
    def run(document, edit=str):
        (tmp_path / "a.conllu").write_text(edit(written([document], "conllu")[0]))
        return next(read_documents(tmp_path / "a.conllu"))

    return run


def linked(*types):
    boat, mast = Mention(0, 1, 0), Mention(1, 2, 1)
    link = BridgingLink(mast, boat, list(types), 0.25, confirmed_by=PERSON)
    return Document("d", [["boat", "mast"]], mentions=[boat, mast], bridging=[link])


@pytest.mark.parametrize("types", [["entity-meronomy"], ["part", "set"], ["Part_2"], ["部分"], []])
def test_any_link_type_is_valid_and_comes_back(errors, again, types):
    assert errors(linked(*types)) == set()
    assert again(linked(*types)) == linked(*types)


def test_a_type_that_was_edited_in_the_file_wins(again):
    edited = again(linked("set-member"), lambda text: text.replace(":setmember", ":part-of;set"))
    assert edited.bridging[0].types == ["part-of", "set"]


def test_heads_come_back_as_given_guessed_or_absent(again):
    mentions = [
        Mention(0, 2, 0, head=0, head_guessed=True),
        Mention(2, 4, 1, head=2),
        Mention(4, 6, 2),
    ]
    document = Document("d", [["word"] * 6], mentions=mentions)
    assert again(document) == document


@pytest.mark.parametrize("head", [None, 1, 4])
@pytest.mark.parametrize("parts", [None, ((1, 2), (3, 5))])
def test_a_mention_across_sentences_is_valid_and_comes_back(errors, again, head, parts):
    ana, across = Mention(0, 1, 0), Mention(1, 5, 1, head=head, parts=parts)
    inner, last = Mention(3, 5, 2), Mention(5, 6, 3)
    document = Document(
        "d",
        [["Ana", "St", "."], ["Olav", "church", "spire"]],
        mentions=[ana, across, inner, last],
        bridging=[BridgingLink(across, ana), BridgingLink(last, across)],
    )
    assert errors(document) == set()
    assert again(document) == document


def test_placeholders_are_not_syntax_until_a_parser_replaces_them(tmp_path):
    text, _ = written([tokenize("Ana rowed")], "conllu")
    (tmp_path / "a.conllu").write_text(text)
    parsed = text.replace("0\troot", "2\tnsubj").replace("1\tdep", "0\troot")
    (tmp_path / "b.conllu").write_text(parsed)
    plain, parsed = read_documents(tmp_path)
    assert (plain.dependencies, plain.extra) == (None, {})
    assert parsed.dependencies == [[(1, "nsubj"), (None, "root")]]


def scorers_view(text):
    """The rules of `coval/ua/reader.py` in juntaoy/universal-anaphora-scorer, by default options.

    Each character before a cell's first `(` closes the latest opening. An opening is of one word if
    it ends in `)`, and just that one bracket is taken off before its values are read.
    """
    rows = [line.split() for line in text.splitlines() if line and line[0] != "#"]
    parts, entities, links, waiting = defaultdict(list), {}, {}, []

    def openings(cell):
        for item in cell.split("(")[1:]:
            values = dict(pair.split("=", 1) for pair in item.removesuffix(")").split("|"))
            assert ")" not in "".join(values.values())
            yield values, item.endswith(")")

    for word, row in enumerate(rows):
        for _ in row[10].removeprefix("_").partition("(")[0]:
            name, start = waiting.pop()
            parts[name].append((start, word + 1))
        for values, is_single in openings(row[10]):
            entities[values["MarkableID"]] = values["EntityID"]
            if is_single:
                parts[values["MarkableID"]].append((word, word + 1))
            else:
                waiting.append((values["MarkableID"], word))
        links |= {values["MarkableID"]: values["MentionAnchor"] for values, _ in openings(row[11])}
    assert not waiting
    extents = {name: tuple(spans) for name, spans in parts.items()}
    return (
        {extents[name]: entity for name, entity in entities.items()},
        {extents[anaphor]: extents[antecedent] for anaphor, antecedent in links.items()},
    )


@given(documents())
def test_the_scorer_sees_our_mentions_and_links_or_a_warning_says_why_not(document):
    text, messages = written([document], "ua")
    mentions, links = scorers_view(text)
    if any(a.start < b.start < a.end < b.end for a, b in combinations(document.mentions, 2)):
        assert ["crossing mentions" in message for message in messages] == [True]
        assert sorted((parts[0][0], parts[-1][1]) for parts in mentions) == [
            (m.start, m.end) for m in document.mentions
        ]
    else:
        assert messages == []
        assert mentions == {m.extent: str(m.entity) for m in document.mentions}
        assert links == {link.anaphor.extent: link.antecedent.extent for link in document.bridging}
