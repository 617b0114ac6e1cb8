import random
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import read_documents
from bridging_plugin.systems.rules import RULE_SETS, RuleResolver, discourse

STORY = """[Ana//PERSON] saw [a car] in [Peru//GPE] | [the bumper] fell | [the king] left
    [Acme//ORG] | [the chairman] saw [five boats] | [two] fell | [another boat] left [one boat] |
    [a friend] saw [22 % of [the firms]] | [17 %] fell"""

NO_PARSER = "no_such_pipeline"


def spans(links):
    return [(link.anaphor.extent, link.antecedent.extent, link.rule) for link in links]


def test_an_unknown_rule_set_is_refused():
    with pytest.raises(BridgingError, match="'gum'.*isnotes, bashi, arrau"):
        RuleResolver("gum")


@pytest.mark.parametrize("mentions", [None, [], [Mention(0, 1)]])
def test_nothing_to_link_needs_no_parser(mentions):
    document = Document("d", [["Rain"]], mentions=mentions)
    assert RuleResolver("bashi", NO_PARSER).resolve(document) == []


@pytest.mark.parametrize("rule_set", RULE_SETS)
def test_gold_labels_and_the_order_of_mentions_change_nothing(document, rule_set):
    story = document(STORY)
    expected = spans(RuleResolver(rule_set).resolve(story))
    assert len(expected) >= 4
    for seed in range(10):
        draw = random.Random(seed)
        mentions = [
            replace(
                mention,
                entity=draw.randrange(3),
                status=draw.choice(["old", "new", "bridging"]),
                referring=draw.random() < 0.5,
                attributes={"entity_type": draw.choice(["person", "place", "organization"])},
            )
            for mention in draw.sample(story.mentions, len(story.mentions))
        ]
        gold = [BridgingLink(*draw.sample(mentions, 2)) for _ in range(5)]
        scrambled = replace(story, mentions=mentions, bridging=gold)
        assert spans(RuleResolver(rule_set).resolve(scrambled)) == expected


VOCABULARY = """the/DT other/JJ another/DT one/CD of/IN and/CC ,/, %/NN door/NN house/NN king/NN
    Peru/NNP boats/NNS boat/NN fell/VBD 's/POS friend/NN she/PRP rest/NN /NN"""


@st.composite
def jumbles(draw):
    word = st.sampled_from([pair.split("/") for pair in VOCABULARY.split()])
    rows = draw(st.lists(st.lists(word, max_size=8), min_size=1, max_size=4))
    length = sum(map(len, rows))
    every = [(s, e) for s in range(length) for e in range(s + 1, min(s + 4, length) + 1)]
    chosen = draw(st.lists(st.sampled_from(every), unique=True, min_size=1)) if every else []
    return Document(
        "jumble",
        [[word for word, _ in row] for row in rows],
        tags=[[tag for _, tag in row] for row in rows],
        mentions=[Mention(*span) for span in chosen],
    )


@given(jumbles())
def test_any_spans_give_at_most_one_backward_link_between_own_mentions(jumble):
    own = set(map(id, jumble.mentions))
    for rule_set in RULE_SETS:
        links = RuleResolver(rule_set, NO_PARSER).resolve(jumble)
        assert len({id(link.anaphor) for link in links}) == len(links)
        for link in links:
            assert {id(link.anaphor), id(link.antecedent)} <= own
            assert link.antecedent.end <= link.anaphor.start


def lines_run(resolver, document):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        resolver.resolve(document)
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("rule_set", RULE_SETS)
@pytest.mark.parametrize("sentence_end", ["|", ""])
def test_work_grows_linearly_even_in_one_long_sentence(
    document, monkeypatch, rule_set, sentence_end
):
    monkeypatch.setattr(discourse, "WIDEST_WINDOW", 10)
    resolver, story = RuleResolver(rule_set), f"{STORY} | ".replace("|", sentence_end)
    resolver.resolve(document(story * 2))  # Reads the word lists.
    short, long = (lines_run(resolver, document(story * times)) for times in (8, 32))
    assert long < 4.4 * short


@pytest.mark.parametrize("corpus", RULE_SETS)
def test_each_corpus_is_resolved_without_a_parser(fixtures, corpus):
    words = fixtures / "isnotes_ontonotes" if corpus == "isnotes" else None
    resolver, right = RuleResolver(corpus, NO_PARSER), 0
    for gold in read_documents(fixtures / corpus, corpus, ontonotes=words):
        answers = {(id(link.anaphor), id(link.antecedent)) for link in gold.bridging}
        right += sum((id(x.anaphor), id(x.antecedent)) in answers for x in resolver.resolve(gold))
    assert right > 0


def test_resolving_a_tagged_document_imports_nothing_heavy():
    program = """
import sys
from bridging_plugin.core.document import Document, Mention
from bridging_plugin.systems.rules import RuleResolver
words, tags, spans = ["car", "the", "bumper"], ["NN", "DT", "NN"], [Mention(0, 1), Mention(1, 3)]
assert RuleResolver("bashi").resolve(Document("d", [words], tags=[tags], mentions=spans))
assert not {"torch", "allennlp", "spacy", "nltk"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
