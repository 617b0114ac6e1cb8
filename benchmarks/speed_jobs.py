"""The jobs that `speed.py` runs, one to a process. Each prints its figures as JSON.

python benchmarks/speed_jobs.py CORPUS JOB MODEL [WORDS or PRECISION]
"""

import json
import resource
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Any

import torch

from bridging_plugin import Document, Resolver
from bridging_plugin.formats import read_documents
from bridging_plugin.network.archive import read_archive
from bridging_plugin.network.encoder import Encoder
from bridging_plugin.network.hub import load_transformer
from bridging_plugin.network.settings import EncoderSettings
from bridging_plugin.resolver import archive_path

WARM_UP = "Ana bought a boat. The mast was cracked."


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def warm(model: str, precision: str = "float32") -> Resolver:
    resolver = Resolver.load(model, precision=precision)
    resolver(WARM_UP)
    return resolver


def encoder_settings(model: str) -> EncoderSettings:
    return EncoderSettings(**read_archive(archive_path(model)).config["model"]["encoder"])


def sentences(documents: Iterator[Document]) -> Iterator[str]:
    for document in documents:
        for start, end in pairwise(document.sentence_starts):
            yield document.text_of(start, end)


def against_encoder(documents: Iterator[Document], model: str, precision: str) -> dict[str, float]:
    """Six documents, with the two sides taking turns. The bare side keeps single precision."""
    resolver, settings = warm(model, precision), encoder_settings(model)
    tokenizer, encoder = load_transformer(settings.name, max(settings.layers))
    window = settings.left_context + settings.window + settings.right_context

    @torch.no_grad()
    def bare(text: str) -> None:
        pieces = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        for part in torch.tensor(pieces).chunk(-(-len(pieces) // window)):
            ids = [tokenizer.cls_token_id, *part.tolist(), tokenizer.sep_token_id]
            encoder(input_ids=torch.tensor([ids]))

    bare(WARM_UP)
    sample = list(islice(documents, 0, 180, 30))
    ours, theirs = zip(
        *((seconds(resolver, d.text), seconds(bare, d.text)) for d in sample), strict=True
    )
    words = sum(len(document.tokens) for document in sample)
    return {"seconds": sum(ours), "bare_seconds": sum(theirs), "words": words}


def first_document(documents: Iterator[Document], model: str) -> dict[str, float]:
    return {"seconds": seconds(warm(model), next(documents).text)}


def coref(documents: Iterator[Document], model: str) -> dict[str, float]:
    """The sizes of allennlp-models' `coref_spanbert_large` config, on our cut-off encoder.

    Its heads are untrained, which changes neither time nor memory. It is given tokens.
    """
    from allennlp.data import Vocabulary
    from allennlp.modules import FeedForward
    from allennlp.modules.seq2seq_encoders import PassThroughEncoder
    from allennlp_models.coref.models.coref import CoreferenceResolver

    settings = encoder_settings(model)
    top_layer = {"layers": (max(settings.layers),), "left_context": 0, "right_context": 0}
    encoder, document = Encoder(settings.model_copy(update=top_layer)), next(documents)
    encoder.encode([WARM_UP.split()], torch.device("cpu"))

    class Embedder(torch.nn.Module):
        def get_output_dim(self) -> int:
            return encoder.size

        def forward(self, _: object) -> torch.Tensor:
            return encoder.encode([document.tokens], torch.device("cpu"))[0].transpose(0, 1)

    span_size = 3 * encoder.size + 20
    resolver = CoreferenceResolver(
        Vocabulary(),
        Embedder(),
        PassThroughEncoder(encoder.size),
        FeedForward(span_size, 2, 1500, torch.nn.ReLU()),
        FeedForward(3 * span_size + 20, 2, 1500, torch.nn.ReLU()),
        feature_size=20,
        max_span_width=30,
        spans_per_word=0.4,
        max_antecedents=50,
        coarse_to_fine=True,
        inference_order=2,
    ).eval()
    spans = [
        (start, last)
        for first, end in pairwise(document.sentence_starts)
        for start in range(first, end)
        for last in range(start, min(start + 30, end))
    ]
    text = {"tokens": {"tokens": torch.ones(1, len(document.tokens), dtype=torch.long)}}
    with torch.no_grad():
        return {"seconds": seconds(resolver, text, torch.tensor([spans]))}


def short_texts(documents: Iterator[Document], model: str) -> dict[str, float]:
    resolver, texts = warm(model), list(islice(sentences(documents), 0, 10_000, 10))
    apart = seconds(list, resolver.pipe(texts))
    return {"seconds": apart, "joined_seconds": seconds(resolver, " ".join(texts))}


def long_document(documents: Iterator[Document], model: str, length: str) -> dict[str, float]:
    """Sentences at even steps through the first 100,000 words, so all lengths get one mix."""
    words, kept = 0, []
    for number, sentence in enumerate(sentences(documents)):
        if number % (100_000 // int(length)) == 0 and words < int(length):
            kept.append(sentence)
            words += len(sentence.split())
    return {"seconds": seconds(warm(model), " ".join(kept))}


if __name__ == "__main__":
    corpus, name, *arguments = sys.argv[1:]
    jobs = (against_encoder, first_document, coref, short_texts, long_document)
    figures = {job.__name__: job for job in jobs}[name](read_documents(corpus), *arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(json.dumps(figures | {"gigabytes": peak}))
