"""The live page: its server, and its scripts in `static/`. The extra is imported on serving."""
