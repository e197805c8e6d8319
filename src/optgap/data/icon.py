"""The ICON energy data and three problems on them, as plain arrays. See data/icon/NOTICE.md."""

import csv
import gzip
from typing import Any, NamedTuple

import numpy as np

from optgap.arguments import Array
from optgap.resources import ROOT

FOLDER = ROOT / "data" / "icon"
PRICES = FOLDER / "icon_prices.csv.gz"
SLOTS = 48
FORECASTS = ("ForecastWindProduction", "SystemLoadEA", "SMPEA")
FEATURES = ("holiday", "weekday", "week", "month", *FORECASTS)


class KnapsackData(NamedTuple):
    features: Array  # (789, 48, 8): FEATURES, then the CO2 intensity
    values: Array  # (789, 48)
    weights: Array  # (48,)


class PriceData(NamedTuple):
    features: Array  # (789, 48, 7): FEATURES
    prices: Array  # (789, 48), per MWh
    days: Array  # (789,)


def knapsack() -> KnapsackData:
    """The knapsack of Mandi et al. (2024), in time order. Their capacities are 60, 120 and 180."""
    with np.load(FOLDER / "icon_knapsack.npz") as stored:
        return KnapsackData(*(stored[name] for name in KnapsackData._fields))


def prices() -> PriceData:
    """The days that have no gap, in time order, with the features that are known in advance."""
    with gzip.open(PRICES, "rt") as file:
        columns = {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}
    days = np.array(columns.pop("time")[::SLOTS], "datetime64[D]")
    table = {
        name: np.array([float(cell or "nan") for cell in cells]).reshape(-1, SLOTS)
        for name, cells in columns.items()
    }
    dates = np.array([(day.weekday(), day.isocalendar().week, day.month) for day in days.tolist()])
    calendar = np.repeat(dates.T[:, :, None], SLOTS, axis=2)
    features = np.stack([table["HolidayFlag"], *calendar, *(table[n] for n in FORECASTS)], axis=2)
    whole = np.isfinite(features).all(axis=(1, 2)) & np.isfinite(table["SMPEP2"]).all(axis=1)
    return PriceData(features[whole], table["SMPEP2"][whole], days[whole])


def battery(slots: int = SLOTS) -> dict[str, Any]:
    """The arguments of a `ConvexProgram` that maximises a battery's profit over one day.

    The battery has 1 MW and 2 MWh, is 95% efficient each way, and starts empty. The variables are
    the MWh bought in each slot, then those sold. The rows keep the charge between 0 and 2 MWh.
    """
    power, capacity, efficiency = 1.0, 2.0, 0.95
    so_far, identity = np.tri(slots), np.eye(slots)
    charge = np.hstack([efficiency * so_far, -so_far / efficiency])
    return {
        "A_ub": np.vstack([charge, -charge]),
        "b_ub": np.repeat([capacity, 0.0], slots),
        "bounds": (0.0, power * 24 / slots),
        "sense": "max",
        "cost_map": np.vstack([-identity, identity]),
    }


def schedule(number: int) -> dict[str, Any]:
    """The arguments of an `IntegerProgram` that minimises the energy bill of instance 1, 2 or 3.

    A binary variable starts a task on a machine in a slot. Each task runs once and unbroken, inside
    its window, and the tasks on a machine share its capacity. As in Mandi et al. (2024), the
    machines' idle, start-up and shut-down costs are left out.
    """
    if number not in (1, 2, 3):
        raise ValueError(f"number must be 1, 2 or 3, not {number!r}")
    words = np.array((FOLDER / f"schedule{number}.txt").read_text().split(), float)
    minutes, n_machines = words[0], int(words[2])
    capacities = words[3 : 3 + 5 * n_machines].reshape(-1, 5)[:, 4]
    _, duration, earliest, latest_end, power, use = words[4 + 5 * n_machines :].reshape(-1, 6).T
    task, machine, start = np.array(
        [
            (task, machine, start)
            for task in range(len(duration))
            for machine in range(n_machines)
            for start in range(int(earliest[task]), int(latest_end[task] - duration[task]) + 1)
        ]
    ).T
    slot = np.arange(SLOTS)[:, None]
    running = (start <= slot) & (slot < start + duration[task])  # (slots, variables)
    return {
        "A_ub": np.vstack([running * use[task] * (machine == i) for i in range(n_machines)]),
        "b_ub": np.repeat(capacities, SLOTS),
        "A_eq": (task == np.arange(len(duration))[:, None]).astype(float),
        "b_eq": np.ones(len(duration)),
        "bounds": (0.0, 1.0),
        "cost_map": (running * power[task] * minutes / 60).T,
    }
