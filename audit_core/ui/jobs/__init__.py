"""The work that a page asks for: from the controls to a game or a search, and the board on which it runs."""
