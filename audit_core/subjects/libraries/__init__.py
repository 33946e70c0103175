"""Public libraries as Subjects. Each is a folder with its pins, an `about.py` and an `adapter.py`."""
