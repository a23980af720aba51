"""Label sequences in memory: their tables, their edits and their recognition errors."""
