"""Hofer and Richmond: two-stream HMMs that recognise the audio and generate the lips."""
