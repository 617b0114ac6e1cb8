"""The readers on real corpora, against published counts and counts made here by other means."""

import io
import re
import warnings
from collections import Counter

import pytest
import udapi

from bridging_plugin.cli.documents import count
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents, write_documents


def contents(folder, pattern):
    return "\n".join(file.read_text(encoding="utf-8") for file in sorted(folder.rglob(pattern)))


@pytest.mark.parametrize(
    ("split", "totals", "statuses"),
    [
        ("train", [197, 200_223, 56_551, 3_784], [27_299, 23_501, 2_827, 957, 1_816, 151]),
        ("dev", [30, 28_119, 7_910, 698], [3_962, 2_998, 561, 137, 237, 15]),
        ("test", [30, 28_397, 7_956, 524], [3_624, 3_503, 377, 147, 284, 21]),
    ],
)
def test_gumbridge(corpora, split, totals, statuses):
    counts = count(read_documents(corpora / "gumbridge" / split))
    assert [counts[name] for name in ("documents", "tokens", "mentions", "links")] == totals
    classes = ["old", "new", "bridging", "comparative", "accessible", "aggregate"]
    assert counts["status"] == dict(zip(classes, statuses, strict=True))


@pytest.mark.filterwarnings("ignore:.*related_phrase is empty")
@pytest.mark.parametrize(
    ("domain", "totals", "statuses"),
    [
        ("Gnome_Subset2", [5, 982, 21_458, 6_562, 3_658, 657, 769, 43], [2_948, 1_910, 1_047, 657]),
        ("Pear_Stories", [20, 1_973, 14_059, 4_008, 1_775, 326, 346, 30], [2_309, 766, 607, 326]),
    ],
)
def test_arrau(corpora, domain, totals, statuses):
    """The expected values were counted with regular expressions over the unpacked XML."""
    counts = count(read_documents(corpora / "arrau" / f"ARRAU2.1_{domain}.zip"))
    names = "documents sentences tokens mentions entities anaphors links split_antecedents"
    assert [counts[name] for name in names.split()] == totals
    classes = ["old", "new", "non_referring", "bridging"]
    assert counts["status"] == dict(zip(classes, statuses, strict=True))


def test_arrau_as_it_is_fetched_gives_one_warning(corpora):
    with pytest.warns(BridgingWarning, match="related_phrase is empty.* 43 such") as caught:
        assert len(list(read_documents(corpora / "arrau"))) == 25
    assert len(caught) == 1


def test_gum_conllu(corpora):
    text = contents(corpora / "gum-conllu", "*.conllu")
    totals, sentences = Counter(), []
    for document in read_documents(corpora / "gum-conllu"):
        totals.update(
            tokens=len(document.tokens),
            mentions=len(document.mentions),
            links=len(document.bridging),
        )
        starts, offsets = document.sentence_starts, document.offsets
        sentences += [
            document.text[offsets[a][0] : offsets[b - 1][1]]
            for a, b in zip(starts, starts[1:], strict=False)
        ]
    assert totals == {
        "tokens": len(re.findall(r"^\d+\t", text, re.MULTILINE)),
        "mentions": "".join(re.findall(r"[\t|]Entity=[^|\n]*", text)).count("("),
        "links": "".join(re.findall(r"Bridge=[^|\n]*", text)).count("<"),
    }
    assert sentences == re.findall(r"^# text = (.*)", text, re.MULTILINE)


def test_gum_tsv_agrees_with_gum_conllu(corpora):
    def summary(document):
        chains = [[(m.extent, m.status) for m in cluster] for cluster in document.clusters]
        entity = {
            id(m): number for number, cluster in enumerate(document.clusters) for m in cluster
        }
        links = sorted(
            (link.anaphor.extent, entity[id(link.antecedent)]) for link in document.bridging
        )
        return document.id, document.sentences, chains, links

    tsv, conllu = (read_documents(corpora / name / "dev") for name in ("gum-tsv", "gum-conllu"))
    assert list(map(summary, tsv)) == list(map(summary, conllu))


@pytest.mark.parametrize(
    ("folder", "pattern", "repeats"),
    [("litbank", "*.conll", False), ("ontogum", "*.conll", True), ("scorer-cases", "TC-*", True)],
)
def test_conll_dialects(corpora, recwarn, folder, pattern, repeats):
    warnings.simplefilter("always")
    lines = contents(corpora / folder, pattern).split("\n")
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    counts = count(read_documents(corpora / folder, "conll"))
    dropped = sum("marked twice" in str(warning.message) for warning in recwarn)
    assert counts["documents"] == sum("begin document" in line for line in lines)
    assert counts["tokens"] == len(rows)
    assert counts["mentions"] + dropped == sum(row[-1].count("(") for row in rows)
    assert bool(dropped) == repeats


def test_udapi_reads_gumbridge_as_we_write_it(corpora):
    documents = list(read_documents(corpora / "gumbridge/dev"))[:10]
    stream, theirs = io.StringIO(), udapi.Document()
    write_documents(documents, stream, "conllu")
    theirs.from_conllu_string(stream.getvalue())
    assert len(theirs.coref_mentions) == sum(len(document.mentions) for document in documents)
    assert sorted(
        " ".join(w.form for w in m.words) for m in theirs.coref_mentions for _ in m.bridging
    ) == sorted(link.anaphor.text for document in documents for link in document.bridging)
