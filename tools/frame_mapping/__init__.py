"""Derives assets/framenet.tsv, by the method that assets/framenet.md states."""
