"""Training straight from video: choosing the footage, making its corpus, and judging the talker."""
