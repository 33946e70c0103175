"""Can an attacker really do better? One pair of tables, played thousands of times."""
