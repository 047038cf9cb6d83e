"""One module for each file format.

A reader has `load(path, options) -> Network`, and its caller puts the file's name on its errors.
A writer has `dumps(network) -> str`.
"""
