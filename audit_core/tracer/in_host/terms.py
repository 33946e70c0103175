"""The words that the tracer and the auditor exchange."""

# Families of random numbers.
GAUSSIAN, LAPLACE, EXPONENTIAL, GUMBEL, UNIFORM = "gaussian", "laplace", "exponential", "gumbel", "uniform"
OPAQUE = "opaque"  # random, in a way that has no rule
HELD = "held"  # the outcome of a noisy step, and so no longer noise
OWN = "own"  # made by the audited code, and of a law that is not known yet
SYMMETRIC = (GAUSSIAN, LAPLACE)  # added to a value, these make a noisy step

# Kinds of event.
DRAW, ADDITION, CHOICE, COIN, MAXIMUM, MIXING = "draw", "addition", "choice", "coin", "maximum", "mixing"
POINT, COMPARISON, PROMISE = "point", "comparison", "promise"
STEPS = (ADDITION, CHOICE, COIN, MAXIMUM, POINT, COMPARISON, PROMISE)  # in these, random numbers are used up
SHUFFLE = "shuffle"  # the name of every sampler that only rearranges
BATCH = "batch"  # and of one that gives each row a uniform number

# What a Reading can take the draws of a site for. Their numbers are then held, and not followed as noise.
PUBLIC, SAMPLER, COMPARED = "public", "sampler", "compared"
ROWS, WITHIN_ROW = "rows", "within-row"  # one for each row; and those that a loop over the rows makes in between

# Ways to make a sampler's draws in its place: far out in their laws, or from the fit's seed whatever their source.
FAR, SEEDED = "far", "seeded"

# Ways in which an event can differ from its twin in the other fit, so that it cannot be held.
SHAPE, SCALE, PARAMETERS, BRANCH = "shape", "scale", "parameters", "branch"

# Ways to alter the outcomes of a line's noisy steps, to learn what depends on them.
TINY, LARGE, COMMON, TINY_COMMON, VEILED = "tiny", "large", "common", "tiny-common", "veiled"
HIGH, LOW, SCATTERED, ALL_HIGH = "high", "low", "scattered", "all-high"
EFFECT_SIZE = 1024  # the numbers in which the effect of a nudge is told

LEAST_SEEDS = 2**24  # fewer could all be tried in seconds

# Randomness that cannot be replayed.
PROCESS, THREAD, SYSTEM, COMPILED = "process", "thread", "system", "compiled"

# What a traced fit can run short of, through no fault of the code.
VALUES, MEMORY, PROCESSES = "values", "memory", "processes"
MOST_VALUES = 6_000_000  # that one fit draws. A number in a tensor takes less memory, and counts as a quarter

# What a library can promise of one of its calls.
PURE, ZCDP = "pure", "zcdp"

# Parts of what a fit lets out.
RELEASE, ROW_COUNT, FILE, EXCEPTION = "release", "row-count", "file", "exception"
