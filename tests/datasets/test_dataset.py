import numpy as np
import pandas as pd
import pytest

from gesr_lab import Dataset


@pytest.mark.parametrize(
    "y", [[4, 5, 6], np.array([[4], [5], [6]]), pd.Series([4, 5, 6]), pd.DataFrame([4, 5, 6])]
)
def test_every_form_of_y_gives_the_same_data(y):
    data = Dataset([1, 2, 3], y)
    assert (data.X.tolist(), data.y.tolist()) == ([[1], [2], [3]], [4, 5, 6])
    assert (data.feature_names, data.target_name, data.notes) == (("x1",), "y", ())
    assert data.y.dtype == np.float64


def test_the_callers_arrays_are_copied_into_c_order():
    X, y = np.asfortranarray(np.arange(20_000.0).reshape(-1, 2)), np.arange(10_000.0)
    data = Dataset(X, y)
    assert data.X.flags.c_contiguous
    assert np.array_equal(data.X, X)
    assert not np.shares_memory(data.y, y)


def test_what_is_left_out_is_reported():
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2020-01-01", periods=4),
            "site": list("abcd"),
            "T (°C)": pd.array([1, None, 3, 4], dtype="Int64"),
            "typed": ["0.1", "0.2", "0.30000000000000004", "0.4"],
            "flow": [10, 20, 30, np.inf],
        }
    )
    data = Dataset(frame, " FLOW")
    assert data.X.tolist() == [[1, 0.1], [3, 0.30000000000000004]]
    assert (data.feature_names, data.target_name) == (("T (°C)", "typed"), "flow")
    assert data.notes == (
        "Left out 1 column with dates or times: 'day'.",
        "Left out 1 column with text: 'site'.",
        "Dropped 2 of 4 rows: 'T (°C)' has no number in row 1; 'flow' is infinite in row 3.",
    )
    assert "2 rows" in repr(data)


def test_masked_values_are_gaps():
    assert Dataset(np.ma.masked_equal([1.0, -99, 3], -99), [1, 2, 3]).y.tolist() == [1, 3]


def test_names_become_distinct_text():
    data = Dataset(np.eye(4), range(4), feature_names=["a", "a", "a_2", 7])
    assert data.feature_names == ("a", "a_3", "a_2", "7")


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2], [1], "2 rows but y has 1"),
        ([], [], "no rows"),
        ([[1, 2], [3]], [1, 2], "differ in length"),
        ([1, 2], [[1, 2], [3, 4]], "one column"),
        ([1, 2], ["a", "b"], "holds text"),
        ([1j, 2], [1, 2], "complex"),
        ([1, np.nan], [np.nan, 2], "No row is complete"),
        (np.zeros((2, 2, 2)), [1, 2], "dimensions"),
        ("file.csv", [1], "read_table"),
        ([1, 2], "y", "must be a DataFrame"),
        (pd.DataFrame({"x": [1], "flow": [2]}), "flwo", "Did you mean 'flow'"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "y", "y"]), "y", "2 columns"),
        (pd.Series([1, 2]), pd.Series([1, 2], index=[1, 0]), "different order"),
    ],
)
def test_errors_name_their_cause(X, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Dataset(X, y)
