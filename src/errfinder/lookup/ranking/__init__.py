"""Ordering what was found: the root error first, and its likeliest cause first."""
