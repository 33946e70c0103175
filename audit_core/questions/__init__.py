"""One package for each question: its request, its work, its result, and its words and charts."""
