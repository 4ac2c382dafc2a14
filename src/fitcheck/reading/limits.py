"""The sizes past which fitcheck refuses."""

MAX_LINE_BYTES = 16 * 2**20
MAX_LABELS = 1_000
MAX_MODEL_COLUMNS = 2_000
