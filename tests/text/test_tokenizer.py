from bridging_plugin.text import tokenizer


def test_ever_new_words_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(tokenizer, "_REMEMBERED_WORDS", 3000)
    orders = [f"order{number}x" for number in range(3500)]
    found = tokenizer.tokenize(" ".join(orders))
    assert found.tokens == orders
    assert len(tokenizer._tokenizer().vocab) <= 3001
