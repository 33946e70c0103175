"""The limits and usual values that an option's declaration shares with the work that it steers.

They stand here, below everything that needs NumPy, so that `--help` can state them at once.
"""

EPSILON_RANGE = (0.001, 100.0)
CLAIMS = ("gdp", "zcdp", "approx")
MOST_ROWS_PER_PERSON, MOST_RELEASES = 1000, 10_000

MIN_RUNS, MAX_RUNS, DEFAULT_RUNS = 20, 2_000_000, 10_000
HUNT_RUNS_RANGE, DEFAULT_HUNT_RUNS = (100, 100_000), 40_000  # on one pair
LEAST_FITS = 3
TIMEOUT_RANGE, DEFAULT_TIMEOUT = (0.1, 86_400), 300.0

MAX_ROWS = 100_000  # of a made-up table
MAX_OWN_ROWS, MAX_OWN_COLUMNS = 1_000_000, 100  # of a user's table, as it is audited
MAX_COLUMNS = 26  # of the paper's tables, whose columns are named by letters
MAX_SYNTHETIC_ROWS = 1_000_000
MOST_RELEASED_VALUES = 6_000_000  # in each fit of an audit
BINS_RANGE, DEFAULT_BINS = (2, 20), 4
MOST_PLANTED = 100_000
