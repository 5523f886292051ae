"""The part of `errfinder run` that runs inside the user's process.

It needs only the standard library and torch, runs on Python 3.9, and imports nothing else of errfinder.
"""
