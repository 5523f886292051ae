"""The part of `errfinder run` outside the user's process, and `watch()`. It does not import torch."""
