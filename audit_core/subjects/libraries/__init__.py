"""One module or package for each library that is audited by name."""
