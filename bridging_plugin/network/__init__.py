"""The layers that several systems share, in plain PyTorch.

Axis names in shape comments: `tokens`, `mentions`, `candidates` (a mention's nearest earlier
mentions, nearest first) and `options` (the dummy antecedent in column 0, then the candidates).
Span ends are exclusive. An option that does not exist, or is ruled out, scores minus infinity.
"""
