"""Rebuilds the word lists and counts of the rule-based resolver. See docs/rules.md.

Needs NLTK and spaCy's en_core_web_sm. WordNet's synsets are named as NLTK names them.
"""

import argparse
import io
import math
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader

from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import read_documents
from bridging_plugin.systems.rules.discourse import COMPOUND, POSSESSOR, modifications
from bridging_plugin.systems.rules.lexicon import regular_singular
from bridging_plugin.systems.rules.parser import DEFAULT_PARSER, parse
from bridging_plugin.systems.rules.phrases import read_tokens

Table = Mapping[str, Iterable[object]]

DATA = Path(__file__).parent.parent / "bridging_plugin/systems/rules/data"

FEWEST_USES = 20
PREPOSITIONS_PER_NOUN = 3
ROLE_COUNT = 100
# A noun is taken in its most frequent senses only.
SENSES = 2

BUILDINGS = "building.n.01 house.n.01 room.n.01 dwelling.n.01 structure.n.01"
BUILDING_PARTS = "room.n.01 entrance.n.01 stairway.n.01 porch.n.01 floor.n.02"
RELATIVES = "relative.n.01 friend.n.01 associate.n.01 lover.n.01"
TITLES = "head_of_state.n.01 official.n.01 politician.n.01 ruler.n.01"
ROLES = """professional.n.01 leader.n.01 worker.n.01 expert.n.01 businessperson.n.01
    spokesperson.n.01"""
PLACES = {
    "country": "country.n.02 state.n.04",
    "state": "state.n.01",
    "city": "municipality.n.01 national_capital.n.01 state_capital.n.01",
}

# Model-labelled corrections. WordNet admits the pruned words, but they mostly mean something
# else. The added ones lie outside the synsets above, or are too rare in the counted text.
PRUNED = {
    "building_parts": """bar base boot box buttery cab cabin caboose cockpit compartment
        cornerstone court disco gateway ginmill groundwork heating john ladder library locker
        rathole saloon snug speakeasy stall steps surgery tollhouse""",
    "relatives": """adjunct affiliate antecedent attendant attendee babe bastard chosen
        commissioner committeeman councillor darling date dear dearest director enthusiast favorite
        favourite fellow foundling honey horseman housewife intimate joiner maniac marchioness
        masker masquerader matron member participant pet pledge pop repository roomy sharer trustee
        worshipper""",
    "political_titles": """alcalde appointee assessor basileus beadle caretaker deacon diplomat
        hangover judge jurist lord mace magistrate master officer ordinary politician prosecutor
        provincial recorder selectman tyrant whip""",
    "roles": """academic aggressor auxiliary bachelor canon celebrant communist computer countess
        cowboy fence general gentleman god gunman hand help hero hunter ideal knight major man
        marksman mistress mover ordinary peasant peer private puncher quack queen rat redcoat
        resident sensation slave star styler sweep talent veteran whip""",
}
ADDED = {
    "building_parts": "balcony chimney corridor facade garage hallway",
    "relatives": "neighbor neighbour widow widower",
    "political_titles": "chancellor minister premier queen",
    "roles": "chairwoman director founder shareholder spokesman spokeswoman treasurer",
}
# Nearly every person, thing or quality is a part or member of one of these.
VAGUE_WHOLES = "people.n.01 world.n.08 whole.n.02 unit.n.05 space.n.01 personality.n.01"


