"""How a step departs from plain next-token training, to reach a loss sooner. None leaves a trace in the layout."""

from typing import NamedTuple

from zxell_model.presets import Shape
from zxell_model.recipes import RECIPES
from zxell_model.settings import TrainSettings

# Of the run. The last steps are exact, and undo what the sample's noise has left.
SAMPLED_SHARE = 0.9
# The opening ends by a long run's first evaluation, so that its checkpoints know the whole context.
OPENING_SHARE, LONGEST_OPENING = 0.6, 500
# A young model uses no more context than this, and attention over more is a third of its blocks' time.
OPENING_WINDOW = 256
# Beside 1 for the next token. It fades to nothing through the opening.
FIRST_WEIGHT_OF_THE_SECOND_NEXT = 0.5


class Shortcuts(NamedTuple):
    window: int
    """The sequences are cut into pieces of this length."""
    second_next_share: float = 0
    """Of a position's target, what goes to the token after the next."""
    samples_vocabulary: bool = False


def shortcuts_after(steps_taken: int, settings: TrainSettings, shape: Shape) -> Shortcuts:
    context = shape.context
    if not RECIPES[settings.recipe].takes_shortcuts or settings.init_from:
        return Shortcuts(context)
    opening_left = max(0, 1 - steps_taken / min(OPENING_SHARE * settings.steps, LONGEST_OPENING))
    weight = FIRST_WEIGHT_OF_THE_SECOND_NEXT * opening_left
    # In rounds, a change of window would have every machine compile again, and miss its round.
    is_cut = opening_left and settings.mode == "steps" and context % OPENING_WINDOW == 0
    # A tied head loses too much by sampling, whose noise then reaches the embeddings.
    is_sampled = steps_taken < SAMPLED_SHARE * settings.steps and not shape.tied
    return Shortcuts(OPENING_WINDOW if is_cut else context, weight / (1 + weight), is_sampled)
