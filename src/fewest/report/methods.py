"""A paragraph for a paper. Every figure in it comes from the record."""

from collections.abc import Iterator

from fewest.core.errors import counted, series
from fewest.record import Evidence, Record
from fewest.record.card import card_of
from fewest.record.decisions import origin, probability
from fewest.record.headline import uses_suspect
from fewest.record.screen import named
from fewest.record.wording import amount, comparison, figure, interval
from fewest.report.answer import target_name
from fewest.report.facts import has_reference, is_one_pass, option, was_refined
from fewest.report.names import legible
from fewest.targets import KINDS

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
    parts = (_data, _candidates, _constraints, _comparison, _size, _outcome, _threshold)
    return " ".join(
        sentence for part in (*parts, _assessment, _recalibration) for sentence in part(record)
    )


def _threshold(record: Record) -> Iterator[str]:
    if record.threshold is not None:
        yield (
            "Probabilities were calibrated on the inner folds' held-out rows. The threshold was "
            f"{probability(record.threshold)}, {origin(record)}."
        )


def _recalibration(record: Record) -> Iterator[str]:
    for done in record.recalibrations:
        yield (
            "The calibration's intercept and slope, and nothing else, were then refitted on "
            f"{counted(done.rows, 'later row')}."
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
    if (target := record.schema.target) and target.follow_up and target.follow_up.entry:
        yield "Each row was at risk only after its time of entry (left truncation)."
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
    orders = series(each.selection for each in models)
    method = f"ordered by {orders}" if search is None else f"chosen by the search “{search}”"
    yield f"Columns were {method}."
    if has_reference(record):
        yield (
            "The search fitted an even mix of the target and that model's held-out predictions, "
            "and the model was refitted in every fold."
        )
    titles = [each.title for each in models]
    which = "models compared were" if len(set(titles)) > 1 else "only model tried was"
    yield f"The {which} {series(titles)}."
    if card_of(record):
        yield (
            "For the scorecard, smooth effects over fine bins were fitted by penalised likelihood, "
            "merged into a few bins and rounded to whole points, anew in each training set."
        )


def _constraints(record: Record) -> Iterator[str]:
    if most := option(record, "max_features"):
        yield f"The number of columns was limited to {most}."
    if option(record, "keep"):
        which = f" ({legible(named(record.kept, 12), 600)})" if record.kept else ""
        yield f"Some columns{which} were required beforehand to be in every subset."
    if record.adjusted_for:
        covariates = legible(named(record.adjusted_for, 12), 600)
        yield f"Columns were chosen and judged for what they add to {covariates}."
    if option(record, "bundle"):
        yield "Bundled columns were chosen together and counted as one."
    if option(record, "monotone"):
        yield "The direction of some columns' effects was fixed beforehand."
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
    yield f"Candidates were compared by {_smooth_loss(record)}."
    yield f"Settings were tuned {_TUNINGS[option(record, 'tune') or 'joint']}."


def _size(record: Record) -> Iterator[str]:
    """Only what the run itself saved: the rule of its day may not be today's."""
    if record.budget is not None:
        yield f"We took the panel that a budget of {record.budget:g} buys, from the run's curve."
    elif record.was_picked:
        yield (
            f"We took the model with at most {counted(record.size or 0, 'column')} from the run's "
            "curve of sizes, in place of the recommended one."
        )
    elif record.size_reason:
        yield record.size_reason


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
    if record.core is not None:
        yield (
            f"Its stable core had {counted(len(record.core), 'column')}: those for which nearly "
            "every outer fold chose the column itself or a substitute for it."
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
        points = (point.evidence for point in record.sizes if point.evidence)
        is_point = (record.size_reason or record.size is not None) and any(
            point.estimate == evidence.estimate for point in points
        )
        what = "the choice of that many columns and a model" if is_point else "the whole choice"
        yield f"For this, {what} was made again without the rows that were held out."
        if is_point and not record.was_picked:
            yield "The number of columns itself was chosen once, on all rows."
        if evidence.optimism:
            yield (
                "Outer folds did worse with their own number of columns than with one another's, "
                f"by {amount(evidence.optimism, metric)}. The {metric.title} and its interval "
                "include that at every size; the other held-out figures do not."
            )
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
    source = "the held-out predictions" + (f", clustered by {series(clusters)}" if clusters else "")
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
