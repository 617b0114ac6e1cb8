from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.viewer.page import legend


def test_usual_statuses_come_first_and_keep_their_initials():
    keys = legend(["non_referring", "aggregate", "new", "accessible", "new", "<>"])
    assert [(status, key.tag, key.mentions) for status, key in keys.items()] == [
        ("new", "N", 2),
        ("accessible", "A", 1),
        ("aggregate", "Ag", 1),
        ("<>", "?", 1),
        ("non_referring", "Nr", 1),
    ]


@given(st.sets(st.text("aAb_2 ", min_size=1, max_size=3)))
def test_no_two_statuses_share_a_tag(statuses):
    assert len({key.tag for key in legend(statuses).values()}) == len(statuses)
