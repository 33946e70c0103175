"""dpmm: what is known about it, and the one Subject that both `--engine` and `--library` reach it by."""
