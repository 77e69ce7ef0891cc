"""The downloader and spider middlewares. `runtime/components.py` gives their order."""
