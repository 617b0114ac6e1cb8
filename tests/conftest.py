import json
import logging
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bridging_plugin.corpora import VARIABLES

ROOT = Path(__file__).parent.parent
OUR_VARIABLES = re.compile("|".join([r"BRIDGING_\w+", *VARIABLES]))

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def skip_without_encoder(archive):
    """For an encoder that is too large to download for a test."""
    from huggingface_hub import scan_cache_dir
    from huggingface_hub.errors import CacheNotFound

    from bridging_plugin.network.archive import read_archive

    encoder = read_archive(archive).config["model"]["encoder"]["name"]
    with suppress(CacheNotFound):
        if any(own.repo_id == encoder and own.size_on_disk > 1e8 for own in scan_cache_dir().repos):
            return
    pytest.skip(f"{encoder} has not been downloaded")


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "fixtures"


@pytest.fixture(scope="session")
def corpora():
    """`corpora / name` is a real corpus. A test skips if the one that it asks for is absent."""

    class Corpora:
        def __truediv__(self, name):
            for folder in (ROOT / "data", ROOT.parent / "shared/data"):
                if (folder / name).exists():
                    return folder / name
            pytest.skip(f"there is no data/{name}; `make data` fetches the open corpora")

    return Corpora()


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees the developer's corpora or cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if OUR_VARIABLES.fullmatch(name)]:
            patch.delenv(name)
        patch.setenv("BRIDGING_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.tiny import save_encoder

    return save_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture(scope="session")
def allennlp():
    """Runs an `allennlp` command in this process, which saves ten seconds of imports."""
    from allennlp import commands

    commands.import_plugins()  # Once is enough, and each call takes a second.

    def run(*arguments):
        root, hook = logging.getLogger(), sys.excepthook
        handlers, level = root.handlers[:], root.level
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", ["allennlp", *map(str, arguments)])
            patch.setattr(commands, "import_plugins", lambda: None)
            patch.chdir(ROOT)
            try:
                commands.main("allennlp")
            finally:  # Training takes over the root logger.
                root.handlers[:], sys.excepthook = handlers, hook
                root.setLevel(level)
                echo = logging.getLogger("allennlp.common.params")  # Some commands silence it.
                echo.disabled = False
                echo.setLevel(logging.NOTSET)

    return run


@pytest.fixture(scope="session")
def train(allennlp):
    """Runs `allennlp train` on a config, and returns the archive."""

    def run(config, folder, *options):
        file = folder.with_name(f"{folder.name}.json")
        file.write_text(json.dumps(config))
        allennlp("train", file, "-s", folder, "--include-package", "bridging_plugin", *options)
        return folder / "model.tar.gz"

    return run


@pytest.fixture(scope="session")
def tiny_archive(tiny_encoder, tmp_path_factory):
    """A model that has learned the two invented documents in `fixtures/gumbridge/dev` by heart."""
    from tests.tiny import save_learned

    return save_learned("constrained_mtl", tiny_encoder, tmp_path_factory.mktemp("tiny"))
