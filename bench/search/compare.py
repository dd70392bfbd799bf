"""Compares graphrun's knowledge index with SQLite FTS5 and NumPy.

Run it with Go and NumPy installed, on Linux: python3 bench/search/compare.py
Every time is CPU time, on one thread.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import corpus

REPOSITORY = Path(__file__).resolve().parents[2]
DIMENSIONS = 384
SMALL = 1000


def run(binary: Path, folder: Path, name: str, runs: int) -> tuple[float, float]:
    """Run a Go benchmark, and return its whole process's seconds and peak MB."""
    flags = ["-test.run=^$", f"-test.bench=^Benchmark{name}$"]
    with subprocess.Popen(
        [binary, *flags, f"-test.benchtime={runs}x"],
        env={**os.environ, "GRAPHRUN_TEST_CORPUS": str(folder), "GOMAXPROCS": "1"},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or "ns/op" not in output:
        raise SystemExit(output)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def each(binary: Path, folder: Path, name: str, runs: int) -> float:
    """Return the seconds of one run of a Go benchmark, without its setting up."""
    setup, _ = run(binary, folder, name, 1)
    total, _ = run(binary, folder, name, 1 + runs)
    return (total - setup) / runs


def fts5(folder: Path, language: str, queries: list[str]) -> tuple[float, float]:
    """Return the seconds that FTS5 takes to index the corpus, and for one query."""
    tokenizer = "porter" if language == "en" else "trigram"
    with closing(sqlite3.connect(folder / "fts5.db")) as db:
        start = time.process_time()
        db.execute("PRAGMA synchronous = OFF")
        db.execute(
            f"CREATE VIRTUAL TABLE c USING fts5(id UNINDEXED, text, tokenize={tokenizer})"
        )
        for path in sorted((folder / "docs").iterdir()):
            with path.open(encoding="utf-8") as lines:
                records = map(json.loads, lines)
                db.executemany("INSERT INTO c VALUES (:id, :text)", records)
        db.commit()
        indexed = time.process_time()
        for query in queries:
            trigrams = [query[i : i + 3] for i in range(len(query) - 2)]
            terms = query.split() if language == "en" else trigrams
            db.execute(
                "SELECT id, text FROM c WHERE c MATCH ? ORDER BY rank LIMIT 4",
                [" OR ".join(f'"{term}"' for term in terms)],
            ).fetchall()
        return indexed - start, (time.process_time() - indexed) / len(queries)


def numpy_scan(chunks: int, runs: int) -> float:
    """Return the seconds that NumPy takes to find the nearest four vectors."""
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    import numpy as np  # It reads the number of threads as it loads.

    vectors = np.random.default_rng(1).random((chunks, DIMENSIONS), dtype=np.float32)
    start = time.process_time()
    for query in vectors[:runs]:
        np.argpartition(vectors @ query, -4)
    return (time.process_time() - start) / runs


def show(label: str, ours: float, other_label: str, other: float) -> None:
    """Print two times and their ratio."""
    print(
        f"{label:22}{ours * 1e3:10.2f} ms   {other_label:16}{other * 1e3:10.2f} ms"
        f"   ratio {ours / other:.2f}",
        flush=True,
    )


def compare_keywords(binary: Path, language: corpus.Language, chunks: int) -> Path:
    """Print the figures of one language, and return the folder of its corpus."""
    name = language.name
    large, small = binary.with_name(name), binary.with_name(name + "-small")
    queries = corpus.generate(large, language, chunks)
    corpus.generate(small, language, SMALL)

    index, peak = run(binary, large, "Index", 1)
    fts5_index, fts5_query = fts5(large, name, queries)
    show(f"{name} index", index, "FTS5", fts5_index)
    print(f"{name + ' index peak':22}{peak:10.0f} MB")
    query = each(binary, large, "Query", 300)
    show(f"{name} query", query, "FTS5", fts5_query)
    filtered = each(binary, large, "FilteredQuery", 300)
    show(f"{name} query in 1%", filtered, "no filter", query)
    run(binary, small, "Index", 1)
    cold, cold_small = (each(binary, f, "ColdQuery", 300) for f in (large, small))
    show(f"{name} open and query", cold, f"{SMALL} chunks", cold_small)
    return large


def main() -> None:
    """Print every comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=100_000)
    chunks: int = parser.parse_args().chunks
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(scratch, "knowledge.test")
        build = ["go", "test", "-c", "-o", str(binary), "./internal/search/knowledge"]
        subprocess.run(build, cwd=REPOSITORY, check=True)
        folder = compare_keywords(binary, corpus.english(), chunks)
        compare_keywords(binary, corpus.chinese(), chunks)
        _, peak = run(binary, folder, "ColdVectorScan", 1)
        print(f"{'vectors index peak':22}{peak:10.0f} MB")
        numpy = numpy_scan(chunks, 100)
        scan = each(binary, folder, "VectorScan", 100)
        show("vector scan", scan, "NumPy", numpy)
        filtered = each(binary, folder, "FilteredVectorScan", 1000)
        show("vector scan of 1%", filtered, "no filter", scan)
        cold = each(binary, folder, "ColdVectorScan", 30)
        show("open and vector scan", cold, "NumPy", numpy)


if __name__ == "__main__":
    main()
