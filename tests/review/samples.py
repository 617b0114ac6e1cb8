"""An invented prediction, and the replies of a language model."""

import json

from bridging_plugin.core.document import Alternative, BridgingLink, Document, Mention
from bridging_plugin.review.answers import Answers, Reply
from bridging_plugin.review.passage import passages
from bridging_plugin.review.questions import Questions
from bridging_plugin.review.revision import Revision

SENTENCES = ["Ana bought a boat .", "She sailed it to a harbour .", "The mast hit the quay ."]


def boat(id="boat", owner="Ana"):
    """Q1 is *The mast*: A She, B it, C a harbour. Q2 is *the quay*: A it, B a harbour.

    The first link is wrong, and the second right.
    """
    mentions = [
        Mention(0, 1, 0, "new"),
        Mention(2, 4, 1, "new"),
        she := Mention(5, 6, 0, "old"),
        it := Mention(7, 8, 1, "old"),
        harbour := Mention(9, 11, 2, "new"),
        mast := Mention(12, 14, 3, "bridging"),
        quay := Mention(15, 17, 4, "bridging"),
    ]
    links = [
        BridgingLink(mast, harbour, ["entity-meronomy"], 0.25, antecedent_name="a harbour"),
        BridgingLink(quay, harbour, ["entity-meronomy"], 0.15, antecedent_name="a harbour"),
    ]
    links[0].alternatives = [Alternative(it, 0.2), Alternative(she, 0.05)]
    links[1].alternatives = [Alternative(it, 0.05)]
    sentences = [sentence.replace("Ana", owner).split() for sentence in SENTENCES]
    return Document(id, sentences, mentions=mentions, bridging=links)


def with_unsure_it():
    """*It* is taken for a coat. P1 is *it*: A a coat, B a boat; then come the links."""
    document = boat()
    sentences = [["Ana", "in", "a", "coat", "bought", "a", "boat", "."], *document.sentences[1:]]
    for mention in document.mentions[1:]:
        mention.start, mention.end = mention.start + 3, mention.end + 3
    coat, it = Mention(2, 4, 5, "new"), document.mentions[3]
    it.entity, it.coreference_score = coat.entity, 0.5
    document.mentions[0].attributes["entity_type"] = "person"
    mentions = [document.mentions[0], coat, *document.mentions[1:]]
    return Document("coat", sentences, mentions=mentions, bridging=document.bridging)


def reply(*entries):
    return json.dumps({"answers": entries})


def only_passage(document):
    (passage,) = passages(Questions(document))
    return passage


def reviewed(document, *entries, threshold=0.2, name="judge"):
    questions = Questions(document)
    answered = [(p, Answers().updated(p, Reply(reply(*entries)))) for p in passages(questions)]
    return Revision(questions, answered, name).document(threshold)


def save(file, *documents):
    file.write_text("".join(json.dumps(d.to_json()) + "\n" for d in documents), encoding="utf-8")
    return str(file)


def completion(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return {"model": "judge-1", "choices": [{"message": message, "finish_reason": finish_reason}]}


def result(id, content, status=200):
    response = {"status_code": status, "request_id": "r", "body": completion(content)}
    return json.dumps({"id": "b", "custom_id": id, "response": response, "error": None}) + "\n"


def links_of(document):
    return [(link.anaphor.text, link.antecedent.text) for link in document.bridging]
