"""Links, features and rules, on documents in the notation of the rule tests."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import Mention
from bridging_plugin.corpora.switchboard import STATUSES
from bridging_plugin.systems.status_baselines.collective import local_features
from bridging_plugin.systems.status_baselines.mentions import ParsedMentions, repeats
from bridging_plugin.systems.status_baselines.rules_svm import RULES, first_rules
from tests.systems.rules.conftest import write_document


def read(notation):
    return ParsedMentions(write_document(notation))


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 4), st.sampled_from("ab"))))
def test_a_repeat_ends_before_the_mention_starts(spans):
    mentions = [Mention(start, start + length) for start, length, _ in spans]
    found = repeats(mentions, [key for *_, key in spans])
    for (start, _, key), repeat in zip(spans, found, strict=True):
        ends = [s + length for s, length, other in spans if other == key and s + length <= start]
        assert repeat.times == len(ends)
        latest = None if repeat.latest is None else mentions[repeat.latest].end
        assert latest == max(ends, default=None)


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("[[her] boat] fell", ["her POSSESSOR her boat"]),
        ("[[Ana 's] boat] fell", ["Ana 's POSSESSOR Ana 's boat"]),
        ("[a war in [Peru]]", ["Peru PREPOSITIONAL a war in Peru"]),
        (
            "[[oil] , [tea] and [gin]]",
            [f"{w} CONJUNCT oil , tea and gin" for w in ("oil", "tea", "gin")],
        ),
        ("[the [oak] door]", []),
        ("[she] saw [a boat] in [a shed]", ["a boat FOLLOWS she", "a shed FOLLOWS a boat"]),
        ("[Ana] saw [a boat]", []),
        ("[she] left and [a boat] fell | [it] grew", []),
    ],
)
def test_edges(notation, expected):
    parsed = read(notation)
    assert expected == [
        f"{mention.text} {edge.relation.name} {parsed.mentions[edge.target].text}"
        for mention, edge in zip(parsed.mentions, parsed.edges, strict=True)
        if edge
    ]


def test_the_papers_features():
    parsed = read("[she] saw [a boat] | if/IN [the attic] fell | [the other boat] was [a boat]")
    she, _, attic, other, again = map(set, local_features(parsed, extra=False))
    assert she >= {"first_in_document", "form=pronoun", "determiner=NA", "role=subject"}
    assert not any("match" in feature for feature in she)
    assert attic >= {"coherence_gap", "after_if", "building_part", "determiner=definite"}
    assert other >= {"comparative", "head match=True", "string match=False", "first_in_sentence"}
    assert again >= {"string matches=1", "head matches=2", "role=predicate", "word=boat"}
    assert not again & {"coherence_gap", "after_if", "first_in_sentence", "comparative"}
    assert set(local_features(parsed, extra=True)[4]) - again >= {"before=was", "head=boat"}


EXAMPLES = {
    "speaker_or_hearer": "[Ana] saw [you]",
    "generic_possessive": "[you] saw [your/PRP$]",
    "generic_pronoun": "[a boat] fell | [they] left",
    "relative_pronoun": "[a man] [who] left",
    "bound_pronoun": "[every woman] said [she] left",
    "pronoun_or_same_string": "[a boat] fell | [it] grew",
    "otherwise_coreferent": "[an old boat] fell | [the boat] grew",
    "unchained_pronoun": "[boats] fell | [it] was big",
    "possessed": "Ana saw [her boat]",
    "known_conjunct": "[[Ana] and a dog]",
    "value": "[prices] fell to [5 dollars]",
    "set_marker": "[a boat] fell | [another boat] left",
    "part": "[a car] fell | [the bumper] left",
    "same_kind": "[an old boat] fell | [the big boat] left",
    "situation": "[a magician] left | [the ability] grew",
    "after_its_verb": "they explode/VBP | [the explosion] grew",
    "generally_known": "[the moon] fell",
    "otherwise": "[a boat] fell | [a cloud] grew",
}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_is_the_first_to_fire_on_its_example(rule):
    parsed = read(EXAMPLES[rule.name])
    last = max(parsed.phrases, key=lambda phrase: phrase.end)
    assert first_rules(parsed)[last.index].name == rule.name


def test_the_rules_give_every_class_of_switchboard():
    assert (len(RULES), {rule.status for rule in RULES}) == (18, set(STATUSES))


def test_each_speaker_has_an_i_of_their_own():
    document = write_document("[I/PRP] left | [I/PRP] fell | [I/PRP] grew")
    document = replace(document, speakers=[["A", "A"], ["B", "B"], ["A", "A"]])
    statuses = [rule.status for rule in first_rules(ParsedMentions(document))]
    assert statuses == ["old/general", "old/general", "old/ident"]
