"""What training will take: its documents, the disk for the cache, and time from a few real steps.

The steps are taken by a copy of each model, with a scratch folder as their cache, so they leave
nothing that a run could read. An untrained archive stands in for any first stage that is to come.
"""

import gc
import json
import logging
import os
import shutil
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import astuple, dataclass
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params, Tqdm
from allennlp.models import archival
from allennlp.training import GradientDescentTrainer

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import cache_folder
from bridging_plugin.network.encoder import Encoder
from bridging_plugin.systems.cascade.features import passages
from bridging_plugin.systems.cascade.network import CascadeNetwork
from bridging_plugin.training import runs

logger = logging.getLogger(__name__)

Config = dict[str, Any]
Batch = dict[str, Any]
Planned = Sequence[tuple[Config, Path | None]]
"""Each run's config, and any folder in which it goes on from a checkpoint."""

# What `allennlp train` takes from a config before it builds the run, and what only shows text.
_NOT_BUILT = (
    *("random_seed", "numpy_seed", "pytorch_seed", "distributed", "evaluation"),
    *("include_in_archive", "tuned", "held_out", "notices"),
)
# Where the timed batches lie among all tokens, from the shortest document's to the longest's.
_QUANTILES = (1 / 2, 1 / 6, 5 / 6)
_SECONDS_OF_STEPS = 20
"""After so long, a model's steps stop at the batches that it has taken."""
_DOCUMENTS_TO_FIT = 5
_PHASES = ("Encoding", "Pre-training", "Training", "Validation", "Prediction", "Loading")


@dataclass
class _Speed:
    """In seconds for each token, unless it says otherwise."""

    encoding: float = 0.0
    """For each word piece."""
    first_epoch: float = 0.0
    """It also parses, and applies the rules."""
    later_epoch: float = 0.0
    scoring: float = 0.0


