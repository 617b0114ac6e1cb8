"""The information status classifier of Hou (2020), which reads a pseudo sentence per mention.

More axis names: `windows` (the pseudo sentences of several mentions; a mention has one, unless it
reads all previous text) and `pieces`.
"""
