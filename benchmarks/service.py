"""What `bridging serve` costs beside calls from Python, and its memory over many requests.

    python benchmarks/service.py CORPUS [--threads 1] [--write docs/results.md]

Each request is one sentence of CORPUS. The service is a process of its own on the loopback. It and
the baseline take turns, so that a change in the machine's speed falls on both.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil
import torch
from speed import row
from speed_jobs import seconds, sentences, warm

from bridging_plugin import Resolver
from bridging_plugin.formats import read_documents

CLIENTS = 16
ROUNDS = 10
COMPARED_ROUNDS = (2, 7)


@contextmanager
def service(model: str, threads: int) -> Iterator[tuple[str, psutil.Process]]:
    program = Path(sys.executable).with_name("bridging")
    command = [program, "serve", "--port", "0", "--model", model, "--threads", str(threads)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (ready := re.search(r"http://(\S+)", said)):
                said += process.stderr.readline() or sys.exit(said)
            ThreadPoolExecutor(1).submit(sys.stderr.writelines, process.stderr)
            yield ready[1], psutil.Process(process.pid)
        finally:
            process.terminate()


def ask(connection: HTTPConnection, text: str) -> None:
    connection.request("POST", "/predict", json.dumps({"text": text}).encode())
    answer = json.load(connection.getresponse())
    if answer.get("text") != text:
        raise RuntimeError(f"{text!r} was answered with {answer}")


def crowd(address: str, texts: list[str]) -> None:
    """Each client sends the next text as soon as it has its answer."""
    waiting = iter(texts)

    def client(_: int) -> None:
        with closing(HTTPConnection(address)) as connection:
            for text in waiting:
                ask(connection, text)

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(client, range(CLIENTS)))


def latency(address: str, resolver: Resolver, texts: list[str]) -> str:
    with closing(HTTPConnection(address)) as connection:
        times = [(seconds(ask, connection, text), seconds(resolver, text)) for text in texts]
    ours, baseline = (1000 * median(side) for side in zip(*times, strict=True))
    return row("One sentence, against a call from Python", ours, baseline, "ms")


def load(address: str, server: psutil.Process, resolver: Resolver, texts: list[str]) -> list[str]:
    ours = baseline = 0.0
    megabytes = []
    for number in range(ROUNDS):
        share = texts[number::ROUNDS]
        taken = seconds(crowd, address, share)
        megabytes.append(server.memory_info().rss / 1e6)
        if number in COMPARED_ROUNDS:
            ours += taken
            baseline += seconds(list, resolver.pipe(share))
        print(f"round {number + 1}: {taken:.1f} s, {megabytes[-1]:.0f} MB", file=sys.stderr)
    count = len(texts) // ROUNDS
    speed = f"{CLIENTS} clients, {count * len(COMPARED_ROUNDS):,} sentences, against `pipe`"
    memory = f"Memory after {len(texts):,} requests, against after {2 * count:,}"
    return [
        row(speed, ours, baseline, "s"),
        row(memory, megabytes[-1], megabytes[1], "MB"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--requests", type=int, default=5000)
    parser.add_argument("--write", type=Path, help="replace the marked table in this page")
    arguments = parser.parse_args()
    if not Path(arguments.corpus).exists():
        parser.error(f"there is nothing at {arguments.corpus}: run `make data`")
    os.environ["RAYON_NUM_THREADS"] = str(arguments.threads)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    torch.set_num_threads(arguments.threads)
    texts = list(islice(cycle(sentences(read_documents(arguments.corpus))), arguments.requests))
    resolver = warm(arguments.model)
    rows = [
        "| Measure | Service | Baseline | Ratio |",
        "|---|---|---|---|",
    ]
    with service(arguments.model, arguments.threads) as (address, server):
        rows.append(latency(address, resolver, texts[::25]))
        rows += load(address, server, resolver, texts)
    table = "\n".join([*rows, "", f"Model: `{arguments.model}`. Threads: {arguments.threads}.\n"])
    print(table, end="")
    if page := arguments.write:
        old = page.read_text(encoding="utf-8")
        before, start, rest = old.partition("<!-- service table -->\n")
        after = rest[rest.index("<!-- end of service table -->") :]
        page.write_text(before + start + table + after, encoding="utf-8")


if __name__ == "__main__":
    main()
