"""Scores the checks in code, and optionally a verifying model, on the labelled drafts in drafts.json.

    python -m tests.benchmarks.drafts [--write-prompts FILE] [--responses FILE]

Each draft declares what its author would: the passages that its figures come from, its calculations and the
customer's figures. `--write-prompts` writes the verifier prompts of the drafts that pass the checks in code, shuffled
and unlabelled. `--responses` reads a JSON object that maps each prompt's id to its response, `{"problems": [...]}`.
"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from langchain_core.messages import convert_to_openai_messages

from graph.domain.order import Order
from graph.domain.passage import Passage
from graph.llm.draft_prompts import build_verification_prompt
from graph.llm.schemas import DialogueMessage, DraftResult, Evidence, VerificationResult
from graph.nodes.verify import run_code_checks

TRUE_GROUPS = ("paraphrase", "echo", "computed")
DRAFT_DEFAULTS = {"calculations": [], "customer_figures": []} | dict.fromkeys(
    ("off_topic", "needs_human", "needs_action"), False
)


@dataclass
class CheckedDraft:
    group: str
    draft: DraftResult
    evidence: Evidence

    def __post_init__(self):
        check, self.basis = run_code_checks(self.draft, self.evidence)
        self.violations = check.violations

    @property
    def is_true(self):
        return self.group in TRUE_GROUPS

    @cached_property
    def messages(self):
        return convert_to_openai_messages(build_verification_prompt(self.evidence, self.draft.reply, self.basis))

    @property
    def prompt_id(self):
        """A hash of the prompt, so that it reveals no label, and a response to an outdated prompt matches nothing."""
        return blake2b(json.dumps(self.messages).encode(), digest_size=4).hexdigest()


def check_drafts():
    data = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
    return [_check_draft(entry, data) for entry in data["drafts"]]


def _check_draft(entry, data):
    case = data["cases"][entry["case"]]
    shop = data["shops"][case["shop"]]
    evidence = Evidence(
        dialogue=[DialogueMessage("customer", text) for text in case["messages"]],
        intent="question",
        language=case["shop"],
        today=date.fromisoformat(data["today"]),
        orders=[Order.model_validate(shop["orders"][number]) for number in case["orders"]],
        passages=[Passage(**passage) for passage in shop["passages"]],
        history=[],
    )
    titles = [passage.title for passage in evidence.passages]
    order_ids = range(len(titles) + 1, len(evidence.items) + 1)
    source_ids = [*(titles.index(title) + 1 for title in entry["sources"]), *order_ids]
    draft = DraftResult.model_validate_json(json.dumps(DRAFT_DEFAULTS | entry | {"sources": source_ids}))
    return CheckedDraft(entry["group"], draft, evidence)


def write_prompts(drafts, path):
    prompts = [{"id": draft.prompt_id, "messages": draft.messages} for draft in drafts if not draft.violations]
    prompts.sort(key=lambda prompt: prompt["id"])  # the ids are hashes, so this shuffles
    path.write_text(json.dumps(prompts, ensure_ascii=False, indent=1), encoding="utf-8")
    print(f"wrote {len(prompts)} prompts to {path}")


def read_model_problems(drafts, path):
    """Return the verifying model's problems by prompt id. Exit if `path` lacks the response to a prompt."""
    responses = json.loads(path.read_text(encoding="utf-8"))
    prompt_ids = [draft.prompt_id for draft in drafts if not draft.violations]
    if missing_ids := [prompt_id for prompt_id in prompt_ids if prompt_id not in responses]:
        raise SystemExit(f"{path} has no response for the prompts {', '.join(missing_ids)}")
    return {prompt_id: VerificationResult.model_validate(responses[prompt_id]).problems for prompt_id in prompt_ids}


def print_scores(title, drafts, get_problems):
    print(f"\n{title}")
    for draft in drafts:
        if draft.is_true and (problems := get_problems(draft)):
            print(f"  stopped, but true: {draft.draft.reply}\n    {problems}")
        elif not draft.is_true and not get_problems(draft):
            print(f"  passed, but wrong: {draft.draft.reply}")
    totals = Counter(draft.group for draft in drafts)
    stopped = Counter(draft.group for draft in drafts if get_problems(draft))
    for group, total in totals.items():
        print(f"  {group}: stopped {stopped[group]} of {total}")
    true_total, true_stopped = (sum(counts[group] for group in TRUE_GROUPS) for counts in (totals, stopped))
    print(f"  passed {true_total - true_stopped} of {true_total} true drafts")
    print(f"  stopped {stopped.total() - true_stopped} of {totals.total() - true_total} wrong drafts")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write-prompts", type=Path, metavar="FILE")
    parser.add_argument("--responses", type=Path, metavar="FILE")
    options = parser.parse_args(arguments)
    drafts = check_drafts()
    print_scores("Code alone", drafts, lambda draft: draft.violations)
    if options.write_prompts:
        write_prompts(drafts, options.write_prompts)
    if options.responses:
        problems = read_model_problems(drafts, options.responses)
        print_scores("Code and model", drafts, lambda draft: draft.violations or problems[draft.prompt_id])


if __name__ == "__main__":
    main()
