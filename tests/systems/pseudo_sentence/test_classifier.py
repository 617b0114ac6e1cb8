import pytest
import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import AutoConfig, AutoModel, AutoTokenizer, RobertaTokenizer

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import BridgingError
from bridging_plugin.systems.pseudo_sentence import annotator
from bridging_plugin.systems.pseudo_sentence.annotator import PseudoSentenceClassifier
from bridging_plugin.systems.pseudo_sentence.inputs import PseudoSentences
from bridging_plugin.systems.pseudo_sentence.settings import ClassifierSettings

DOCUMENT = Document(
    "d",
    [["Ana", "bought", "a", "long", "boat", "."], ["It", "é", "sank"]],
    mentions=[Mention(6, 7), Mention(0, 1), Mention(2, 5)],
)


def build(encoder, labels=("old", "new"), **parts):
    settings = ClassifierSettings(encoder=str(encoder), input=parts)
    torch.manual_seed(0)
    network = PseudoSentenceClassifier(settings, labels).eval()
    inputs = PseudoSentences(DOCUMENT, network.tokenizer, settings.input)
    return network, [inputs[index] for index in range(len(inputs))]


@pytest.fixture(scope="module", params=["bert", "roberta", "distilbert"])
def encoder(request, tiny_encoder, tmp_path_factory):
    if request.param == "bert":
        return tiny_encoder
    folder = tmp_path_factory.mktemp(request.param)
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    if request.param == "roberta":
        tokenizer = RobertaTokenizer({piece: index for index, piece in enumerate(pieces)}, [])
        own = {"intermediate_size": 16, "type_vocab_size": 1}
    else:
        tokenizer, own = AutoTokenizer.from_pretrained(tiny_encoder), {"hidden_dim": 16}
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(request.param, vocab_size=len(pieces), **sizes, **own)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


def test_it_is_the_encoders_own_sentence_pair_format(tiny_encoder):
    network, mentions = build(tiny_encoder, overlap=False)
    pair = network.tokenizer("Ana bought a long boat.", "a long boat", return_tensors="pt")
    expected = network.output(network.encoder(**pair).last_hidden_state[0, 0])
    torch.testing.assert_close(network(mentions)[2], expected)


@pytest.mark.parametrize("padding", [0, 1000])
def test_a_batch_gives_what_each_mention_gives_alone(encoder, padding, monkeypatch):
    monkeypatch.setattr(annotator, "MAX_PADDING", padding)
    network, mentions = build(encoder, previous_sentences="all", max_length=28, stride=2)
    assert len(mentions[0]) > 1
    mentions += build(encoder)[1]
    alone = torch.cat([network([windows]) for windows in mentions])
    torch.testing.assert_close(network(mentions), alone, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("asked", "training", "able"),
    [(True, True, True), (False, True, True), (True, False, True), (True, True, False)],
)
def test_mixed_precision_is_only_for_training_on_a_device_that_has_it(
    encoder, asked, training, able, monkeypatch
):
    monkeypatch.setattr(annotator, "has_bfloat16", lambda device: able)
    single, mentions = build(encoder)
    settings = ClassifierSettings(encoder=str(encoder), dropout=0, mixed_precision=asked)
    network = PseudoSentenceClassifier(settings, single.labels).train(training)
    network.load_state_dict(single.state_dict())
    logits = network(mentions)
    gap = (logits - single(mentions)).abs().max()
    assert (1e-6 < gap < 0.05) if asked and training and able else gap < 1e-6
    logits.sum().backward()
    assert {logits.dtype, *(w.grad.dtype for w in network.parameters())} == {torch.float32}


def test_every_parameter_is_trained_and_only_the_overlap_tokens_in_use(encoder):
    network, mentions = build(encoder)
    network(mentions).square().sum().backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []
    # Both slots are "no" or "NA" here, and never "yes".
    assert network.overlap_embeddings.weight.grad.any(1).tolist() == [False, True, True] * 2


def test_the_state_and_the_architecture_make_the_same_network(encoder):
    network, mentions = build(encoder)
    architecture = network.encoder.config.to_diff_dict()
    settings = ClassifierSettings(encoder="gone", architecture=architecture)
    copy = PseudoSentenceClassifier(settings, network.labels).eval()
    copy.load_state_dict(network.state_dict())
    inputs = PseudoSentences(DOCUMENT, copy.tokenizer, settings.input)
    assert [inputs[index] for index in range(3)] == mentions
    torch.testing.assert_close(copy(mentions), network(mentions))


def test_attention_is_the_last_layers_from_the_summary_token(tiny_encoder):
    network, mentions = build(tiny_encoder, overlap=False)
    reference = AutoModel.from_pretrained(tiny_encoder, attn_implementation="eager")
    pair = network.tokenizer("Ana bought a long boat.", "Ana", return_tensors="pt")
    expected = reference(**pair, output_attentions=True).attentions[1][0, :, 0]
    torch.testing.assert_close(network.summary_attention([w for (w,) in mentions])[1], expected)


def test_what_cannot_work_is_refused(tiny_encoder):
    with pytest.raises(BridgingError, match="512 word pieces at most"):
        build(tiny_encoder, max_length=513)
    with pytest.raises(BridgingError, match="no information status"):
        build(tiny_encoder, labels=())
