"""What HHEd does to a model set, as operations on its pooled arrays."""
