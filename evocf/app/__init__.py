"""The server behind `serve`. `study.py` and `server.py` import nothing of its extra at first."""
