"""The leak hunt: a battery of neighbouring tables, and detectors that know no library."""
