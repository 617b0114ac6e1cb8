"""The `cascade` network of the shipped models: mentions, then entities, then links to entities.

A passage goes from `annotator` to `network`, which calls `features`, each `member` and `chains`.
`topic` ranks it again with the text's subject, and `losses` is for training.

Axis names, beside those of `network`: `members` of the ensemble, `anaphors` (the mentions that
pass the screen), and `features` of a pair.
"""
