"""The membership game: play it, observe its releases, attack them and bound the leak."""
