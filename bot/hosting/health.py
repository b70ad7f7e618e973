"""The optional /health and /metrics endpoints."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import generate_latest

from bot.client import Bleedout
from bot.hosting.config import HostingError
from bot.storage.engine import StorageError

_LATENCY_BUCKETS_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3)


async def start_health_server(client: Bleedout, host: str, port: int) -> web.AppRunner:
    dispatcher, registry = client.dispatcher, CollectorRegistry()
    ProcessCollector(registry=registry)
    latency_histogram = Histogram(
        "bleedout_answer_seconds", "Time to answer an interaction", buckets=_LATENCY_BUCKETS_SECONDS, registry=registry
    )
    error_counter = Counter("bleedout_errors", "Commands that failed, by cause", ["kind"], registry=registry)
    outbox_gauge = Gauge("bleedout_outbox_posts", "Posts still to be sent", registry=registry)
    cache_gauge = Gauge("bleedout_cached_campaigns", "Campaigns in memory", registry=registry)
    gateway_gauge = Gauge("bleedout_gateway_seconds", "Heartbeat latency", registry=registry)
    outbox_gauge.set_function(
        lambda: sum(
            len(campaign.outbox_messages) for campaign in dispatcher.campaign_service.cache.get_loaded_campaigns()
        )
    )
    cache_gauge.set_function(lambda: len(dispatcher.campaign_service.cache))
    gateway_gauge.set_function(lambda: client.latency)
    for kind in ("storage", "discord", "bug"):
        error_counter.labels(kind)
    dispatcher.on_answered = latency_histogram.observe
    dispatcher.on_error = lambda kind: error_counter.labels(kind).inc()

    async def handle_health(request: web.Request) -> web.Response:
        checks = {"gateway": bool(client.shards) and not any(shard.is_closed() for shard in client.shards.values())}
        try:
            checks["database"] = bool(await dispatcher.database.fetch_generation())
        except StorageError:
            checks["database"] = False
        return web.json_response(checks, status=200 if all(checks.values()) else 503)

    async def handle_metrics(request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/health", handle_health), web.get("/metrics", handle_metrics)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        await runner.cleanup()
        raise HostingError(f"The health endpoint cannot listen on {host}:{port}: {error.strerror}.") from None
    return runner
