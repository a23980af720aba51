"""From videos and other trackers' exports to the points of a corpus."""
