import json

import pytest

from tests.benchmarks.drafts import check_drafts, main


@pytest.fixture(scope="module")
def drafts():
    return check_drafts()


def test_code_checks_pass_nine_in_ten_true_drafts(drafts):
    is_passed = [not draft.violations for draft in drafts if draft.is_true]
    assert sum(is_passed) >= 0.9 * len(is_passed)


def test_code_checks_stop_published_number_of_wrong_drafts(drafts):
    assert sum(bool(draft.violations) for draft in drafts if not draft.is_true) >= 17


def test_benchmark_scores_responses_to_its_written_prompts(tmp_path, capsys):
    prompts_path, responses_path = tmp_path / "prompts.json", tmp_path / "responses.json"
    main(["--write-prompts", str(prompts_path)])
    prompts = json.loads(prompts_path.read_text(encoding="utf-8"))
    responses_path.write_text(json.dumps({prompt["id"]: {"problems": ["a problem"]} for prompt in prompts}))
    main(["--responses", str(responses_path)])
    assert capsys.readouterr().out.endswith("passed 0 of 40 true drafts\n  stopped 38 of 38 wrong drafts\n")
