import json

import typer
from typer.testing import CliRunner

from fewest.cli.plan import plan


def run(arguments):
    app = typer.Typer()
    app.command()(plan)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_json_is_one_document():
    answer = json.loads(run("--rows 1000 --columns 100 --search forward,ranking --json"))
    assert [cost["fits"] for cost in answer["searches"]] == [5050, 100]


def test_the_summary_answers_both_questions():
    assert "18,445" in run("--margin 0.01")
    assert "any search with --max-features" in run("--rows 3000 --columns 100")


def test_a_bound_that_says_nothing_is_called_vacuous():
    text = run("--rows 50 --columns 1000")
    assert "(vacuous)" in text and "even for one model" in text
