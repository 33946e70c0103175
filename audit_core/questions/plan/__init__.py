"""Which ε, and what does it cost me?"""
