"""Write simulated_prices.csv. Its prices and forecasts are made up, and describe no market."""

from pathlib import Path

import numpy as np
import pandas as pd

DAYS = 730
# Per shift: the usual price, and how its logarithm moves with cold, wind, sun and weekends.
SHIFTS = {
    "morning": (75, [0.25, -0.10, -0.15, -0.30]),
    "afternoon": (70, [0.10, -0.10, -0.40, -0.20]),
    "evening": (80, [0.35, -0.20, 0.00, -0.10]),
    "night": (65, [0.15, -0.40, 0.00, 0.00]),
}

rng = np.random.default_rng(0)
dates = pd.date_range("2023-01-01", periods=DAYS)
weather = rng.standard_normal((DAYS, 3))
for day in range(1, DAYS):
    weather[day] = 0.6 * weather[day - 1] + 0.8 * weather[day]
weekend = (dates.day_of_week >= 5).astype(int)
table = pd.DataFrame(
    {
        "temperature": 10 - 6 * weather[:, 0],
        "wind_speed": np.maximum(7 + 2.5 * weather[:, 1], 0),
        "sun_hours": np.maximum(6 + 2.5 * weather[:, 2], 0),
        "weekend": weekend,
    },
    index=dates.rename("date"),
)
for shift, (usual, slopes) in SHIFTS.items():
    moved = np.column_stack([weather, weekend]) @ slopes
    table[shift] = usual * np.exp(moved + 0.15 * rng.standard_normal(DAYS))
table.round(1).to_csv(Path(__file__).with_name("simulated_prices.csv"), lineterminator="\n")
