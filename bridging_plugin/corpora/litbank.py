"""LitBank (Bamman, Lewke and Mansoor 2020): coreference in novels, in CoNLL-2012 columns."""

from bridging_plugin.corpora import Corpus

LITBANK = Corpus(
    name="litbank",
    format="conll",
    variable="LITBANK_DIR",
    repository="https://github.com/dbamman/litbank",
    commit="3e50db0",
    root="coref/conll",
    files=("*.conll",),
)
