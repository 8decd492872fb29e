"""A record as HTML."""

from html import escape

from fewest.record import Record
from fewest.record.wording import summary_lines


def render(record: Record) -> str:
    """The whole report, as one self-contained page."""
    head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>fewest</title>'
    return f"{head}{render_summary(record)}</html>"


def render_summary(record: Record) -> str:
    """The answer alone, as a fragment for notebooks."""
    lines = [("Warning", each.message) for each in record.notices]
    lines += summary_lines(record).items()
    rows = "".join(f"<tr><th>{name}</th><td>{escape(text)}</td></tr>" for name, text in lines)
    return f"<table>{rows}</table>"
