"""Time and memory of prediction, each beside its baseline, in one run. `make benchmark` runs it.

    python benchmarks/speed.py CORPUS [--threads 1] [--write docs/results.md]

CORPUS gives the text, and needs 100,000 words. Every job runs in a process of its own, so that its
peak memory is its own. Times are wall-clock and leave loading out, except for start-up.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import torch

from bridging_plugin.network.archive import read_archive
from bridging_plugin.network.encoder import has_bfloat16
from bridging_plugin.resolver import archive_path

JOBS = Path(__file__).with_name("speed_jobs.py")
LOAD_ENCODER = """
import sys, torch, transformers
name, options = sys.argv[1], {"local_files_only": True}
transformers.AutoTokenizer.from_pretrained(name, **options)
transformers.AutoModel.from_pretrained(name, num_hidden_layers=int(sys.argv[2]), **options)
"""


def output_of(*command: object) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout


def job(corpus: str, *arguments: object) -> dict[str, float]:
    print("running", *arguments, file=sys.stderr, flush=True)
    return json.loads(output_of(sys.executable, JOBS, corpus, *arguments))


def start_up(model: str) -> tuple[float, float]:
    """Medians of three runs in turn: a sentence through `bridging predict`, and the bare load."""
    encoder = read_archive(archive_path(model)).config["model"]["encoder"]
    program = Path(sys.executable).with_name("bridging")
    commands = (
        (program, "predict", "--model", model, "--text", "Ana bought a boat. The mast broke."),
        (sys.executable, "-c", LOAD_ENCODER, encoder["name"], max(encoder["layers"])),
    )
    seconds: tuple[list[float], list[float]] = ([], [])
    for _ in range(3):
        for command, times in zip(commands, seconds, strict=True):
            start = time.perf_counter()
            output_of(*command)
            times.append(time.perf_counter() - start)
    return median(seconds[0]), median(seconds[1])


def row(measure: str, ours: float, baseline: float, unit: str) -> str:
    return f"| {measure} | {ours:.1f} {unit} | {baseline:.1f} {unit} | {ours / baseline:.2f} |"


def table(corpus: str) -> list[str]:
    rows = ["| Measure | Ours | Baseline | Ratio |", "|---|---|---|---|"]
    own = {model: job(corpus, "against_encoder", model, "float32") for model in ("best", "fast")}
    for model in own:
        times = own[model]["seconds"], own[model]["bare_seconds"]
        rows.append(row(f"`{model}`, against a bare pass of its encoder", *times, "s"))
    if halves := has_bfloat16(torch.device("cpu")):
        for model in own:
            half = job(corpus, "against_encoder", model, "bfloat16")
            name = f"`{model}` in bfloat16, against a bare pass in single precision"
            rows.append(row(name, half["seconds"], half["bare_seconds"], "s"))
    times = own["fast"]["seconds"], own["best"]["seconds"]
    rows.append(row("`fast`, against `best`", *times, "s"))
    for model in own:
        ours, coref = job(corpus, "first_document", model), job(corpus, "coref", model)
        name = f"`{model}`, against allennlp-models' `coref`"
        rows.append(row(f"{name}: time", ours["seconds"], coref["seconds"], "s"))
        rows.append(row(f"{name}: memory", ours["gigabytes"], coref["gigabytes"], "GB"))
    short = job(corpus, "short_texts", "fast")
    name = "`fast`, 1,000 one-sentence texts against one document"
    rows.append(row(name, short["seconds"], short["joined_seconds"], "s"))
    long, tenth = (job(corpus, "long_document", "fast", words) for words in (100_000, 10_000))
    name = "`fast`, 100,000 words"
    rows.append(row(f"{name} against 10,000", long["seconds"], tenth["seconds"], "s"))
    rows.append(row(f"{name}: memory, against 3 GB", long["gigabytes"], 3, "GB"))
    for model in own:
        name = f"`{model}`, start to first result, against loading the encoder"
        rows.append(row(name, *start_up(model), "s"))
    speeds = (f"`{model}` {own[model]['words'] / own[model]['seconds']:,.0f}" for model in own)
    threads = os.environ["OMP_NUM_THREADS"]
    lacking = [] if halves else ["This processor has no bfloat16, so those two rows are left out."]
    return [*rows, "", f"Threads: {threads}. Words a second: {', '.join(speeds)}.", *lacking]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--write", type=Path, help="replace the marked table in this page")
    arguments = parser.parse_args()
    if not Path(arguments.corpus).exists():
        parser.error(f"there is nothing at {arguments.corpus}: run `make data`")
    os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = arguments.threads
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    text = "\n".join(table(arguments.corpus))
    print(text)
    if page := arguments.write:
        marked = r"(?s)(?<=<!-- table -->\n).*(?=<!-- end of table -->)"
        old = page.read_text(encoding="utf-8")
        page.write_text(re.sub(marked, lambda _: f"{text}\n", old), encoding="utf-8")


if __name__ == "__main__":
    main()
