"""From a formula and the user's files to a number.

`data` turns files into counts. `run` asks whether the query is recoverable from what they measure, and
hands them to `tables`, `odds` or `models` if it is, and to `bounds` and `worlds` if it is not.
"""
