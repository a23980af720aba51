"""What the two HMM methods share: HTK's files, question sets and training steps."""
