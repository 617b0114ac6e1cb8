"""The columns of the CoNLL-2012 shared task."""
