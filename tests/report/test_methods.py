import pytest

from fewest.record.wording import interval
from fewest.report.methods import methods_paragraph
from tests.report.runs import run


@pytest.mark.parametrize(
    ("kind", "said", "unsaid"),
    [
        ("numbers", ["squared error", "made again", "It used 2 columns"], ["group", "time order"]),
        ("classes", ["2 classes", "class-balanced Brier"], ["weighted", "limited", "steps"]),
        ("boosted", ["smaller steps"], []),
        ("auc", ["hold-out", "limited to 3", "AUC"], ["class-balanced", "stability"]),
        ("timed", ["time order"], ["a charge"]),
        ("bbc", ["bootstrap", "best balanced error"], ["made again", "dropped", "Brier"]),
        ("unassessed", ["not estimated", "“forward”", "tuned last"], ["interval", "requested"]),
        ("nothing", ["constant guess"], ["It used"]),
        ("everything", ["every column"], ["chosen by"]),
        ("leak", ["possible leak"], []),
        ("withheld", ["ended the work early", "not estimated"], ["interval"]),
        ("odd", ["130 groups", "weighted", "Bundled", "limited to 40"], ["ridge"]),
    ],
)
def test_the_paragraph_tells_what_ran_and_nothing_else(kind, said, unsaid):
    text = methods_paragraph(run(kind).record)
    assert [each for each in said if each not in text] == []
    assert [each for each in unsaid if each in text] == []


def test_its_figures_are_those_of_the_record():
    record = run("numbers").record
    text = methods_paragraph(record)
    assert f"We scored {record.search.n_candidates} combinations" in text
    assert f"on {record.search.n_folds} inner splits" in text
    assert record.evidence.description in text
    assert interval(record.evidence.estimate, record.metric) in text
