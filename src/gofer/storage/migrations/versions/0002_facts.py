"""Long-term memory."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "memories",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("deleted_at_revision", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "facts",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("lineage", sa.BigInteger, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("embedding", sa.LargeBinary),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("superseded_at", sa.Double),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Index("facts_by_revision", "user", "revision"),
    )
    op.create_table(
        "forgotten_facts",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("fingerprints", sa.JSON, nullable=False),
        sa.Column("forgotten_at", sa.Double, nullable=False),
    )
