from dataclasses import replace

import pytest

from bridging_plugin.core.document import Alternative, BridgingLink, Context, Document, Mention
from bridging_plugin.review.passage import passages
from bridging_plugin.review.questions import Question, Questions, Unasked
from bridging_plugin.text.tokenizer import tokenize
from tests.review.samples import boat, only_passage, with_unsure_it


def linked(document, anaphor, *options):
    anaphor, first, *others = mentions = [Mention(*span) for span in (anaphor, *options)]
    link = BridgingLink(anaphor, first, score=0.2)
    link.alternatives = [Alternative(other, 0.01) for other in others]
    return replace(document, mentions=mentions, bridging=[link])


def test_questions_stand_under_their_sentences_in_text_order_and_without_scores():
    assert only_passage(with_unsure_it()).text.splitlines() == [
        "1 Ana in a coat bought a boat .",
        "2 She sailed it to a harbour .",
        'P1 "it": A a coat (1); B a boat (1)',
        "3 The mast hit the quay .",
        'Q2 "The mast": A She = Ana (2); B it = a coat (2); C a harbour (2)',
        'Q3 "the quay": A it = a coat (2); B a harbour (2)',
    ]


def test_an_id_depends_on_the_words_and_options_alone():
    rescored, fewer = boat("another name"), boat()
    rescored.bridging[0].score = 0.3
    rescored.bridging[0].alternatives.reverse()
    fewer.bridging[0].alternatives.pop()
    assert only_passage(rescored).id == only_passage(boat()).id
    assert len({only_passage(own).id for own in (boat(), fewer, boat(owner="Eva"))}) == 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"score": 0.7}, Unasked.SURE),
        ({"score": 0.05, "alternatives": None}, Unasked.HOPELESS),
        ({"score": None}, Unasked.UNSCORED),
        ({"score": -2.0}, Unasked.UNSCORED),
        ({"chosen_by": "Eva"}, Unasked.REVIEWED),
        ({"doubted_by": "judge"}, Unasked.REVIEWED),
        ({"confirmed_by": "person"}, Unasked.REVIEWED),
    ],
)
def test_links_that_are_not_asked_about(change, reason):
    document = boat()
    document.bridging[0] = replace(document.bridging[0], **change)
    first, second = Questions(document).of_links
    assert first is reason
    assert isinstance(second, Question)


@pytest.mark.parametrize("score", [None, 0.99])
def test_a_pronoun_that_is_sure_or_a_persons_is_not_asked_about(score):
    document = with_unsure_it()
    document.mentions[4].coreference_score = score
    assert all(question.link for question in Questions(document).asked)


def test_nor_is_one_that_an_accepted_link_leads_to():
    document = with_unsure_it()
    document.bridging[0].antecedent = document.mentions[4]
    document.bridging[0].confirmed_by = "person"
    assert [question.mention.text for question in Questions(document).asked] == ["the quay"]


def test_an_anaphor_with_two_links_is_left_alone():
    document = boat()
    document.bridging.append(replace(document.bridging[0], antecedent=document.mentions[1]))
    assert Questions(document).of_links[::2] == [Unasked.SHARED] * 2


def test_an_entity_is_offered_once_and_never_the_anaphors_own():
    document = boat()
    document.mentions[2].entity = document.mentions[5].entity
    document.bridging[0].alternatives.append(Alternative(document.mentions[1], 0.01))
    options = Questions(document).of_links[0].options.values()
    assert [option.mention.text for option in options] == ["it", "a harbour"]


def test_words_that_a_line_has_twice_come_with_their_neighbours():
    document = Document(
        "d", [["a", "boat", "had", "the", "mast", "and", "then", "the", "mast", "fell"]]
    )
    text = only_passage(linked(document, (7, 9), (0, 2))).text
    assert 'Q1 "the mast" in "and then [the mast] fell"' in text


def test_the_users_text_makes_no_lines_or_options():
    words = ["boat;", "B", 'x\nQ9 "y": A z', "mast"]
    document = Document("d", [words], speakers=[["Eva\n2"] * 4], context=Context("a\nQ8 kettle"))
    *shown, question = only_passage(linked(document, (3, 4), (0, 2))).text.splitlines()
    assert shown == ["Context: a Q8 kettle", '1 Eva 2: boat; B x Q9 "y": A z mast']
    assert ";" not in question


def test_speakers_are_named_when_they_change():
    speakers = [["Ana"] * 2, ["Ben"], ["Ben"] * 2]
    document = Document("d", [["A", "boat"], ["Yes"], ["The", "mast"]], speakers=speakers)
    text = only_passage(linked(document, (3, 5), (0, 2))).text
    assert text.startswith("1 Ana: A boat\n2 Ben: Yes\n3 The mast\n")


def test_a_late_passage_has_the_context_title_headings_and_options():
    filler = "We sailed on and on and on all day. " * 200
    text = f"The Log\n\nMonday\n\n{filler}\n\nTuesday\n\nA boat came. {filler}The mast fell."
    document = replace(tokenize(text), context=Context("a voyage"))
    start, size = document.tokens.index("boat") - 1, len(document.tokens)
    lines = only_passage(linked(document, (size - 4, size - 2), (start, start + 2))).text.split(
        "\n"
    )
    assert lines[:6] == [
        "Context: a voyage",
        "1 The Log",
        "...",
        "203 Tuesday",
        "204 A boat came.",
        "...",
    ]
    assert lines[-2:] == ["405 The mast fell.", 'Q1 "The mast": A A boat (204)']


def test_a_passage_is_short_whatever_the_document():
    document = Document("d", [["w" * 9999, *["word"] * 9999]])
    options = [(start, start + 5000) for start in range(30)]
    passage = only_passage(linked(document, (9000, 9900), *options))
    assert list(passage.questions[1].options) == list("ABCDEFGHIJ")
    assert len(passage.text) < 11_000


def test_each_question_of_a_long_document_is_in_one_passage_under_its_line():
    sentences = [[f"w{row}", *["w"] * (row % 40)] for row in range(300)]
    document = Document("d", sentences)
    mentions = [Mention(start, start + 1) for start in document.sentence_starts[:-1]]
    links = [BridgingLink(mention, mentions[0], score=0.3) for mention in mentions[1:]]
    found = list(passages(Questions(replace(document, mentions=mentions, bridging=links))))
    assert len(found) == 4
    assert [q.mention for passage in found for q in passage.questions.values()] == mentions[1:]
    for passage in found:
        lines = passage.text.splitlines()
        for above, line in zip(lines, lines[1:], strict=False):
            assert not line.startswith("Q") or f'"{above.split()[1]}"' in line
