"""Benchmarks of semlm against KenLM and gensim. `tools/bench` runs them."""
