"""Multiple choice by log-likelihood, as lm-evaluation-harness scores it without examples in the prompt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from zxell_model.checkpoint import load_model
from zxell_model.errors import BadInput
from zxell_model.hardware import hardware_to_run
from zxell_model.loss import token_losses
from zxell_model.runs import RunState, load_tokenizer
from zxell_model.tokenizing import Tokenizer


class Question(NamedTuple):
    context: str
    choices: tuple[str, ...]
    """Each follows the context after a space."""
    answer: int


class Accuracy(NamedTuple):
    plain: float
    """The harness's `acc`: the likeliest choice."""
    normalised: float
    """Its `acc_norm`: the likeliest for its number of characters."""


class _Row(NamedTuple):
    tokens: list[int]
    scored: int
    """How many of the last tokens are the choice."""


def accuracy(questions: Sequence[Question], likelihoods: Sequence[Sequence[float]]) -> Accuracy:
    hits = [
        [np.argmax(np.divide(own, by)) == question.answer for by in (1, [len(choice) for choice in question.choices])]
        for question, own in zip(questions, likelihoods, strict=True)
    ]
    return Accuracy(*np.mean(hits, axis=0).tolist())


@torch.no_grad()
def log_likelihoods(run: RunState, questions: Sequence[Question], device: str = "auto") -> list[list[float]]:
    """Of each choice of each question. In fp32, since choices can lie closer together than bf16 can tell."""
    hardware, tokenizer = hardware_to_run(run.shape, device, "fp32"), load_tokenizer(run)
    model, context = load_model(run, hardware.device), run.shape.context
    rows = [row for question in questions for row in _rows(question, tokenizer, context)]
    order, sums = sorted(range(len(rows)), key=lambda number: -len(rows[number].tokens)), np.empty(len(rows))
    first = 0
    while first < len(order):
        width = len(rows[order[first]].tokens)
        batch = order[first : first + max(1, hardware.micro_batch_size * context // width)]
        # Padding comes after the text, where a causal model does not see it.
        tokens, is_choice = torch.zeros(len(batch), width, dtype=torch.int64), torch.zeros(len(batch), width) > 0
        for place, (own, scored) in enumerate(rows[number] for number in batch):
            tokens[place, : len(own)], is_choice[place, len(own) - scored : len(own)] = torch.tensor(own), True
        tokens, is_choice = tokens.to(hardware.device), is_choice[:, 1:].to(hardware.device)
        losses = token_losses(model(tokens[:, :-1])[is_choice], model.head, tokens[:, 1:][is_choice], torch.float32)
        sums[batch] = [-own.sum().item() for own in losses.cpu().split([rows[number].scored for number in batch])]
        first += len(batch)
    return [own.tolist() for own in np.split(sums, np.cumsum([len(each.choices) for each in questions])[:-1])]


def _rows(question: Question, tokenizer: Tokenizer, context: int) -> list[_Row]:
    """A choice is encoded together with its question, as it would be in a text. Too long a question loses its start."""
    start, rows = tokenizer.encode(question.context.rstrip()), []
    for choice in question.choices:
        ending = tokenizer.encode(f"{question.context} {choice}")[len(start) :]
        if not 0 < len(ending) <= context:
            raise BadInput(f"The choice {choice[:60]!r} has {len(ending):,} tokens; this model reads 1 to {context:,}.")
        rows.append(_Row([*(start or [tokenizer.eos_id()]), *ending][-context - 1 :], len(ending)))
    return rows
