"""The screening library. It knows nothing of Celery, HTTP or the command line."""
