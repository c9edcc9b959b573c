"""Documents and results as terminal text, Markdown, LaTeX, HTML, JSON, CSV and pictures."""
