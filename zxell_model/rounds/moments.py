"""The optimisers' state with which a machine enters a run that is under way."""

from torch.optim import Optimizer

# So many that Adam takes its averages at their word, and no longer corrects them for a young state.
SETTLED_STEPS = 1000


def settle_moments(optimisers: list[Optimizer]) -> None:
    """Keeps from a trial's few steps only how large gradients are, and takes none for smaller than its matrix's mean.

    Adam divides by that size. A token that the trial lacked would seem to have next to no gradient, and so be pushed
    away at full speed until it occurs, which undoes what the run knows of a rare language.
    """
    for optimiser in optimisers:
        for weight, moments in list(optimiser.state.items()):
            if "exp_avg_sq" not in moments:
                del optimiser.state[weight]
                continue
            _, memory = optimiser.defaults["betas"]
            squares = moments["exp_avg_sq"].div_(1 - memory ** moments["step"].item())
            squares.clamp_(min=squares.mean())
            moments["exp_avg"].zero_()
            moments["step"].fill_(SETTLED_STEPS)
