"""Reading the inputs: a small one whole, a large one only around the lines that a fast scan picks."""