class WordNet(WordNetCorpusReader):
    """NLTK's reader, without its need for `lexnames` and `index.sense`, which Debian omits."""

    def __init__(self, folder: Path) -> None:
        nltk.data.path.append(str(folder.resolve()))
        with warnings.catch_warnings(action="ignore"):  # That no other language is loaded.
            super().__init__(str(folder.resolve()), None)

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} unused 0\n" for number in range(45)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        return None

    def senses(self, noun: str) -> list[Synset]:
        """The most frequent senses of a common noun."""
        return [lemma.synset() for lemma in self.lemmas(noun, "n") if lemma.name() == noun][:SENSES]

    def below(self, names: str) -> set[Synset]:
        """The named synsets and their hyponyms."""
        roots = set(map(self.synset, names.split()))
        return roots.union(*(root.closure(Synset.hyponyms) for root in roots))

    def nouns_for(self, synsets: set[Synset]) -> set[str]:
        """The one-word common nouns of which one of the synsets is a frequent sense."""
        nouns = {noun for synset in synsets for noun in synset.lemma_names() if is_word(noun)}
        return {noun for noun in nouns if synsets.intersection(self.senses(noun))}


@dataclass
class Usage:
    """What is counted in the open text, by lemma."""

    uses: Counter[str] = field(default_factory=Counter)
    with_argument: Counter[str] = field(default_factory=Counter)
    with_organisation: Counter[str] = field(default_factory=Counter)
    paths: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """Noun, preposition, and the preposition's object."""

    def add(self, document: Document) -> None:
        tokens = read_tokens(document)
        with_argument = set()
        for index, link, modifier_index in modifications(document, tokens):
            noun, modifier = tokens[index], tokens[modifier_index]
            if modifier.name == "ORG":
                self.with_organisation[noun.lemma] += 1
            if noun.is_common_noun and link in (COMPOUND, POSSESSOR, "of"):
                with_argument.add(index)
            if noun.is_common_noun and modifier.is_noun and link not in (COMPOUND, POSSESSOR):
                self.paths[noun.lemma, link, modifier.concept] += 1
        self.uses.update(token.lemma for token in tokens if token.is_common_noun)
        self.with_argument.update(tokens[index].lemma for index in with_argument)


def is_word(text: str) -> bool:
    return re.fullmatch(r"[a-z]{2,}", text) is not None


def open_text(folders: list[Path], held_out: list[Path]) -> Iterator[Document]:
    """The documents of `folders`, but for those named like a file in a `held_out` folder."""
    names = {path.name.partition(".")[0] for folder in held_out for path in folder.iterdir()}
    for folder in folders:
        for document in read_documents(folder):
            if document.id in names:
                print(f"left out {document.id}, which is held out")
            else:
                yield document


def root_log_likelihood(both: int, first: int, second: int, total: int) -> float:
    """Dunning's signed association of two events, from their joint and separate counts."""
    cells = [
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    ]
    half = sum(
        seen * math.log(seen * total / (row * column)) for seen, row, column in cells if seen
    )
    return math.copysign(math.sqrt(max(0.0, 2 * half)), both * total - first * second)


def associations(pairs: Counter[tuple[str, str]]) -> dict[tuple[str, str], float]:
    firsts, seconds = Counter[str](), Counter[str]()
    for (first, second), count in pairs.items():
        firsts[first] += count
        seconds[second] += count
    total = pairs.total()
    return {
        (first, second): root_log_likelihood(count, firsts[first], seconds[second], total)
        for (first, second), count in pairs.items()
    }


def connectivity(paths: Counter[tuple[str, str, str]]) -> dict[tuple[str, str], float]:
    """The score of each pair of nouns joined by one of the first's favourite prepositions."""
    with_preposition = Counter[tuple[str, str]]()
    for (noun, preposition, _), count in paths.items():
        with_preposition[noun, preposition] += count
    scores = associations(with_preposition)
    ranked = defaultdict(list)
    # In so little text, one use of a rare preposition would outscore a dozen of "of".
    for noun, preposition in sorted(scores, key=lambda p: (with_preposition[p] < 2, -scores[p], p)):
        ranked[noun].append(preposition)

    pairs = Counter[tuple[str, str]]()
    for (noun, preposition, other), count in paths.items():
        if preposition in ranked[noun][:PREPOSITIONS_PER_NOUN]:
            pairs[noun, other] += count
    return {pair: score for pair, score in associations(pairs).items() if score >= 0}


