"""The hidden test of a HumanEvalPlus or MbppPlus problem. It runs in the sandbox, beside EvalPlus's modules."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import Mock

# These only download data sets.
sys.modules["wget"] = sys.modules["evalplus.data.utils"] = Mock()
# The sandbox limits memory already.
os.environ["EVALPLUS_MAX_MEMORY_BYTES"] = "-1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# For one input. The package's 1 s fails right solutions on a machine that also runs the model.
LEAST_SECONDS = 4.0


def test_solution():
    from evalplus.data.mbpp import mbpp_deserialize_inputs
    from evalplus.eval import MBPP_OUTPUT_NOT_NONE_TASKS, PASS, untrusted_check
    from evalplus.gen.util import trusted_exec

    problem = json.loads(Path("problem.json").read_text())
    name, dataset = problem["entry_point"], problem["task_id"].split("/")[0].lower()
    known, solution = problem["prompt"] + problem["canonical_solution"], Path("solution.py").read_text()
    only_presence = dataset == "mbpp" and name in MBPP_OUTPUT_NOT_NONE_TASKS
    for suite in ("base_input", "plus_input"):
        inputs = mbpp_deserialize_inputs(problem["task_id"], problem[suite]) if dataset == "mbpp" else problem[suite]
        expected, times = trusted_exec(known, inputs, name, record_time=True, output_not_none=only_presence)
        status, results = untrusted_check(
            dataset, solution, inputs, name, expected, problem["atol"], times, True, LEAST_SECONDS
        )
        at = sum(results)
        if status != PASS:
            raise AssertionError(f"{status} at {suite} {at}: {inputs[at : at + 1]!r:.300}")
