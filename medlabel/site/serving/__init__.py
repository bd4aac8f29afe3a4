"""The processes: the web server, and the supervisor with its Celery workers."""
