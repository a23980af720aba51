"""HTK's patterns: `*` matches any run of bytes, `/` included, and `?` matches one byte."""

from visemic._kernels.texts import masked, matches

__all__ = ["masked", "matches"]
