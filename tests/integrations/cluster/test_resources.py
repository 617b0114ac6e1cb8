import pytest

from bridging_plugin.errors import BridgingError
from bridging_plugin.integrations.cluster.connection import allot

HEAD, SMALL, WITH_GPUS = {"memory": 1e9}, {"CPU": 3.0}, {"CPU": 32.0, "GPU": 2.0}


@pytest.mark.parametrize(
    ("nodes", "asked", "expected"),
    [
        ([HEAD, SMALL, SMALL], {"wanted": 100}, (6, 1, 0)),
        ([HEAD, SMALL, SMALL], {"wanted": 2}, (2, 3, 0)),
        ([SMALL, SMALL], {"wanted": 100, "threads": 2}, (2, 2, 0)),  # None spans two machines.
        ([SMALL, WITH_GPUS], {"wanted": 100}, (2, 8, 1)),
        ([SMALL, WITH_GPUS], {"wanted": 100, "gpus": 0}, (35, 1, 0)),
        ([SMALL, WITH_GPUS], {"wanted": 100, "gpus": 2}, (1, 8, 2)),
    ],
)
def test_workers_threads_and_gpus(nodes, asked, expected):
    assert allot(nodes, **asked) == expected


@pytest.mark.parametrize("asked", [{"threads": 4}, {"gpus": 1}])
def test_a_worker_that_fits_nowhere_is_an_error_and_not_a_wait(asked):
    with pytest.raises(BridgingError, match="no node of the Ray cluster has"):
        allot([HEAD, SMALL, SMALL], 1, **asked)
