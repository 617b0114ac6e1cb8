import io

import pytest

from bridging_plugin.core.document import Alternative, BridgingLink, Document, Mention
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents, write_documents
from tests.answers.texts import annotated


def listing(*documents):
    stream = io.StringIO()
    write_documents(documents, stream, "text")
    return stream.getvalue()


def linked(words, anaphor, antecedent):
    mentions = [Mention(*antecedent), Mention(*anaphor)]
    return Document("d", [words], mentions=mentions, bridging=[BridgingLink(*mentions[::-1])])


def test_links_in_their_sentences(fixtures):
    assert listing(*read_documents(fixtures / "jsonl/version_1.jsonl")) == (
        "boat: 2 bridging links\n"
        "\n"
        "  The mast, sadly, of oak -> a boat  (entity-meronomy, rule part, score 0.75)\n"
        "    sentence 1: Ana and Omar bought [a boat].\n"
        "    sentence 3: [The mast, sadly, of oak], was their loss.\n"
        "\n"
        "  their loss -> sank\n"
        "    sentence 2: It [sank].\n"
        "    sentence 3: The mast, sadly, of oak, was [their loss].\n"
        "\n"
        "syntax: no bridging links\n"
    )


def test_unannotated_differs_from_none():
    assert "not annotated" in listing(Document("d", [["Hi"]]))


def test_a_shared_sentence_is_shown_once_without_control_characters():
    assert listing(linked(["a", "car", "\x1b[2J", "the", "door"], (3, 5), (0, 2))) == (
        "d: 1 bridging link\n\n  the door -> a car\n    sentence 1: [a car] \ufffd[2J [the door]\n"
    )


def test_a_long_sentence_is_cut_around_each_mention():
    lines = listing(linked(["a"] * 1000, (900, 901), (0, 1))).splitlines()
    assert lines[3:] == [
        "    sentence 1: [a]" + " a" * 20 + " ...",
        "    sentence 1: ..." + " a" * 20 + " [a]" + " a" * 18,
        "                a a ...",
    ]


def test_a_pronoun_is_named_and_alternatives_follow():
    document = annotated("{A phone|0} and {a bag|1}. {Its|0} cord. {The plug|2}.")
    _, bag, its, plug = document.mentions
    document.bridging = [BridgingLink(plug, its, alternatives=[Alternative(bag, 0.25)])]
    lines = listing(document).splitlines()
    assert (lines[2], lines[-1]) == ("  The plug -> A phone", "    or: a bag (0.25)")


def test_the_list_for_a_text_that_was_passed_over_is_no_input(tmp_path):
    passed_over = Document("d", [["Regen"]], bridging=[], not_annotated="it is German")
    (tmp_path / "links.txt").write_text(listing(passed_over))
    (tmp_path / "rain.txt").write_text("Rain")
    with pytest.warns(BridgingWarning, match=r"passed over 1 .*links\.txt"):
        assert [document.id for document in read_documents(tmp_path)] == ["rain"]


def test_a_format_that_drops_a_reviewers_doubt_says_so():
    document = linked(["a", "b"], (1, 2), (0, 1))
    document.bridging[0].doubted_by = "judge"
    with pytest.warns(BridgingWarning, match="cannot hold who chose or doubted a link"):
        write_documents([document], io.StringIO(), "conllu")
