import numpy as np
import pytest

from gesr_lab.kernels.random import open_stream
from gesr_lab.methods.registry import METHODS, settings_for
from gesr_lab.search.selection import pareto_front, tournaments
from gesr_lab.search.settings import describe


def test_tournaments_of_two_pick_ranks_with_the_textbook_chances():
    winners = np.empty(16_000, np.int64)
    losses, sizes = np.array([0.1, 0.2, 0.2, np.inf]), np.array([9, 3, 5, 1])
    tournaments(losses, sizes, 2, open_stream(0, 0, 0, 0), winners)
    np.testing.assert_allclose(np.bincount(winners) / 1000, [7, 5, 3, 1], atol=0.2)


def test_the_front_is_what_nothing_dominates():
    rng = np.random.default_rng(0)
    losses, sizes = rng.random(200), rng.integers(1, 40, 200)
    undominated = [i for i in range(200) if not np.any((losses < losses[i]) & (sizes <= sizes[i]))]
    assert pareto_front(losses, sizes).tolist() == sorted(undominated, key=sizes.__getitem__)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"populaton_size": 5}, "Did you mean 'population_size'"),
        ({"population_size": 2.5}, "population_size must be a whole number"),
        ({"population_size": True}, "population_size must be a whole number"),
        ({"geometric_rate": float("nan")}, "geometric_rate must be a number from 0 to 1"),
        ({"operators": ["add", "gamma"]}, "operators must be some of add"),
        ({"operators": []}, "operators must be some of"),
        ({"penalty": "l3"}, "penalty must be 'l2' or 'l1'"),
        ({"semantic_gradient": "no"}, "must be True or False"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        settings_for("gesr", None, given)


def test_operators_can_be_written_as_signs():
    assert settings_for("gesr", None, {"operators": "sin, * +"}).operators == ("add", "mul", "sin")


def test_a_time_limit_alone_lifts_the_limit_on_generations():
    assert settings_for("gesr", None, {"max_time": 3}).generations is None
    assert settings_for("gesr", None, {"max_time": 3, "generations": 7}).generations == 7


@pytest.mark.parametrize("method", METHODS)
def test_every_preset_lies_within_its_sliders(method):
    for preset in METHODS[method].presets.values():
        for row in describe(preset):
            if row.low is not None and row.value is not None:
                assert row.limits[0] <= row.low <= row.value <= row.high <= row.limits[1], row.name
