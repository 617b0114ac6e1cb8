"""The `cascade` network of the shipped models: mentions, then entities, then links to entities.

Axis names, beside those of `network`: `members` of the ensemble, `anaphors` (the mentions that
pass the screen), and `features` of a pair.
"""