def tagged_frequencies(wordnet: WordNet) -> Counter[str]:
    """How often each noun occurs in the texts that WordNet's senses were ranked on."""
    frequencies = Counter[str]()
    with wordnet.open("cntlist.rev") as lines:
        for key, _, count in map(str.split, lines):
            word, _, sense = key.partition("%")
            if sense.startswith("1:"):
                frequencies[word] += int(count)
    return frequencies


def plurals(wordnet: WordNet, frequencies: Counter[str]) -> Table:
    """The plurals whose most frequent singular is not what `regular_singular` gives."""
    singulars = defaultdict(set)
    for noun in filter(is_word, wordnet.all_lemma_names("n")):
        if not re.search(r"(s|x|z|[cs]h|[^aeiou]y)$", noun):
            singulars[noun + "s"].add(noun)
        elif frequencies[noun]:
            singulars[re.sub("y$", "i", noun) + "es"].add(noun)
        if noun.endswith("ies"):  # "series", "species"
            singulars[noun].add(noun)
        if noun.endswith("man") and noun != "human":
            singulars[noun[:-2] + "en"].add(noun)
    with wordnet.open("noun.exc") as lines:
        for plural, *nouns in map(str.split, lines):
            singulars[plural].update(nouns)
    best = {
        plural: max(sorted(nouns), key=lambda n: (frequencies[n], n == regular_singular(plural)))
        for plural, nouns in singulars.items()
    }
    return {p: [noun] for p, noun in best.items() if is_word(p) and noun != regular_singular(p)}


def word_lists(wordnet: WordNet, usage: Usage, frequencies: Counter[str]) -> dict[str, Table]:
    def chosen(name: str, synsets: set[Synset]) -> set[str]:
        nouns = wordnet.nouns_for(synsets) - set(PRUNED[name].split())
        return {noun for noun in nouns if frequencies[noun] or usage.uses[noun]}

    parts = {part for name in BUILDINGS.split() for part in wordnet.synset(name).part_meronyms()}
    relatives = chosen("relatives", wordnet.below(RELATIVES))
    roles = sorted(
        chosen("roles", wordnet.below(ROLES)) - relatives,
        key=lambda noun: (-usage.with_organisation[noun], -frequencies[noun], noun),
    )
    lists = {
        "building_parts": chosen("building_parts", parts | wordnet.below(BUILDING_PARTS)),
        "relatives": relatives,
        "political_titles": chosen("political_titles", wordnet.below(TITLES)),
        "roles": roles[:ROLE_COUNT],
    }
    return {name: dict.fromkeys([*lists[name], *ADDED[name].split()], ()) for name in lists}


def places(wordnet: WordNet) -> dict[str, Table]:
    def names(synsets: Iterable[Synset]) -> set[str]:
        return {name.lower().replace("_", " ") for s in synsets for name in s.lemma_names()}

    kinds, countries = defaultdict(set), set()
    wholes: dict[str, set[str]] = defaultdict(set)
    for kind, roots in PLACES.items():
        for place in {p for s in wordnet.below(roots) for p in s.instance_hyponyms()}:
            if kind == "country":
                countries.add(place)
            for name in names([place]):
                kinds[name].add(kind)
                wholes[name] |= names(place.part_holonyms())
    nationalities = {
        lemma.name().lower(): ()
        for synset in wordnet.all_synsets("a")
        for lemma in synset.lemmas()
        if is_word(lemma.name().lower())
        and lemma.name().istitle()
        and any(noun.synset() in countries for noun in lemma.pertainyms())
    }
    return {
        "place_kinds": {name: sorted(found) for name, found in kinds.items()},
        "place_wholes": {name: sorted(found) for name, found in wholes.items() if found},
        "nationalities": nationalities,
    }


