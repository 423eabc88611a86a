"""What many results show together: summaries, comparisons, the report and the folder."""
