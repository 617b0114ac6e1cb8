"""The formats of annotation tools, in which a person corrects a document and sends it back.

A tool holds labelled regions of text and arrows between them. Tokens, scores and all else travel
beside those, as the JSON record of the document that was sent. What comes back from the tool alone
decides which mentions, entities and links there are.
"""
