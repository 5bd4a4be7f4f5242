"""Adds a column of sentence embeddings to a Parquet table, on a Dask cluster."""

import argparse
import os
from pathlib import Path
from typing import Any

import dask
import dask.dataframe
import numpy as np
import pyarrow.dataset
from distributed import Client
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import ingot

REPOSITORY, LONGEST = "Xenova/all-MiniLM-L6-v2", 256


def embed(part: Any, column: str, model: ingot.Model, tokenizer: Tokenizer) -> Any:
    """Each sentence runs at its own length, so nothing is padded. A missing one stays missing."""

    def vector(sentence: str) -> Any:
        ids = np.array([tokenizer.encode(sentence).ids])
        [states] = session.run(ids, np.ones_like(ids), np.zeros_like(ids)).values()
        mean = states[0].mean(0)
        return mean / np.linalg.norm(mean)

    with model.session() as session:
        vectors = [vector(text) if isinstance(text, str) else None for text in part[column]]
    return part.assign(embedding=np.fromiter(vectors, object))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a Parquet file, or a folder of them")
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument("--column", default="text")
    parser.add_argument("--scheduler", help="the address of a running cluster")
    options = parser.parse_args()
    if options.output.exists():
        parser.error(f"{options.output} exists already")
    table = dask.dataframe.read_parquet(
        options.table.absolute(), index=False, split_row_groups=True
    )
    if options.column not in table.columns:
        parser.error(f"the table has no column '{options.column}'; it has {[*table.columns]}")

    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST)
    dims: dict[str, int | str] = {"batch_size": 1, "sequence_length": f"1..{LONGEST}"}
    model = ingot.compile(hf_hub_download(REPOSITORY, "onnx/model.onnx"), dims=dims, cache=True)

    local = {
        "n_workers": len(os.sched_getaffinity(0)),
        "threads_per_worker": 1,
        "dashboard_address": None,
    }
    with Client(options.scheduler) if options.scheduler else Client(**local):
        # One task holds the model, so a worker unpickles it once, and it outlives any worker.
        shared = dask.delayed(model, name="model"), dask.delayed(tokenizer, name="tokenizer")
        columns = table.head(0).assign(embedding=None)
        embedded = table.map_partitions(embed, options.column, *shared, meta=columns)
        added = pyarrow.field("embedding", pyarrow.list_(pyarrow.float32()))
        schema = pyarrow.dataset.dataset(options.table).schema.remove_metadata().append(added)
        embedded.to_parquet(options.output.absolute(), schema=schema, write_index=False)
    print(f"wrote {table.npartitions} parts into {options.output}")


if __name__ == "__main__":
    main()
