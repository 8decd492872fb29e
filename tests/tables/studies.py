"""Random studies, written as vendors' programs and R write them."""

import struct
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewest.core.arrays import dense


@dataclass(frozen=True)
class Plate:
    samples: list
    proteins: list
    accessions: list
    panels: list
    values: np.ndarray

    @property
    def names(self):
        pairs = zip(self.proteins, self.accessions, strict=True)
        return [name if self.proteins.count(name) == 1 else f"{name}_{key}" for name, key in pairs]

    @property
    def labels(self):
        states = ["ill", "well"] * len(self.samples)
        return pl.DataFrame({"sample": self.samples, "y": states[: len(self.samples)]})

    def part(self, rows, columns):
        lists = (self.proteins, self.accessions, self.panels)
        return Plate(
            [self.samples[row] for row in rows],
            *([cells[column] for column in columns] for cells in lists),
            self.values[np.ix_(rows, columns)],
        )


def plate(seed, accession="OID{:05}"):
    """Two panels, which both measure IL6."""
    random = np.random.default_rng(seed)
    n_samples, width = int(random.integers(12, 20)), int(random.integers(4, 9))
    values = random.normal(5, 2, (n_samples, width)).round(4)
    values[random.random(values.shape) < 0.05] = np.nan
    return Plate(
        [random.choice(["S{}", "Control {}", "0{}0"]).format(row) for row in range(n_samples)],
        ["IL6", *(f"IL-{column} alpha" for column in range(width - 2)), "IL6"],
        [accession.format(10_000 + column) for column in range(width)],
        ["Inflammation"] * 2 + ["Oncology"] * (width - 2),
        values,
    )


def as_text(rows, delimiter="\t", end="\n", decimal="."):
    def spelled(cell):
        if isinstance(cell, float):
            return "" if np.isnan(cell) else str(cell).replace(".", decimal)
        return str(cell)

    return "".join(delimiter.join(map(spelled, row)) + end for row in rows)


def olink_wide(study, *, is_padded=True):
    width = len(study.proteins)
    fields = ["Inc Ctrl", "Plate ID", "Plate ID", "QC Warning", "QC Deviation from median"]
    rows = [
        ["Study", "Olink NPX Signature 1.5"],
        ["NPX data"],
        ["Panel", *study.panels, *["Inflammation"] * 5],
        ["Assay", *study.proteins, *fields],
        ["Uniprot ID", *["P05231"] * width, "-", "", "", "", "Det Ctrl"],
        ["OlinkID", *study.accessions],
        [],
        *(
            [name, *values.tolist(), 9.5, f"plate{row % 2}", "plate9", "Pass", 0.01]
            for row, (name, values) in enumerate(zip(study.samples, study.values, strict=True))
        ),
        ["CONTROL_SAMPLE_AS 1", *[1.0] * width, 9.5, "plate0", "plate9", "Pass", 0.01],
        [],
        ["Max LOD", *[0.5] * width],
        ["Missing Data freq.", *["12%"] * width],
        ["Normalization", *["Intensity"] * width],
        ["A figure of a later version", *[3.0] * width],
    ]
    return [[*row, *[""] * (width + 6 - len(row))] for row in rows] if is_padded else rows


def olink_long(study, seed=0, *, has_types=True):
    cases = [
        (name, "SAMPLE", values) for name, values in zip(study.samples, study.values, strict=True)
    ]
    cases += [("PC1" if has_types else "PLATE_CTRL_1", "PLATE_CONTROL", study.values[0] + 1)] * 2
    assays = [
        *zip(study.accessions, study.proteins, study.panels, strict=True),
        ("OID99999", "Incubation control 1", "Oncology"),
    ]
    rows = [
        (name, kind, f"{panel} {row % 2}", key, protein, panel, "PASS", 0.1 * column, value)
        for row, (name, kind, values) in enumerate(cases)
        for column, ((key, protein, panel), value) in enumerate(
            zip(assays, [*values, 1.0], strict=True)
        )
    ]
    names = "SampleID Sample_Type PlateID OlinkID Assay Panel QC_Warning LOD NPX".split()  # noqa: SIM905
    frame = pl.DataFrame(rows, names, orient="row").fill_nan(None)
    frame = frame.sample(fraction=1, shuffle=True, seed=seed)
    return frame if has_types else frame.drop("Sample_Type")


def adat(study, version=""):
    fields = ["PlateId", "SampleId", "SampleType", "Sex"]
    about = {
        "SeqId": [key + version for key in [*study.accessions, "2171-12"]],
        "TargetFullName": ['The 3" end'] * (len(study.proteins) + 1),
        "Target": [*study.proteins, "HCE"],
        "Type": [*["Protein"] * len(study.proteins), "Hybridization Control Elution"],
    }
    cases = [
        ["Set1", name, "Sample", "FM"[row % 2], "", *values.tolist(), 9.5]
        for row, (name, values) in enumerate(zip(study.samples, study.values, strict=True))
    ]
    for kind in ("Calibrator", "Buffer", "QC", "Calibrator"):
        cases.insert(1, ["Set1", "170261", kind, "", "", *[1.5] * len(about["SeqId"])])
    return [
        *(["!Checksum", "9f"], ["^HEADER"], ["!Version", "1.2"], ["^COL_DATA"], ["!Name", *about]),
        *(["^ROW_DATA"], ["!Name", *fields], ["^TABLE_BEGIN"]),
        *([*[""] * 4, name, *cells] for name, cells in about.items()),
        fields,
        *cases,
    ]


def assert_holds(table, study):
    """The table has just these samples and assays, in any order."""
    assert sorted(table.names[1:]) == sorted(study.names)
    assert sorted(table.text(0)) == sorted(study.samples)
    rows = [list(table.text(0)).index(name) for name in study.samples]
    columns = np.array([table.names.index(name) for name in study.names])
    np.testing.assert_array_equal(dense(table.numbers(columns, {}))[rows], study.values)


def _words(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def _r_text(cell):
    return _words(9, -1) if cell is None else _words(0x8009, len(cell.encode())) + cell.encode()


def r_pairs(pairs):
    entries = (_words(0x402, 1) + _r_text(name) + value for name, value in pairs.items())
    return b"".join(entries) + _words(254)


def r_vector(cells, **attributes):
    """A vector as R serialises it. Bytes are the members of a list, and None is NA."""
    kind = type(next((cell for cell in cells if cell is not None), 1.0))
    code, pack = {
        bytes: (19, bytes),
        str: (16, _r_text),
        bool: (10, lambda cell: _words(-(2**31) if cell is None else cell)),
        int: (13, lambda cell: _words(-(2**31) if cell is None else cell)),
        float: (14, lambda cell: struct.pack(">d", np.nan if cell is None else cell)),
    }[kind]
    named = {name.strip("_").replace("_", "."): r_vector(each) for name, each in attributes.items()}
    flags = code | 0x200 * bool(named) | 0x100 * ("class" in named)
    return _words(flags, len(cells)) + b"".join(map(pack, cells)) + r_pairs(named) * bool(named)


def r_frame(columns, row_names):
    names, members = zip(*columns, strict=True)
    return r_vector(members, names=names, class_=["tbl_df", "data.frame"], row_names=row_names)


def rds(value):
    return b"X\n" + _words(3, 0x40300, 0x30500, 5) + b"UTF-8" + value


def workspace(**objects):
    return b"RDX3\n" + rds(r_pairs(objects))
