"""Adam's sense of how large gradients are, on a machine that sees only a part of the run.

Adam divides by that size. A token that has not occurred within its memory seems to have next to no gradient, and so
is pushed away at full speed until it occurs. That sets a rare language back.
"""

from torch.optim import Optimizer

# So many that Adam takes its averages at their word, and no longer corrects them for a young state.
SETTLED_STEPS = 100_000


def settle_moments(optimisers: list[Optimizer]) -> None:
    """Keeps from a trial only how large gradients are, and takes none for smaller than its matrix's mean."""
    for optimiser in optimisers:
        for weight, moments in list(optimiser.state.items()):
            if "exp_avg_sq" not in moments:
                del optimiser.state[weight]
                continue
            _, memory = optimiser.param_groups[0]["betas"]
            squares = moments["exp_avg_sq"].div_(1 - memory ** moments["step"].item())
            squares.clamp_(min=squares.mean())
            moments["exp_avg"].zero_()
            moments["step"].fill_(SETTLED_STEPS)
