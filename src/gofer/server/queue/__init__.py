"""Runs shared through Postgres. `runs` accepts and follows them, `worker` carries them out, `jobs` is the queue."""
