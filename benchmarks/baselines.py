"""Two baseline bots for the benchmarks. They implement no game rules and are not a design reference.

`floor` responds without storing anything, which measures discord.py's overhead (its memory includes the SQLAlchemy
import). `conventional` uses an ORM session and a durable commit for each command.
"""

import io
import json
import os
from typing import Any, override

import discord
from discord import app_commands
from sqlalchemy import BigInteger, event, select
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

USES_DATABASE = os.environ.get("YARDSTICK") == "conventional"


class BaselineModel(DeclarativeBase):
    pass


class BaselineCharacter(BaselineModel):
    __tablename__ = "character"
    id: Mapped[int] = mapped_column(primary_key=True)
    channel: Mapped[int] = mapped_column(BigInteger, index=True)
    name: Mapped[str]
    hp: Mapped[int]


class BaselineLogEntry(BaselineModel):
    __tablename__ = "entry"
    id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    text: Mapped[str]


# One connection: with the default pool, writers starve on SQLite's lock and miss Discord's 3 s deadline.
engine = create_async_engine(os.environ["DATABASE_URL"], pool_size=1, max_overflow=0)
session_factory = async_sessionmaker(engine, expire_on_commit=False)


@event.listens_for(engine.sync_engine, "connect")
def configure_sqlite(connection: Any, _record: object) -> None:
    connection.cursor().execute("pragma journal_mode=wal")
    connection.cursor().execute("pragma synchronous=full")


class BaselineClient(discord.AutoShardedClient):
    @override
    async def setup_hook(self) -> None:
        async with engine.begin() as connection:
            await connection.run_sync(BaselineModel.metadata.create_all)
        await tree.sync()


client = BaselineClient(intents=discord.Intents(guilds=True), max_messages=None)
tree = app_commands.CommandTree(client)
campaign = app_commands.Group(name="campaign", description="-")
character = app_commands.Group(name="character", description="-")
tree.add_command(campaign)
tree.add_command(character)


@campaign.command()
async def start(interaction: discord.Interaction, rules: str) -> None:
    await interaction.response.send_message(rules)


@campaign.command()
async def export(interaction: discord.Interaction) -> None:
    async with session_factory() as session:
        rows = await session.scalars(
            select(BaselineCharacter).where(BaselineCharacter.channel == interaction.channel_id)
        )
        state = {"characters": [{"name": row.name, "hp": row.hp} for row in rows]}
    file = discord.File(io.BytesIO(json.dumps(state).encode()), "campaign.json")
    await interaction.response.send_message(file=file, ephemeral=True)


@character.command()
async def add(interaction: discord.Interaction, name: str, hp: int, player: discord.Member | None = None) -> None:
    async with session_factory.begin() as session:
        session.add(BaselineCharacter(channel=interaction.channel_id, name=name, hp=hp))
    await interaction.response.send_message(name)


@tree.command()
async def hit(interaction: discord.Interaction, target: str, damage: str) -> None:
    hp = 0
    if USES_DATABASE:
        async with session_factory.begin() as session:
            query = select(BaselineCharacter).where(
                BaselineCharacter.channel == interaction.channel_id, BaselineCharacter.name == target
            )
            row = (await session.scalars(query)).one()
            hp = row.hp = row.hp - int(damage)
            session.add(BaselineLogEntry(id=interaction.id, text=f"{target} takes {damage}"))
    embed = discord.Embed(title=f"{target} takes {damage}", description=f"{hp} HP")
    await interaction.response.send_message(embed=embed)


if __name__ == "__main__":
    client.run(os.environ["DISCORD_TOKEN"])
