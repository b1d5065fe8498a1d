"""Write this folder's files. They are synthetic, so the true values are known.

In the town, 46% support the plan, and the young, who support it most, answer the poll least.
In the cohort, the programme lowers blood pressure by 5, and the old and the treated drop out most.
"""

from pathlib import Path

import numpy as np
import pandas as pd

HERE, random = Path(__file__).parent, np.random.default_rng(2014)

town = pd.DataFrame({"age": ["18-34", "35-59", "60+"], "people": [36_000, 48_000, 36_000]})
town.to_csv(HERE / "census.csv", index=False)
group = random.choice(3, 600, p=[0.1, 0.3, 0.6])
supports = random.random(600) < np.array([0.75, 0.4, 0.25])[group]
poll = pd.DataFrame({"age": town.age.to_numpy()[group], "support": np.where(supports, "Yes", "No")})
poll.to_csv(HERE / "poll.csv", index=False)

cases = {"exposed": [0, 0, 1, 1], "ill": [0, 1, 0, 1], "n": [320, 120, 80, 90]}
pd.DataFrame(cases).to_csv(HERE / "cases.csv", index=False)

age = random.integers(30, 80, 800)
treated = random.random(800) < 1 / (1 + np.exp((55 - age) / 15))
followed = random.random(800) < 1 / (1 + np.exp((age - 75) / 12 + 0.5 * treated))
pressure = (100 + 0.6 * age - 5 * treated + random.normal(0, 8, 800)).round()
cohort = {
    "age": age,
    "treated": treated * 1,
    "pressure": np.where(followed, pressure, np.nan),
    "lost": ~followed * 1,
}
pd.DataFrame(cohort).to_csv(HERE / "cohort.csv", index=False, float_format="%g")
