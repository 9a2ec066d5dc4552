"""Trains the built-in tagger and parser. `tools/train-annotator parser` runs it, and docs/parser.md has the method."""
