import html
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.scoring.tables import Outcome, report, status_reports, status_table
from bridging_plugin.scoring.typesetting import latex, markdown


def eight_documents(*statuses):
    mentions = [Mention(i, i + 1, status=status) for i, status in enumerate(statuses)]
    return [Document(str(number), [list("abcd")], mentions=mentions) for number in range(8)]


@pytest.fixture(scope="module")
def reports():
    gold = eight_documents("new", "new", "old", "bridging")
    systems = {"A": eight_documents("new", "new", "old", "new"), "B": gold[::-1]}
    return status_reports({name: Outcome.of(gold, {1: own}) for name, own in systems.items()})


def test_p_values_count_the_swaps_that_keep_the_gap(reports):
    # B wins one mention in each document, so only swapping all eight or none keeps the gap.
    p = 2 / 2**8
    assert "p_values" not in reports["A"]
    by_class = {"bridging": p, "new": p, "old": 1}
    assert reports["B"]["p_values"] == {"document": p, "status": by_class}


def test_the_table(reports):
    lines = status_table(reports).partition("\n\n")[0].splitlines()
    rows = {row[0]: row[1:] for row in ([c.strip() for c in x.split("|")[1:-1]] for x in lines)}
    perfect = "100.0 / 100.0 / 100.0"
    assert list(rows)[2] == "new"
    assert rows["new"] == ["16", "66.7 / 100.0 / 80.0", f"{perfect}*"]
    assert rows["old"] == ["8", perfect, perfect]
    assert rows["bridging"] == ["8", "0.0 / 0.0 / 0.0", f"{perfect}*"]
    assert rows["Accuracy"] == ["32", "75.0", "100.0"]
    assert rows["p, swaps per document"] == ["", "", "0.0078"]


def test_one_system_has_no_tests(reports):
    assert "swaps" not in status_table({"A": reports["A"]})


def test_counts_are_pooled_before_they_are_scored():
    def counts(correct, gold):
        layer = {"bridging.gold.present": 1, "bridging.predicted.present": 1}
        totals = {
            f"{m}.{side}": gold
            for m in ("recognition", "resolution")
            for side in ("gold", "predicted")
        }
        return Counter({**layer, **totals, "resolution.correct": correct, "documents": 1})

    summary = report(
        Outcome({1: [counts(1, 1), counts(1, 9)], 2: [counts(1, 1), counts(3, 9)]}, [])
    )
    assert summary["mean"]["resolution.f1"] == pytest.approx(0.3)
    assert summary["deviation"]["resolution.f1"] == pytest.approx(0.02**0.5)


@pytest.mark.parametrize(
    "name", ["a|b", "_a_ __b__ c_d", "R&D &amp; 5%", "*a* `b` ~~c~~", "<b>[a](b)", r"a\|b\_"]
)
def test_a_name_stays_text_in_markdown(name):
    page = MarkdownIt("js-default", {"html": True}).render(markdown([name, "F"], [[name, "1.50"]]))
    text = html.escape(name)
    assert f"<th>{text}</th>" in page and f"<td>{text}</td>\n<td>1.50</td>" in page


def test_a_name_stays_on_its_line():
    _, _, row = markdown(["Name", "F"], [["no_p1\nY&P", "1.50"]]).splitlines()
    assert row.split() == ["|", "no_p1", "Y&P", "|", "1.50", "|"]


def test_latex():
    rows = [["[a_b|c&5%", "1.0", "2.0 ± 0.1 [-1.0, +3.0]", "<0.001"]]
    lines = latex(["", "IS P", "IS F", "p"], rows, "95% two-sided,\na|b--c").splitlines()
    assert lines[0] == r"% 95\% two-sided, a\textbar{}b-{}-c"  # It can be pasted into a caption.
    assert [line for line in lines if line.endswith(r"\\")] == [
        r" & \multicolumn{2}{c}{IS} & p \\",
        r" & P & F &  \\",
        r"{[}a\_b\textbar{}c\&5\% & 1.0 & 2.0 $\pm$ 0.1 & $<$0.001 \\",
        r" &  & {\scriptsize [$-$1.0, $+$3.0]} &  \\",
    ]
