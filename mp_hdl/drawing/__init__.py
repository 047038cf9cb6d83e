"""Diagrams, waveforms and the report."""
