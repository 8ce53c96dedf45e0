"""HTTP in, events out. `app` builds the API, `process` runs it, and `queue/` shares runs through Postgres."""
