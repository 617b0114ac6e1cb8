"""How many workers to ask Ray for, and how large. Placing them is Ray's work."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bridging_plugin.errors import BridgingError

Node = Mapping[str, float]
"""A machine's resources under Ray's names, such as `CPU` and `GPU`."""

# So that a few tasks do not wait for, and then hold, whole machines of a shared cluster.
_MOST_THREADS = 8


class Allotment(NamedTuple):
    workers: int
    threads: int
    """For each worker, and so is `gpus`."""
    gpus: int


def live_nodes() -> list[Node]:
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def allot(
    nodes: Sequence[Node], wanted: int, threads: int | None = None, gpus: int | None = None
) -> Allotment:
    """As many of the `wanted` workers as fit at once.

    By default a worker gets a GPU if the cluster has any, and a share of the CPUs left over.
    """
    each = int(any(node.get("GPU") for node in nodes)) if gpus is None else gpus

    def room(cpus: int) -> int:
        needs = {"CPU": cpus, "GPU": each}
        return sum(
            int(min(node.get(name, 0) // need for name, need in needs.items() if need))
            for node in nodes
        )

    workers = min(wanted, room(threads or 1))
    if not workers:
        raise BridgingError(
            f"no node of the Ray cluster has what one worker needs (CPUs: {threads or 1}, "
            f"GPUs: {each}): add one, or ask for less"
        )
    threads = threads or max(n for n in range(1, _MOST_THREADS + 1) if room(n) >= workers)
    return Allotment(workers, threads, each)
