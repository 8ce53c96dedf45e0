from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gofer.storage.schema import metadata


def test_the_migrations_build_the_schema(database):
    def ours(name, kind, parents):
        return not (name or "").startswith("messages_search")

    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, metadata) == []
