from pathlib import Path


def test_json_is_one_document(fewest):
    answer = fewest("plan --rows 1000 --columns 100 --search forward,ranking --json").json
    assert [cost["fits"] for cost in answer["searches"]] == [5050, 100]


def test_the_summary_answers_both_questions(fewest):
    assert "18,445" in fewest("plan --margin 0.01").out
    assert "any search with --max-features" in fewest("plan --rows 3000 --columns 100").out


def test_a_bound_that_says_nothing_is_called_vacuous(fewest):
    text = fewest("plan --rows 50 --columns 1000 --plot plan.png").out
    assert "(vacuous)" in text and "even for one model" in text
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")
