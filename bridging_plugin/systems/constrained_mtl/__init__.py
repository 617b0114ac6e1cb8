"""Kobayashi, Hou & Ng (2022), "Constrained Multi-Task Learning for Bridging Resolution".

In the order of its section 3:

- `network`: the whole model, from encoder states to scores.
- `pairs`: the bridging and coreference scores (equations 1 and 4), and the rule feature.
- `status`: the information status head (equations 2 and 3).
- `constraints`: P1 to P5 (equations 5 to 10).
- `losses`: equations 11 to 13.
- `decoding`: from scores to links and entities.

`annotator` joins them to documents, and `settings` has the paper's values. `collapse` is our own
guard against a fault of equation 12.
"""
