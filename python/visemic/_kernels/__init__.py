"""The compiled kernels: one extension module for each file in cpp/bindings."""
