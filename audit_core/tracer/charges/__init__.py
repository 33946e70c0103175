"""What each step costs, and what they cost together."""
