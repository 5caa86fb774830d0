"""Learn what a symmetry buys, and whether a model really has it."""

import time

IMPORTED_AT = time.time()
