"""The steps of animating: finding lines, reading inputs, choosing a route, and finishing."""
