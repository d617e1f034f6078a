import json
import random

import numpy as np
import pytest

from tests.projects import news
from tests.translate.supplies import bare_project
from zxell_assets.ablate.tasks import read_task
from zxell_assets.project.ablate_settings import AblateSettings
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput
from zxell_model.export import export
from zxell_model.multiple_choice import Question, accuracy, log_likelihoods
from zxell_model.settings import TrainSettings
from zxell_model.train import train


def read(path, rows):
    (path / "task.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return read_task(bare_project(path), "task", "task.jsonl", AblateSettings().prompt)


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Wo? ", "choices": ["hier", "da"], "answer": 1},
        {"Question": "Wo?", "A": "hier", "B": "da", "Answer": "B", "Subject": "x"},
        {"instruction": "Wo?", "option_a": "hier", "option_b": "da", "option_c": None, "answer": "B"},
        {"question": "Wo?", "choices": {"text": ["hier", "da"], "label": ["A", "B"]}, "answerKey": "B"},
        {"question": "Wo?", "choices": {"text": ["hier", "da"], "label": ["1", "2"]}, "answerKey": "2"},
        {
            "question": {"stem": "Wo?", "choices": [{"text": "hier", "label": "A"}, {"text": "da", "label": "B"}]},
            "answerKey": "B",
        },
        {"goal": "Wo?", "sol1": "hier", "sol2": "da", "label": 1},
    ],
)
def test_published_layouts_give_the_same_question(tmp_path, row):
    assert read(tmp_path, [row]) == [Question("Question: Wo?\nAnswer:", ("hier", "da"), 1)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"goal": "Wo?", "sol1": "a", "sol2": "b", "label": -1}, "without answers"),
        ({"question": "Wo?", "choices": ["a", "b"]}, "without answers"),
        ({"question": "Wo?", "choices": ["a", " "], "answer": 0}, "none of them empty"),
        ({"frage": "Wo?"}, "has frage. It needs question"),
    ],
)
def test_a_row_that_cannot_be_scored_is_refused(tmp_path, row, message):
    with pytest.raises(BadInput, match=f"ablate.tasks.task: row 1 .*{message}"):
        read(tmp_path, [row])


@pytest.fixture(scope="module")
def model(_built, tmp_path_factory, one_thread):
    folder = tmp_path_factory.mktemp("choices")
    run = train(open_corpus(_built.shards_dir), TrainSettings(preset="tiny", steps=20, batch_size=4), folder / "run")
    export(run, folder / "exported")
    return run, folder / "exported"


def task_rows():
    """In each task's own layout. Some questions are longer than the model's context."""
    chance, texts = random.Random(0), [row["content"].split() for row in news(12, seed=5) if row["lang"] == "de"]
    tasks = {"mmlu": [], "arc": [], "piqa": [], "hellaswag": []}
    for words in texts:
        asked, answer = " ".join(words[: chance.choice([5, 20, 90])]), chance.randrange(4)
        choices = [" ".join(chance.sample(words, chance.randint(1, 5))) for _ in range(4)]
        tasks["mmlu"].append({"question": asked + " ", "choices": choices, "answer": answer})
        tasks["arc"].append(
            {"question": asked, "choices": {"text": choices, "label": list("ABCD")}, "answerKey": "ABCD"[answer]}
        )
        tasks["piqa"].append({"goal": asked, "sol1": choices[0], "sol2": choices[1], "label": answer % 2})
        context = {"activity_label": "Bauen", "ctx_a": f"[header] Wie? [title] {asked}", "ctx_b": "dann"}
        tasks["hellaswag"].append({**context, "endings": [f"[step] {each}" for each in choices], "label": str(answer)})
    return tasks


def test_likelihoods_are_those_of_transformers_on_the_exported_model(model, tmp_path):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    theirs, tokenizer = AutoModelForCausalLM.from_pretrained(model[1]), AutoTokenizer.from_pretrained(model[1])
    questions = read(tmp_path, task_rows()["arc"])
    for question, ours in zip(questions, log_likelihoods(model[0], questions), strict=True):
        for choice, likelihood in zip(question.choices, ours, strict=True):
            ids = tokenizer.encode(f"{question.context} {choice}")
            count, ids = len(ids) - len(tokenizer.encode(question.context)), torch.tensor(ids[-129:])
            chances = theirs(ids[None, :-1]).logits[0].log_softmax(-1).gather(1, ids[1:, None])
            assert likelihood == pytest.approx(chances[-count:].sum().item(), abs=1e-3)


def test_scores_agree_with_lm_evaluation_harness(model, tmp_path):
    lm_eval = pytest.importorskip("lm_eval", reason="pip install lm-eval, to compare with it")
    from lm_eval.tasks.hellaswag.utils import process_docs

    question = "Question: {{question.strip()}}\nAnswer:"
    templates = {
        "mmlu": (question, "{{choices}}", "answer"),
        "arc": (question, "{{choices.text}}", "{{choices.label.index(answerKey)}}"),
        "piqa": ("Question: {{goal}}\nAnswer:", "{{[sol1, sol2]}}", "label"),
        "hellaswag": ("{{query}}", "choices", "{{label}}"),
    }
    for name, rows in task_rows().items():
        (tmp_path / name).mkdir()
        questions = read(tmp_path / name, rows)
        task = {
            "task": f"own_{name}",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": str(tmp_path / name / "task.jsonl")}, "cache_dir": str(tmp_path)},
            "test_split": "test",
            "output_type": "multiple_choice",
            **dict(zip(("doc_to_text", "doc_to_choice", "doc_to_target"), templates[name], strict=True)),
            **({"process_docs": process_docs} if name == "hellaswag" else {}),
            "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}],
        }
        manager = lm_eval.tasks.TaskManager(include_defaults=False)
        theirs = lm_eval.simple_evaluate(
            "hf", {"pretrained": str(model[1])}, [task], device="cpu", task_manager=manager
        )
        ours, result = log_likelihoods(model[0], questions), theirs["results"][task["task"]]
        expected = [[reply[0] for reply in sample["filtered_resps"]] for sample in theirs["samples"][task["task"]]]
        np.testing.assert_allclose(ours, expected, atol=1e-3)
        assert accuracy(questions, ours) == pytest.approx((result["acc,none"], result["acc_norm,none"]))
