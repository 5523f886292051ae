"""Looking up a paste in the entries. `finder.py` is the way in."""
