"""Bounds, sample sizes and VC tools."""
