"""How long reading and auditing take, for long files, wide files and matrices in memory.

python benchmarks/reading.py [--only long,wide,pivot,dense,sparse] [--megabytes 1000]
    [--rows 5000000] [--data FOLDER]
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from scipy import sparse

from fewest.tables import ReadOptions, build_study, read_table
from fewest.tables.long_tables import wide_if_long

PARTS = ("long", "wide", "pivot", "dense", "sparse", "dorothea")


def best_time(work, repeats, clock):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def write_long(path, megabytes):
    """An identifier, 20 measurements, 5 counts, 2 categories and a class, to the given size."""
    generator, n_rows, n_written = np.random.default_rng(0), 50_000, 0
    with path.open("wb") as stream:
        while stream.tell() < megabytes * 1e6:
            columns = {"id": n_written + np.arange(n_rows)}
            columns |= {f"m{i}": generator.normal(size=n_rows).round(6) for i in range(20)}
            columns |= {f"n{i}": generator.poisson(30, n_rows) for i in range(5)}
            columns |= {name: generator.choice(["north", "south", "east"], n_rows) for name in "ab"}
            columns["y"] = generator.choice(["no", "yes"], n_rows)
            pl.DataFrame(columns).write_csv(stream, include_header=n_written == 0)
            n_written += n_rows


def write_wide(path):
    values = np.random.default_rng(0).normal(size=(100, 20_000)).round(4)
    frame = pl.DataFrame(values, schema=[f"gene{i}" for i in range(20_000)])
    frame.with_columns(y=pl.Series(["ill", "well"] * 50)).write_csv(path)


def time_file(title, path, repeats, clock):
    alone = best_time(lambda: pl.read_csv(path), repeats, clock)
    ours = best_time(lambda: read_table(path), repeats, clock)
    table = read_table(path)
    study = best_time(lambda: build_study(table, target="y"), 1, clock)
    print(f"| {title} | {alone:.2f} | {ours:.2f} | {ours / alone:.2f} | {study:.2f} | |")


def write_melted(path, n_rows, n_assays, is_olink):
    """A row for each assay in each sample. One of Olink's samples in 20 is a control."""
    row = pl.int_range(n_rows)
    sample, assay = row // n_assays, row % n_assays
    values = np.random.default_rng(0).normal(size=n_rows).round(4)
    columns = {
        "SampleID" if is_olink else "sample": pl.format("S{}", sample),
        "Assay" if is_olink else "feature": pl.format("P{}", assay),
        "NPX" if is_olink else "value": pl.Series(values),
        "y": sample % 2,
    }
    if is_olink:
        columns |= {
            "OlinkID": pl.format("OID{}", assay + 10_000),
            "SampleType": pl.when(sample % 20 == 0)
            .then(pl.lit("CONTROL"))
            .otherwise(pl.lit("SAMPLE")),
            "PlateID": pl.format("plate{}", sample // 96),
            "QC_Warning": pl.lit("PASS"),
            "LOD": assay / 1000,
        }
    pl.select(**columns).write_csv(path)


def pivot_alone(path):
    frame = pl.read_csv(path)
    sample, feature, value = frame.columns[:3]
    return frame.pivot(on=feature, index=sample, values=value)


def pivot_named(path):
    return read_table(path, ReadOptions(long=("sample", "feature", "value")))


def pivot_recognised(path):
    return wide_if_long(read_table(path), "y", None, None, ())


def peak_bytes(work, path):
    """How far the memory of this process grows during the work."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    work(path)
    done.set()
    return max(sizes) - sizes[0]


def time_pivot(title, work, path, repeats, clock):
    alone = best_time(lambda: pivot_alone(path), repeats, clock)
    ours = best_time(lambda: work(path), repeats, clock)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        peak = fresh.submit(peak_bytes, work, path).result()
    memory = f"{peak / 1e6:,.0f} MB at the peak, {peak / path.stat().st_size:.1f} times the file"
    print(f"| {title} | {alone:.2f} | {ours:.2f} | {ours / alone:.2f} | | {memory} |")


def time_pivots(path, most_rows, repeats, clock):
    """polars pivots in a time that grows with the features, so few of them are the harder test."""
    shapes = [(most_rows // 4, 10), (most_rows, 10), (most_rows, 1000)]
    cases = [(*shape, False) for shape in shapes] + [(most_rows, 92, True)]
    for n_rows, n_assays, is_olink in cases:
        write_melted(path, n_rows, n_assays, is_olink)
        ways = {"by --long": pivot_named, "recognised": pivot_recognised}
        for way, work in ({"from Olink": read_table} if is_olink else ways).items():
            title = f"Long table, {n_rows:,} rows of {n_assays:,} features, {way}"
            time_pivot(title, work, path, repeats, clock)


def time_matrix(title, X, labels, clock):
    table = read_table(X)
    reading = best_time(lambda: read_table(X), 1, clock)
    study = best_time(lambda: build_study(table, labels=labels), 1, clock)
    tracemalloc.start()
    result = build_study(table, labels=labels).dataset.X
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    values = result.data if sparse.issparse(result) else result
    copies = 0 if table.shares_memory(values) else 1
    memory = f"{type(result).__name__}, {copies} copies, {peak / 1e6:,.0f} MB at the peak"
    print(f"| {title} | | {reading:.2f} | | {study:.2f} | {memory} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(PARTS))
    parser.add_argument("--megabytes", type=int, default=1000, help="size of the long file")
    parser.add_argument("--rows", type=int, default=5_000_000, help="of the table to pivot")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", type=Path, help="folder that holds dorothea/")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, on a busy machine")
    arguments = parser.parse_args()
    parts, generator = arguments.only.split(","), np.random.default_rng(0)
    clock = time.process_time if arguments.cpu else time.perf_counter

    print("| Table | polars alone, s | read_table, s | Ratio | Typing and audit, s | Memory |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        if "long" in parts:
            write_long(path, arguments.megabytes)
            time_file(f"CSV of {arguments.megabytes:,} MB", path, arguments.repeats, clock)
        if "wide" in parts:
            write_wide(path)
            time_file("CSV, 100 x 20,000", path, arguments.repeats, clock)
        if "pivot" in parts:
            time_pivots(path, arguments.rows, arguments.repeats, clock)
    if "dense" in parts:
        X = generator.random((1_000_000, 100))
        time_matrix("Array, 1,000,000 x 100", X, generator.integers(2, size=len(X)), clock)
    if "sparse" in parts:
        X = sparse.random_array((100_000, 1_000_000), density=1e-4, format="csr", rng=generator)
        labels = generator.integers(2, size=100_000)
        time_matrix("CSR, 100,000 x 1,000,000, 10 million values", X, labels, clock)
    if "dorothea" in parts and arguments.data:
        stem = arguments.data / "dorothea" / "dorothea_train"
        time_matrix("Dorothea", stem.with_suffix(".data"), stem.with_suffix(".labels"), clock)


if __name__ == "__main__":
    main()
