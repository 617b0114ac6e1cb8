"""What every other part builds on: the document, its status rule, settings and safe files."""
