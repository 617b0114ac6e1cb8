"""Loading a pretrained transformer by name, and telling whether it is the expected one."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import torch
from httpx import HTTPError
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.utils import enable_progress_bars
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging as transformers_logging

from bridging_plugin.core.files import cache_folder, write_whole
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.settings import LowerCase

# An archive holds no path, so it names an encoder that came from a folder as `folder:NAME`.
FOLDER_PREFIX = "folder:"

# The settings that ModernBERT and Longformer give layer by layer.
_PER_LAYER = ("layer_types", "attention_window")

NAME_THE_FOLDER = (
    "name the folder with `--encoder` (in Python, `encoder=`; for AllenNLP, override the "
    "model's encoder name)"
)


def load_transformer(
    name: str, depth: int | None = None, revision: str | None = None, lower_case: LowerCase = None
) -> tuple[Any, Any]:
    """The tokenizer and the model, cut off above layer `depth`. Downloads only what is missing.

    Where the commit `revision` cannot be had, as from some mirrors, the main branch is tried. The
    caller's fingerprint then decides whether that is the same encoder.
    """
    source = _locate(name)
    for commit, offline in product(dict.fromkeys([revision, None]), (True, False)):
        try:
            with _quiet():
                return _load(source, depth, lower_case, revision=commit, local_files_only=offline)
        except BridgingError:
            raise
        except Exception as error:  # transformers, the hub and their client each have their own
            last = error
    cause = (str(last).strip().splitlines() or [type(last).__name__])[0]
    if Path(source).is_dir():
        remedy = f"Get a whole copy with `hf download NAME --local-dir DIR`, and {NAME_THE_FOLDER}"
    elif isinstance(last, OSError | HTTPError):
        remedy = (
            f"Check the name and the network, or run `hf download {source} --local-dir DIR` "
            f"elsewhere and {NAME_THE_FOLDER}"
        )
    else:
        remedy = "Choose an encoder that is built like BERT, RoBERTa or ModernBERT"
    raise BridgingError(f"cannot load the encoder {source!r} ({cause}). {remedy}") from last


def cached_commit(name: str) -> str | None:
    """The commit of the copy that a hub name loads here, which the cache has as a folder's name."""
    if name.startswith(FOLDER_PREFIX):
        return None
    file = try_to_load_from_cache(name, "config.json")
    return Path(file).parent.name if isinstance(file, str) else None


def _locate(name: str) -> str:
    """`name` itself, or for a folder's alias, its path."""
    if not name.startswith(FOLDER_PREFIX):
        return name
    note = cache_folder("encoders") / Path(name.removeprefix(FOLDER_PREFIX)).name
    if not note.is_file():
        raise BridgingError(
            f"this model was trained on an encoder in a local folder ({name}). "
            f"Copy it here and {NAME_THE_FOLDER}"
        )
    return note.read_text(encoding="utf-8")


def portable_name(name: str) -> str:
    """A name for the archive: a hub name as it is, or an alias that this machine remembers."""
    if not Path(name).is_dir():
        return name
    folder = Path(name).resolve()
    alias = f"{folder.name}-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
    write_whole(cache_folder("encoders") / alias, str(folder).encode())
    return FOLDER_PREFIX + alias


def fingerprint(tokenizer: Any, model: torch.nn.Module) -> bytes:
    """A hash of the vocabulary and of a sample of each weight matrix.

    It ignores the parameters' names and order, which change between versions of transformers,
    and the pooler, which we never use and many checkpoints lack.
    """
    digests = [hashlib.sha256(json.dumps(sorted(tokenizer.get_vocab().items())).encode()).digest()]
    for name, parameter in model.named_parameters():
        if "pooler" not in name:
            values = parameter.detach().flatten()
            sample = values[:: len(values) // 1024 + 1].cpu().numpy().astype("<f4")
            digests.append(hashlib.sha256(sample.tobytes()).digest())
    return hashlib.sha256(b"".join(sorted(digests))).digest()


def _load(source: str, depth: int | None, lower_case: LowerCase, **where: Any) -> tuple[Any, Any]:
    # An archive names its own encoder, so it must not be able to bring code with it.
    options = where | {"trust_remote_code": False}
    config = AutoConfig.from_pretrained(source, **options)
    casing = {"do_lower_case": lower_case} if isinstance(lower_case, bool) else {}
    tokenizer = AutoTokenizer.from_pretrained(source, **casing, **options)
    if (
        lower_case is None
        and _loses_its_capitals(tokenizer)
        and "do_lower_case" not in get_tokenizer_config(source, **where)
    ):
        tokenizer = AutoTokenizer.from_pretrained(source, do_lower_case=False, **options)
    # Without its files, transformers makes a tokenizer of the special tokens alone.
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder):
        raise OSError("its tokenizer's vocabulary is missing")
    if depth is not None and depth < (layers := config.num_hidden_layers):
        config.num_hidden_layers = depth
        for key in _PER_LAYER:
            if isinstance(values := getattr(config, key, None), list) and len(values) == layers:
                setattr(config, key, values[:depth])
    # The pooler may be drawn at random; leave the caller's generator alone.
    with torch.random.fork_rng(devices=[]):
        model, report = AutoModel.from_pretrained(
            source,
            config=config,
            dtype=torch.float32,
            output_loading_info=True,
            adapter_kwargs=dict(where),  # Or, with peft installed, it asks the hub every time.
            **options,
        )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise BridgingError(
            f"the checkpoint of the encoder {source!r} lacks {len(missing)} of its weights, such "
            f"as {missing[0]}: was it saved from another kind of model, or under a prefix?"
        )
    return tokenizer, model


def _loses_its_capitals(tokenizer: Any) -> bool:
    """Without a `tokenizer_config.json`, BERT's tokenizer takes any vocabulary to be uncased."""
    return tokenizer.tokenize("A") == tokenizer.tokenize("a") and "A" in tokenizer.get_vocab()


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide transformers' bar, and its report on the layers that we leave out. Downloads show."""
    verbosity = transformers_logging.get_verbosity()
    shows_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    if shows_bars:
        transformers_logging.disable_progress_bar()  # This hides the hub's bars too.
        enable_progress_bars()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if shows_bars:
            transformers_logging.enable_progress_bar()
