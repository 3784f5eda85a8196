"""Columns of text that reads as numbers, such as the TLS version "1.3", which a notebook may select either way."""

import math
import operator
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    def method(self: "Numerals", other: Any) -> Any:
        if _is_number(other):
            return compare(self.numbers(), other)
        return getattr(pd.arrays.StringArray, f"__{compare.__name__}__")(self, other)

    return method


class Numerals(pd.arrays.StringArray):
    """Text in every way, except that it is compared with a number as a number."""

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _comparison, (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
    )

    def isin(self, values: Any) -> Any:
        as_text = super().isin(values)  # pyright: ignore[reportAttributeAccessIssue]
        return as_text | np.isin(self.numbers(), [each for each in values if _is_number(each)])

    def numbers(self) -> np.ndarray:
        return np.array([_number(each) for each in self], dtype=float)


def with_numerals(frame: pd.DataFrame) -> pd.DataFrame:
    for name in frame.columns:
        if _are_numerals(frame[name].dropna().unique()):
            text = pd.StringDtype("python", na_value=np.nan)
            values = np.asarray(frame[name].astype(text), dtype=object)
            frame[name] = pd.Series(Numerals(values, dtype=text), copy=False)  # pyright: ignore[reportCallIssue]
    return frame


def _are_numerals(values: Iterable[object]) -> bool:
    values = list(values)
    return all(isinstance(each, str) for each in values) and any(math.isfinite(_number(each)) for each in values)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _number(text: Any) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
