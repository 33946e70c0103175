"""The questions that replays must answer before a ledger passes or accuses."""
