"""CoNLL-U and CoNLL-UA, which share the columns of Universal Dependencies."""
