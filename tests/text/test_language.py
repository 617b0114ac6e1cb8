"""A model reads its own language, and says why it passes over another."""

import io
import json

import pytest

from bridging_plugin import Document, Resolver
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import write_documents
from bridging_plugin.network.archive import read_archive
from bridging_plugin.network.migrations import migrate_config
from bridging_plugin.text.language import languages_of, other_language
from bridging_plugin.text.tokenizer import tokenize
from tests.tiny import cascade_config

BOAT = "Ana bought a boat. The mast was cracked."
FOREIGN = {
    "es": "Ana compró un barco. El mástil estaba roto.",
    "de": "Der Deckel ist kaputt und der Griff wird heiß.",
    "fr": "Nous avons visité une église. Les fenêtres étaient cassées.",
    "it": "Abbiamo comprato una barca. L'albero era rotto.",
    "pt": "Comprámos um barco. O mastro estava partido e não havia velas.",
    "nl": "We hebben een boot gekocht. De mast was gebroken.",
    "pl": "Kupiliśmy łódź. Maszt był złamany.",
    "ru": "Анна купила лодку. Мачта была сломана.",
    "zh": "安娜买了一艘船。桅杆裂开了。",
}
ENGLISH = [
    "",
    "1 2",
    "Buenos Aires",
    "Great screen, poor battery life, fast delivery.",
    "Nice hotel. Pool dirty, staff rude.",
    "Bought a sofa. One leg arrived broken.",
    "LID BROKE AFTER TWO DAYS. HANDLE GETS HOT.",
    "flour, sugar, butter, eggs, vanilla, cocoa",
    "Juan Carlos García, María José Fernández, Ana de la Cruz, Pedro Sánchez",
    "Wolfgang Schäuble met Jürgen Müller in München.",
    "Ordered tacos al pastor, carne asada and horchata.",
    "Pasta al dente, tiramisu divine, espresso bitter.",
    "def main(argv): return sum(int(x) for x in argv[1:])",
    "sudo apt-get install libssl-dev; cd /usr/src; ls -la",
    "SELECT user_id, max(ts) FROM db.logs GROUP BY user_id;",
    f"{FOREIGN['es']} {BOAT}",
]


@pytest.mark.parametrize("text", ENGLISH)
def test_nothing_that_may_be_english_is_passed_over(text):
    assert other_language(tokenize(text), "en") is None


@pytest.mark.parametrize(("code", "text"), FOREIGN.items())
def test_another_language_is_told_from_english_and_is_its_own_models(code, text):
    assert other_language(tokenize(text), "en") is not None
    assert other_language(tokenize(text), code) is None


def test_no_english_web_text_is_passed_over_and_hardly_a_sentence(corpora):
    lines = (corpora / "ewt/texts.jsonl").read_text(encoding="utf-8").splitlines()[::10]
    texts = [tokenize(json.loads(line)["text"]) for line in lines]
    sentences = [Document("s", [sentence]) for text in texts for sentence in text.sentences]
    assert not any(other_language(text, "en") for text in texts)
    assert sum(bool(other_language(own, "en")) for own in sentences) <= len(sentences) / 1000


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([FOREIGN["de"], "Ja."], {"de"}),
        ([BOAT] * 9 + [FOREIGN["de"]], {"en", "de"}),
        ([BOAT] * 200 + [FOREIGN["de"]], {"en"}),
        (["a b", "Rain."], set()),
    ],
)
def test_the_languages_of_training_data(texts, expected):
    assert languages_of(map(tokenize, texts)) == expected


@pytest.mark.parametrize(
    ("reader", "version", "language"),
    [("gumbridge", 1, "en"), ("gumbridge", 2, "en"), ("bridging_documents", 2, None)],
)
def test_an_old_archive_is_english_if_its_corpus_is(reader, version, language):
    config = {"dataset_reader": {"type": reader}, "model": {"format_version": version}}
    assert migrate_config(config)["model"].get("language") == language


@pytest.fixture
def trained(train, tiny_encoder, tmp_path):
    def run(text, **settings):
        record = {"text": text, "mentions": [{"start": 0, "end": 2}], "bridging": []}
        (data := tmp_path / "data.jsonl").write_text(json.dumps(record))
        config = cascade_config(tiny_encoder, data, epochs=1)
        config["model"] |= {"mention_detector": {"threshold": 0}} | settings
        return train(config, tmp_path / "run")

    return run


def test_a_model_trained_on_german_reads_german_alone(trained):
    archive = trained(FOREIGN["de"])
    assert read_archive(archive).config["model"]["language"] == "de"
    with pytest.warns(BridgingWarning, match="not annotated: .*'es'.* only 'de'") as caught:
        spanish, german, *_ = Resolver.load(archive).pipe([FOREIGN["es"], FOREIGN["de"], BOAT])
    assert len(caught) == 1
    assert german.mentions and german.not_annotated is None
    assert (spanish.mentions, spanish.bridging) == ([], [])
    write_documents([spanish], listing := io.StringIO(), "text")
    assert listing.getvalue().endswith(f": not annotated, because {spanish.not_annotated}\n")
    assert Resolver.load(archive, language="any")(spanish).mentions
    assert Resolver.load(archive)(FOREIGN["de"], context=FOREIGN["es"] * 9).mentions


def test_a_configs_language_wins(trained):
    assert Resolver.load(trained(FOREIGN["de"], language="any"))(FOREIGN["es"]).mentions
