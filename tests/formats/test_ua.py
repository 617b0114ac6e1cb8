import pytest

from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents, write_documents

SAMPLE = "ua/dialogue.CONLLUA"


def test_markables(fixtures):
    first, second = read_documents(fixtures / SAMPLE)
    assert (first.id, second.id, second.bridging) == ("demo/d1", "demo/d2", [])
    assert [(m.text, m.entity, m.referring, m.status, m.minimal) for m in first.mentions] == [
        ("It", "9-Pseudo", False, "non_referring", (0, 1)),
        ("a boat", 1, True, "new", (3, 4)),
        ("the mast", 2, True, "bridging", None),
        ("both", 3, True, "bridging", (7, 8)),
        ("that boat", 1, True, "bridging", (8, 10)),
        ("boat shed", 4, True, "new", (10, 11)),
    ]
    assert [row[0] for row in first.speakers] == ["-", "sailor", "sailor"]
    [split] = first.split_antecedents
    assert [m.text for m in (split.anaphor, *split.antecedents)] == ["both", "a boat", "the mast"]


def test_odd_links_are_kept(fixtures):
    first, _ = read_documents(fixtures / SAMPLE)
    assert [(link.anaphor.text, link.antecedent.text, *link.types) for link in first.bridging] == [
        ("the mast", "a boat", "poss"),  # EntityAnchor disagrees.
        ("both", "It", "other"),  # The anchor does not refer.
        ("that boat", "a boat", "subset-inv"),  # An old mention, linked within its entity.
    ]


def test_writing_keeps_everything_discourse_deixis_included(fixtures, tmp_path):
    documents = list(read_documents(fixtures / SAMPLE))
    with (tmp_path / "out.conllua").open("w") as stream:
        write_documents(documents, stream, "ua")
    assert list(read_documents(tmp_path / "out.conllua")) == documents
    assert "MarkableID=markable_dd_1" in (tmp_path / "out.conllua").read_text()


def test_columns_are_found_by_name_whatever_the_extension(tmp_path):
    (tmp_path / "a.conllu").write_text(
        "# global.columns = ID IDENTITY FORM SPLIT\n"
        "1 (EntityID=1|MarkableID=m1@(EntityID=2|MarkableID=m2) his _\n"
        "2 ) hat _\n"
    )
    [document] = read_documents(tmp_path / "a.conllu")
    assert [(m.text, m.entity) for m in document.mentions] == [("his", 2), ("his hat", 1)]
    assert document.bridging is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("_  )  ", "_  _  ", ":11: a markable is opened but never closed"),
        ("MentionAnchor=markable_9", "MentionAnchor=m", ":18: a link's MentionAnchor, 'm', is no"),
        ("Anchor=markable_9", "Anchor=markable_3", ":18: markable_3 is linked to itself"),
        ("ElementOf=3", "ElementOf=30", ":11: ElementOf names entity 30"),
        ("=markable_5", "=markable_4", ":20: markable_4 names two markables"),
        ("rains   _  _", "rains", ":6: expected 15 columns, found 12"),
        ("IDENTITY", "ENTITY", ":1: expected a '# global.columns"),
    ],
)
def test_errors_name_the_line(fixtures, tmp_path, old, new, message):
    (tmp_path / "bad.conllua").write_text((fixtures / SAMPLE).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"bad.conllua{message}"):
        list(read_documents(tmp_path / "bad.conllua"))


def read(tmp_path, *rows):
    (tmp_path / "a.ua").write_text(
        "\n".join(["# global.columns = ID FORM IDENTITY BRIDGING", *rows])
    )
    (document,) = read_documents(tmp_path / "a.ua")
    return document


def test_a_closer_may_name_its_markable(tmp_path):
    opened = ["1 red (EntityID=1|MarkableID=m1", "2 boat (EntityID=2|MarkableID=m2"]
    document = read(tmp_path, *opened, "3 mast m1)(EntityID=3|MarkableID=m3", "4 tip m2)m3)")
    assert [m.text for m in document.mentions] == ["red boat mast", "boat mast tip", "mast tip"]
    with pytest.raises(InputError, match=":4: m9 is closed but was never opened"):
        read(tmp_path, *opened, "3 mast m9)")


def test_zero_mentions_are_left_out_with_a_warning(tmp_path):
    with pytest.warns(BridgingWarning, match=":3: mentions without a word .* 1 here"):
        document = read(
            tmp_path,
            "1 Ana (EntityID=1|MarkableID=m1|ElementOf=2)",
            "1.1 _ (EntityID=2|MarkableID=m2)",
            "1.2 _ (EntityID=3|MarkableID=m3",
            "2 oars ) (MarkableID=m3|MentionAnchor=m2)",
        )
    assert [m.text for m in document.mentions] == ["Ana", "oars"]
    assert (document.bridging, document.split_antecedents) == ([], [])
