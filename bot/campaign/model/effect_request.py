"""The options of an added effect, stored so that the effect can be repeated by name."""

from msgspec import field
from msgspec.structs import replace

from bot.rules.core.persistent_struct import PersistentStruct
from bot.rules.core.roll_tables import RollTableRow

MAX_HISTORY_SIZE = 100


class EffectRequest(PersistentStruct, frozen=True):
    name: str
    duration: str | None = None
    damage: str | None = None
    healing: str | None = None
    save: int | None = None
    bonus: int | None = None
    stopped_by: str | None = None
    resist: str | None = None
    immune: str | None = None
    vulnerable: str | None = None
    max_hp: str | None = None
    concentration: bool | None = None
    note: str | None = None
    secret: bool | None = None
    source_id: int = field(default=0, name="source")
    every: str | None = None
    successes: int | None = None

    @property
    def is_name_only(self) -> bool:
        """Whether no option that defines the effect's behaviour is set."""
        return replace(self, secret=None, source_id=0) == EffectRequest(self.name)


class EffectHistory(PersistentStruct, frozen=True):
    """Recent requests by case-folded name, oldest first."""

    all_requests: dict[str, EffectRequest] = field(default={}, name="all")
    public_requests: dict[str, EffectRequest] = field(
        default={}, name="seen"
    )  # those applied publicly to a player character
    injury_rows: tuple[RollTableRow, ...] = field(default=(), name="injuries")  # custom injuries; GM only

    def add_injury_row(self, row: RollTableRow) -> EffectHistory:
        other_rows = [other_row for other_row in self.injury_rows if other_row.key != row.key]
        return replace(self, injury_rows=(*other_rows[1 - MAX_HISTORY_SIZE :], row))

    def add_request(self, request: EffectRequest, *, is_public: bool) -> EffectHistory:
        public_requests = (
            _append_request(self.public_requests, replace(request, source_id=0)) if is_public else self.public_requests
        )
        return replace(self, all_requests=_append_request(self.all_requests, request), public_requests=public_requests)


def _append_request(requests: dict[str, EffectRequest], request: EffectRequest) -> dict[str, EffectRequest]:
    key = request.name.casefold()
    if requests.get(key) == request:  # an undo patch cannot record a change of key order alone
        return requests
    other_requests = [(name, stored_request) for name, stored_request in requests.items() if name != key]
    return dict(other_requests[1 - MAX_HISTORY_SIZE :]) | {key: request}
