"""How large a table may be. docs/data.md states the same figures."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000  # 4 GB of float64
MAX_BYTES = 8 * 2**30  # of a file, and of what it unpacks to
MAX_LINE_LENGTH = 2**20


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table past the limits. Callers may pass the count so far."""
    for count, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise ValueError(f"The table is over the limit of {limit:,} {unit}.")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"The file holds more than the limit of {MAX_BYTES / 2**30:g} GiB.")
