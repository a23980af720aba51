"""Speech analysis, dynamic windows, filters and resampling."""
