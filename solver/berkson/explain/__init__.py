"""Answers for people: words, LaTeX, drawings and reports. Nothing here decides or checks anything."""
