"""Keeps the documents of a Hugging Face dataset that a model finds likely, and writes them as Parquet.

python examples/filter_dataset.py STORE NAME MAX_PERPLEXITY OUTPUT.parquet INPUT.jsonl...
"""

import sys

from datasets import load_dataset

import semlm


def main(store: str, name: str, max_perplexity: str, output: str, *inputs: str) -> None:
    model, limit = semlm.Model(store, name), float(max_perplexity)
    dataset = load_dataset("json", data_files=list(inputs), split="train")
    # The cache cannot tell whether the model has been trained since the last run.
    scored = dataset.map(
        model.document_scores, input_columns="text", batched=True, batch_size=2000, load_from_cache_file=False
    )
    clean = scored.filter(lambda perplexity: perplexity is not None and perplexity <= limit, input_columns="perplexity")
    clean.to_parquet(output)
    print(f"kept {len(clean)} of {len(scored)} documents")


if __name__ == "__main__":
    main(*sys.argv[1:])
