"""Kobayashi, Hou & Ng (2022), "Constrained Multi-Task Learning for Bridging Resolution".

Three modules follow its section 3:

- `network`: the pair scores and the rule feature (equations 1 and 4), the information status head
  (equations 2 and 3), the whole model, and decoding.
- `constraints`: P1 to P5 (equations 5 to 10).
- `losses`: equations 11 to 13.

`settings` has the paper's values. What is not in the paper is in `departures`, and `annotator`
joins both to documents.
"""
