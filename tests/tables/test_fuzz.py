"""Damaged text gives a table or one clear line. Set FEWEST_FUZZ to try more cases of each kind."""

import os
import random
import re

import pytest

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, build_study, read_table
from tests.tables.samples import customers, save

N_CASES = int(os.environ.get("FEWEST_FUZZ", "25"))
ARFF = (
    "@relation r\n@attribute 'a b' real\n@attribute s string\n@attribute class {x,'y z'}\n@data\n"
)
SEEDS = {
    "csv": customers(6).write_csv(),
    "semicolons": 'Title\na;b;c\n1,5;"x;y";p\n2.000,5;z;q\n;;\n3 €;z;p\n',
    "spaces": "1 2.5 0 \n3 4.5 1 \n5 0.5 0 \n",
    "arff": ARFF + "1,'it\\'s',x\n?,b,'y z' % note\n3,c,x\n",
    "sparse arff": ARFF + "{0 1,1 a}\n{0 ?,2 'y z'}\n{}\n",
    "libsvm": "+1 1:0.5 3:2 # note\n-1 qid:2 2:1e3\n+1 4:1\n",
    "pairs": "1:5 3:2 \n\n2:7 \n",
    "indices": "1 3 9 \n2 \n4 5 \n",
}
PIECES = [
    *"\n\r\t ,;:|\"'\\{}%#@?-+.e0159\0é²٣\x1f\x85\u2028",
    *("\n\n", "nan", "inf", "1e999", "9" * 25, "@data", "01/02/03", "sep=;\n", "\ufeff"),
]


def damaged(text, generator):
    for _ in range(generator.randint(1, 4)):
        start = generator.randint(0, len(text))
        stop = start + generator.choice([0, 0, 1, 1, 3, 20, 1000])
        text = text[:start] + generator.choice([*PIECES, "", text[:start][-12:]]) + text[stop:]
    return text


def read_and_predict(path, options):
    table = read_table(path, options)
    study = build_study(table, labels=[row % 2 for row in range(table.n_rows)])
    later = study.schema.read(path, options)
    assert study.dataset.X.shape == (table.n_rows, len(study.schema.names))
    assert study.schema.encode(later)[0].shape[0] == len(later.text(0))


@pytest.mark.parametrize("kind", SEEDS)
def test_damage_gives_a_table_or_a_clear_error(tmp_path, kind):
    for case in range(N_CASES):
        generator = random.Random(f"{kind} {case}")
        text = damaged(SEEDS[kind], generator)
        options = ReadOptions(features_in_rows=generator.random() < 0.1)
        try:
            read_and_predict(save(tmp_path, text), options)
        except InputError as error:
            assert "\n" not in str(error), repr(text)
        except BaseException as error:
            error.add_note(f"{text!r} with {options}")
            raise


@pytest.mark.parametrize("kind", ["arff", "sparse arff", "libsvm", "pairs", "indices"])
def test_our_own_parsers_give_the_line(tmp_path, kind):
    for case in range(2 * N_CASES):
        text = damaged(SEEDS[kind], random.Random(f"line {kind} {case}"))
        try:
            assert read_table(save(tmp_path, text), ReadOptions(kind.split()[-1])).n_rows > 0
        except InputError as error:
            assert re.search(r", line \d+|is empty|no rows|not text", str(error)), repr(text)
