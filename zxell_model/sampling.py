"""Continuing a text, a token at a time."""

from collections.abc import Iterator

import torch

from zxell_model.attention import KeyValueCache
from zxell_model.errors import BadInput
from zxell_model.model import Decoder
from zxell_model.tokenizing import Tokenizer


@torch.inference_mode()
def generate(model: Decoder, prompt: list[int], temperature: float, top_k: int, seed: int) -> Iterator[int]:
    """Tokens until the context is full. A temperature of 0 takes the likeliest."""
    device, context = model.head.device, model.shape.context
    caches = [KeyValueCache(context) for _ in model.layers]
    generator = torch.Generator(device).manual_seed(seed)
    tokens = torch.tensor(prompt, device=device)
    while caches[0].length + len(tokens) <= context:
        logits = model.head @ model(tokens[None], caches)[0, -1]
        best, candidates = logits.topk(min(top_k, len(logits)) if temperature else 1)
        chances = ((best - best[0]) / max(temperature, 1e-6)).softmax(0)
        tokens = candidates[torch.multinomial(chances, 1, generator=generator)]
        yield int(tokens)


def continue_text(
    model: Decoder,
    tokenizer: Tokenizer,
    prompt: str,
    tokens: int = 100,
    temperature: float = 0.8,
    top_k: int = 50,
    seed: int = 0,
) -> str:
    """What follows `prompt`, read as the start of an article, up to `tokens` tokens or the article's end."""
    ids = [tokenizer.eos_id(), *tokenizer.encode(prompt)]
    start = len(ids)
    if start > model.shape.context:
        raise BadInput(
            f"The prompt has {start - 1:,} tokens, and this model reads {model.shape.context - 1:,} at most."
        )
    for _, token in zip(range(tokens), generate(model, ids, temperature, top_k, seed), strict=False):
        if token == tokenizer.eos_id():
            break
        ids.append(token)
    # Decoded alone, the continuation would lose a leading space.
    return str(tokenizer.decode(ids)[len(tokenizer.decode(ids[:start])) :])
