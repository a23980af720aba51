"""The parts of tools/train_builtin_talker.py."""
