"""Generates documents and queries whose words follow Zipf's law."""

import itertools
import json
import random
from dataclasses import dataclass
from pathlib import Path

STOP_WORDS = ["the", "of", "and", "to", "a", "in", "is", "for", "that", "with"]
VOCABULARY = 100_000
CHUNKS_PER_FILE = 1000
QUERIES = 100
FILTER_KEEPS_ONE_IN = 100


@dataclass(frozen=True)
class Language:
    """How to make up the text of one language."""

    name: str
    words: list[str]
    space: str
    words_per_chunk: int


def zipf(size: int) -> list[float]:
    """Return cumulative weights for that many ranks."""
    return list(itertools.accumulate(1 / rank for rank in range(2, size + 2)))


def english() -> Language:
    """Return words of Latin letters with English endings: 750 characters a chunk."""
    rng = random.Random(1)
    syllables = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]
    endings = ["", "", "n", "s", "ed", "ing"]
    words = [
        "".join(rng.choices(syllables, k=rng.randint(2, 3))) + rng.choice(endings)
        for _ in range(VOCABULARY)
    ]
    return Language("en", STOP_WORDS + words, " ", 115)


def chinese() -> Language:
    """Return words of one to three Han characters: 400 characters a chunk."""
    rng = random.Random(2)
    characters = [chr(0x4E00 + 5 * i) for i in range(4000)]
    weights = zipf(len(characters))
    words = [
        "".join(rng.choices(characters, cum_weights=weights, k=rng.randint(1, 3)))
        for _ in range(VOCABULARY)
    ]
    return Language("zh", words, "", 200)


def generate(folder: Path, language: Language, chunks: int) -> list[str]:
    """Write docs/*.jsonl and queries.txt. A query is five words of some chunk."""
    rng = random.Random(3)
    weights = zipf(len(language.words))
    queries = []
    (folder / "docs").mkdir(parents=True)
    for first in range(0, chunks, CHUNKS_PER_FILE):
        with (folder / "docs" / f"{first}.jsonl").open("w", encoding="utf-8") as out:
            for n in range(first, min(first + CHUNKS_PER_FILE, chunks)):
                words = rng.choices(
                    language.words, cum_weights=weights, k=language.words_per_chunk
                )
                record = {"id": str(n), "text": language.space.join(words)}
                if n % FILTER_KEEPS_ONE_IN == 0:
                    record["tenant"] = "acme"
                print(json.dumps(record, ensure_ascii=False), file=out)
                if n % max(chunks // QUERIES, 1) == 0:
                    content = [word for word in words if word not in STOP_WORDS]
                    queries.append(language.space.join(content[:5]))
    (folder / "queries.txt").write_text("\n".join(queries), encoding="utf-8")
    return queries
