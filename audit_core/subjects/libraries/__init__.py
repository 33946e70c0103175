"""Public libraries as Subjects. Each is one small package, and one name in `catalogue.py`."""
