"""The documents of all commands together."""

import re
from collections import defaultdict
from math import inf
from pathlib import Path

from fewest.api.documents import ranking_document
from fewest.ranking.table import RankedColumn, RankTable

REFERENCE = Path(__file__).parents[2] / "docs/reference.md"
TABLE = "train.csv --target left"
QUICK = "--effort quick --jobs 1"


def types_by_key(value, found):
    """Keys under ``frequencies`` and ``by_column`` are columns, and under ``setting`` a model's."""
    if isinstance(value, list):
        for each in value:
            types_by_key(each, found)
    elif isinstance(value, dict):
        for key, each in value.items():
            found[key] |= {float if type(each) is int else type(each)} - {type(None)}
            types_by_key(None if key in ("frequencies", "by_column", "setting") else each, found)
    return found


def test_a_key_has_one_type_everywhere_and_is_in_the_reference(fewest):
    lines = [
        f"select {TABLE} --models ridge {QUICK} --dry-run",
        f"select {TABLE} --models ridge {QUICK} --assess holdout --out run",
        "evaluate run later.csv",
        f"rank {TABLE}",
        f"assess {TABLE} --model ridge --method holdout --permutations 1 {QUICK}",
        f"compare {TABLE} --models GaussianNB,SVC --method holdout {QUICK}",
        f"diagnose {TABLE} --model tree --resamples 2 --jobs 1",
        "plan --rows 2000 --columns 100 --max-features 5",
    ]
    found = types_by_key([fewest(f"{line} --json").json for line in lines], defaultdict(set))
    assert {key: types for key, types in found.items() if len(types) > 1} == {}
    section = REFERENCE.read_text(encoding="utf-8").split("\n## JSON")[1].split("\n## ")[0]
    assert set(found) - set(re.findall(r"`(\w+)`", section)) == set()


def test_an_infinite_score_is_null():
    table = RankTable("f", "bh", 0.05, 0, (RankedColumn("same", inf, 0.0, 0.0, True),))
    assert ranking_document(table)["ranking"][0]["score"] is None