class Estimate:
    """The sum of the runs that are added, of which `jobs` go on at a time. See `estimating`."""

    def __init__(self, scratch: Path, jobs: int) -> None:
        self._scratch, self._jobs = scratch, jobs
        self._imports = time.process_time()  # A run's own process will need as long.
        self._cache = cache_folder("")
        self._documents: dict[str, None] = {}
        self._seconds: dict[str, float] = defaultdict(float)
        self._bytes: Counter[str] = Counter()
        self._entries: set[Path] = set()
        self._encoding: dict[str, float] = {}
        self._stand_ins: dict[Path, Path] = {}
        self._in_first_stages = 0.0
        self._device: int | None = None
        self._runs, self._may_stop_early, self._devices = 0, False, set[str]()

    def add(self, planned: Planned, scored: Sequence[Document] = ()) -> None:
        """One system's runs. Each also predicts as much as `scored`."""
        self._device = runs.device_index(planned[0][0])  # Its first stages run there too.
        run, seconds = self._measure(planned, scored)
        self._seconds["Encoding"] += seconds.pop("Encoding", 0)
        for phase, own in seconds.items():
            self._seconds[phase] += own / self._jobs
        weights = sum(own.nbytes for own in run.model.state_dict().values())
        self._bytes["runs"] += weights * len(planned)
        self._runs += len(planned)

    def text(self, folder: Path) -> str:
        free, needed = shutil.disk_usage(self._cache).free, self._bytes["cache"]
        bound = "up to about" if self._may_stop_early else "about"
        count = f"{self._runs:,} runs, {self._jobs} at a time," if self._runs > 1 else "one run"
        known = list(self._documents) or ["none that the model learns from"]
        documents = [line for line in known if not any(f", {line}" in other for other in known)]
        total, devices = _duration(sum(self._seconds.values())), " and ".join(sorted(self._devices))
        lines = [
            *(f"{'' if n else 'Documents:':10} {line}" for n, line in enumerate(documents)),
            f"Cache:     {_size(needed)} more in {self._cache}, which has {_size(free)} free",
            f"Models:    {_size(self._bytes['runs'])} in {folder}",
            f"Time:      {bound} {total} for {count} on this machine's {devices}",
            *(f"  {p:13}{_duration(self._seconds[p]):>8}" for p in _PHASES if self._seconds[p] > 0),
        ]
        if self._may_stop_early:
            lines.append("Training ends sooner if trainer.patience runs out.")
        if needed > free:
            lines.append(
                "WARNING: the cache will not fit. Set BRIDGING_CACHE to a folder on a larger disk, "
                "or model.encoder.cache to null, which encodes again in each epoch."
            )
        return "".join(f"{line}\n" for line in lines)

    def first_stage(self, config: Config, folder: Path) -> Path:
        """Count it once, however many runs start from it, and give an archive of its shape."""
        if folder not in self._stand_ins:
            start = _clock()
            run, seconds = self._measure([(config, folder)], (), "pre-training")
            self._seconds["Encoding"] += seconds.pop("Encoding", 0)
            self._seconds["Pre-training"] += sum(seconds.values())
            Path(run.serialization_dir, "config.json").write_text(json.dumps(config), "utf-8")
            torch.save(run.model.state_dict(), Path(run.serialization_dir, "best.th"))
            self._stand_ins[folder] = Path(archival.archive_model(run.serialization_dir))
            self._bytes["cache"] += self._stand_ins[folder].stat().st_size
            self._in_first_stages += _clock() - start
        return self._stand_ins[folder]

    def _measure(
        self,
        planned: Planned,
        scored: Sequence[Document],
        purpose: str = "training",
    ) -> tuple[TrainModel, dict[str, float]]:
        """The first run, built, and the seconds that all will take. Its fold stands for theirs."""
        config, start = planned[0][0], _clock() - self._in_first_stages
        run = _build(config, Path(mkdtemp(dir=self._scratch)), self._device)
        building = _clock() - self._in_first_stages - start
        trainer, encoder = run.trainer, getattr(run.model.network, "encoder", None)
        encoder = encoder if isinstance(encoder, Encoder) else None
        training = _documents_of(getattr(trainer, "data_loader", None))
        dev = _documents_of(getattr(trainer, "_validation_data_loader", None))
        parts = {purpose: training, "validation": dev, "scoring": scored}
        if line := ", ".join(_described(own, name) for name, own in parts.items() if own):
            self._documents[line] = None

        # Any two folds train and validate on all of a corpus between them.
        other = next((c for c, _ in planned if c["dataset_reader"] != config["dataset_reader"]), {})
        cached = [*training, *dev]
        if other and training:
            cached += chain.from_iterable(r.documents(path) for r, path in runs.sources(other))
        cached = list({(d.id, d.text): d for d in cached}.values())
        batches = _batches(trainer, training or scored)
        speed = self._speed(run, encoder, batches, _tokens(cached))

        seconds: dict[str, float] = defaultdict(float)
        if encoder and encoder.settings.cache:
            seconds["Encoding"] = speed.encoding * self._count_states(run, encoder, cached)
            entries = _entries(run, encoder, scored).values()  # Prediction uses no cache.
            seconds["Prediction"] = speed.encoding * sum(pieces for pieces, _ in entries)
        seconds["Prediction"] += speed.scoring * _tokens(scored)
        seconds["Prediction"] *= len(planned)
        # The command that starts a run reads its data and loads its model too.
        seconds["Loading"] = len(planned) * (self._imports + building * (2 if scored else 1))
        epochs = getattr(trainer, "_num_epochs", 1) if training else 0
        # An adaptation first trains a trial, and distributed workers share the batches.
        share = 2 - (config.get("held_out", 0.2) or 1) if config.get("type") == "adaptation" else 1
        workers = len((config.get("distributed") or {}).get("cuda_devices") or [0])
        for _, folder in planned:
            done = len(list(folder.glob("metrics_epoch_*.json"))) if folder else 0
            if (left := epochs - done) > 0:
                each = speed.first_epoch + (left - 1) * speed.later_epoch
                seconds["Training"] += share / workers * each * sum(map(_batch_size, batches))
                seconds["Validation"] += share / workers * left * speed.scoring * _tokens(dev)
        self._may_stop_early |= (config["trainer"].get("patience") or epochs) < epochs - 1
        self._devices.add("CPU" if trainer.cuda_device.type == "cpu" else "GPU")
        return run, seconds

    def _count_states(self, run: TrainModel, encoder: Encoder, documents: list[Document]) -> int:
        """Add the states that are neither cached nor counted, and give their word pieces."""
        shown = Tqdm.tqdm(documents, desc="Looking in the cache", unit=" documents")
        entries = _entries(run, encoder, shown)
        new = [path for path in entries if path not in self._entries and not path.exists()]
        self._entries.update(new)
        self._bytes["cache"] += sum(entries[path][1] for path in new)
        return sum(entries[path][0] for path in new)

    def _speed(
        self, run: TrainModel, encoder: Encoder | None, batches: list[Batch], tokens: int
    ) -> _Speed:
        """`tokens` are those whose parses training keeps, if it needs any."""
        if not (batches := [batch for batch in batches if _batch_size(batch)]):
            return _Speed()
        batches.sort(key=lambda batch: batch["documents"][0].id)  # Whatever the shuffling was.
        samples, rates, seen = _typical(batches), [], dict[str, Document]()
        key = f"{encoder.fingerprint.hex()} {encoder.settings}" if encoder else ""
        parses = set(self._scratch.glob("syntax/*"))
        with _caching_in(self._scratch):
            deadline = _clock() + _SECONDS_OF_STEPS
            # The first step of all also loads and allocates what the others use.
            first = min(batches, key=_batch_size)
            warming = _time_steps(run, encoder, first, once=True)
            for batch in Tqdm.tqdm(samples, desc="Timing steps"):
                rates.append(_time_steps(run, encoder, batch))
                seen |= {d.id: d for d in (*first["documents"], *batch["documents"])}
                if _clock() > deadline:
                    break
        # Parses are small, so those of the sample stand for all.
        parses = set(self._scratch.glob("syntax/*")) - parses
        new = [file for file in parses if not (self._cache / "syntax" / file.name).exists()]
        self._bytes["cache"] += (
            sum(f.stat().st_size for f in new) * tokens // _tokens(seen.values())
        )
        speed = _Speed(*(_mean(own) for own in zip(*map(astuple, rates), strict=True)))
        # The first step, or an earlier system, may have left these states in the scratch folder.
        speed.encoding = speed.encoding or self._encoding.get(key) or warming.encoding
        self._encoding[key] = speed.encoding
        return speed


