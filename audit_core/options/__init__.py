"""What a user may ask for: each option's one declaration, and what all questions set up from them."""
