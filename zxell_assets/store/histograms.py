"""The bins of the histograms that certificates store and the report draws."""

import numpy as np

LENGTH_BINS = np.geomspace(10, 1e6, 51)
RATIO_BINS = np.linspace(0, 1.1, 45)
