"""Downsamples a trace for a screen without losing a peak or closing a gap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...power.trace import Channel

# A row stands for one or more records.
_ROW = np.dtype(
    [
        *[("first_ns", "i8"), ("last_ns", "i8"), ("count", "i8"), ("sum", "f8"), ("low", "f8"), ("high", "f8")],
        ("gap", "?"),  # the line breaks before one of its samples
        ("ends_in_fault", "?"),
    ]
)
_REDUCERS = {"last_ns": np.maximum, "count": np.add, "sum": np.add, "low": np.fmin, "high": np.fmax}
Envelope = NDArray[Any]


def of(channel: Channel, step_ns: int) -> Envelope:
    fault, watts = np.isnan(channel.watts), channel.watts
    columns = {"first_ns": channel.time_ns, "last_ns": channel.time_ns, "count": (~fault).astype(np.int64)}
    columns |= {"sum": np.where(fault, 0, watts), "low": watts, "high": watts}
    return merge(columns | {"gap": np.zeros_like(fault), "ends_in_fault": fault}, step_ns, channel.max_step_ns)


def merge(rows: Envelope | dict[str, NDArray[Any]], step_ns: int, max_step_ns: int) -> Envelope:
    """One row for each step that has records. Steps count from time zero, so that pieces fit together."""
    first_ns, last_ns = rows["first_ns"], rows["last_ns"]
    if not len(first_ns):
        return np.empty(0, _ROW)
    after_gap = np.r_[False, (first_ns[1:] - last_ns[:-1] > max_step_ns) | rows["ends_in_fault"][:-1]]
    starts = np.r_[0, np.flatnonzero(np.diff(first_ns // step_ns)) + 1]
    merged = np.empty(len(starts), _ROW)
    merged["first_ns"] = first_ns[starts]
    merged["gap"] = np.logical_or.reduceat((rows["gap"] | after_gap) & (rows["count"] > 0), starts)
    merged["ends_in_fault"] = rows["ends_in_fault"][np.r_[starts[1:], len(first_ns)] - 1]
    for name, reducer in _REDUCERS.items():
        merged[name] = reducer.reduceat(rows[name], starts)
    return merged


def joined(pieces: list[Envelope]) -> Envelope:
    """As `np.concatenate`, which would compare the fields of each of thousands of pieces."""
    return np.frombuffer(b"".join(piece.tobytes() for piece in pieces), _ROW)


def points(rows: Envelope, start_ns: int, end_ns: int) -> list[tuple[float, float, float, float, bool]]:
    """Unix milliseconds, mean, lowest, highest, and whether the line breaks before the point.

    `rows` must reach back to the sample before `start_ns`, unless a gap lies there.
    """
    rows = rows[rows["count"] > 0]
    rows["gap"][:1] = True
    rows = rows[(start_ns <= rows["first_ns"]) & (rows["first_ns"] < end_ns)]
    return [
        ((first_ns + last_ns) / 2e6, _rounded(total / count), _rounded(low), _rounded(high), gap)
        for first_ns, last_ns, count, total, low, high, gap, _ in rows.tolist()
    ]


def _rounded(watts: float) -> float:
    """Short in JSON, and still fine enough for a sleeping microcontroller."""
    return round(watts, 6 if abs(watts) > 0.01 else 10)
