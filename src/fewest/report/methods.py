"""A paragraph for a paper. Every figure in it comes from the record."""

from collections.abc import Iterable, Iterator

from fewest.core.errors import counted
from fewest.record import Evidence, Record
from fewest.record.decisions import origin, probability
from fewest.record.wording import comparison, figure, interval
from fewest.report.answer import target_name
from fewest.report.facts import is_one_pass, option, uses_suspect, was_refined
from fewest.report.names import legible
from fewest.targets import KINDS

_SIZE_RULES = {
    "auto": "The candidate with the lowest loss after a charge for its number of columns was "
    "chosen, and over 30 columns were allowed only for a measurable gain.",
    "capped": "Within the limit, the candidate with the lowest loss was chosen, near ties going to "
    "fewer columns and the simpler model.",
    "best": "The candidate with the lowest loss was chosen, ties going to fewer columns.",
    "lean": "The leading pipeline was then cut to its smallest subset within one standard error of "
    "its score.",
}
_INTERVALS = {
    "binomial": "Wilson's interval",
    "per_class": "a combination of Wilson's intervals for each class",
    "f1": "a Wilson-type interval",
    "pairs": "a Wilson-type interval",
    "rate": "a Wilson-type interval",
    "log": "a normal interval for the logarithm of the loss",
}
_TUNINGS = {
    "joint": "together with the number of columns",
    "before": "first, on each pipeline's largest subset",
    "after": "last, on the chosen number of columns",
}


def methods_paragraph(record: Record) -> str:
    parts = (_data, _candidates, _constraints, _comparison, _outcome, _threshold, _assessment)
    return " ".join(sentence for part in parts for sentence in part(record))


def _threshold(record: Record) -> Iterator[str]:
    if record.threshold is not None:
        yield (
            "Probabilities were calibrated on the inner folds' held-out rows. The threshold was "
            f"{probability(record.threshold)}, {origin(record)}."
        )


def _data(record: Record) -> Iterator[str]:
    data, provenance = record.data, record.provenance
    kind = (
        f"{len(data.class_counts):,} classes"
        if data.class_counts
        else KINDS[record.metric.task].singular
    )
    groups = "" if data.n_groups is None else f" in {counted(data.n_groups, 'group')}"
    yield (
        f"We used fewest {provenance.versions['fewest']} (seed {provenance.seed}) to predict "
        f"“{target_name(record)}” ({kind}) from {counted(data.n_columns, 'candidate column')} "
        f"and {counted(data.n_rows, 'row')}{groups}."
    )
    if data.n_groups is not None:
        yield "No group was divided between training and held-out rows."
    if data.is_timed:
        yield "Rows were split in time order, with models fitted on earlier rows only."
    if data.is_weighted:
        yield "Rows were weighted."


def _candidates(record: Record) -> Iterator[str]:
    models = [each.model for each in record.search.rivals]
    if not models:
        return
    search = option(record, "search")
    orders = _series(each.selection for each in models)
    method = f"ordered by {orders}" if search is None else f"chosen by the search “{search}”"
    yield f"Columns were {method}."
    titles = [each.title for each in models]
    which = "models compared were" if len(set(titles)) > 1 else "only model tried was"
    yield f"The {which} {_series(titles)}."


def _constraints(record: Record) -> Iterator[str]:
    if most := option(record, "max_features"):
        yield f"The number of columns was limited to {most}."
    if option(record, "keep"):
        yield "Some columns were required beforehand to be in every subset."
    if option(record, "bundle"):
        yield "Bundled columns were chosen together and counted as one."
    if budget := option(record, "budget"):
        yield f"The total cost of the columns was limited to {budget}."


