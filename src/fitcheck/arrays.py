"""Names for the kinds of array in use."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
