__version__ = "0.1.0"

# Of saved results. Keys may be added freely; this rises only if one changes its meaning.
FORMAT_VERSION = 2