def relations(wordnet: WordNet, nouns: set[str]) -> dict[str, Table]:
    """`wholes` gives the synsets that a noun is part of, and `kinds` those that it falls under."""
    parts = {part for n in nouns for sense in wordnet.senses(n) for part in sense.part_meronyms()}
    nouns = nouns | wordnet.nouns_for(parts)
    synonyms, kinds = {}, {}
    wholes: dict[str, set[Synset]] = {}
    for noun in nouns:
        senses = set(wordnet.senses(noun))
        synonyms[noun] = (wordnet.nouns_for(senses) & nouns) - {noun}
        kinds[noun] = senses.union(*(sense.closure(Synset.hypernyms) for sense in senses))
        wholes[noun] = {w for s in kinds[noun] for w in s.part_holonyms() + s.member_holonyms()}
    useful = set().union(*wholes.values()) & set().union(*kinds.values())
    useful -= set(map(wordnet.synset, VAGUE_WHOLES.split()))

    def named(table: dict[str, set[Synset]]) -> Table:
        return {n: sorted(s.name() for s in ss & useful) for n, ss in table.items() if ss & useful}

    return {
        "synonyms": {noun: sorted(others) for noun, others in synonyms.items() if others},
        "wholes": named(wholes),
        "kinds": named(kinds),
    }


def counted_tables(usage: Usage, building_parts: Iterable[str]) -> dict[str, Table]:
    arguments = {
        noun: (usage.with_argument[noun], uses)
        for noun, uses in usage.uses.items()
        if uses >= FEWEST_USES and is_word(noun)
    }
    anaphors = {*arguments, *building_parts}
    return {
        "arguments": arguments,
        "connectivity": {
            f"{noun} {other}": [f"{score:.2f}"]
            for (noun, other), score in connectivity(usage.paths).items()
            if noun in anaphors and noun != other and re.fullmatch(r"[A-Za-z_]+", other)
        },
    }


def write(folder: Path, tables: Mapping[str, Table]) -> None:
    for name, table in tables.items():
        lines = ("\t".join([key, *map(str, table[key])]) + "\n" for key in sorted(table))
        (folder / f"{name}.tsv").write_text("".join(lines), encoding="utf-8")
        print(f"{name}: {len(table)} entries")


def build(wordnet: WordNet, documents: Iterable[Document], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with wordnet.open("data.noun") as lines:
        notice = [line[4:].strip() for line in takewhile(lambda line: line[0] == " ", lines)]
    (folder / "WORDNET-LICENSE.txt").write_text("\n".join(notice) + "\n", encoding="utf-8")

    frequencies = tagged_frequencies(wordnet)
    # First, because counting lemmas reads the plurals.
    write(folder, {"plurals": plurals(wordnet, frequencies), **places(wordnet)})
    usage = Usage()
    for document in documents:
        usage.add(document)
    lists = word_lists(wordnet, usage, frequencies)
    write(folder, lists)
    write(folder, counted_tables(usage, lists["building_parts"]))
    write(folder, relations(wordnet, set(filter(is_word, frequencies + usage.uses))))


def main() -> None:
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("text", type=Path, nargs="+", help="folders of open text to count")
    command.add_argument("--wordnet", type=Path, required=True, help="the folder with data.noun")
    command.add_argument(
        "--held-out",
        type=Path,
        nargs="+",
        required=True,
        help="folders of dev and test documents; only their file names are read",
    )
    command.add_argument("--parser", default=DEFAULT_PARSER, help="a spaCy package or folder")
    command.add_argument("-o", "--output", type=Path, default=DATA)
    options = command.parse_args()
    for folder in (*options.text, *options.held_out, options.wordnet):
        if not folder.is_dir():
            command.error(f"{folder} is not a folder")
    documents = (parse(d, options.parser) for d in open_text(options.text, options.held_out))
    try:
        build(WordNet(options.wordnet), documents, options.output)
    except BridgingError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
