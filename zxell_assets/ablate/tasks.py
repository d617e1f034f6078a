"""Reading MMLU, PIQA, HellaSwag and ARC files, in any language, by the columns that their publishers use."""

import re
from typing import Any

from zxell_assets.project.folder import Project
from zxell_assets.project.wording import listed
from zxell_assets.sources.whole_rows import named_file, objects_in
from zxell_assets.translate.source_files import Row
from zxell_model.errors import BadInput
from zxell_model.multiple_choice import Question

_LETTERS = "abcdefghij"
_LAYOUTS = (
    "question, choices (or A, B… or option_a, option_b…) and answer or answerKey; "
    "goal, sol1, sol2 and label; or ctx, endings and label"
)


def read_task(project: Project, name: str, path: str, prompt: str) -> list[Question]:
    key, questions = f"ablate.tasks.{name}", []
    for number, row in enumerate(objects_in(named_file(project, path), key), 1):
        if not (row := {column.strip().lower(): value for column, value in row.items() if value is not None}):
            continue
        try:
            questions.append(_question(row, prompt))
        except KeyError:
            raise BadInput(f"{key}: row {number} of {path} has {listed(row, 12)}. It needs {_LAYOUTS}.") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise BadInput(f"{key}: row {number} of {path}: {error}") from None
    if not questions:
        raise BadInput(f"{key}: {path} holds no questions.")
    return questions


def _question(row: Row, prompt: str) -> Question:
    labels: list[str] = []
    if "endings" in row:
        context = f"{row['ctx_a']} {row.get('ctx_b', '').capitalize()}" if "ctx_a" in row else row["ctx"]
        context = _without_wikihow_marks(f"{row['activity_label']}: {context}" if "activity_label" in row else context)
        choices = [_without_wikihow_marks(ending) for ending in _as_list(row["endings"])]
    elif "goal" in row:
        context, choices = prompt.replace("{question}", row["goal"]), [row["sol1"], row["sol2"]]
    else:
        asked = row["question"] if "question" in row else row["instruction"]
        if isinstance(asked, dict):  # ARC as first published
            asked, row = asked["stem"], {**row, "choices": asked["choices"]}
        context, (choices, labels) = prompt.replace("{question}", asked.strip()), _choices(row)
    choices = [str(choice) for choice in choices]
    if len(choices) < 2 or not all(choice.strip() for choice in choices):
        raise ValueError("it needs two choices or more, none of them empty.")
    key = next((str(row[name]) for name in ("answerkey", "answer", "label") if name in row), "")
    # A bare number counts from 0, unless the choices carry labels of their own.
    places = {label: place for place, label in enumerate(labels or map(str, range(len(choices))))}
    places = dict(zip(_LETTERS, range(len(choices)), strict=False)) | places
    if (answer := places.get(key.strip().lower())) is None:
        raise ValueError(
            f"its answer {key[:20]!r} is none of its {len(choices)} choices. Is it a split without answers?"
        )
    return Question(context, tuple(choices), answer)


def _choices(row: Row) -> tuple[list[Any], list[str]]:
    """And their labels, where the file gives any."""
    if "choices" not in row:
        names = [name for letter in _LETTERS for name in (letter, f"option_{letter}") if name in row]
        return [row[name] for name in names or ["choices"]], [name[-1] for name in names]
    choices = row["choices"]
    if isinstance(choices, dict):
        return choices["text"], [str(label).lower() for label in choices["label"]]
    if all(isinstance(choice, dict) for choice in _as_list(choices)):
        return [choice["text"] for choice in choices], [str(choice["label"]).lower() for choice in choices]
    return choices, []


def _as_list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("its choices are no list. In a CSV file, give each a column: A, B…")
    return value


def _without_wikihow_marks(text: str) -> str:
    """Such as [header] and [step]. Scores compare with published ones only if this is done as for those."""
    return re.sub(r"\[.*?\]", "", text.strip().replace(" [title]", ". ")).replace("  ", " ")
