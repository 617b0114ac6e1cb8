import io

from bridging_plugin.core.document import Alternative, BridgingLink, Document, Mention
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
