import pytest

from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents


def links(document):
    return [(link.anaphor.text, link.antecedent.text, link.types) for link in document.bridging]


def test_gumbridge_mentions_chains_links_and_statuses(fixtures):
    [document] = read_documents(fixtures / "gumbridge/dev/GUM_fiction_cabin.tsv")
    assert document.id == "GUM_fiction_cabin"
    assert [
        (m.text, m.entity, m.status, m.attributes["entity_type"]) for m in document.mentions
    ] == [
        ("Omar", 0, "new", "person"),
        ("a cabin", 1, "new", "place"),
        ("his", 0, "old", "person"),
        ("his sister", 2, "new", "person"),
        ("The door", 3, "bridging", "object"),
        ("they", 4, "aggregate", "person"),
        ("it", 3, "old", "object"),
        ("The moon", 5, "accessible", "object"),
        ("another cabin", 6, "comparative", "place"),
    ]
    assert links(document) == [
        ("The door", "a cabin", ["entity-meronomy"]),
        ("another cabin", "a cabin", ["comparison-relative"]),
    ]
    [split] = document.split_antecedents
    assert [m.text for m in (split.anaphor, *split.antecedents)] == ["they", "his", "his sister"]


def test_a_link_may_have_several_types(fixtures):
    [document] = read_documents(fixtures / "gumbridge/train/GUM_whow_soup.tsv")
    assert ("the smell", "a soup", ["entity-property", "entity-resultative"]) in links(document)


def test_gum_11_has_a_fifth_feature_ragged_rows_and_cataphora(fixtures):
    [document] = read_documents(fixtures / "gum/GUM_news_fair.tsv")
    assert [(m.text, m.entity, m.status) for m in document.mentions] == [
        ("it", 0, "new"),
        ("the fair", 0, "old"),
        ("Ana", 1, "accessible"),
        ("Omar", 2, "new"),
        ("They", 3, "aggregate"),
        ("the #[1] stall", 4, "bridging"),
    ]
    assert links(document) == [("the #[1] stall", "the fair", ["def"])]


def test_a_masked_document_is_skipped_with_a_warning(fixtures, tmp_path):
    rows = [row.split("\t") for row in (fixtures / "gum/GUM_news_fair.tsv").read_text().split("\n")]
    masked = [[*row[:2], "_" * len(row[2]), *row[3:]] if row[2:] else row for row in rows]
    (tmp_path / "GUM_reddit_x.tsv").write_text("\n".join(map("\t".join, masked)))
    with pytest.warns(BridgingWarning, match="GUM_reddit_x.tsv: skipped.*masked"):
        assert list(read_documents(tmp_path)) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2-3[6_2]", "2-3[9_2]", ":12: an edge uses mention 9"),
        ("2-3[6_2]", "2-3[2_2]", ":12: an edge links mention 2 to itself"),
        ("|2-3[6_2]", "", ":12: the edges .* do not pair"),
        ("cata", "cato", ":12: unknown edge type 'cato'"),
        ("person[4]", "event[1]", ":17: mention 1 is not one run"),
        ("person[4]", "person", ":17: expected an entity"),
        ("1-9\t", "1-11\t", ":16: expected the next token's number"),
        ("ran\t_\t_\t_", "ran", ":21: expected 10 tab-separated columns, found 8"),
        ("|infstat", "", ":1: expected GUM's WebAnno TSV"),
    ],
)
def test_errors_name_the_line(fixtures, tmp_path, old, new, message):
    path = tmp_path / "bad.tsv"
    path.write_text((fixtures / "gum/GUM_news_fair.tsv").read_text().replace(old, new))
    with pytest.raises(InputError, match=f"bad.tsv{message}"):
        list(read_documents(path))