def _comparison(record: Record) -> Iterator[str]:
    search = record.search
    rows = f"a sample of {search.n_rows:,} rows" * (search.n_rows < record.data.n_rows)
    yield (
        f"We scored {counted(search.n_candidates, 'combination')} of a pipeline and a number of "
        f"columns on {counted(search.n_folds, 'inner split')} of {rows or 'the rows'}, learning "
        "the preparation of the columns, their selection and the model from each split's "
        "training rows only."
    )
    if is_one_pass(record):
        yield f"The candidate and setting with the best {record.metric.title} were chosen."
        return
    racing = ", and those that fell behind could be dropped early" * (search.n_folds > 1)
    yield f"Candidates were compared by {_smooth_loss(record)}{racing}."
    yield f"Settings were tuned {_TUNINGS[option(record, 'tune') or 'joint']}."
    yield _SIZE_RULES[record.provenance.size_rule]


def _outcome(record: Record) -> Iterator[str]:
    model, codes = record.model, {notice.code for notice in record.notices}
    if "cut-short" in codes:
        yield "A limit on time or evaluations ended the work early."
    if not record.features:
        yield "No column was chosen, so the final model is a constant guess."
        return
    count = len(record.features)
    method = "that search" if option(record, "search") else model.selection
    columns = f"{counted(count, 'column')}, chosen by {method}"
    yield f"The final model was {legible(str(model), 300)} on {model.preparation}."
    if was_refined(record):
        yield "It was fitted with more and smaller steps than in the comparison."
    yield f"It used {'every column' if count == record.data.n_columns else columns}."
    if record.marks is not None:
        count, level = len(record.marks.features), record.marks.level
        yield (
            f"Of its columns, {count:,} stood out from chance at a false discovery rate of "
            f"{level:.0%} (tests of each one's linear effect beyond any required and stronger "
            "ones, by permutation where needed, with Benjamini and Hochberg's rule over all "
            "candidates)."
        )
    if uses_suspect(record):
        yield "At least one of its columns was flagged as a possible leak of the target."


def _assessment(record: Record) -> Iterator[str]:
    evidence, metric = record.evidence, record.metric
    if evidence is None:
        yield "Performance on new rows was not estimated."
        return
    yield f"Performance on new rows was estimated by {evidence.description}."
    if not is_one_pass(record):
        yield "For this, the whole choice was made again without the rows that were held out."
    yield (
        f"The estimated {metric.title} was {figure(evidence.estimate.value, metric)} "
        f"({interval(evidence.estimate, metric)}), against {figure(evidence.baseline, metric)} "
        "with no columns."
    )
    yield from _interval(record, evidence)
    if sentence := comparison(record):
        yield sentence
    if evidence.stability is not None:
        yield (
            f"The stability of the selection across outer folds was {evidence.stability:.2f} "
            "(the index of Nogueira, Sechidis and Brown)."
        )


def _interval(record: Record, evidence: Evidence) -> Iterator[str]:
    data, kind = record.data, _INTERVALS.get(record.metric.interval, "a large-sample interval")
    clusters = ["group"] * (data.n_groups is not None) + ["period"] * data.is_timed
    source = "the held-out predictions" + (
        f", clustered by {_series(clusters)}" if clusters else ""
    )
    if is_one_pass(record):
        yield (
            f"The interval spans the percentiles of that bootstrap and {kind} from the winner's "
            "held-out predictions, with an inflated variance."
        )
        return
    factors = "inflated"
    if evidence.inflation is not None:
        better, worse = evidence.inflation
        factors = (
            f"multiplied by {better:.2f} towards the better end and {worse:.2f} towards the worse"
        )
    yield (
        f"The interval is {kind} from {source}, with the variance {factors}, by a rule that was "
        "set by simulation, because the final model is not among those that were tested."
    )


def _smooth_loss(record: Record) -> str:
    metric = record.metric
    return KINDS[metric.task].describe_surrogate(metric)


def _series(items: Iterable[str]) -> str:
    """Distinct items, with semicolons where an item has an "and" or a comma of its own."""
    *others, last = distinct = list(dict.fromkeys(items))
    if others and any(" and " in each or "," in each for each in distinct):
        return f"{'; '.join(others)}; and {last}"
    return f"{', '.join(others)} and {last}" if others else last
