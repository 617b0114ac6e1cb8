import pytest

from bridging_plugin.corpora.mmax import Level, Project, sentence_bounds
from bridging_plugin.errors import BridgingWarning, InputError

WORDS = {f"word_{number}": (number - 1, number) for number in range(1, 10)}


@pytest.fixture
def level(tmp_path):
    def make(*markables, name="phrase"):
        lines = [f'<markable id="m{n}" {rest}/>' for n, rest in enumerate(markables, 1)]
        path = tmp_path / f"{name}.xml"
        path.write_text("\n".join(['<markables xmlns="any">', *lines, "</markables>"]))
        return Level(path, name, WORDS)

    return make


@pytest.mark.parametrize(
    ("span", "extent"),
    [
        ("word_4", ((3, 4),)),
        ("word_4..word_7", ((3, 7),)),
        ("word_6..word_7, word_2", ((1, 2), (5, 7))),
        ("word_1..word_2,word_3", ((0, 3),)),
    ],
)
def test_span_expressions(level, span, extent):
    assert list(level(f'span="{span}"').extents.values()) == [extent]


@pytest.mark.parametrize(
    ("markable", "cause"),
    [
        ('span="word_8..word_12"', "'word_12', which is not among"),
        ('span="word_4..word_2"', "runs backwards"),
        ('other="word_4"', "no 'span' attribute"),
    ],
)
def test_a_bad_span_gives_line_and_cause(level, markable, cause):
    with pytest.raises(InputError, match=f"phrase.xml:3: .*{cause}"):
        level('span="word_1"', markable).chains()


def test_pointers_stay_in_their_level_unless_prefixed(level):
    other = level('span="word_9"', name="coref")
    phrase = level('span="word_1"', 'span="word_2" a="m1;coref:m1;phrase:m2" b="empty" c="m7"')
    markable = phrase.markables[1]
    assert phrase.targets(markable, "a", other) == [((0, 1),), ((8, 9),), ((1, 2),)]
    assert phrase.targets(markable, "b") == phrase.targets(markable, "absent") == []
    with pytest.raises(InputError, match="phrase.xml:3: c points at 'm7'"):
        phrase.targets(markable, "c")


def test_a_span_in_two_chains_stays_in_the_first(level):
    coref = level(
        'span="word_1" coref_set="a"',
        'span="word_1" coref_set="b"',
        'span="word_2" coref_set="empty"',
    )
    with pytest.warns(BridgingWarning, match="phrase.xml:3: .*both a and b"):
        assert coref.chains() == {((0, 1),): "a"}


@pytest.mark.parametrize(
    ("spans", "bounds"),
    [
        (["word_4..word_9", "word_1..word_3"], [0, 3, 9]),
        (["word_1", "word_2", "word_3..word_9"], [0, 1, 2, 9]),
        (["word_3", "word_6", "word_7..word_9"], [0, 3, 6, 9]),  # Two began on a trace.
        (["word_1..word_3", "word_4", "word_7..word_9"], [0, 3, 6, 9]),  # One ended on a trace.
        (["word_3..word_5"], [0, 2, 5, 9]),
    ],
)
def test_sentences_need_not_cover_the_text(level, spans, bounds):
    assert sentence_bounds(level(*(f'span="{span}"' for span in spans)), 9) == bounds


def test_a_project_names_its_own_files(tmp_path):
    (tmp_path / "common_paths.xml").write_text(
        "<common_paths><basedata_path>text\\</basedata_path><markable_path>Layers/</markable_path>"
        '<annotations><level name="coref">c_$.xml</level></annotations></common_paths>'
    )
    (tmp_path / "d.mmax").write_text("<mmax_project><words>001.xml</words></mmax_project>")
    (tmp_path / "text").mkdir()
    (tmp_path / "text/001.xml").write_text(
        '<words><word id="word_7">a</word><word id="word_2">boat</word></words>'
    )
    (tmp_path / "layers").mkdir()
    (tmp_path / "layers/c_d.xml").write_text(
        '<markables><markable id="m" span="word_7..word_2" coref_set="s"/></markables>'
    )
    project = Project(tmp_path, "d")
    tokens, words = project.read_words()
    assert tokens == ["a", "boat"]
    assert project.level("coref", words).chains() == {((0, 2),): "s"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ('<words><word id="w">a</word>\n<word id="w">b</word></words>', "'w' is used twice"),
        ('<words>\n<token id="w">a</token></words>', "found <token>"),
        ("\n<markables/>", "expected <words>"),
    ],
)
def test_a_bad_word_file(tmp_path, words, cause):
    (tmp_path / "Basedata").mkdir()
    (tmp_path / "Basedata/d_words.xml").write_text(words)
    with pytest.raises(InputError, match=f"d_words.xml:2: .*{cause}"):
        Project(tmp_path, "d").read_words()
