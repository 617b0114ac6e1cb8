from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin import Document, Mention
from bridging_plugin.viewer.scene import Piece, Scene, sentences

WORDS = [list("abcd"), [], list("ef"), list("g")]


def bracketed(*mentions):
    """Each piece opens with its level."""
    return [
        "".join(f"[{x.level}" if isinstance(x, Piece) else x or "]" for x in sentence.content)
        for sentence in sentences(Scene(Document("d", WORDS, mentions=list(mentions))))
    ]


def test_nested_crossing_and_broken_mentions():
    assert bracketed(Mention(0, 1), Mention(0, 3), Mention(0, 2))[0] == "[2[1[0a] b] c] d"
    assert bracketed(Mention(0, 2), Mention(1, 3))[0] == "[1a [0b]] [0c] d"
    assert bracketed(Mention(0, 4, parts=((0, 1), (3, 4))))[0] == "[0a] b c [0d]"
    assert bracketed(Mention(3, 7)) == ["a b c [0d]", "[0e f]", "[0g]"]


def test_spacing_numbers_and_paragraphs_follow_the_text():
    scene = Scene(Document("d", WORDS, "ab  c\td\r\n\r\ne f\ng"))
    assert [(s.number, s.opens_paragraph, "".join(s.content)) for s in sentences(scene)] == [
        (1, False, "ab c d"),
        (3, True, "e f"),
        (4, False, "g"),
    ]


@given(st.sets(st.frozensets(st.integers(0, 7), min_size=2, max_size=2), max_size=8))
def test_the_pieces_of_a_mention_enclose_exactly_its_words(spans):
    document = Document("d", WORDS, mentions=[Mention(*sorted(span)) for span in spans])
    enclosed = defaultdict(str)
    for sentence in sentences(Scene(document)):
        stack = []
        for item in sentence.content:
            if isinstance(item, Piece):
                stack.append(item.mark.extent)
            elif item is None:
                stack.pop()
            else:
                for extent in stack:
                    enclosed[extent] += item.strip()
        assert stack == []
    assert enclosed == {((a, b),): "abcdefg"[a:b] for a, b in map(sorted, spans)}
