"""Results on a page, with a file for each kind."""
