import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from bridging_plugin import Document, Resolver
from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from tests.conftest import ROOT

RELEASE = ROOT / "tests/release/v1"
MAIN = "import sys; from bridging_plugin.cli.main import main; sys.exit(main())"


def links(document):
    return [
        (link.anaphor.extent, link.antecedent_extent, [m.extent for m, _ in link.alternatives])
        for link in document.bridging
    ]


def test_concurrent_clients_get_what_python_gives_and_ctrl_c_stops_it_quietly(fixtures):
    model = RELEASE / "cascade.tar.gz"
    options = {
        "encoder": RELEASE.parent / "encoder",
        "threshold": 0,
        "alternatives": 2,
        "device": "cpu",
    }
    command = [sys.executable, "-c", MAIN, "serve", "--port=0", f"--model={model}", "--threads=1"]
    command += [f"--{name}={value}" for name, value in options.items()]
    command += ["--allow-host=https://Links.example/"]
    texts = [document.text for document in read_documents(fixtures / "gumbridge/dev")] * 3 + [""]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=ROOT) as server:
        try:
            expected = list(map(Resolver.load(model, **options), texts))
            said = server.stderr.readline()
            ready = re.match(r"bridging: serving cascade.tar.gz at (http://127.0.0.1:\d+) ", said)
            assert ready, said
            client = httpx.Client(base_url=ready[1], trust_env=False, timeout=60)
            with client, ThreadPoolExecutor(8) as clients:
                answers = clients.map(lambda t: client.post("/predict", json={"text": t}), texts)
                found = [Document.from_json(answer.content) for answer in answers]
                foreign = client.get("/health", headers={"host": "evil.example"})
                named = client.get("/health", headers={"host": "links.example"})
                assert (foreign.status_code, named.status_code) == (403, 200)
            server.send_signal(signal.SIGINT)
            assert (server.wait(60), server.stderr.read()) == (-signal.SIGINT, "")
        finally:
            server.kill()
    assert list(map(links, found)) == list(map(links, expected))
    ours, theirs = ([k.score for d in side for k in d.bridging] for side in (found, expected))
    assert ours and ours == pytest.approx(theirs, abs=1e-4)


def test_a_port_that_cannot_be_had_is_named_before_the_model_is_opened(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port, cause in [(taken.getsockname()[1], "in use"), (70000, "0-65535")]:
            assert main(["serve", f"--port={port}", "--model=absent.tar.gz"]) == 1
            (line,) = capsys.readouterr().err.splitlines()
            assert f"port {port} (" in line and cause in line


def test_without_the_extra_the_modules_import_and_the_command_says_what_to_install():
    hide = "import sys; sys.modules.update(fastapi=None, starlette=None, uvicorn=None); "
    arguments = ["serve", "--port=0", "--include-package=bridging_plugin.integrations.service"]
    command = [sys.executable, "-c", hide + MAIN, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=120)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "pip install 'fastapi" in line
