"""MST and AIM as mathematics: graphs of marginals, their fit, their sampling and what each step reveals."""
