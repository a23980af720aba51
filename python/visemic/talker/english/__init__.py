"""From English text, or a synthesiser's timings, to phones."""
