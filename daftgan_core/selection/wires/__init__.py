"""Tracing wires."""