@contextmanager
def estimating(jobs: int = 1, threads: int | None = None) -> Iterator[Estimate]:
    """Within it nothing is trained for good, and the scratch copies log nothing."""
    logger.info("Reading the data and timing a few steps")
    with ExitStack() as stack:
        estimate = Estimate(Path(stack.enter_context(TemporaryDirectory())), jobs)
        stack.enter_context(runs.first_stages_by(estimate.first_stage))
        stack.callback(torch.cuda.empty_cache)
        stack.callback(gc.collect)
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.WARNING)
        if threads is not None and "OMP_NUM_THREADS" not in os.environ:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        yield estimate


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    usual, os.environ["BRIDGING_CACHE"] = os.environ.get("BRIDGING_CACHE"), str(folder)
    try:
        yield
    finally:
        del os.environ["BRIDGING_CACHE"]
        os.environ.update({} if usual is None else {"BRIDGING_CACHE": usual})


def _build(config: Config, folder: Path, device: int | None) -> TrainModel:
    own = deepcopy({key: value for key, value in config.items() if key not in _NOT_BUILT})
    if own.get("type") == "adaptation":  # It would train its trial.
        own["type"] = "checked"
    if device is not None:
        own["trainer"]["cuda_device"] = device
    return TrainModel.from_params(Params(own), serialization_dir=str(folder), local_rank=0)


