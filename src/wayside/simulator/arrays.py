"""The array types and units that the simulator's modules share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]
Points = NDArray[np.complex128]
"""Kilometres from the city's centre: east is the real part, north the imaginary one."""

MINUTE_S = 60
HOUR_S = 3_600
DAY_S = 86_400
