"""What the user gets back: results, their ranking, wording and storage."""