def _batches(trainer: Any, documents: Sequence[Document]) -> list[Batch]:
    """Those of an epoch. A model that is fitted at once is timed on a few documents at a time."""
    if isinstance(trainer, GradientDescentTrainer):
        return list(trainer.data_loader)
    count = max(1, len(documents) // _DOCUMENTS_TO_FIT)
    return [{"documents": documents[start::count]} for start in range(count)]


def _typical(batches: list[Batch]) -> list[Batch]:
    """Since a batch is drawn by its size, the mean of their seconds per token is the epoch's."""
    batches = sorted(batches, key=lambda own: _batch_size(own) / len(own["documents"]))
    edges = list(accumulate(map(_batch_size, batches)))
    places = dict.fromkeys(bisect_left(edges, share * edges[-1]) for share in _QUANTILES)
    return [batches[place] for place in places]


def _time_steps(
    run: TrainModel, encoder: Encoder | None, batch: Batch, once: bool = False
) -> _Speed:
    speed, size = _Speed(), _batch_size(batch)
    documents = list(batch["documents"][: 1 if "mentions" in batch else None])
    if encoder and encoder.settings.cache:
        entries = _entries(run, encoder, documents)
        if pieces := sum(own for path, (own, _) in entries.items() if not path.exists()):
            speed.encoding = _timed(partial(_encode, run, encoder, documents)) / pieces
    speed.first_epoch = _timed(partial(_learn, run, batch)) / size
    if not once:
        speed.later_epoch = _timed(partial(_learn, run, batch)) / size
        with torch.no_grad():
            speed.scoring = _timed(partial(run.model.eval(), documents)) / _tokens(documents)
    return speed


def _learn(run: TrainModel, batch: Batch) -> None:
    trainer, annotator = run.trainer, run.model.train().annotator
    if isinstance(trainer, GradientDescentTrainer):
        trainer.optimizer.zero_grad()
        with torch.autocast("cuda", enabled=trainer._use_amp):
            loss = trainer.batch_outputs(batch, for_training=True)["loss"]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(run.model.parameters(), 1.0)
        trainer.optimizer.step()
    elif hasattr(annotator, "fit"):
        # So few documents may have too few statuses to solve for. They have been read by then.
        with annotator.step(cached=True), suppress(ValueError):
            annotator.fit(batch["documents"])


@torch.no_grad()
def _encode(run: TrainModel, encoder: Encoder, documents: list[Document]) -> None:
    with encoder.step(cached=True):
        encoder.encode(list(_texts(run, documents)), run.model.network.device)


def _texts(run: TrainModel, documents: Iterable[Document]) -> Iterator[Sequence[str]]:
    """What the encoder is given. The cascade reads a long document in segments."""
    for document in documents:
        if isinstance(run.model.network, CascadeNetwork):
            own = passages([document], torch.device("cpu"))
            yield from (segment.encoder_input for passage in own for segment in passage.segments)
        else:
            yield document.tokens


def _entries(
    run: TrainModel, encoder: Encoder, documents: Iterable[Document]
) -> dict[Path, tuple[int, int]]:
    device = run.model.network.device
    each = (encoder.cache_entries(tokens, device) for tokens in _texts(run, documents))
    return dict(chain.from_iterable(own.items() for own in each))


def _documents_of(loader: Any) -> list[Document]:
    return [own["documents"].metadata for own in loader.iter_instances()] if loader else []


def _tokens(documents: Iterable[Document]) -> int:
    return sum(len(document.tokens) for document in documents)


def _batch_size(batch: Batch) -> int:
    """Its tokens, or its mentions if it is a batch of those."""
    return len(batch.get("mentions", ())) or _tokens(batch["documents"])


def _mean(rates: Iterable[float]) -> float:
    """Of those that were measured."""
    measured = list(filter(None, rates))
    return sum(measured) / max(1, len(measured))


def _clock() -> float:
    if torch.cuda.is_initialized():
        for device in range(torch.cuda.device_count()):
            if torch.cuda.memory_reserved(device):
                torch.cuda.synchronize(device)
    return time.perf_counter()


def _timed(work: Callable[[], object]) -> float:
    start = _clock()
    work()
    return _clock() - start


def _described(documents: Sequence[Document], purpose: str) -> str:
    return f"{len(documents):,} for {purpose} ({_tokens(documents):,} tokens)"


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
