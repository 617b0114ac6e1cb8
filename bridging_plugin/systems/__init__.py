"""A folder per system, with its settings, network, losses, decoding and annotator.

A system imports no other system, `rules` aside. What several of them share is in `network`.
"""
