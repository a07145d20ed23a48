"""Draws finished summaries: as self-contained pages, as Altair charts, and for notebooks."""
