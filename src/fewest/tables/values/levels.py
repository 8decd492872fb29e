"""The levels of a category, and the matching of later spellings to them."""

from collections.abc import Sequence

import polars as pl

from fewest.core.errors import Notice, listing, retype


def learn_levels(text: pl.Series, name: str, *, exact: bool) -> tuple[list[str], list[Notice]]:
    """Sorted levels. Unless ``exact``, the commonest spelling stands for its other letter cases."""
    counts = text.drop_nulls().rename("level").value_counts(name="rows")
    ordered = counts.with_columns(key=pl.col("level").str.to_lowercase()).sort(
        "key", "rows", "level", descending=[False, True, False]
    )
    # In one-letter codes, case is more often a meaning than an accident.
    if exact or _are_cased_letters(ordered) or _are_symbols(ordered):
        return ordered.sort("key", "level")["level"].to_list(), []
    first = ordered["key"].is_first_distinct()
    levels, merged = ordered["level"].filter(first), ordered["level"].filter(~first)
    message = (
        f"In {name!r}, {listing(merged)} differ from other values only in letter case, and were "
        f"merged with them. To keep them apart, use {retype(name, 'category')}."
    )
    return levels.to_list(), [Notice("merged-spellings", message, (name,))] if len(merged) else []


def _are_cased_letters(ordered: pl.DataFrame) -> bool:
    return bool((ordered["key"].str.len_chars() == 1).all()) and ordered["key"].n_unique() > 10


def _are_symbols(ordered: pl.DataFrame) -> bool:
    """Whether a spelling that would be merged is a unit such as mM, or a genotype such as Aa."""
    twins = ordered.filter(pl.col("key").is_duplicated() & (pl.col("rows") > 2))
    is_unit = pl.col("level").str.contains(r"^\p{Ll}\p{Lu}\pL?(?:/\pL{1,2})?$")
    pairs = pl.col("key").str.slice(0, 1).repeat_by(2).list.join("")
    is_genotype = (pl.col("key") == pairs) & pl.col("level").str.contains(r"^\p{Lu}\p{Ll}$")
    return bool(len(twins)) and twins.select((is_unit | is_genotype).any()).item()


def match_levels(text: pl.Series, levels: Sequence[str]) -> pl.Series:
    """Each cell's code: by its spelling, else in any case, else by its value as a number.

    >>> match_levels(pl.Series(["NORTH", "7.0", "west"]), ["007", "North"]).to_list()
    [1, 0, None]
    """
    known = pl.Series(levels, dtype=pl.String)
    codes = _look_up(text, known)
    if codes.null_count() > text.null_count():
        codes = codes.fill_null(_look_up(text.str.to_lowercase(), known.str.to_lowercase()))
        codes = codes.fill_null(_look_up(_as_number(text), _as_number(known)))
    return codes


def _as_number(text: pl.Series) -> pl.Series:
    return text.str.replace(r"^\+?0*(\d+)(?:[.,]0+)?$", "${1}").str.replace(r"^(-\d+)\.0+$", "${1}")


def _look_up(keys: pl.Series, known: pl.Series) -> pl.Series:
    usable = known.is_unique()
    if not usable.any():
        return pl.repeat(None, len(keys), dtype=pl.Int64, eager=True)
    return keys.replace_strict(
        known.filter(usable), usable.arg_true(), default=None, return_dtype=pl.Int64
    )
