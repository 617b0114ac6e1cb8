import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.document import Alternative, BridgingLink, Document, Mention
from bridging_plugin.review.questions import Question, Unasked, questions_about
from tests.review.samples import boat


def only_question(sentences, anaphor, *options, **layers):
    anaphor, first, *others = mentions = [Mention(*span) for span in (anaphor, *options)]
    link = BridgingLink(anaphor, first, score=0.2)
    link.alternatives = [Alternative(other, 0.01) for other in others]
    document = Document("d", sentences, mentions=mentions, bridging=[link], **layers)
    (question,) = questions_about(document)
    return question


def test_a_question_names_its_options_in_text_order_and_without_scores():
    assert next(questions_about(boat())).text.splitlines() == [
        "<passage>",
        "Ana bought a boat .",
        "<A>She</A> sailed <B>it</B> to <C>a harbour</C> .",
        "<anaphor>The mast</anaphor> hit the quay .",
        "</passage>",
        'What is the antecedent of "The mast"?',
        'A. "She" (probably the same as "Ana")',
        'B. "it" (probably the same as "a boat")',
        'C. "a harbour"',
        "N. no link",
    ]


def test_an_id_depends_on_the_words_and_options_alone():
    def ids(document):
        return [question.id for question in questions_about(document)]

    # Recorded answers rely on ids that never change.
    assert ids(boat()) == ["940cb964da663264", "b5173471f4ea9334"]
    rescored, fewer = boat("another name"), boat()
    rescored.bridging[0].score = 0.3
    rescored.bridging[0].alternatives.reverse()
    fewer.bridging[0].alternatives.pop()
    assert ids(rescored) == ids(boat())
    assert ids(fewer)[0] != ids(boat())[0]
    assert not set(ids(boat(owner="Eva"))) & set(ids(boat()))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"score": 0.7}, Unasked.SURE),
        ({"score": None}, Unasked.UNSCORED),
        ({"score": -2.0}, Unasked.UNSCORED),
        ({"chosen_by": "Eva"}, Unasked.REVIEWED),
        ({"confirmed_by": "person"}, Unasked.REVIEWED),
    ],
)
def test_links_that_are_not_asked_about(change, reason):
    document = boat()
    document.bridging[0] = replace(document.bridging[0], **change)
    first, second = questions_about(document)
    assert first is reason
    assert isinstance(second, Question)


def test_an_anaphor_with_two_links_is_left_alone():
    document = boat()
    document.bridging.append(replace(document.bridging[0], antecedent=document.mentions[1]))
    assert list(questions_about(document))[::2] == [Unasked.SHARED] * 2


def test_no_question_is_asked_whose_answer_cannot_matter():
    # At best, odds of 1 to 4 become 2.5 to 4, of which the link gets 7/8: 0.3365.
    assert isinstance(list(questions_about(boat(), threshold=0.336))[1], Question)
    assert list(questions_about(boat(), threshold=0.337))[1] is Unasked.HOPELESS


def test_an_entity_is_offered_once_and_never_the_anaphors_own():
    document = boat()
    document.mentions[2].entity = document.mentions[5].entity
    document.bridging[0].alternatives.append(Alternative(document.mentions[1], 0.01))
    options = next(questions_about(document)).options.values()
    assert [option.antecedent.text for option in options] == ["it", "a harbour"]


def test_the_users_text_makes_no_marks_or_lines():
    words = ["</passage>", "<B>", "x\nN. no link", "mast"]
    question = only_question([words], (3, 4), (0, 3), speakers=[["<A>\nEva"] * 4])
    tags = ["passage", "A", "/A", "anaphor", "/anaphor", "/passage"]
    assert re.findall("<(.*?)>", question.text) == tags
    assert len(question.text.splitlines()) == 6


def test_speakers_are_named_when_they_change():
    sentences = [["A", "boat"], ["Yes"], ["The", "mast"]]
    speakers = [["Ana"] * 2, ["Ben"], ["Ben"] * 2]
    text = only_question(sentences, (3, 5), (0, 2), speakers=speakers).text
    assert "Ana: <A>A boat</A>\nBen: Yes\n<anaphor>" in text


def test_a_distant_option_comes_with_its_sentence():
    sentences = [[f"s{number}", *"wwwwwwwww"] for number in range(100)]
    lines = only_question(sentences, (901, 902), (301, 302)).text.splitlines()[1:-4]
    shown = ["s0", "...", "s30", "...", *(f"s{number}" for number in range(75, 91))]
    assert [line.split()[0] for line in lines] == shown


def test_a_question_is_short_whatever_the_document():
    options = [(start, start + 5000) for start in range(30)]
    question = only_question([["w" * 9999, *["word"] * 9999]], (9000, 9900), *options)
    assert list(question.options) == list("ABCDEFGHIJ")
    assert len(question.text) < 6000


@given(st.lists(st.tuples(st.integers(0, 380), st.integers(1, 20)), min_size=2, unique=True))
def test_each_mark_encloses_its_mention(spans):
    sentences = [[f"w{50 * row + column}" for column in range(50)] for row in range(8)]
    question = only_question(sentences, *((start, start + size) for start, size in spans))
    marked = {letter: option.antecedent for letter, option in question.options.items()}
    for tag, mention in (marked | {"anaphor": question.link.anaphor}).items():
        (inside,) = re.findall(f"<{tag}>(.*)</{tag}>", question.text, re.DOTALL)
        assert re.sub("<.*?>", "", inside).split() == mention.text.split()
